"""The pairs that may be merged soon: their counts, and the ascending positions of each.

A pair gains occurrences only in the step that makes its newer token, so its list is written once, and its count can
only fall. Hence pairs that rank behind some *horizon* can be left out: none can be the best while a tracked pair is
ahead of it. When none is, the index is built anew.
"""

from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Records, Unsigned
from bpe_toolkit._runtime.intrinsics import mix
from bpe_toolkit._runtime.jit import inline
from bpe_toolkit.training.pair_heap import pop, precedes, push, size

# The pair's list is positions[start : start + size]. `size` is zero in an empty slot.
PAIR_SLOT = np.dtype([("pair", "i8"), ("count", "i8"), ("start", "i8"), ("size", "i8")])
STATE = np.dtype([("pairs", "i8"), ("positions", "i8"), ("horizon_count", "i8"), ("horizon_pair", "i8")])
NO_PAIR = 0

# Positions that nobody wants are written to a bin at the front of the array, one per worker, which saves a branch.
BIN_SIZE = 32
BINS = BIN_SIZE * 1024
SPARE = 64  # after the last list, for reading ahead


class PairIndex(NamedTuple):
    slots: Records
    positions: Unsigned
    heap: Int64s  # one entry per pair, whose count may be out of date: too high, never too low
    state: Records  # one row


@inline
def pack(left: int, right: int) -> int:
    """A pair as one integer, ordered by left, then right."""
    return np.int64(left) << 32 | np.int64(right)


def unpack(pair: Any) -> tuple[Any, Any]:
    return pair >> 32, pair & 0xFFFFFFFF


split_pair = inline(unpack)


@inline
def find(slots: Records, pair: int) -> Any:
    """The pair's slot, or the empty slot where it belongs."""
    at = mix(pair, 0x2D358DCCAA6C78A5) & (len(slots) - 1)
    while (slots[at].pair != pair) & (slots[at].size != 0):
        at = (at + 1) & (len(slots) - 1)
    return slots[at]


@inline
def append(positions: Unsigned, cursor: int, position: int) -> int:
    """Write a position at a list's cursor, and return the new cursor. One that is in a bin stays there."""
    positions[cursor] = position
    return cursor + (cursor >= BINS)


@inline
def is_ahead(index: PairIndex, count: int, pair: int) -> bool:
    return precedes(count, pair, index.state[0].horizon_count, index.state[0].horizon_pair)


@inline
def track(index: PairIndex, pair: int, count: int, occurrences: int) -> int:
    """Add a pair and return where its list starts; or, if there is no room, move the horizon up to it and return 0."""
    state = index.state[0]
    if state.pairs + 1 == len(index.heap) or state.positions + occurrences + SPARE > len(index.positions):
        state.horizon_count, state.horizon_pair = count, pair
        return 0
    slot = find(index.slots, pair)
    slot.pair, slot.count, slot.start, slot.size = pair, count, state.positions, occurrences
    state.pairs += 1
    state.positions += occurrences
    push(index.heap, count, pair)
    return slot.start


@inline
def pop_best(index: PairIndex) -> int:
    """Take the best pair of all off the heap, or give NO_PAIR if the index no longer knows which that is."""
    while size(index.heap) > 0:
        queued_count, pair = pop(index.heap)
        count = find(index.slots, pair).count
        if is_ahead(index, count, pair):
            if count == queued_count:
                return pair
            push(index.heap, count, pair)
    return NO_PAIR
