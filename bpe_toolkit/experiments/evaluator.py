"""Measuring a tokenizer on corpora, on threads or on any executor."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import map_blocks
from bpe_toolkit.corpus.reading.sequence_kinds import vocabulary_kind
from bpe_toolkit.encoding.reachability import unreachable_tokens
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.experiments.block_stats import BlockEvaluator, CorpusStats, MeasuredTokenizer
from bpe_toolkit.experiments.kmers import KmerCounter, matching_k
from bpe_toolkit.experiments.metrics import RARE_BELOW, Row, length_statistics, ratio, usage
from bpe_toolkit.experiments.plot_data import PlotData, plot_data
from bpe_toolkit.experiments.sequences import letters_of
from bpe_toolkit.notices import Notices


class EvaluationSet(NamedTuple):
    """A corpus to measure on."""

    name: str
    corpus: Corpus
    kind: str | None = None  # "dna" or "protein"; None for text


class Result(NamedTuple):
    """The metrics of one tokenizer on one corpus, with the data for its plots."""

    row: Row
    plot_data: PlotData  # empty unless asked for


@dataclass
class Evaluator:
    """Evaluates tokenizers on corpora, reusing its workers and earlier k-mer counts."""

    workers: Workers
    kmer: int | None = None
    with_plots: bool = False
    list_tokens: bool = False
    _baselines: dict[tuple[EvaluationSet, int], Row] = field(default_factory=dict)

    def measure(self, tokenizer: Tokenizer, eval_sets: Iterable[EvaluationSet]) -> Iterator[Result]:
        """A result for each corpus. The rows lack only the tokenizer's name."""
        model, measured = tokenizer._model, MeasuredTokenizer(tokenizer)
        unreachable = len(unreachable_tokens(model))
        for eval_set in eval_sets:
            stats = self._corpus_stats(measured, eval_set)
            tokens, own_counts = int(stats.counts.sum()), stats.counts[: model.id_limit]
            row = {
                "corpus": eval_set.name,
                "vocab_size": tokenizer.vocab_size,
                "documents": stats.documents,
                "bytes": stats.size,
                "characters": stats.characters,
                "words": stats.words,
                "tokens": tokens,
                "bytes_per_token": ratio(stats.size, tokens),
                "characters_per_token": ratio(stats.characters, tokens),
                "tokens_per_word": ratio(tokens, stats.words),
                **length_statistics(measured.lengths, stats.counts),
                **usage(own_counts, tokenizer.vocab_size),
                "unreachable_tokens": unreachable,
                "unknown_rate": ratio(stats.unknown, tokens),
                "round_trip_rate": stats.round_trips.rate,
            }
            if eval_set.kind:
                row |= {"sequence": eval_set.kind, "bases_per_token": row["bytes_per_token"]}
                row |= {"gap_share": stats.gaps / (stats.gaps + stats.size)} if eval_set.kind == "dna" else {}
                row |= self._baseline(eval_set, eval_set.kind, tokenizer.vocab_size)
            if self.list_tokens:
                row |= _unused_and_rare(tokenizer, own_counts)
            yield Result(row, plot_data(measured, stats) if self.with_plots else {})

    def _corpus_stats(self, measured: MeasuredTokenizer, eval_set: EvaluationSet) -> CorpusStats:
        name, corpus, kind = eval_set
        if kind:  # all tokenizers get the same documents, whatever they are for
            vocab = measured.model.vocab
            corpus = corpus.for_vocabulary(vocab if vocabulary_kind(vocab) else letters_of(kind))
        work = BlockEvaluator(measured, kind == "dna", 1 if self.workers.executor else self.workers.threads)
        total, notices = CorpusStats.of(measured), Notices()
        for stats in map_blocks(work, corpus, measured.encoder.splitter.find_cut, self.workers, "Evaluating", notices):
            total.add(stats)
        notes = corpus.finish(notices)
        if not total.size:
            reasons = " (it is all N)" if total.gaps else "".join(f" ({note})" for note in notes)
            raise CorpusError(f"{name}: there is no text to evaluate on{reasons}; check the input and its options")
        return total

    def _baseline(self, eval_set: EvaluationSet, kind: str, vocab_size: int) -> Row:
        k = self.kmer or matching_k(kind, vocab_size)
        if (eval_set, k) not in self._baselines:
            counter, corpus = KmerCounter(kind, k), eval_set.corpus.for_vocabulary(letters_of(kind))
            counts = map_blocks(counter, corpus, counter.find_cut, self.workers, "Counting k-mers", Notices())
            self._baselines[eval_set, k] = counter.figures(counts)
        return self._baselines[eval_set, k]


def _unused_and_rare(tokenizer: Tokenizer, counts: Int64s) -> Row:
    """The tokens that never occur, and those that seldom do, the rarest first."""
    ids = np.array(sorted(tokenizer._model.tokens))
    ids = ids[counts[ids] < RARE_BELOW]
    token_bytes = tokenizer._compiled.decoder.token_bytes
    listed: Row = {"unused": [], "rare": []}
    for token_id in ids[counts[ids].argsort(kind="stable")].tolist():
        count, text = int(counts[token_id]), token_bytes(token_id).decode(errors="backslashreplace")
        token = {"id": token_id, "token": tokenizer.id_to_token(token_id), "text": text, "count": count}
        listed["rare" if count else "unused"].append(token)
    return listed
