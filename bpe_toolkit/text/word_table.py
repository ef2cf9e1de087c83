"""A hash table from words to two integers: counts in training, ids in encoding.

A word of up to 15 bytes is its own key, so finding it touches one cache line. A longer word's key is its hash and
length; its bytes lie in the arena, and are always compared.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import (
    PADDING,
    Bytes,
    Int64s,
    Integers,
    Matrix,
    Records,
    aligned_zeros,
    with_room,
)
from bpe_toolkit._runtime.intrinsics import below, load64, mix, prefetch, store64, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel, signed

SHORT = 15
# The top bits of a key's `high` half:
LENGTH_SHIFT = 56  # five for a short word's length, where 16 means too long
MARK = 1 << 61  # the caller's, to keep two sets of words apart
LONG = 1 << 62  # in a long word's key, whose lowest bits are its length

STRETCH = 4096  # words that are placed in one go
NOWHERE = -1

# `high` is zero in an empty slot. A long word's `extra` is its place in the arena.
SLOT = np.dtype([("low", "i8"), ("high", "i8"), ("value", "i8"), ("extra", "i8")])
Slots = Annotated[Records, SLOT]
_USAGE = np.dtype([("slots", "i8"), ("arena", "i8")])

_BATCH = 256  # words whose slots are fetched from memory at once
_SALT_A, _SALT_B = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3
_NO_TEXT_A, _NO_TEXT_B = 0x7BF9C1F5C0A7FDB3, 0x6DFAC0E9F7C19BF5  # no half is UTF-8, so text makes no factor zero
_HALF = 0xFFFFFFFF


class WordTable(NamedTuple):
    slots: Slots  # a power of two of them
    arena: Bytes
    used: Annotated[Records, _USAGE]  # one row
    scratch: Matrix[Int64s]  # the rows of a _Stretch


class _Stretch(NamedTuple):
    """The words at hand. A *stray* is one that is long, new, or not in its home slot."""

    places: Int64s
    new: Int64s
    strays: Int64s
    stray_lows: Int64s
    stray_highs: Int64s
    batch_lows: Int64s
    batch_highs: Int64s


def new_table(slots: int, arena: int) -> WordTable:
    scratch = np.empty((len(_Stretch._fields), STRETCH + 40), np.int64)  # the excess parts their cache sets
    return WordTable(aligned_zeros(slots, SLOT), np.empty(arena + PADDING, np.uint8), np.zeros(1, _USAGE), scratch)


def copied(table: WordTable) -> WordTable:
    slots, size = aligned_zeros(len(table.slots), SLOT), table.used.item()[1]
    slots.view(np.int64)[:] = table.slots.view(np.int64)
    arena = with_room(table.arena[:size], size, len(table.arena) - size)
    return WordTable(slots, arena, table.used.copy(), np.empty_like(table.scratch))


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
        return _short_key(load64(data, start), load64(data, start + 8), length)
    digest = _SALT_A
    for at in range(start, end - 16, 16):
        digest = mix(load64(data, at) ^ digest, load64(data, at + 8) ^ _SALT_B)
    return mix(load64(data, end - 16) ^ digest, load64(data, end - 8) ^ _SALT_B), LONG | length


@inline
def _short_key(low: int, high: int, length: int) -> tuple[int, int]:
    """From the sixteen bytes at a word's start. For a longer word, it gives a key that no slot holds."""
    bits = 8 * min(length, SHORT)
    return below(low, bits), below(high, max(bits - 64, 0)) | min(length, SHORT + 1) << LENGTH_SHIFT


@inline
def home(slots: Slots, low: int, high: int) -> int:
    """Where the search for a key starts. Factors have 32 bits, which is all that most vector units multiply."""
    digest = _product_of_halves(low ^ _NO_TEXT_A) + _product_of_halves(high ^ _NO_TEXT_B)
    return ((digest ^ digest >> 32) & _HALF) * 0x9E3779B1 >> 16 & (len(slots) - 1)


