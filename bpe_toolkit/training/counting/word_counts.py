"""Distinct words, and how often each occurs."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, Integers, OneOf
from bpe_toolkit._runtime.intrinsics import store64
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.text.word_table import LENGTH_SHIFT, LONG, NOWHERE, STRETCH, WordTable, new_table, place_words, reserve

# Padded bytes; or ids, for words that are already encoded.
WordData = Annotated[NDArray[np.unsignedinteger], OneOf(np.uint8, np.uint16, np.uint32)]

_NO_COUNTS = np.empty(0, np.int64)
_SMALL = 1 << 15
_FEW_WORDS = 1 << 17


class WordCounts(NamedTuple):
    """Word i is data[starts[i] : ends[i]], and occurs counts[i] times. The order means nothing."""

    data: WordData
    starts: Int64s
    ends: Int64s
    counts: Int64s

    @property
    def size(self) -> int:
        return int(self.ends.sum() - self.starts.sum())


class WordCounter:
    """Adds words up. One thread may use it at a time."""

    def __init__(self) -> None:
        self._table = new_table(_SMALL, _SMALL)

    @property
    def distinct(self) -> int:
        return self._table.used.item()[0]

    @property
    def size(self) -> int:
        """About how many bytes the distinct words have."""
        distinct, long_bytes = self._table.used.item()
        return long_bytes + 8 * distinct

    def add(self, data: Bytes, starts: Integers, ends: Integers, counts: Int64s = _NO_COUNTS) -> None:
        done = 0
        while (done := _add(self._table, data, starts, ends, counts, done)) < len(starts):
            self._table = reserve(self._table, self._more_words(), int(ends[done] - starts[done]))

    def _more_words(self) -> int:
        """How much room to ask for: a small table grows fourfold, and a large one twofold."""
        full = 2 * (self.distinct + 1) > len(self._table.slots)
        return 2 * self.distinct if full and self.distinct < _FEW_WORDS else 1

    def add_counts(self, words: WordCounts) -> None:
        # Words in the slot order of another table would pile up in a smaller one, so make room first.
        self._table = reserve(self._table, max(len(words.counts) - self.distinct // 2, 0), 0)
        self.add(*words)

    def absorb(self, other: "WordCounter") -> None:
        """Add the other's counts, leaving it empty."""
        if self.distinct < other.distinct:
            self._table, other._table = other._table, self._table
        self.add_counts(other.take())

    def take(self) -> WordCounts:
        """All the counts, leaving the counter empty."""
        table = reserve(self._table, 0, 16 * self.distinct)
        starts, ends, counts = np.empty((3, self.distinct), np.int64)
        size = _export(table, starts, ends, counts)
        self._table = new_table(_SMALL, _SMALL)
        return WordCounts(table.arena[:size], starts, ends, counts)

    def take_sorted(self) -> WordCounts:
        """As `take`, in a layout that depends on the words alone and not on the order in which they came."""
        keys = self._table.slots[self._table.slots["high"] != 0]
        order = np.lexsort((keys["low"], keys["high"]))
        data, *columns = self.take()
        self.add_counts(WordCounts(data, *(column[order] for column in columns)))
        return self.take()


@kernel
def _add(table: WordTable, data: Bytes, starts: Integers, ends: Integers, counts: Int64s, first: int) -> int:
    """Count words from `first` on, until the table is full; return the next. With no counts, each occurs once."""
    while first < len(starts):
        places, _ = place_words(table, data, starts[first : first + STRETCH], ends[first:], 0, len(data))
        for word in range(len(places)):
            if places[word] == NOWHERE:
                return first + word
            table.slots[places[word]].value += counts[first + word] if len(counts) else 1
        first += len(places)
    return first


@kernel
def _export(table: WordTable, starts: Int64s, ends: Int64s, counts: Int64s) -> int:
    """List the words, spelling the short ones out after the long ones in the arena; return its padded size."""
    word, size = 0, table.used[0].arena
    for index in range(len(table.slots)):
        slot = table.slots[index]
        if slot.high == 0:
            continue
        if slot.high >= LONG:
            starts[word], ends[word] = slot.extra, slot.extra + slot.high - LONG
        else:
            store64(table.arena, size, slot.low)
            store64(table.arena, size + 8, slot.high)
            starts[word] = size
            size += slot.high >> LENGTH_SHIFT
            ends[word] = size
        counts[word] = slot.value
        word += 1
    return size + PADDING
