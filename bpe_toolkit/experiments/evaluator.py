"""Measuring a tokenizer on corpora, on threads or on any executor."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import map_blocks
from bpe_toolkit.corpus.nucleotides import sequence_kind
from bpe_toolkit.encoding.reachability import unreachable_tokens
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.experiments.block_stats import BlockEvaluator, CorpusStats
from bpe_toolkit.experiments.kmers import Kmers, is_for_dna, matching_k
from bpe_toolkit.experiments.metrics import Row, ratio, usage
from bpe_toolkit.experiments.plot_data import PlotData, plot_data
from bpe_toolkit.notices import Notices


class Result(NamedTuple):
    """One tokenizer on one corpus."""

    row: Row
    plot_data: PlotData  # empty unless asked for


@dataclass
class Evaluator:
    """Evaluates tokenizers on corpora, reusing its workers and earlier k-mer counts."""

    workers: Workers
    kmer: int | None
    plot_data: bool
    _baselines: dict[tuple[str, bool, int], Row] = field(default_factory=dict)

    def has_baseline(self, tokenizer: Tokenizer, corpus: Corpus) -> bool:
        return self.kmer is not None or is_for_dna(tokenizer._model) or _holds_dna(corpus)

    def measure(self, tokenizer: Tokenizer, corpora: Mapping[str, Corpus]) -> Iterator[Result]:
        """A result for each corpus. The rows lack only the tokenizer's name."""
        measure = BlockEvaluator(tokenizer, 1 if self.workers.executor else self.workers.threads)
        unreachable = len(unreachable_tokens(tokenizer._model))
        for name, given in corpora.items():
            corpus = given.for_vocabulary("ACGT-." if _holds_dna(given) else tokenizer._model.vocab)
            totals = self._totals(measure, name, corpus)
            tokens = int(totals.counts.sum())
            row = {
                "corpus": name,
                "vocab_size": tokenizer.vocab_size,
                "documents": totals.documents,
                "bytes": totals.size,
                "words": totals.words,
                "tokens": tokens,
                "bytes_per_token": ratio(totals.size, tokens),
                "tokens_per_word": ratio(tokens, totals.words),
                **usage(totals.counts[: tokenizer._model.id_limit], tokenizer.vocab_size),
                "unreachable_tokens": unreachable,
                "unknown_rate": ratio(totals.unknown, tokens),
                "round_trip_rate": totals.round_trips.intact / totals.documents,
            }
            kmers = Kmers(self.kmer or matching_k(tokenizer.vocab_size))
            if self.has_baseline(tokenizer, corpus) and (baseline := self._baseline(kmers, name, corpus)):
                row |= {"bases_per_token": row["bytes_per_token"]} | baseline
            yield Result(row, plot_data(measure, totals) if self.plot_data else {})

    def _totals(self, measure: BlockEvaluator, name: str, corpus: Corpus) -> CorpusStats:
        totals, notices = CorpusStats.of(measure), Notices()
        for stats in map_blocks(
            measure, corpus, measure.encoder.splitter.find_cut, self.workers, "Evaluating", notices
        ):
            totals.add(stats)
        notes = corpus.finish(notices)
        if not totals.size:
            reasons = "".join(f" ({note})" for note in notes)
            raise CorpusError(f"{name}: there is no text to evaluate on{reasons}; check the input and its options")
        return totals

    def _baseline(self, kmers: Kmers, name: str, corpus: Corpus) -> Row:
        if (key := (name, corpus.reader.sequences, kmers.k)) not in self._baselines:
            counts = map_blocks(kmers, corpus, kmers.find_cut, self.workers, "Counting k-mers", Notices())
            self._baselines[key] = kmers.figures(counts)
        return self._baselines[key]


def _holds_dna(corpus: Corpus) -> bool:
    return sequence_kind([(source, corpus.options) for source in corpus.sources]) == "dna"
