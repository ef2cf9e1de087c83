"""A hash table from words to two integers: counts in training, ids in encoding.

A word of up to 15 bytes is its own key, so finding it touches one cache line. A longer word's key is its hash and
length; its bytes lie in the arena, and are always compared.
"""

from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Integers, Records, aligned_zeros, with_room
from bpe_toolkit._runtime.intrinsics import load64, mix, prefetch, store64
from bpe_toolkit._runtime.jit import inline, kernel, signed

SHORT = 15
LENGTH_SHIFT = 56  # a short key holds its length in its last byte
LONG = 1 << 62  # marks a long key, whose lower bits are its length
BATCH = 256  # words whose slots are fetched from memory at once

# `high` is zero in an empty slot. A long word's `extra` is its place in the arena.
SLOT = np.dtype([("low", "i8"), ("high", "i8"), ("value", "i8"), ("extra", "i8")])
_KEY = np.dtype([("low", "i8"), ("high", "i8"), ("home", "i8"), ("word", "i8")])
_USAGE = np.dtype([("slots", "i8"), ("arena", "i8")])

_SALT_A, _SALT_B = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3
# By length: the bytes of each half of a key that belong to the word.
_LOW_MASKS = np.array([(1 << 8 * min(n, 8)) - 1 for n in range(SHORT + 1)], np.uint64).view(np.int64)
_HIGH_MASKS = np.array([(1 << 8 * max(n - 8, 0)) - 1 for n in range(SHORT + 1)], np.int64)


class WordTable(NamedTuple):
    slots: Records  # a power of two of them
    arena: Bytes
    used: Records  # one row
    batch: Records  # the keys of the words at hand


def new_table(slots: int, arena: int) -> WordTable:
    batch = np.empty(BATCH, _KEY)
    return WordTable(aligned_zeros(slots, SLOT), np.empty(arena + PADDING, np.uint8), np.zeros(1, _USAGE), batch)


def copied(table: WordTable) -> WordTable:
    slots, size = aligned_zeros(len(table.slots), SLOT), table.used.item()[1]
    slots.view(np.int64)[:] = table.slots.view(np.int64)
    arena = with_room(table.arena[:size], size, len(table.arena) - size)
    return WordTable(slots, arena, table.used.copy(), table.batch.copy())


def reserve(table: WordTable, words: int, size: int) -> WordTable:
    """The table, grown if need be, with room for so many more words and so many more bytes in its arena."""
    used_slots, used_arena = table.used.item()
    table = table._replace(arena=with_room(table.arena, used_arena, size + PADDING))
    if (needed := 2 * (used_slots + words)) > len(table.slots):
        slots = aligned_zeros(1 << (needed - 1).bit_length(), SLOT)
        _rehash(table.slots, slots)
        table = table._replace(slots=slots)
    return table


@inline
def has_room(table: WordTable, words: int, size: int) -> bool:
    used = table.used[0]
    return 2 * (used.slots + words) <= len(table.slots) and used.arena + size + PADDING <= len(table.arena)


@inline
def key(data: Bytes, start: int, end: int) -> tuple[int, int]:
    length = end - start
    if length <= SHORT:
        low = load64(data, start) & _LOW_MASKS[length]
        return low, load64(data, start + 8) & _HIGH_MASKS[length] | length << LENGTH_SHIFT
    digest = _SALT_A
    for at in range(start, end - 16, 16):
        digest = mix(load64(data, at) ^ digest, load64(data, at + 8) ^ _SALT_B)
    return mix(load64(data, end - 16) ^ digest, load64(data, end - 8) ^ _SALT_B), LONG | length


@inline
def home(slots: Records, low: int, high: int) -> int:
    return mix(low ^ _SALT_A, high ^ _SALT_B) & (len(slots) - 1)


@inline
def fetch_batch(table: WordTable, data: Bytes, starts: Integers, ends: Integers, first: int, mark: int) -> int:
    """Fill table.batch for the words from `first` on, start fetching their slots, and return how many they are."""
    size = min(BATCH, len(starts) - first)
    for entry in range(size):
        low, high = key(data, signed(starts[first + entry]), signed(ends[first + entry]))
        word = table.batch[entry]
        word.low, word.high, word.home = low, high | mark, home(table.slots, low, high | mark)
        prefetch(table.slots, word.home)
    return size


@inline
def find(table: WordTable, low: int, high: int, data: Bytes, start: int, end: int) -> Any:
    """The slot of the word with this key, or the empty slot where it belongs."""
    return table.slots[place_of(table, low, high, data, start, end)]


@inline
def place_of(table: WordTable, low: int, high: int, data: Bytes, start: int, end: int) -> int:
    at = home(table.slots, low, high)
    while True:
        slot = table.slots[at]
        if slot.high == high and slot.low == low:
            if high < LONG or _same_bytes(table.arena, slot.extra, data, start, end - start):
                return at
        elif slot.high == 0:
            return at
        at = (at + 1) & (len(table.slots) - 1)


@inline
def claim(table: WordTable, slot: Any, low: int, high: int, data: Bytes, start: int, end: int) -> None:
    """Put a word in the empty slot that `find` gave. The table must have room."""
    used = table.used[0]
    used.slots += 1
    slot.low, slot.high = low, high
    if high >= LONG:
        slot.extra = used.arena
        for at in range(0, end - start, 8):
            store64(table.arena, slot.extra + at, load64(data, start + at))
        used.arena += end - start


@inline
def _same_bytes(left: Bytes, left_start: int, right: Bytes, right_start: int, length: int) -> bool:
    difference = load64(left, left_start + length - 8) ^ load64(right, right_start + length - 8)
    for at in range(0, length - 8, 8):
        difference |= load64(left, left_start + at) ^ load64(right, right_start + at)
    return difference == 0


@kernel
def _rehash(old: Records, new: Records) -> None:
    for index in range(len(old)):
        slot = old[index]
        if slot.high != 0:
            at = home(new, slot.low, slot.high)
            while new[at].high != 0:
                at = (at + 1) & (len(new) - 1)
            new[at] = slot
