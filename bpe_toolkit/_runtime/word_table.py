"""A hash table from words to two integers: counts in training, ids in encoding.

A word of up to 15 bytes is its own key, so finding it touches one cache line. A longer word's key is its hash and
length; its bytes lie in the arena, and are always compared. Hashes take a random salt, so that no text can be made to
collide: no output may depend on a long word's key or on the order of the slots.
"""

import os
from typing import Annotated, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, Integers, Matrix, Records, aligned_zeros
from bpe_toolkit._runtime.intrinsics import below, load64, mix, prefetch, store64, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, signed
from bpe_toolkit._runtime.shared_memory import load_acquire

SHORT = 15
# The top bits of a key's `high` half:
LENGTH_SHIFT = 56  # five for a short word's length, where 16 means too long
MARK = 1 << 61  # the caller's, to keep two sets of words apart
LONG = 1 << 62  # in a long word's key, whose lowest bits are its length

BATCH = 4096  # the most words that are looked up in one go
NOWHERE = -1

# `high` is zero in an empty slot. A long word's `extra` is its place in the arena.
SLOT = np.dtype([("low", "i8"), ("high", "i8"), ("value", "i8"), ("extra", "i8")])
Slots = Annotated[Records, SLOT]
HIGH, EXTRA = 1, 3  # the numbers of these fields, for atomic instructions
_USAGE = np.dtype([("slots", "i8"), ("arena", "i8")])

_PREFETCHED = 256  # words whose slots are fetched from memory at once
_ROW_PADDING = 40  # so that the rows of the scratch fall in different cache sets
_HALF = 0xFFFFFFFF


class Salt(NamedTuple):
    """What is mixed into each half of a key. Tables with the same salt give a word the same hash."""

    low: int
    high: int


class WordTable(NamedTuple):
    """Words in slots, by linear probing."""

    slots: Slots  # a power of two of them
    arena: Bytes
    used: Annotated[Records, _USAGE]  # one row
    scratch: Matrix[Int64s]  # the rows of a Lookup
    salt: Salt


class Lookup(NamedTuple):
    """The state of a batch of words. A *miss* is one that is long, new, or not in its home slot."""

    places: Int64s  # each word's slot
    new: Int64s  # the words that have just been given a slot
    misses: Int64s
    miss_lows: Int64s  # the key of each miss
    miss_highs: Int64s
    lows: Int64s  # the keys of the words that are being prefetched
    highs: Int64s


def new_salt() -> Salt:
    return Salt(*np.frombuffer(os.urandom(16), np.int64).tolist())


def new_table(slots: int, arena: int, salt: Salt | None = None) -> WordTable:
    """An empty table, with a salt of its own unless one is given."""
    space = aligned_zeros(slots, SLOT), np.empty(arena + PADDING, np.uint8)
    return WordTable(*space, np.zeros(1, _USAGE), new_lookup_rows(), salt or new_salt())


def new_lookup_rows() -> Matrix[Int64s]:
    return np.empty((len(Lookup._fields), BATCH + _ROW_PADDING), np.int64)


@inline
def key(salt: Salt, data: Bytes, start: int, end: int) -> tuple[int, int]:
    """The `low` and `high` of the word data[start:end]."""
    length = end - start
    if length <= SHORT:
        return _short_key(load64(data, start), load64(data, start + 8), length)
    digest = salt.low
    for at in range(start, end - 16, 16):
        digest = mix(load64(data, at) ^ digest, load64(data, at + 8) ^ salt.high)
    return mix(load64(data, end - 16) ^ digest, load64(data, end - 8) ^ salt.high), LONG | length


@inline
def _short_key(low: int, high: int, length: int) -> tuple[int, int]:
    """From the sixteen bytes at a word's start. For a longer word, it gives a key that no slot holds."""
    bits = 8 * min(length, SHORT)
    return below(low, bits), below(high, max(bits - 64, 0)) | min(length, SHORT + 1) << LENGTH_SHIFT


@inline
def hash_of(salt: Salt, low: int, high: int) -> int:
    """A key's hash, of 32 bits. Its factors have 32 bits too, which is all that most vector units multiply."""
    digest = _product_of_halves(low ^ salt.low) + _product_of_halves(high ^ salt.high)
    return ((digest ^ digest >> 32) & _HALF) * 0x9E3779B1 >> 16 & _HALF


