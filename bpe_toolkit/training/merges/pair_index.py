"""The pairs that may be merged soon: their counts, and the ascending positions of each.

A pair gains occurrences only in the step that makes its newer token, so its list is written once, and its count can
only fall. Hence pairs that rank behind some *cutoff* can be left out: none can be the best while a tracked pair is
ahead of it. When none is, the index is built anew.
"""

import os
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit._runtime.arrays import Int64s, Matrix, OneOf, Records, aligned_zeros
from bpe_toolkit._runtime.intrinsics import mix, prefetch
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit.training.merges.pair_heap import PAIR, pop, precedes, push, size

# The pair's list is positions[start : start + size]. `size` is zero in an empty slot.
PAIR_SLOT = np.dtype([("pair", "i8"), ("count", "i8"), ("start", "i8"), ("size", "i8")])
STATE = np.dtype([("pairs", "i8"), ("positions", "i8"), ("cutoff_count", "i8"), ("cutoff_pair", "i8")])
NO_PAIR = 0

PairSlots = Annotated[Records, PAIR_SLOT]
Positions = Annotated[NDArray[np.unsignedinteger], OneOf(np.uint32, np.uint64)]

# Positions that nobody wants are written to a bin at the front of the array, one per worker, which saves a branch.
BIN_SIZE = 32
BINS = BIN_SIZE * 1024
SPARE = 64  # after the last list, for reading ahead
# Lists are filled by batches, first the cursors and then the positions: in one loop, each would wait for the other.
CURSORS = 256


class PairIndex(NamedTuple):
    """A hash table of the tracked pairs, their lists of positions, and a heap that finds the best."""

    slots: PairSlots
    positions: Positions
    heap: Matrix[Int64s]  # one entry per pair, whose count may be out of date: too high, never too low
    state: Annotated[Records, STATE]  # one row
    salt: int


def new_salt() -> int:
    """Random bits for `home`, so that no text can be made to collide. No output may depend on the order of slots."""
    return int.from_bytes(os.urandom(8), signed=True)


def new_index(pairs: int, positions: Positions) -> PairIndex:
    """An index for so many pairs to start with, and at least as many new ones."""
    slots = aligned_zeros(1 << (4 * pairs).bit_length(), PAIR_SLOT)
    return PairIndex(slots, positions, np.zeros((len(slots) // 2, 2), np.int64), np.zeros(1, STATE), new_salt())


def thin(index: PairIndex, keep: int) -> None:
    """Keep only the best pairs, which brings the cutoff nearer. Their lists stay where they are."""
    _, used, *cutoff = index.state.item()
    rows = index.slots.take(np.flatnonzero(precedes(index.slots["count"], index.slots["pair"], *cutoff)))
    if len(rows) > (keep := min(keep, len(index.heap) // 3)):
        count = -np.partition(-rows["count"], keep)[keep]
        place = keep - np.count_nonzero(rows["count"] > count)
        cutoff = [count, np.partition(rows["pair"][rows["count"] == count], place)[place]]
    index.slots.view(np.int64)[:] = index.heap[0] = 0
    index.state[0] = (0, used, *cutoff)
    fill(index, rows)


@kernel
def fill(index: PairIndex, rows: PairSlots) -> None:
    """Track those of the pairs that are ahead of the cutoff. Their lists have their places already."""
    for number in range(len(rows)):
        row = rows[number]
        if is_ahead(index, row.count, row.pair):
            _insert(index, row.pair, row.count, row.start, row.size)


@inline
def pack(left: Any, right: Any) -> Any:
    """A pair as one integer, ordered by left, then right."""
    return signed(left) << 32 | signed(right)


@inline
def unpack(pair: Any) -> tuple[Any, Any]:
    return pair >> 32, pair & 0xFFFFFFFF


@inline
def home(table: np.ndarray, salt: int, key: int) -> int:
    """Where the search for a key starts, in a table whose size is a power of two."""
    return mix(key ^ salt, 0x2D358DCCAA6C78A5) & (len(table) - 1)


@inline
def find(slots: PairSlots, salt: int, pair: int) -> Any:
    """The pair's slot, or the empty slot where it belongs."""
    at = home(slots, salt, pair)
    while (slots[at].pair != pair) & (slots[at].size != 0):
        at = (at + 1) & (len(slots) - 1)
    return slots[at]


@inline
def advanced(cursor: int) -> int:
    """A list's cursor after one more position. One that is in a bin stays there."""
    return cursor + (cursor >= BINS)


@inline
def is_ahead(index: PairIndex, count: int, pair: int) -> bool:
    return precedes(count, pair, index.state[0].cutoff_count, index.state[0].cutoff_pair)


@inline
def track(index: PairIndex, pair: int, count: int, occurrences: int) -> int:
    """Add a pair and return where its list starts; or, if there is no room, move the cutoff up to it and return 0."""
    state = index.state[0]
    if state.pairs + 1 == len(index.heap) or state.positions + occurrences + SPARE > len(index.positions):
        state.cutoff_count, state.cutoff_pair = count, pair
        return 0
    _insert(index, pair, count, state.positions, occurrences)
    state.positions += occurrences
    return state.positions - occurrences


@inline
def _insert(index: PairIndex, pair: int, count: int, start: int, occurrences: int) -> None:
    slot = find(index.slots, index.salt, pair)
    slot.pair, slot.count, slot.start, slot.size = pair, count, start, occurrences
    index.state[0].pairs += 1
    push(index.heap, count, pair)


@inline
def is_crowded(index: PairIndex) -> bool:
    return 4 * index.state[0].pairs > 3 * len(index.heap)


@inline
def prefetch_best_slots(index: PairIndex) -> None:
    """Start fetching the slots of the pairs at the top of the heap."""
    for row in range(1, min(size(index.heap) + 1, 8)):
        prefetch(index.slots, home(index.slots, index.salt, index.heap[row, PAIR]))


@inline
def likely_best(index: PairIndex) -> Any:
    """The slot of the pair that `pop_best` will try first. If there is none, it may be any slot."""
    return find(index.slots, index.salt, index.heap[1, PAIR])


@inline
def pop_best(index: PairIndex) -> int:
    """Take the best pair of all off the heap, or give NO_PAIR if the index no longer knows which that is."""
    while size(index.heap) > 0:
        queued_count, pair = pop(index.heap)
        slot = find(index.slots, index.salt, pair)
        if is_ahead(index, slot.count, pair):
            if slot.count == queued_count:
                slot.count = 0
                return pair
            push(index.heap, slot.count, pair)
    return NO_PAIR
