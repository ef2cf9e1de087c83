"""Dividing corpora into text to train on and text to measure on.

Passages are held out in the order of their seeded hashes until the share is reached. So equal passages always fall on
the same side, and the order of the files does not matter.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Int64s
from bpe_toolkit._runtime.pool import ordered_map
from bpe_toolkit.corpus.block import Block, Chunk
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.experiments.passages import PassageFinder, chunks_of, select
from bpe_toolkit.notices import Notices, logger

_BUCKETS = 1 << 16
_HASHES_PER_BUCKET = (1 << 63) // _BUCKETS


class HeldOutSplit(NamedTuple):
    """The corpora, by name, divided into the text to train on and the text to measure on."""

    training: dict[str, Corpus]
    held_out: dict[str, Corpus]


@contextmanager
def split_corpora(
    corpora: Mapping[str, Corpus], held_out: Mapping[str, Any], seed: int, threads: int
) -> Iterator[HeldOutSplit]:
    """Split each corpus by its `held_out`: a share, or the names of records.

    A corpus whose share is 0 or 1 is used as it stands. What another share holds out is in a temporary file.
    """
    split, hashes = HeldOutSplit({}, {}), _HeldOutHashes()
    with ExitStack() as stack:
        for name, corpus in corpora.items():
            if not (amount := held_out[name]):
                split.training[name] = corpus
            elif amount == 1:
                split.held_out[name] = corpus
            elif isinstance(amount, list):
                logger.info(f"{name}: training skips {', '.join(amount)}, and measuring skips the other records")
                split.training[name] = corpus.with_options(skip_records=[*corpus.options["skip_records"], *amount])
                split.held_out[name] = corpus.with_options(records=amount)
            else:
                forward, both_strands = corpus.with_options(both_strands=False), corpus.options["both_strands"]
                splitter = _PassageSplitter(forward, PassageFinder.of(forward, seed), both_strands, hashes)
                texts = splitter.held_out_texts(splitter.buckets_for(amount, name, threads), threads)
                split.held_out[name] = stack.enter_context(Corpus.of_texts(texts).spooled())
                split.training[name] = forward.derived(splitter.training_chunks)
        yield split


class _HeldOutHashes:
    """The hashes of the held-out passages of all corpora, so that one which two share is learnt from neither."""

    def __init__(self) -> None:
        self.sorted = np.array([np.iinfo(np.int64).max])

    def add(self, parts: list[Int64s]) -> None:
        self.sorted = np.unique(np.concatenate([self.sorted, *parts]))

    def lacks(self, hashes: Int64s) -> Bools:
        return self.sorted[self.sorted.searchsorted(hashes)] != hashes


@dataclass(frozen=True)
class _PassageSplitter:
    """Splits one corpus by the hashes of its passages. Reverse strands are added afterwards, on either side."""

    corpus: Corpus
    passages: PassageFinder
    both_strands: bool
    held_out: _HeldOutHashes

    def buckets_for(self, share: float, name: str, threads: int) -> int:
        """How many buckets of hashes hold the nearest to this share of the bytes, with text left on both sides."""

        def sizes(chunk: Chunk) -> np.ndarray:
            starts, hashes = self.passages.find(chunk.read())
            return np.bincount(hashes // _HASHES_PER_BUCKET, np.diff(starts), _BUCKETS)

        totals = sum(ordered_map(sizes, chunks_of(self.corpus), threads), np.zeros(_BUCKETS)).cumsum()
        possible = np.flatnonzero((totals > 0) & (totals < totals[-1]))
        if not len(possible):
            remedy = "add text, or set held_out to 0 or 1"
            raise CorpusError(f"{name}: has too little distinct text to hold any out; {remedy}")
        return int(possible[np.abs(totals[possible] - share * totals[-1]).argmin()]) + 1

    def held_out_texts(self, buckets: int, threads: int) -> Iterator[bytes]:
        """The passages of the first buckets. When all have been taken, their hashes are added to `held_out`."""

        def pick(chunk: Chunk) -> Block:
            starts, hashes = self.passages.find(block := chunk.read())
            return select(block, starts, hashes // _HASHES_PER_BUCKET < buckets, self.both_strands)

        hashes = []
        for block in ordered_map(pick, chunks_of(self.corpus), threads):
            hashes.append(self.passages.hashes(block.data, block.starts))
            text = block.data.tobytes()
            yield from (text[start:end] for start, end in pairwise(block.starts.tolist()))
        self.held_out.add(hashes)

    def training_chunks(self, notices: Notices) -> Iterator[Chunk]:
        """Whatever the pipeline, the blocks are those in which the held-out passages were found."""
        chunks = chunks_of(self.corpus, notices)
        return (_TrainingChunk(chunk, self.passages, self.both_strands, self.held_out) for chunk in chunks)


@dataclass(frozen=True)
class _TrainingChunk:
    """A chunk without its held-out passages."""

    chunk: Chunk
    passages: PassageFinder
    both_strands: bool
    held_out: _HeldOutHashes

    @property
    def size(self) -> int:
        return self.chunk.size

    def read(self) -> Block:
        starts, hashes = self.passages.find(block := self.chunk.read())
        return select(block, starts, self.held_out.lacks(hashes), self.both_strands)
