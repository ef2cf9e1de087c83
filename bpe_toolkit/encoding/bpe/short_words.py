"""BPE on many short words at once, which is where most of the time for new words goes.

Merging one word is a chain of lookups, each waiting for the one before. So the words take turns, a *lane* each, and the
memory for one word's next step arrives while the others take theirs.

A lane has 64 places: a sentinel, the word's symbols, and another sentinel. A symbol keeps its place when it absorbs the
next, and a mask says which places are still in use. Each place has the rank of the pair that starts there, so one
vector minimum finds the next merge:

    ids      -  a  b  c  -          after b+c:   -  a  bc  .  -
    ranks    .  7  3  .  .                       .  9  .   .  .
"""

from typing import Annotated, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Int64s, Records, Unsigned, aligned_zeros
from bpe_toolkit._runtime.compiled import instruction, llvm
from bpe_toolkit._runtime.intrinsics import prefetch, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, signed
from bpe_toolkit.encoding.bpe.merge_table import NO_RANK, NO_TOKEN, first_rank_of, pack, place_of_pair, rank_at
from bpe_toolkit.encoding.bpe.rules import Rules
from bpe_toolkit.text.alphabet import UNKNOWN, read_symbol

LANES = 32

_PLACE_BITS = 6
_PLACES = 1 << _PLACE_BITS
_MAX_SYMBOLS = _PLACES - 2
_NO_PAIR = NO_RANK << _PLACE_BITS  # a pair's entry is its rank above its place, so that the leftmost wins a tie

# The merge at hand joins the symbol at `at` with the next. The new pairs are packed as for the merge table.
_LANE = np.dtype(
    [(name, "i8") for name in ("in_use", "best", "before", "at", "left_pair", "left_slot", "right_pair", "right_slot")]
)


class Lanes(NamedTuple):
    """The words that one thread is merging."""

    ids: Int32s  # by lane and place
    ranks: Int32s
    states: Annotated[Records, _LANE]
    busy: Int64s  # the lanes that may have merges to come


def new_lanes() -> Lanes:
    ids, ranks = aligned_zeros(2 * LANES * _PLACES, np.dtype(np.int32)).view(np.int32).reshape(2, -1)
    return Lanes(ids, ranks, aligned_zeros(LANES, _LANE), np.empty(LANES, np.int64))


@inline
def load_lane(rules: Rules, lanes: Lanes, lane: int, data: Bytes, start: int, end: int) -> bool:
    """Put the word data[start:end] in a lane. Fails if it has too many characters, or one with no token."""
    alphabet, base = rules.alphabet, lane * _PLACES
    is_bytes = not (alphabet.utf8 or alphabet.form_mask)
    if end - start > (4 * _MAX_SYMBOLS if alphabet.utf8 else _MAX_SYMBOLS):
        return False
    for place in range(_PLACES):
        lanes.ranks[base + place] = _NO_PAIR
    at, place, previous = start, 0, NO_TOKEN
    while at < end:
        if is_bytes:
            token, at = alphabet.ids[0, data[at]], at + 1
        else:
            token, at = read_symbol(alphabet, data, at, start, end)
        if token == UNKNOWN or place == _MAX_SYMBOLS:
            return False
        if place:
            lanes.ranks[base + place] = first_rank_of(rules.merges, previous, token) << _PLACE_BITS | place
        place, previous = place + 1, signed(token)
        lanes.ids[base + place] = token
    lanes.ids[base] = lanes.ids[base + place + 1] = NO_TOKEN
    lanes.states[lane].in_use = ~(-4 << place)
    return True


@inline
def merge_lanes(rules: Rules, lanes: Lanes, count: int) -> None:
    """Merge the words in the first `count` lanes. A round makes one merge in each, in three steps without a branch."""
    for lane in range(count):
        lanes.busy[lane] = lane
    while count:
        still_busy = 0
        for turn in range(count):
            lane = lanes.busy[still_busy] = lanes.busy[turn]
            best = lanes.states[lane].best = _least_of_64(lanes.ranks, lane * _PLACES)
            prefetch(rules.merges.merged, best >> _PLACE_BITS)
            still_busy += best < _NO_PAIR
        count = still_busy
        for turn in range(count):
            _join(rules, lanes, lanes.busy[turn])
        for turn in range(count):
            _rank_new_pairs(rules, lanes, lanes.busy[turn])


@inline
def write_lane(lanes: Lanes, lane: int, ids: Unsigned, cursor: int) -> int:
    """Write a merged word's ids from the cursor on, and return where they end."""
    in_use = lanes.states[lane].in_use & ~1
    while in_use & in_use - 1:  # until only the last sentinel is left
        ids[cursor] = lanes.ids[lane * _PLACES + trailing_zeros(in_use)]
        cursor, in_use = cursor + 1, in_use & in_use - 1
    return cursor


@inline
def _join(rules: Rules, lanes: Lanes, lane: int) -> None:
    """Make the best pair one symbol, and start fetching the ranks of the two pairs that it is now in."""
    state, base, merges = lanes.states[lane], lane * _PLACES, rules.merges
    at, token = state.best & (_PLACES - 1), signed(merges.merged[state.best >> _PLACE_BITS])
    later = state.in_use & (-2 << at)
    before = _highest_bit(state.in_use & ~(-1 << at))
    absorbed, after = trailing_zeros(later), trailing_zeros(later & later - 1)
    left, right = pack(lanes.ids[base + before], token), pack(token, lanes.ids[base + after])
    left_slot, right_slot = place_of_pair(merges, left), place_of_pair(merges, right)
    prefetch(merges.slots, left_slot)
    prefetch(merges.slots, right_slot)
    lanes.ids[base + at], lanes.ranks[base + absorbed] = token, _NO_PAIR
    state.in_use, state.before, state.at = state.in_use ^ 1 << absorbed, before, at
    state.left_pair, state.left_slot, state.right_pair, state.right_slot = left, left_slot, right, right_slot


@inline
def _rank_new_pairs(rules: Rules, lanes: Lanes, lane: int) -> None:
    state, base = lanes.states[lane], lane * _PLACES
    left = rank_at(rules.merges, state.left_slot, state.left_pair) << _PLACE_BITS | state.before
    right = rank_at(rules.merges, state.right_slot, state.right_pair) << _PLACE_BITS | state.at
    lanes.ranks[base + state.before], lanes.ranks[base + state.at] = left, right


@instruction(items=64)
def _least_of_64(array: Int32s, index: int) -> int:
    """The least of array[index : index + 64]."""
    return llvm("""
        %items = load <64 x i32>, ptr %address, align 4
        %least = call i32 @llvm.vector.reduce.smin.v64i32(<64 x i32> %items)
        %wide = sext i32 %least to i64
        ret i64 %wide
    """)


@instruction()
def _highest_bit(value: int) -> int:
    """The place of the highest bit that is set, of which there must be one: 3 for 0b1010."""
    return llvm("""
        %zeros = call i64 @llvm.ctlz.i64(i64 %value, i1 true)
        %place = xor i64 %zeros, 63
        ret i64 %place
    """)
