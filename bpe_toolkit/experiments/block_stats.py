"""One tokenizer measured on one corpus: each block on any worker, and the sums in order."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.sequences import NEWLINE, is_blank
from bpe_toolkit.encoding.bpe.token_texts import token_texts
from bpe_toolkit.experiments.round_trip import BlockOutcome, RoundTripChecker, RoundTripCounter
from bpe_toolkit.formats.vocabulary import covers_all_text
from bpe_toolkit.model import with_unk_token
from bpe_toolkit.training.pipeline import Pipeline

SAMPLE_SIZE = 420  # bytes

_GAP = re.compile(rb"N{8,}|\s*")  # an assembly starts with thousands of N, which show nothing


class BlockStats(NamedTuple):
    """The counts of one block."""

    counts: Int64s
    unknown: int
    size: int
    documents: int  # that begin here
    words: int
    starts_inside_word: bool  # if the block before ends inside one
    ends_inside_word: bool
    round_trips: BlockOutcome
    sample: bytes


class BlockEvaluator:
    """Measures one tokenizer on any block. Picklable, and safe to share among threads.

    A tokenizer with no unk token is lent one, since dropping what it cannot encode would pass for compression.
    """

    def __init__(self, tokenizer: Tokenizer, threads: int = 1) -> None:
        self._arguments = tokenizer, threads
        model = tokenizer._model
        self.is_for_sequences = bool(Pipeline(model).letters)
        if model.unk_token not in model.vocab and not covers_all_text(model):
            tokenizer = Tokenizer(with_unk_token(model))
        self.model, self.encoder, self._threads = tokenizer._model, tokenizer._compiled.encoder(), threads
        self.unk = -1 if self.model.unk_token is None else self.model.vocab.get(self.model.unk_token, -1)
        self.token_texts = token_texts(self.model, self.encoder.splitter.raw_bytes)
        self.round_trip = RoundTripChecker(tokenizer, ignore_case=self.is_for_sequences)

    def __reduce__(self) -> tuple[Any, ...]:
        return BlockEvaluator, self._arguments

    def __call__(self, block: Block) -> BlockStats:
        ids, starts, unknown, _ = self.encoder.encode(block, threads=self._threads)
        wide, counts = ids.astype(np.uint32, copy=False), np.zeros(self.model.id_limit, np.int64)
        _count_ids(wide, counts)
        first, last = (block.data[at : at + 1].tobytes().strip() for at in (0, max(block.size - 1, 0)))
        return BlockStats(
            counts=counts,
            unknown=unknown,
            size=block.size,
            documents=len(starts) - 1 - block.continues,
            words=_count_words(block.data, block.starts),
            starts_inside_word=bool(block.continues and block.starts[1] and first),
            ends_inside_word=bool(block.unfinished and block.starts[-2] < block.size and last),
            round_trips=self.round_trip.check(block, wide, starts),
            sample=_sample(block),
        )


@dataclass
class CorpusStats:
    """The sums over the blocks so far, which must come in order."""

    counts: Int64s
    round_trips: RoundTripCounter
    unknown: int = 0
    size: int = 0
    documents: int = 0
    words: int = 0
    sample: bytes = b""
    _inside_word: bool = False

    @classmethod
    def of(cls, measure: BlockEvaluator) -> "CorpusStats":
        return cls(np.zeros(measure.model.id_limit, np.int64), RoundTripCounter(measure.round_trip))

    def add(self, stats: BlockStats) -> None:
        self.counts += stats.counts
        self.round_trips.add(stats.round_trips)
        self.unknown += stats.unknown
        self.size += stats.size
        self.documents += stats.documents
        self.words += stats.words - (self._inside_word and stats.starts_inside_word)
        self._inside_word = stats.ends_inside_word
        self.sample = self.sample or stats.sample


def _sample(block: Block) -> bytes:
    """The first few lines or records, in whole characters."""
    start = match.end() if (match := _GAP.match(block.data.data, 0, block.size)) else 0
    text = block.data[start : min(start + SAMPLE_SIZE, block.size)]
    if block.records:
        first, last = block.starts.searchsorted([start + 1, start + len(text)])
        ends = block.starts[first:last] - start
        text = np.insert(text, ends[text[ends - 1] != NEWLINE], NEWLINE)
    return text.tobytes().decode(errors="ignore").encode()


@kernel
def _count_ids(ids: Uint32s, counts: Int64s) -> None:
    for index in range(len(ids)):
        counts[ids[index]] += 1


@kernel
def _count_words(data: Bytes, starts: Int64s) -> int:
    """As len(document.split()), summed. A word is counted at its end."""
    words = 0
    for document in range(len(starts) - 1):
        start, end = starts[document], starts[document + 1]
        for at in range(start, end - 1):
            words += is_blank(data[at + 1]) > is_blank(data[at])
        if start < end:
            words += not is_blank(data[end - 1])
    return words
