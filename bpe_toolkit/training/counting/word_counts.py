"""Distinct words, and how often each occurs."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit._runtime.arrays import PADDING, Int64s, OneOf, Uint32s

# Padded bytes; or ids, for words that are already encoded.
WordData = Annotated[NDArray[np.unsignedinteger], OneOf(np.uint8, np.uint16, np.uint32)]

MAX_TEXT_SIZE = 1 << 58  # that counts may stand for, so that pair counts stay within 64 bits


class WordCounts(NamedTuple):
    """Word i is data[starts[i] : ends[i]], and occurs counts[i] times. The order means nothing."""

    data: WordData
    starts: Int64s
    ends: Int64s
    counts: Int64s

    @property
    def size(self) -> int:
        """The total length of the words."""
        return int(self.ends.sum() - self.starts.sum())

    @property
    def text_size(self) -> float:
        """The length of the text that they stand for: that of each word, times its count."""
        return float((self.counts * (self.ends - self.starts).astype(float)).sum())

    def between(self, first: int, last: int) -> "WordCounts":
        """Words `first` up to `last`, as a view."""
        return WordCounts(self.data, self.starts[first:last], self.ends[first:last], self.counts[first:last])

    def batches(self, size: int) -> Iterator[tuple[WordData, Uint32s, Uint32s, Int64s]]:
        """The fields for each `size` bytes of the data in turn, with ascending positions of 32 bits as in a block."""
        order = np.argsort(self.starts)
        starts, ends, counts = self.starts[order], self.ends[order], self.counts[order]
        cuts = np.union1d(starts.searchsorted(range(0, len(self.data), size)), [len(starts)])
        for first, last in pairwise(cuts.tolist()):
            base = starts[first]
            low, high = ((edges[first:last] - base).astype(np.uint32) for edges in (starts, ends))
            yield self.data[base:], low, high, counts[first:last]


def empty_counts(words: int, size: int) -> WordCounts:
    """Room for so many words of so many bytes in all."""
    return WordCounts(np.empty(size + PADDING, np.uint8), *np.empty((3, words), np.int64))
