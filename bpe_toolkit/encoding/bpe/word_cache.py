"""The ids of words that have been seen before, in one table that all threads read and write without a lock.

Nothing in a table ever changes or goes away, and a slot is written in two steps that each end in one atomic store:

1. A thread takes an empty slot by swapping its `high` for _TAKEN, writes the key, and then stores the true `high`.
2. Any thread that has the word's ids writes them, and then stores `extra`, which is zero until then.

So a reader sees a step whole or not at all, and never waits: if it lacks the ids, it merges the word itself. A thread
that a fork cuts off costs one slot. A full table is replaced, while those who are using it go on without adding to it.

A short word's slot *holds* its ids in `value` and `extra`, with their number in the top byte. If they do not fit, that
byte is zero and `extra` says where in the arena they are. A long word's `value` is the place of its bytes there.
"""

import mmap
import os
import weakref
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, Records, Uint32s, Unsigned
from bpe_toolkit._runtime.compiled import instruction, llvm
from bpe_toolkit._runtime.intrinsics import item_size, load64, rarely, store64
from bpe_toolkit._runtime.kernels import inline, kernel, signed, subroutine
from bpe_toolkit._runtime.pool import ordered_map
from bpe_toolkit._runtime.shared_memory import compare_and_swap, fetch_and_add, load_acquire, store_release
from bpe_toolkit._runtime.word_table import (
    BATCH,
    EXTRA,
    GROUP,
    HIGH,
    LONG,
    NOWHERE,
    Slots,
    WordTable,
    fetch_homes,
    fetch_misses,
    has_key,
    home,
    key,
    lookup_of,
    new_lookup_rows,
    new_table,
    same_bytes,
)

SPARE_IDS = 32  # after the last id, and after the last word's `first_ids`, for wide stores
LONGEST = 128  # a longer word is unlikely to come again

_MAX_SLOTS = 1 << 22  # two million words in 128 MB, and half as much again in the arena
_FEW_SLOTS = 1 << 17  # up to here a table grows fourfold, and then twofold
_ARENA_PER_SLOT = 16
_FAULTED_AT_ONCE = 1 << 23  # bytes, by one thread
_SLOT_QUOTA, _ARENA_QUOTA = 64, 4096  # what a thread takes at a time, so that threads seldom meet at the counters
_USED_SLOTS, _USED_ARENA = 0, 1  # the numbers of those counters in a table's `used`
_TAKEN = -1  # the `high` of no word
_HELD_SHIFT = 56  # in `extra`: the number of ids that are held
_PLACE_SHIFT = 24  # or else their place in the arena, above their number

_QUOTA = np.dtype([("slots", "i8"), ("arena_start", "i8"), ("arena_end", "i8")])


class CacheView(NamedTuple):
    """One thread's access to the word cache's shared table."""

    table: WordTable  # with a scratch of its own
    quota: Annotated[Records, _QUOTA]  # one row: the room that this thread has taken and not yet used


class Hits(NamedTuple):
    """The ids of the words of a batch whose home slots hold them. Word i has ids[first_ids[i] : first_ids[i + 1]]."""

    ids: Unsigned
    first_ids: Uint32s