@inline
def home(table: WordTable, low: int, high: int) -> int:
    """The slot where the search for a key starts."""
    return hash_of(table.salt, low, high) & (len(table.slots) - 1)


@inline
def _product_of_halves(value: int) -> int:
    return (value & _HALF) * (value >> 32 & _HALF)


@inline
def look_at_home(table: WordTable, data: Bytes, starts: Integers, ends: Integers, mark: int) -> tuple[Lookup, int]:
    """Take each of up to BATCH words to be in its home slot, and list and count those that are not.

    `mark` is MARK or zero, and without it no word may be empty. The lookup lasts until the next call.
    """
    rows, misses = table.scratch, 0
    lookup = Lookup(rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6])
    for first in range(0, len(starts), _PREFETCHED):
        misses = _list_misses(table, lookup, data, starts[: first + _PREFETCHED], ends, mark, first, misses)
    return lookup, misses


@inline
def _list_misses(
    table: WordTable, lookup: Lookup, data: Bytes, starts: Integers, ends: Integers, mark: int, first: int, misses: int
) -> int:
    """List the misses among the words from `first` on, after the earlier ones.

    The loops over words have no branches: the second runs on vectors, and the third lets the waits for memory overlap.
    """
    slots, lows, highs, homes = table.slots, lookup.lows, lookup.highs, lookup.places[first:]
    starts, ends = starts[first:], ends[first:]
    for word in range(len(starts)):
        lows[word], highs[word] = load64(data, starts[word]), load64(data, starts[word] + 8)
    for word in range(len(starts)):
        low, high = _short_key(lows[word], highs[word], signed(ends[word]) - signed(starts[word]))
        lows[word], highs[word], homes[word] = low, high | mark, home(table, low, high | mark)
    for word in range(len(starts)):
        prefetch(slots, homes[word])
    for group in range(0, len(starts), 64):
        missed = 0  # as bits: appending to a list would make each word's loads wait for the last word's store
        for word in range(min(group + 64, len(starts)) - 1, group - 1, -1):
            at = homes[word]
            high = load_acquire(slots, at, HIGH)  # first, since a thread that shares the slots writes it last
            missed = 2 * missed + ((high ^ highs[word]) | (slots[at].low ^ lows[word]) != 0)
        while missed:
            word, missed = group + trailing_zeros(missed), missed & missed - 1
            low, high = key(table.salt, data, signed(starts[word]), signed(ends[word]))
            lookup.misses[misses], lookup.miss_lows[misses], lookup.miss_highs[misses] = first + word, low, high | mark
            misses += 1
            # A short word's home is here already, so fetch the next cache line.
            prefetch(slots, home(table, low, high | mark) + (2 if high < LONG else 0))
    return misses


@inline
def find(table: WordTable, low: int, high: int, data: Bytes, start: int, end: int) -> int:
    """The place of the word with this key, or of the empty slot where it belongs."""
    at = home(table, low, high)
    while True:
        slot = table.slots[at]
        if slot.high == high and slot.low == low:
            if high < LONG or same_bytes(table.arena, slot.extra, data, start, end - start):
                return at
        elif slot.high == 0:
            return at
        at = (at + 1) & (len(table.slots) - 1)


@inline
def claim(table: WordTable, place: int, low: int, high: int, data: Bytes, start: int, end: int) -> None:
    """Put a word in the empty slot that `find` gave. The table must have room."""
    used, slot = table.used[0], table.slots[place]
    used.slots += 1
    slot.low, slot.high = low, high
    if high >= LONG:
        slot.extra = used.arena
        for at in range(0, end - start, 8):
            store64(table.arena, slot.extra + at, load64(data, start + at))
        used.arena += end - start


@inline
def same_bytes(left: Bytes, left_start: int, right: Bytes, right_start: int, length: int) -> bool:
    """Whether two ranges of at least eight bytes are equal."""
    difference = load64(left, left_start + length - 8) ^ load64(right, right_start + length - 8)
    for at in range(0, length - 8, 8):
        difference |= load64(left, left_start + at) ^ load64(right, right_start + at)
    return difference == 0
