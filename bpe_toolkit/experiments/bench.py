"""Measuring a tokenizer on corpora, on threads or on any executor."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from bpe_toolkit._runtime.progress import progress_bar
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import map_chunks
from bpe_toolkit.encoding.reachability import unreachable_tokens
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.experiments.kmers import Kmers, is_for_dna, matching_k
from bpe_toolkit.experiments.meter import Meter, Totals
from bpe_toolkit.experiments.metrics import Row, ratio, usage
from bpe_toolkit.experiments.portraits import Portrait, portrait

_log = logging.getLogger("bpe_toolkit")


class Measurement(NamedTuple):
    row: Row
    portrait: Portrait  # empty unless asked for


@dataclass
class Bench:
    """The workers that measure, and what need not be measured or said twice."""

    executor: Executor | None
    workers: int
    progress: bool
    kmer: int | None
    portraits: bool
    _baselines: dict[tuple[str, bool, int], Row] = field(default_factory=dict)
    _said: set[str] = field(default_factory=set)

    def has_baseline(self, tokenizer: Tokenizer, corpus: Corpus) -> bool:
        return self.kmer is not None or is_for_dna(tokenizer.model) or corpus.looks_like_nucleotides()

    def measure(self, tokenizer: Tokenizer, corpora: Mapping[str, Corpus]) -> Iterator[Measurement]:
        """The rows lack only the tokenizer's name."""
        meter = Meter(tokenizer, 1 if self.executor else self.workers)
        unreachable = 0 if meter.makes_every_token() else len(unreachable_tokens(tokenizer.model))
        for name, given in corpora.items():
            corpus = copy(given)
            corpus.sequences = meter.is_for_sequences or corpus.looks_like_nucleotides()
            totals = self._totals(meter, name, corpus)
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
                **usage(totals.counts[: tokenizer.model.id_limit], tokenizer.vocab_size),
                "unreachable_tokens": unreachable,
                "unknown_rate": ratio(totals.unknown, tokens),
                "round_trip_rate": totals.jury.intact / totals.documents,
            }
            kmers = Kmers(self.kmer or matching_k(tokenizer.vocab_size))
            if self.has_baseline(tokenizer, corpus) and (baseline := self._baseline(kmers, name, corpus)):
                row |= {"bases_per_token": row["bytes_per_token"]} | baseline
            yield Measurement(row, portrait(meter, totals) if self.portraits else {})

    def say_once(self, name: str, notes: Iterable[str]) -> None:
        for note in (f"{name}: {note}" for note in notes):
            if note not in self._said:
                self._said.add(note)
                _log.info(note)

    def _totals(self, meter: Meter, name: str, corpus: Corpus) -> Totals:
        totals, chunks = Totals.of(meter), corpus.chunks(meter.encoder.splitter.find_cut)
        with progress_bar("Evaluating", corpus.size, "B", self.progress) as advance:
            for reading in map_chunks(meter, chunks, self.workers, self.executor):
                totals.add(reading)
                advance(reading.consumed)
        notes = corpus.notes(totals.skipped)
        if not totals.size:
            reasons = "".join(f" ({note})" for note in notes)
            raise CorpusError(f"{name}: there is no text to evaluate on{reasons}; check the input and its options")
        self.say_once(name, notes)
        return totals

    def _baseline(self, kmers: Kmers, name: str, corpus: Corpus) -> Row:
        if (key := (name, corpus.sequences, kmers.k)) not in self._baselines:
            counts = map_chunks(kmers, corpus.chunks(kmers.find_cut), self.workers, self.executor)
            self._baselines[key] = kmers.figures(counts)
        return self._baselines[key]
