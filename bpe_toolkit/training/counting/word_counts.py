"""Distinct words, and how often each occurs."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, Integers, OneOf
from bpe_toolkit._runtime.intrinsics import store64
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.word_table import (
    BATCH,
    LENGTH_SHIFT,
    LONG,
    NOWHERE,
    SHORT,
    WordTable,
    new_table,
    place_words,
    reserve,
)

# Padded bytes; or ids, for words that are already encoded.
WordData = Annotated[NDArray[np.unsignedinteger], OneOf(np.uint8, np.uint16, np.uint32)]

MAX_TEXT_SIZE = 1 << 58  # that counts may stand for, so that pair counts stay within 64 bits

_NO_COUNTS = np.empty(0, np.int64)
_FEW_WORDS = 1 << 17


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


def empty_counts(words: int, size: int) -> WordCounts:
    """Room for so many words of so many bytes in all."""
    return WordCounts(np.empty(size + PADDING, np.uint8), *np.empty((3, words), np.int64))


class WordCounter:
    """Adds words up in a hash table. One thread may use it at a time."""

    def __init__(self, slots: int = 1 << 15) -> None:
        self._table = new_table(slots, slots)
        self.distinct = 0
        self.long_bytes = 0  # of the words that are too long to be their own key

    @property
    def size(self) -> int:
        """About how many bytes the distinct words have."""
        return self.long_bytes + 8 * self.distinct

    @property
    def export_size(self) -> int:
        """How many bytes `move_to` may write."""
        return self.long_bytes + (SHORT + 1) * self.distinct

    def add(self, data: Bytes, starts: Integers, ends: Integers, counts: Int64s = _NO_COUNTS) -> None:
        """Add the words data[starts[i] : ends[i]]. Without counts, each occurs once."""
        done = 0
        while True:
            done = _add(self._table, data, starts, ends, counts, done)
            self.distinct, self.long_bytes = self._table.used.item()
            if done == len(starts):
                return
            self._table = reserve(self._table, self._more_words(), int(ends[done] - starts[done]))

    def take(self) -> WordCounts:
        """All the counts, leaving the counter empty."""
        words = empty_counts(self.distinct, self.export_size)
        self.move_to(words, 0)
        return words

    def move_to(self, words: WordCounts, start: int) -> None:
        """Empty the counter into these arrays, with its bytes from words.data[start] on."""
        words.data[start : start + self.long_bytes] = self._table.arena[: self.long_bytes]
        _export(self._table, *words, start, start + self.long_bytes)
        self._table.used[0] = self.distinct, self.long_bytes = 0, 0

    def _more_words(self) -> int:
        """How much room to ask for: a small table grows fourfold, and a large one twofold."""
        is_full = 2 * (self.distinct + 1) > len(self._table.slots)
        return 2 * self.distinct if is_full and self.distinct < _FEW_WORDS else 1


@kernel
def _add(table: WordTable, data: Bytes, starts: Integers, ends: Integers, counts: Int64s, first: int) -> int:
    """Count words from `first` on, until the table is full. Returns the first that is not counted."""
    while first < len(starts):
        places, _ = place_words(table, data, starts[first : first + BATCH], ends[first:], 0, len(data))
        for word in range(len(places)):
            if places[word] == NOWHERE:
                return first + word
            table.slots[places[word]].value += counts[first + word] if len(counts) else 1
        first += len(places)
    return first


@kernel
def _export(
    table: WordTable, data: Bytes, starts: Int64s, ends: Int64s, counts: Int64s, arena_start: int, short_start: int
) -> None:
    """List the words and empty their slots. The long ones are in `data` already, and the short ones follow."""
    word = 0
    for index in range(len(table.slots)):
        slot = table.slots[index]
        if slot.high == 0:
            continue
        if slot.high >= LONG:
            starts[word] = arena_start + slot.extra
            ends[word] = starts[word] + slot.high - LONG
        else:
            store64(data, short_start, slot.low)
            store64(data, short_start + 8, slot.high)
            starts[word] = short_start
            short_start += slot.high >> LENGTH_SHIFT
            ends[word] = short_start
        counts[word] = slot.value
        slot.low = slot.high = slot.value = 0
        word += 1