def new_hits(dtype: np.dtype) -> Hits:
    return Hits(np.empty(BATCH * 16 // dtype.itemsize + SPARE_IDS, dtype), np.empty(BATCH + SPARE_IDS, np.uint32))


@dataclass(eq=False)
class CacheGeneration:
    """One table of the word cache, with the scratch that refers to it and so must be dropped with it."""

    table: WordTable
    # Workspaces that no thread is using, by their class. A list needs no lock: pop and append are atomic.
    idle: defaultdict[type, list[Any]] = field(default_factory=lambda: defaultdict(list))

    def view(self) -> CacheView:
        return CacheView(self.table._replace(scratch=new_lookup_rows()), np.zeros(1, _QUOTA))


class WordCache:
    """The cache from words to their ids. Its table grows up to a limit, and then starts again.

    `seed` puts the vocabulary in an empty table: so many `words`, of `size` bytes in all.
    """

    def __init__(self, seed: Callable[[CacheGeneration], None], words: int, size: int) -> None:
        self._seed, self._words = seed, words
        arena = 2 * (size + 4 * words + 4 * _ARENA_QUOTA)  # up to half of a quota may stay unused
        slots = _power_of_two(max(3 * words + 16 * _SLOT_QUOTA, arena // _ARENA_PER_SLOT))
        self._max_slots = max(_MAX_SLOTS, 2 * slots)
        # Both are by process, since a fork leaves behind the threads that would clear them.
        self._renewers: dict[int, object] = {}
        self._retired: dict[int, weakref.ref[CacheGeneration]] = {}
        self.current = self._seeded(slots)

    def expect(self, size: int, threads: int = 1) -> None:
        """Grow at once to the size that so many bytes of text are likely to need, by Heaps' law."""
        slots = min(_power_of_two(2 * (self._words + int(7 * size**0.62))), self._max_slots)
        if slots > len(self.current.table.slots):
            self._renew(self.current, slots, threads)

    def make_room(self) -> None:
        """Replace the table if it is full."""
        current = self.current
        if is_full(current.table):
            slots = len(current.table.slots)
            self._renew(current, min(slots * (4 if slots <= _FEW_SLOTS else 2), self._max_slots))

    def _renew(self, old: CacheGeneration, slots: int, threads: int = 1) -> None:
        """Grow the table to so many slots, or else start it again; unless another thread is doing either."""
        process, token = os.getpid(), object()
        try:
            if self._renewers.setdefault(process, token) is not token or self.current is not old:
                return
            if slots > len(old.table.slots):
                self.current = CacheGeneration(_grown(old.table, slots, threads))
                old.table.used["slots"] = slots  # it now reads as full, which tells those who are bound to it
            elif process not in self._retired or self._retired[process]() is None:  # so at most two tables live
                self._retired = {process: weakref.ref(old)}
                self.current = self._seeded(len(old.table.slots))
        finally:
            if self._renewers.get(process) is token:
                del self._renewers[process]

    def _seeded(self, slots: int) -> CacheGeneration:
        generation = CacheGeneration(new_table(slots, slots * _ARENA_PER_SLOT))
        self._seed(generation)
        return generation


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def _grown(old: WordTable, slots: int, threads: int) -> WordTable:
    table = new_table(slots, slots * _ARENA_PER_SLOT, old.salt)
    _fault_in(table.slots, threads)
    words = _copy_slots(old.slots, table)
    size = min(old.used["arena"].item(), len(old.arena) - PADDING)  # read after the slots, so it covers all they name
    table.arena[:size] = old.arena[:size]
    table.used[0] = words, size
    return table


def _fault_in(slots: Slots, threads: int) -> None:
    """Have the threads share the page faults of an empty table, which take up to a millisecond per megabyte."""
    parts = np.split(slots.view(np.uint8), max(slots.nbytes // _FAULTED_AT_ONCE, 1))
    list(ordered_map(lambda part: part[:: mmap.PAGESIZE].fill(0), parts, threads))


@kernel
def _copy_slots(old: Slots, table: WordTable) -> int:
    """Put the words of slots that are still in use into an empty table, and return their number."""
    words = 0
    for index in range(len(old)):
        high = load_acquire(old, index, HIGH)
        if high > 0:
            at = home(table, old[index].low, high)
            while table.slots[at].high != 0:
                at = (at + 1) & (len(table.slots) - 1)
            slot = table.slots[at]
            slot.extra = load_acquire(old, index, EXTRA)
            slot.low, slot.high, slot.value = old[index].low, high, old[index].value
            words += 1
    return words


@kernel
def is_full(table: WordTable) -> bool:
    """Whether a thread has been refused room."""
    return 2 * table.used[0].slots > len(table.slots) or table.used[0].arena + PADDING > len(table.arena)


@subroutine
def recall_hits(cache: CacheView, data: Bytes, starts: Uint32s, ends: Uint32s, mark: int, hits: Hits) -> int:
    """Write the ids of the hits among up to BATCH words, and list and count the others."""
    slots, lookup, ids = cache.table.slots, lookup_of(cache.table), hits.ids
    cursor = misses = 0
    for first in range(0, len(starts), GROUP):
        homes, first_ids = lookup.places[: min(GROUP, len(starts) - first)], hits.first_ids[first:]
        fetch_homes(cache.table, data, starts[first:], ends[first:], mark, homes)
        for word in range(len(homes)):
            at = homes[word]
            first_ids[word] = cursor
            count = load_acquire(slots, at, EXTRA) >> _HELD_SHIFT  # first: once it is set, the whole slot is
            if rarely(count == 0) or rarely(not has_key(slots, at, lookup.keys, word)):
                lookup.misses[misses] = first + word
                misses += 1
            else:
                _copy_held(ids, cursor, slots, at)
                cursor += count
    hits.first_ids[len(starts)] = cursor
    return misses


@subroutine
def place_misses(
    cache: CacheView, data: Bytes, starts: Uint32s, ends: Uint32s, mark: int, misses: int
) -> tuple[Int64s, Int64s, Int64s]:
    """The words that recall_hits listed; by word, their slots or NOWHERE; and those that this thread has just added."""
    fetch_misses(cache.table, data, starts, ends, mark, misses)
    lookup, new = lookup_of(cache.table), 0
    for miss in range(misses):
        word, low, high = lookup.misses[miss], lookup.miss_lows[miss], lookup.miss_highs[miss]
        start, end = signed(starts[word]), signed(ends[word])
        lookup.places[word], is_new = place_word(cache, low, high, data, start, end, end - start <= LONGEST)
        lookup.new[new] = word
        new += is_new
    return lookup.misses[:misses], lookup.places, lookup.new[:new]


@inline
def place_word(
    cache: CacheView, low: int, high: int, data: Bytes, start: int, end: int, may_add: bool
) -> tuple[int, bool]:
    """The slot, or NOWHERE, of the word data[start:end], which has this key; and whether it has just been added."""
    table, at = cache.table, home(cache.table, low, high)
    while True:
        slot, found = table.slots[at], load_acquire(table.slots, at, HIGH)
        if found == high and slot.low == low:
            if high < LONG or same_bytes(table.arena, slot.value, data, start, end - start):
                return at, False
        elif found == 0:
            size = end - start if high >= LONG else 0
            if not (may_add and _has_slot(cache) and _has_arena(cache, size)):
                return NOWHERE, False
            if compare_and_swap(table.slots, at, HIGH, 0, _TAKEN) == 0:
                cache.quota[0].slots -= 1
                slot.low = low
                if size:
                    slot.value = _append_to_arena(cache, data, start, size)
                store_release(table.slots, at, HIGH, high)
                return at, True
        at = (at + 1) & (len(table.slots) - 1)


@inline
def fill(cache: CacheView, place: int, ids: Unsigned, first: int, last: int) -> None:
    """Give a slot ids[first:last], if there is room. Threads that do so at once agree in all that is ever read."""
    slots, count, size = cache.table.slots, last - first, (last - first) * item_size(ids)
    if slots[place].high < LONG and 0 < size < 16:
        slots[place].value = load64(ids, first)
        rest = load64(ids, first + 8 // item_size(ids)) & ((1 << _HELD_SHIFT) - 1)
        store_release(slots, place, EXTRA, count << _HELD_SHIFT | rest)
    elif size and _has_arena(cache, size):
        store_release(slots, place, EXTRA, _append_to_arena(cache, ids, first, size) << _PLACE_SHIFT | count)


@instruction(size=16)
def _copy_held(ids: Unsigned, cursor: int, slots: Slots, place: int) -> None:
    """Write the ids that a slot holds: all of `value` and `extra`, which takes no branch."""
    return llvm("""
        %source = getelementptr [2 x <2 x i64>], ptr %slots, i64 %place, i64 1
        %held = load <2 x i64>, ptr %source, align 8
        store <2 x i64> %held, ptr %address, align 1
        ret void
    """)


@inline
def recall(cache: CacheView, place: int, ids: Unsigned, cursor: int) -> int:
    """Write a slot's ids from ids[cursor] on, and return their number: zero if they are not known."""
    extra = 0 if place == NOWHERE else load_acquire(cache.table.slots, place, EXTRA)
    if extra >> _HELD_SHIFT:
        _copy_held(ids, cursor, cache.table.slots, place)
        return extra >> _HELD_SHIFT
    start, count = extra >> _PLACE_SHIFT, extra & ((1 << _PLACE_SHIFT) - 1)
    for token in range(0, count, 8 // item_size(ids)):
        store64(ids, cursor + token, load64(cache.table.arena, start + token * item_size(ids)))
    return count


@kernel
def add_whole_words(cache: CacheView, data: Bytes, starts: Uint32s, ends: Uint32s, ids: Unsigned) -> None:
    """Make word i the one token ids[i], whatever merging it would give. The ids end in SPARE_IDS more.

    The table must have room, as a new one has for the vocabulary.
    """
    for word in range(len(starts)):
        start, end = signed(starts[word]), signed(ends[word])
        low, high = key(cache.table.salt, data, start, end)
        place, _ = place_word(cache, low, high, data, start, end, True)
        fill(cache, place, ids, word, word + 1)


@inline
def _has_slot(cache: CacheView) -> bool:
    """Whether the quota has a slot, after taking more if need be."""
    quota, table = cache.quota[0], cache.table
    if quota.slots == 0 and 2 * table.used[0].slots <= len(table.slots):
        used = fetch_and_add(table.used, 0, _USED_SLOTS, _SLOT_QUOTA) + _SLOT_QUOTA
        quota.slots = _SLOT_QUOTA if 2 * used <= len(table.slots) else 0
    return quota.slots > 0


@inline
def _has_arena(cache: CacheView, size: int) -> bool:
    """Whether the quota has so many bytes of the arena, after taking more if need be."""
    return cache.quota[0].arena_start + size <= cache.quota[0].arena_end or _take_arena(cache, size)


@subroutine
def _take_arena(cache: CacheView, size: int) -> bool:
    table, size = cache.table, max(size, _ARENA_QUOTA)
    if table.used[0].arena + PADDING > len(table.arena):
        return False
    start = fetch_and_add(table.used, 0, _USED_ARENA, size + 8)  # a wide store must not reach another thread's quota
    if start + size + 8 + PADDING > len(table.arena):
        return False
    cache.quota[0].arena_start, cache.quota[0].arena_end = start, start + size
    return True


@inline
def _append_to_arena(cache: CacheView, items: Any, first: int, size: int) -> int:
    """Copy so many bytes from items[first] on into the quota, and return their place."""
    place = cache.quota[0].arena_start
    for offset in range(0, size, 8):
        store64(cache.table.arena, place + offset, load64(items, first + offset // item_size(items)))
    cache.quota[0].arena_start += size
    return place