@inline
def _product_of_halves(value: int) -> int:
    return (value & _HALF) * (value >> 32 & _HALF)


@inline
def place_words(
    table: WordTable, data: Bytes, starts: Integers, ends: Integers, mark: int, longest: int
) -> tuple[Int64s, Int64s]:
    """The slot of each of up to STRETCH words, and which words are new. Both arrays last until the next call.

    A new word claims a slot if it is no longer than `longest` and there is room. Otherwise it is NOWHERE.
    `mark` is MARK or zero, and without it no word may be empty.
    """
    rows, strays, new = table.scratch, 0, 0
    stretch = _Stretch(rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6])
    for first in range(0, len(starts), _BATCH):
        strays = _place_at_home(table.slots, stretch, data, starts[: first + _BATCH], ends, mark, first, strays)
    for stray in range(strays):
        word, low, high = stretch.strays[stray], stretch.stray_lows[stray], stretch.stray_highs[stray]
        start, end = signed(starts[word]), signed(ends[word])
        stretch.places[word] = place = _place(table, low, high, data, start, end)
        if table.slots[place].high != 0:
            continue
        if end - start <= longest and has_room(table, 1, end - start):
            claim(table, table.slots[place], low, high, data, start, end)
            stretch.new[new] = word
            new += 1
        else:
            stretch.places[word] = NOWHERE
    return stretch.places[: len(starts)], stretch.new[:new]


@inline
def _place_at_home(
    slots: Slots, stretch: _Stretch, data: Bytes, starts: Integers, ends: Integers, mark: int, first: int, strays: int
) -> int:
    """Place the words from `first` on in their home slots, and list those that are strays after the earlier ones.

    The loops over words have no branches: the second runs on vectors, and the third lets the waits for memory overlap.
    """
    lows, highs, homes = stretch.batch_lows, stretch.batch_highs, stretch.places[first:]
    starts, ends = starts[first:], ends[first:]
    for word in range(len(starts)):
        lows[word], highs[word] = load64(data, starts[word]), load64(data, starts[word] + 8)
    for word in range(len(starts)):
        low, high = _short_key(lows[word], highs[word], signed(ends[word]) - signed(starts[word]))
        lows[word], highs[word], homes[word] = low, high | mark, home(slots, low, high | mark)
    for word in range(len(starts)):
        prefetch(slots, homes[word])
    for group in range(0, len(starts), 64):
        astray = 0  # as bits: appending to a list would make each word's loads wait for the last word's store
        for word in range(min(group + 64, len(starts)) - 1, group - 1, -1):
            slot = slots[homes[word]]
            astray = 2 * astray + ((slot.low ^ lows[word]) | (slot.high ^ highs[word]) != 0)
        while astray:
            word, astray = group + trailing_zeros(astray), astray & astray - 1
            low, high = key(data, signed(starts[word]), signed(ends[word]))
            stretch.strays[strays], stretch.stray_lows[strays] = first + word, low
            stretch.stray_highs[strays] = high | mark
            strays += 1
            # A short word's home is here already, so fetch the next cache line.
            prefetch(slots, home(slots, low, high | mark) + (2 if high < LONG else 0))
    return strays


@inline
def find(table: WordTable, low: int, high: int, data: Bytes, start: int, end: int) -> Any:
    """The slot of the word with this key, or the empty slot where it belongs."""
    return table.slots[_place(table, low, high, data, start, end)]


@inline
def _place(table: WordTable, low: int, high: int, data: Bytes, start: int, end: int) -> int:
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
def _rehash(old: Slots, new: Slots) -> None:
    for index in range(len(old)):
        slot = old[index]
        if slot.high != 0:
            at = home(new, slot.low, slot.high)
            while new[at].high != 0:
                at = (at + 1) & (len(new) - 1)
            new[at] = slot
