"""One tokenizer measured on one corpus: each block on any worker, and the sums in order."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.parsing.sequences import NEWLINE, is_blank
from bpe_toolkit.corpus.reading.sequence_kinds import vocabulary_kind
from bpe_toolkit.corpus.scan import count_characters
from bpe_toolkit.encoding.bpe.token_texts import token_lengths, token_texts
from bpe_toolkit.experiments.round_trip import BlockRoundTrips, RoundTripChecker, RoundTripCounter
from bpe_toolkit.experiments.sequences import runs_of_bases
from bpe_toolkit.formats.vocabulary import covers_all_text
from bpe_toolkit.model import with_unk_token

SAMPLE_SIZE = 420  # bytes

_BLANKS = re.compile(rb"\s*")
_METASPACE = "▁"


class BlockStats(NamedTuple):
    """The counts of one block."""

    counts: Int64s
    unknown: int
    size: int
    gaps: int  # bytes of N, which no other count includes
    characters: int
    documents: int  # that begin here
    words: int
    starts_inside_word: bool  # if the block before ends inside one
    ends_inside_word: bool
    round_trips: BlockRoundTrips
    sample: bytes


class MeasuredTokenizer:
    """A tokenizer, with the tables that measuring needs. Picklable, and safe to share among threads.

    One with no unk token is given one, since dropping what it cannot encode would pass for compression.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._given, model = tokenizer, tokenizer._model
        if model.unk_token not in model.vocab and not covers_all_text(model):
            tokenizer = Tokenizer(with_unk_token(model))
        self.model, self.encoder = tokenizer._model, tokenizer._compiled.encoder()
        self.unk = -1 if self.model.unk_token is None else self.model.vocab.get(self.model.unk_token, -1)
        self.round_trip = RoundTripChecker(tokenizer, ignore_case=bool(vocabulary_kind(model.vocab)))

    def __reduce__(self) -> tuple[Any, ...]:
        return MeasuredTokenizer, (self._given,)

    @cached_property
    def lengths(self) -> Int64s:
        """By id, the bytes of text that a token stands for; 0 for the unk token, whose length varies."""
        model = self.model
        lengths = token_lengths(model, token_texts(model, self.encoder.splitter.raw_bytes)).clip(0)
        if _METASPACE in model.vocab and " " not in model.vocab:  # it stands for a space, of one byte
            excess = len(_METASPACE.encode()) - 1
            lengths[list(model.vocab.values())] -= [excess * token.count(_METASPACE) for token in model.vocab]
        for token in model.added_tokens:
            lengths[token.id] = 0 if token.id == self.unk else len(token.content.encode())
        return lengths


@dataclass(frozen=True)
class BlockEvaluator:
    """Measures one tokenizer on any block of a corpus."""

    tokenizer: MeasuredTokenizer
    skips_gaps: bool
    threads: int  # that share a huge word

    def __call__(self, whole: Block) -> BlockStats:
        block = runs_of_bases(whole) if self.skips_gaps else whole
        encoded = self.tokenizer.encoder.encode(block, threads=self.threads)
        ids, counts = encoded.ids.astype(np.uint32, copy=False), np.zeros(self.tokenizer.model.id_limit, np.int64)
        _count_ids(ids, counts)
        first, last = (block.data[at : min(at + 1, block.size)].tobytes().strip() for at in (0, max(block.size - 1, 0)))
        return BlockStats(
            counts=counts,
            unknown=encoded.unknown,
            size=block.size,
            gaps=whole.size - block.size,
            characters=count_characters(block.data, 0, block.size),
            documents=len(whole.starts) - 1 - whole.continues,
            words=_count_words(block.data, block.starts),
            starts_inside_word=bool(block.continues and block.starts[1] and first),
            ends_inside_word=bool(block.unfinished and block.starts[-2] < block.size and last),
            round_trips=self.tokenizer.round_trip.check(block, ids, encoded.starts),
            sample=_sample(block),
        )


@dataclass
class CorpusStats:
    """The sums of a corpus's BlockStats, which must be added in order."""

    counts: Int64s
    round_trips: RoundTripCounter
    unknown: int = 0
    size: int = 0
    gaps: int = 0
    characters: int = 0
    documents: int = 0
    words: int = 0
    sample: bytes = b""
    _inside_word: bool = False

    @classmethod
    def of(cls, tokenizer: MeasuredTokenizer) -> "CorpusStats":
        return cls(np.zeros(tokenizer.model.id_limit, np.int64), RoundTripCounter(tokenizer.round_trip))

    def add(self, stats: BlockStats) -> None:
        self.counts += stats.counts
        self.round_trips.add(stats.round_trips)
        self.unknown += stats.unknown
        self.size += stats.size
        self.gaps += stats.gaps
        self.characters += stats.characters
        self.documents += stats.documents
        self.words += stats.words - (self._inside_word and stats.starts_inside_word)
        self._inside_word = stats.ends_inside_word
        self.sample = self.sample or stats.sample


def _sample(block: Block) -> bytes:
    """The first few lines or records, in whole characters."""
    start = match.end() if (match := _BLANKS.match(block.data.data, 0, block.size)) else 0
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
