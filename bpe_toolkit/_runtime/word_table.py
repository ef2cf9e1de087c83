"""A hash table from words to two integers: counts in training, ids in encoding.

A word of up to 15 bytes is its own key, so finding it touches one cache line. A longer word's key is its hash and
length; its bytes lie in the arena, and are always compared. Hashes take a random salt, so that no text can be made to
collide: no output may depend on a long word's key or on the order of the slots.
"""

import os
from typing import Annotated, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, Integers, Matrix, Records, aligned_zeros
from bpe_toolkit._runtime.compiled import instruction, llvm
from bpe_toolkit._runtime.intrinsics import load64, mix, prefetch, store64
from bpe_toolkit._runtime.kernels import inline, signed

SHORT = 15
# The top bits of a key's `high` half:
LENGTH_SHIFT = 56  # five for a short word's length, where 16 means too long
MARK = 1 << 61  # the caller's, to keep two sets of words apart
LONG = 1 << 62  # in a long word's key, whose lowest bits are its length

BATCH = 4096  # the most words that are looked up in one go
GROUP = 512  # of those, the words whose slots are fetched from memory at once
NOWHERE = -1

# `high` is zero in an empty slot. A long word's `extra` is its place in the arena.
SLOT = np.dtype([("low", "i8"), ("high", "i8"), ("value", "i8"), ("extra", "i8")])
Slots = Annotated[Records, SLOT]
HIGH, EXTRA = 1, 3  # the numbers of these fields, for atomic instructions
_USAGE = np.dtype([("slots", "i8"), ("arena", "i8")])

_ROW_PADDING = 40  # so that the rows of the scratch fall in different cache sets

# By mark and length: the bits of a word's first sixteen bytes that are in its key, once the last byte is all ones. For
# a long word, that gives a key that no slot holds.
_KEY_MASKS = np.zeros((2, SHORT + 2, 2), np.int64)
_KEY_MASKS.view(np.uint8)[..., :SHORT] = 0xFF * np.tri(SHORT + 2, SHORT, -1)
_KEY_MASKS[..., 1] |= np.arange(SHORT + 2) << LENGTH_SHIFT | np.array([[0], [MARK]])
_LAST_BYTE = -1 << LENGTH_SHIFT


class Salt(NamedTuple):
    """What is mixed into each half of a key. Tables with the same salt give a word the same hash."""

    low: int
    high: int


class WordTable(NamedTuple):
    """A hash table of words, with linear probing."""

    slots: Slots  # a power of two of them
    arena: Bytes
    used: Annotated[Records, _USAGE]  # one row
    scratch: Matrix[Int64s]  # the rows of a Lookup
    salt: Salt


class Lookup(NamedTuple):
    """The scratch for looking up a batch of words. A *miss* is one that is long, new, or not in its home slot."""

    places: Int64s  # each word's slot
    new: Int64s  # the words that have just been given a slot
    misses: Int64s
    miss_lows: Int64s  # the key of each miss
    miss_highs: Int64s
    keys: Int64s  # the `low` and `high` of each word of a group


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
        mask = _KEY_MASKS[0, length]
        return load64(data, start) & mask[0], (load64(data, start + 8) | _LAST_BYTE) & mask[1]
    digest = salt.low
    for at in range(start, end - 16, 16):
        digest = mix(load64(data, at) ^ digest, load64(data, at + 8) ^ salt.high)
    return mix(load64(data, end - 16) ^ digest, load64(data, end - 8) ^ salt.high), LONG | length


@inline
def hash_of(salt: Salt, low: int, high: int) -> int:
    """A key's hash, of 32 bits."""
    return mix(low ^ salt.low, high ^ salt.high) & 0xFFFFFFFF


@inline
def home(table: WordTable, low: int, high: int) -> int:
    """The slot where the search for a key starts."""
    return hash_of(table.salt, low, high) & (len(table.slots) - 1)


@inline
def lookup_of(table: WordTable) -> Lookup:
    rows = table.scratch
    return Lookup(rows[0], rows[1], rows[2], rows[3], rows[4], rows[5])


@inline
def fetch_homes(table: WordTable, data: Bytes, starts: Integers, ends: Integers, mark: int, homes: Int64s) -> None:
    """Write the homes of the first words, up to GROUP of them, and start fetching those slots. Also fill `keys`.

    `mark` is MARK or zero, and without it no word may be empty.
    """
    keys, masks = lookup_of(table).keys, _KEY_MASKS[mark // MARK]
    for word in range(len(homes)):  # a loop for each step is the fastest: this one runs on vectors
        homes[word] = 16 * min(np.uint32(ends[word] - starts[word]), np.uint32(SHORT + 1))
    for word in range(len(homes)):
        _write_short_key(data, starts[word], masks, homes[word], keys, word)
    for word in range(len(homes)):
        at = homes[word] = home(table, keys[2 * word], keys[2 * word + 1])
        prefetch(table.slots, at)


@inline
def fetch_misses(table: WordTable, data: Bytes, starts: Integers, ends: Integers, mark: int, misses: int) -> None:
    """Write the whole keys of so many of the lookup's misses, and start fetching the slots that they need next."""
    lookup = lookup_of(table)
    for miss in range(misses):
        word = lookup.misses[miss]
        low, high = key(table.salt, data, signed(starts[word]), signed(ends[word]))
        lookup.miss_lows[miss], lookup.miss_highs[miss] = low, high | mark
        # A short word's home is here already, so fetch the next cache line.
        prefetch(table.slots, home(table, low, high | mark) + (2 if high < LONG else 0))


@instruction(items=1)
def has_key(slots: Slots, index: int, keys: Int64s, word: int) -> int:
    """Whether a slot has this word's key, among those that fetch_homes wrote."""
    return llvm("""
        %place = getelementptr <2 x i64>, ptr %keys, i64 %word
        %wanted = load <2 x i64>, ptr %place, align 8
        %found = load <2 x i64>, ptr %address, align 8
        %difference = xor <2 x i64> %wanted, %found
        %bits = call i64 @llvm.vector.reduce.or.v2i64(<2 x i64> %difference)
        %same = icmp eq i64 %bits, 0
        %answer = zext i1 %same to i64
        ret i64 %answer
    """)


@instruction(size=16)
def _write_short_key(data: Bytes, start: int, masks: Matrix[Int64s], offset: int, keys: Int64s, word: int) -> None:
    """As `key`, for both halves at once. The mask is so many bytes into the masks."""
    return llvm(f"""
        %bytes = load <2 x i64>, ptr %address, align 1
        %row = getelementptr i8, ptr %masks, i64 %offset
        %mask = load <2 x i64>, ptr %row, align 8
        %filled = or <2 x i64> %bytes, <i64 0, i64 {_LAST_BYTE}>
        %key = and <2 x i64> %filled, %mask
        %place = getelementptr <2 x i64>, ptr %keys, i64 %word
        store <2 x i64> %key, ptr %place, align 8
        ret void
    """)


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
