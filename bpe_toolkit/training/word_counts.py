"""Distinct words, and how often each occurs."""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, Integers, Unsigned
from bpe_toolkit._runtime.intrinsics import store64
from bpe_toolkit._runtime.jit import kernel
from bpe_toolkit.text.word_table import (
    LENGTH_SHIFT,
    LONG,
    LOOKAHEAD,
    WordTable,
    claim,
    find,
    has_room,
    home,
    key,
    new_table,
    prefetch_word,
    reserve,
    short_key,
)

_ONCE = np.ones(1, np.int64)
_SMALL = 1 << 15


class WordCounts(NamedTuple):
    """Word i is data[starts[i] : ends[i]], and occurs counts[i] times. The order means nothing."""

    data: Unsigned  # padded bytes; or ids, for words that are already encoded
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
    def long_bytes(self) -> int:
        """The size of the distinct words that are too long to be their own keys."""
        return self._table.used.item()[1]

    def add(self, data: Bytes, starts: Integers, ends: Integers, counts: Int64s = _ONCE) -> None:
        done = 0
        while (done := _add(self._table, data, starts, ends, counts, done)) < len(starts):
            self._table = reserve(self._table, 1, int(ends[done] - starts[done]))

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
    """Count words from `first` on, until the table is full; return the next. A single count stands for all."""
    slots, last = table.slots, len(starts) - 1
    step = len(counts) > 1
    for word in range(first, last + 1):
        ahead = min(word + LOOKAHEAD, last)
        prefetch_word(slots, data, np.int64(starts[ahead]), np.int64(ends[ahead]))
        start, end = np.int64(starts[word]), np.int64(ends[word])
        low, high = short_key(data, start, end)
        slot = slots[home(slots, low, high)]
        if (slot.low ^ low) | (slot.high ^ high):
            low, high = key(data, start, end)
            slot = find(table, low, high, data, start, end)
            if slot.high == 0:
                if not has_room(table, end - start):
                    return word
                claim(table, slot, low, high, data, start, end)
        slot.value += counts[word * step]
    return last + 1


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
