"""BPE on many short words at once, which is where most of the time for new words goes.

Merging one word is a chain of lookups, each waiting for the one before. So the words take turns, a *lane* each, and the
memory for one word's next step arrives while the others take theirs.

A lane's places hold a sentinel, the word's symbols, and another sentinel. A symbol keeps its place when it absorbs the
next, and is linked to its neighbours. Each place has the rank of the pair that starts there, so a vector minimum finds
the next merge:

    ids      -  a  b  c  -          after b+c:   -  a  bc  .  -
    ranks    .  7  3  .  .                       .  9  .   .  .
"""

from typing import Annotated, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Int64s, Records, Unsigned, aligned_zeros
from bpe_toolkit._runtime.compiled import instruction, llvm
from bpe_toolkit._runtime.intrinsics import prefetch
from bpe_toolkit._runtime.kernels import inline, signed, subroutine
from bpe_toolkit.encoding.bpe.merge_table import NO_RANK, NO_TOKEN, first_rank_of, pack, place_of_pair, rank_at
from bpe_toolkit.encoding.bpe.rules import WordRules
from bpe_toolkit.text.alphabet import UNKNOWN, read_symbol

LANES = 32

_PLACE_BITS = 8
_VECTOR = 16  # places
_PLACES = 9 * _VECTOR  # a power of two would crowd the lanes into the same cache sets
_MAX_SYMBOLS = _PLACES - _VECTOR
_NO_PAIR = NO_RANK << _PLACE_BITS  # a pair's entry is its rank above its place, so that the leftmost wins a tie

_SYMBOL = np.dtype([("id", "i4"), ("previous", "u2"), ("next", "u2")])
# `width` counts the word's first symbols. The merge at hand joins the symbol at `at` with the next, and the new pairs
# are packed as for the merge table.
_LANE = np.dtype(
    [(name, "i8") for name in ("width", "best", "before", "at", "left_pair", "left_slot", "right_pair", "right_slot")]
)


class Lanes(NamedTuple):
    """One thread's scratch for merging many short words in turn, each in a lane."""

    symbols: Annotated[Records, _SYMBOL]  # by lane and place
    ranks: Int32s
    states: Annotated[Records, _LANE]
    busy: Int64s  # the lanes that may have merges to come


def new_lanes() -> Lanes:
    ranks = aligned_zeros(LANES * _PLACES, np.dtype(np.int32)).view(np.int32)
    return Lanes(np.empty(len(ranks), _SYMBOL), ranks, aligned_zeros(LANES, _LANE), np.empty(LANES, np.int64))


@inline
def load_lane(rules: WordRules, lanes: Lanes, lane: int, data: Bytes, start: int, end: int) -> bool:
    """Put the word data[start:end] in a lane. Fails if it has too many characters, or one with no token."""
    alphabet, base = rules.alphabet, lane * _PLACES
    is_bytes = not (alphabet.utf8 or alphabet.form_mask)
    if end - start > (4 * _MAX_SYMBOLS if alphabet.utf8 else _MAX_SYMBOLS):
        return False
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
        symbol = lanes.symbols[base + place]
        symbol.id, symbol.previous, symbol.next = token, place - 1, place + 1
    lanes.symbols[base].id = lanes.symbols[base + place + 1].id = NO_TOKEN
    lanes.ranks[base] = _NO_PAIR
    lanes.states[lane].width = place
    for unused in range(_VECTOR):
        lanes.ranks[base + place + unused] = _NO_PAIR
    return True


@subroutine
def merge_lanes(rules: WordRules, lanes: Lanes, count: int) -> None:
    """Merge the words in the first `count` lanes. A round makes one merge in each, in three steps without a branch."""
    for lane in range(count):
        lanes.busy[lane] = lane
    while count:
        still_busy = 0
        for turn in range(count):
            lane = lanes.busy[still_busy] = lanes.busy[turn]
            best = lanes.states[lane].best = _best_pair(lanes, lane)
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
    base, place = lane * _PLACES, 1
    while place <= lanes.states[lane].width:
        ids[cursor] = lanes.symbols[base + place].id
        cursor, place = cursor + 1, signed(lanes.symbols[base + place].next)
    return cursor


@inline
def _best_pair(lanes: Lanes, lane: int) -> int:
    best, place = _least_of_vector(lanes.ranks, lane * _PLACES), _VECTOR
    while place < lanes.states[lane].width:
        best, place = min(best, _least_of_vector(lanes.ranks, lane * _PLACES + place)), place + _VECTOR
    return best


@inline
def _join(rules: WordRules, lanes: Lanes, lane: int) -> None:
    """Make the best pair one symbol, and start fetching the ranks of the two pairs that it is now in."""
    state, base, merges, symbols = lanes.states[lane], lane * _PLACES, rules.merges, lanes.symbols
    at, token = state.best & (1 << _PLACE_BITS) - 1, signed(merges.merged[state.best >> _PLACE_BITS])
    before, absorbed = signed(symbols[base + at].previous), signed(symbols[base + at].next)
    after = signed(symbols[base + absorbed].next)
    left, right = pack(symbols[base + before].id, token), pack(token, symbols[base + after].id)
    symbols[base + at].id, symbols[base + at].next, symbols[base + after].previous = token, after, at
    lanes.ranks[base + absorbed] = _NO_PAIR
    state.before, state.at, state.left_pair, state.right_pair = before, at, left, right
    state.left_slot, state.right_slot = place_of_pair(merges, left), place_of_pair(merges, right)
    prefetch(merges.slots, state.left_slot)
    prefetch(merges.slots, state.right_slot)


@inline
def _rank_new_pairs(rules: WordRules, lanes: Lanes, lane: int) -> None:
    state, base = lanes.states[lane], lane * _PLACES
    left = rank_at(rules.merges, state.left_slot, state.left_pair) << _PLACE_BITS | state.before
    right = rank_at(rules.merges, state.right_slot, state.right_pair) << _PLACE_BITS | state.at
    lanes.ranks[base + state.before], lanes.ranks[base + state.at] = left, right


@instruction(items=_VECTOR)
def _least_of_vector(ranks: Int32s, index: int) -> int:
    """The least of ranks[index : index + _VECTOR]."""
    return llvm(f"""
        %items = load <{_VECTOR} x i32>, ptr %address, align 4
        %least = call i32 @llvm.vector.reduce.smin.v{_VECTOR}i32(<{_VECTOR} x i32> %items)
        %wide = sext i32 %least to i64
        ret i64 %wide
    """)
