"""Adding words up in a hash table."""

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, Integers, aligned_zeros, with_room
from bpe_toolkit._runtime.intrinsics import rarely, store64
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit._runtime.word_table import (
    BATCH,
    GROUP,
    LENGTH_SHIFT,
    LONG,
    SHORT,
    SLOT,
    Salt,
    Slots,
    WordTable,
    claim,
    fetch_homes,
    fetch_misses,
    find,
    has_key,
    home,
    lookup_of,
    new_table,
)
from bpe_toolkit.training.counting.word_counts import WordCounts, empty_counts

_NO_COUNTS = np.empty(0, np.int64)
_FIRST_ARENA = 1 << 15
_SMALL_TABLE = 1 << 18  # slots; such a table grows fourfold, and a larger one twofold


class WordCounter:
    """Distinct words and their counts. One thread may use it at a time."""

    def __init__(self, slots: int = 1 << 15, salt: Salt | None = None) -> None:
        """`slots` is a power of two."""
        self._table = new_table(slots, _FIRST_ARENA, salt)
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
        while (done := self.add_while_room(data, starts, ends, counts, done)) < len(starts):
            self.grow(len(counts) - done)  # words that come with counts tend to be distinct

    def add_while_room(self, data: Bytes, starts: Integers, ends: Integers, counts: Int64s, first: int) -> int:
        """As `add`, from word `first` on, until the slots are full. Returns the first word that is left."""
        while True:
            first = _add(self._table, data, starts, ends, counts, first)
            self.distinct, self.long_bytes = self._table.used.item()
            if first == len(starts) or _is_full(self.slots, self.distinct):
                return first
            batch = slice(first, first + _batch_size(self.slots))
            size = int((ends[batch] - starts[batch]).sum()) + PADDING
            self._table = self._table._replace(arena=with_room(self._table.arena, self.long_bytes, size))

    @property
    def slots(self) -> int:
        return len(self._table.slots)

    def grow(self, least_words: int = 0) -> None:
        slots = self.slots * (4 if self.slots < _SMALL_TABLE else 2)
        while _is_full(slots, least_words):
            slots *= 2
        old, self._table = self._table.slots, self._table._replace(slots=aligned_zeros(slots, SLOT))
        _rehash(old, self._table)

    def give_common_words(self, other: "WordCounter") -> None:
        """Move the words that both have to the other, which must have the same salt.

        That leaves gaps in the runs of slots, so afterwards this counter can only give words, and be emptied.
        """
        self.distinct -= _move_common_words(self._table, other._table)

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


@inline
def _is_full(slots: int, words: int) -> bool:
    """Whether a batch of new words might not fit. The common words come early, and so still get their home slots."""
    return words + _batch_size(slots) > slots // 4 * 3


@inline
def _batch_size(slots: int) -> int:
    return min(BATCH, slots // 8)


@kernel
def _add(table: WordTable, data: Bytes, starts: Integers, ends: Integers, counts: Int64s, first: int) -> int:
    """Count words from `first` on, while a batch would fit if all were new. Returns the first that is left."""
    used = table.used[0]
    while first < len(starts) and not _is_full(len(table.slots), used.slots):
        last, size = min(first + _batch_size(len(table.slots)), len(starts)), 0
        for word in range(first, last):
            size += signed(ends[word] - starts[word])
        if used.arena + size + PADDING > len(table.arena):
            break
        if len(counts):  # two copies, so that neither tests this for each word
            _add_batch(table, data, starts[first:last], ends[first:last], counts[first:last])
        else:
            _add_batch(table, data, starts[first:last], ends[first:last], counts[:0])
        first = last
    return first


@inline
def _add_batch(table: WordTable, data: Bytes, starts: Integers, ends: Integers, counts: Int64s) -> None:
    """Count the words that are in their home slots, and then the others."""
    slots, lookup, misses = table.slots, lookup_of(table), 0
    for first in range(0, len(starts), GROUP):
        homes = lookup.places[: min(GROUP, len(starts) - first)]
        fetch_homes(table, data, starts[first:], ends[first:], 0, homes)
        for word in range(len(homes)):
            if rarely(not has_key(slots, homes[word], lookup.keys, word)):
                lookup.misses[misses] = first + word
                misses += 1
            else:
                slots[homes[word]].value += counts[first + word] if len(counts) else 1
    fetch_misses(table, data, starts, ends, 0, misses)
    for miss in range(misses):
        word, low, high = lookup.misses[miss], lookup.miss_lows[miss], lookup.miss_highs[miss]
        start, end = signed(starts[word]), signed(ends[word])
        place = find(table, low, high, data, start, end)
        if slots[place].high == 0:
            claim(table, place, low, high, data, start, end)
        slots[place].value += counts[word] if len(counts) else 1


@kernel
def _rehash(old: Slots, table: WordTable) -> None:
    for index in range(len(old)):
        slot = old[index]
        if slot.high != 0:
            at = home(table, slot.low, slot.high)
            while table.slots[at].high != 0:
                at = (at + 1) & (len(table.slots) - 1)
            table.slots[at] = slot


@kernel
def _move_common_words(source: WordTable, target: WordTable) -> int:
    """Returns how many. With one salt, both tables have their words in much the same order, which is quick to read."""
    moved = 0
    for index in range(len(source.slots)):
        slot = source.slots[index]
        if slot.high == 0:
            continue
        end = slot.extra + slot.high - LONG  # only a long word's bytes are looked at
        same = target.slots[find(target, slot.low, slot.high, source.arena, slot.extra, end)]
        if same.high != 0:
            same.value += slot.value
            slot.low = slot.high = slot.value = 0
            moved += 1
    return moved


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
