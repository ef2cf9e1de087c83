"""Applying one merge, at a cost that follows its occurrences, however long the words.

Merging a+b in `x a b y` trades the pairs (x, a) and (b, y) for (x, ab) and (ab, y). It takes three steps, of which
workers can share the first and the last by taking parts of the pair's list:

1. `_replace` rewrites the symbols, and counts the neighbours in dense arrays.
2. `_settle` updates the index once per distinct neighbour, and reserves a list for each new pair.
3. `_record` fills those lists.
"""

from typing import Annotated, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Cube, Int64s, Matrix, Records, Uint32s, Unsigned, aligned_zeros
from bpe_toolkit._runtime.intrinsics import prefetch, select, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel, signed, subroutine
from bpe_toolkit._runtime.shared_memory import compare_and_swap, load_acquire, store_release
from bpe_toolkit.training.merges.pair_index import (
    BIN_SIZE,
    CURSORS,
    NO_PAIR,
    PairIndex,
    Positions,
    advanced,
    find,
    home,
    is_ahead,
    is_crowded,
    likely_best,
    pack,
    pop_best,
    prefetch_best_slots,
    track,
    unpack,
)
from bpe_toolkit.training.merges.symbols import SEPARATOR, Symbols, weight_at
from bpe_toolkit.training.merges.tokens import Tokens, add_merge, fits, may_exist

_BEFORE, _AFTER = 0, 1
_BATCH = 64  # positions that are checked at once, into a bit each
_POSITIONS_PER_LINE = 16  # of the processor's cache
_WORK_PER_CALL = 1 << 19  # positions: a few hundredths of a second
_PATIENCE = 1 << 21  # polls, about a millisecond: an assistant that is so late has to share its core, and is dismissed
PAUSED, CROWDED = -1, -2

# The total for one neighbour. `size` counts occurrences until `_settle`; then it is the cursor in the new pair's list.
_NEIGHBOUR = np.dtype([("weight", "i8"), ("size", "i8")])
# A worker's part of the list: the step that it is due, its bounds, where the whole list starts, the merge, and how many
# distinct neighbours it met. Padding gives each part cache lines of its own.
_PART_FIELDS = ("step", "dismissed", "start", "end", "base", "left", "right", "merged")
_PART = np.dtype([*((name, "i8") for name in _PART_FIELDS), ("distinct", "i8", 2), ("padding", "i8", 6)])
_STEP, _DISMISSED = 0, 1  # the numbers of these fields, for atomic instructions
_IDLE, _BUSY, _REPLACE, _RECORD = range(4)


class Neighbours(NamedTuple):
    """The symbols that one merge found before and after its pair."""

    parts: Annotated[Records, _PART]  # by worker
    totals: Cube[Annotated[Records, _NEIGHBOUR]]  # by worker, side and symbol
    distinct: Cube[Uint32s]  # by worker and side: the symbols that have a total
    found: Matrix[Unsigned]  # by occurrence and side
    cursors: Cube[Int64s]  # by worker, occurrence in the batch and side


def new_neighbours(symbols: Symbols, workers: int, longest_list: int) -> Neighbours:
    shape = (workers, 2, len(symbols.spans) + 1)
    found, cursors = np.empty((longest_list, 2), symbols.text.dtype), np.empty((workers, CURSORS, 2), np.int64)
    totals, distinct = np.zeros(shape, _NEIGHBOUR), np.empty(shape, np.uint32)
    return Neighbours(aligned_zeros(workers, _PART), totals, distinct, found, cursors)


@kernel
def merge_many(
    symbols: Symbols, index: PairIndex, tokens: Tokens, neighbours: Neighbours, workers: int, least_part: int
) -> tuple[int, int]:
    """Make the best merges one after another, until Python is needed. Returns why it is, and the longest list's size.

    The reason is the next pair, if its text may be taken; or NO_PAIR if the index has run out; or CROWDED if that needs
    thinning; or PAUSED. Lists are shared among the workers in parts of at least `least_part` positions.
    """
    work = longest = 0
    while work < _WORK_PER_CALL and tokens.state[0].next_symbol < len(tokens.symbols):
        if is_crowded(index):
            return CROWDED, longest
        pair = pop_best(index)
        if pair == NO_PAIR or may_exist(tokens, *unpack(pair)):
            return pair, longest
        size = find(index.slots, index.salt, pair).size
        merge(symbols, index, tokens, neighbours, min(size // least_part, workers), pair, tokens.state[0].next_symbol)
        work, longest = work + size + 64, max(longest, size)
    return PAUSED, longest


@kernel
def merge(
    symbols: Symbols, index: PairIndex, tokens: Tokens, neighbours: Neighbours, workers: int, pair: int, merged: int
) -> None:
    """Merge a pair that `pop_best` gave, with its list in up to so many parts."""
    positions, slot, (left, right) = index.positions, find(index.slots, index.salt, pair), unpack(pair)
    symbols.spans[merged] = symbols.spans[left] + symbols.spans[right]
    parts = _divide(neighbours.parts, positions, slot.start, slot.size, symbols.spans[merged], max(workers, 1))
    for worker in range(parts):
        part = neighbours.parts[worker]
        part.base, part.left, part.right, part.merged = slot.start, left, right, merged
    add_merge(tokens, left, right, merged)
    # A late merge mostly waits for memory, so the next one's slot, list and symbols are fetched between the steps.
    prefetch_best_slots(index)
    _share(symbols, positions, neighbours, parts, _REPLACE)
    following = likely_best(index)
    for entry in range(0, min(following.size, _BATCH), _POSITIONS_PER_LINE):
        prefetch(positions, following.start + entry)
    _settle(index, tokens, neighbours, parts, left, right, merged)
    for entry in range(min(following.size, _BATCH)):
        prefetch(symbols.text, positions[following.start + entry])
    _share(symbols, positions, neighbours, parts, _RECORD)


@inline
def _divide(parts: Records, positions: Positions, start: int, size: int, span: int, most: int) -> int:
    """Cut a list into even parts, such that no occurrence is the neighbour of another part's. Returns how many."""
    count, cut = 0, start
    while cut < start + size:
        parts[count].start, cut = cut, max(cut + 1, start + size * (count + 1) // most)
        while cut < start + size and signed(positions[cut]) - signed(positions[cut - 1]) <= span:
            cut += 1
        parts[count].end = cut
        count += 1
    return count


@inline
def _share(symbols: Symbols, positions: Positions, neighbours: Neighbours, parts: int, step: int) -> None:
    """Take a step on every part. Those that no assistant has begun are done here, so none need be running."""
    for worker in range(1, parts):
        store_release(neighbours.parts, worker, _STEP, step)
    _take_step(symbols, positions, neighbours, 0, step)
    for worker in range(1, parts):
        _claim_step(symbols, positions, neighbours, worker)
    for worker in range(1, parts):
        polls = 0
        while load_acquire(neighbours.parts, worker, _STEP) != _IDLE:
            polls += 1
        if polls > _PATIENCE + 64 * (neighbours.parts[worker].end - neighbours.parts[worker].start):
            store_release(neighbours.parts, worker, _DISMISSED, 1)


@kernel
def assist(symbols: Symbols, positions: Positions, neighbours: Neighbours, worker: int) -> None:
    """Take the steps on one part of each list, until dismissed. It polls: a step is shorter than waking a thread."""
    while not load_acquire(neighbours.parts, worker, _DISMISSED):
        _claim_step(symbols, positions, neighbours, worker)


@inline
def _claim_step(symbols: Symbols, positions: Positions, neighbours: Neighbours, worker: int) -> None:
    step = load_acquire(neighbours.parts, worker, _STEP)
    if step >= _REPLACE and compare_and_swap(neighbours.parts, worker, _STEP, step, _BUSY) == step:
        _take_step(symbols, positions, neighbours, worker, step)
        store_release(neighbours.parts, worker, _STEP, _IDLE)


@subroutine
def _take_step(symbols: Symbols, positions: Positions, neighbours: Neighbours, worker: int, step: int) -> None:
    if step == _REPLACE:
        _replace(symbols, positions, neighbours, worker)
    else:
        _record(symbols, positions, neighbours, worker)


@inline
def _replace(symbols: Symbols, positions: Positions, neighbours: Neighbours, worker: int) -> None:
    """Merge the pair throughout the worker's part of its list, which shrinks to the positions merged."""
    part, text, found = neighbours.parts[worker], symbols.text, neighbours.found
    base, left, right, merged = part.base, part.left, part.right, part.merged
    left_span, span = signed(symbols.spans[left]), signed(symbols.spans[merged])
    kept, merged_end, part.distinct[_BEFORE], part.distinct[_AFTER] = part.start, 0, 0, 0
    for batch in range(part.start, part.end, _BATCH):
        # Many positions are stale. Dropping them first needs no branch and no store, so the loads overlap.
        live, first = 0, kept
        for entry in range(min(batch + _BATCH, part.end) - 1, batch - 1, -1):
            position = signed(positions[entry])
            live = 2 * live + ((text[position] ^ left) | (text[position + left_span] ^ right) == 0)
        for entry in range(batch + _BATCH, min(batch + 2 * _BATCH, part.end)):
            prefetch(text, positions[entry])
        while live:
            position, live = signed(positions[batch + trailing_zeros(live)]), live & live - 1
            if position >= merged_end:  # or else it overlaps the one before, as in `a a a`
                found[kept - base, _BEFORE], found[kept - base, _AFTER] = text[position - 1], text[position + span]
                text[position] = text[position + left_span] = text[position + span - 1] = merged
                positions[kept], merged_end = position, position + span
                kept += 1
        _count_neighbours(symbols, positions[first:kept], found[first - base :], neighbours, worker)
    part.end = kept


@inline
def _count_neighbours(
    symbols: Symbols, positions: Positions, found: Matrix[Unsigned], neighbours: Neighbours, worker: int
) -> None:
    totals, distinct, met = neighbours.totals[worker], neighbours.distinct[worker], neighbours.parts[worker].distinct
    for entry in range(len(positions)):
        weight = weight_at(symbols, positions[entry])
        for side in range(2):
            symbol = found[entry, side]
            total = totals[side, symbol]
            if total.weight == 0:
                distinct[side, met[side]] = symbol
                met[side] += 1
            total.weight += weight
            total.size += 1


@inline
def _settle(
    index: PairIndex, tokens: Tokens, neighbours: Neighbours, workers: int, left: int, right: int, merged: int
) -> None:
    """Update the index for the workers' totals, and turn each total into a cursor in its new pair's list."""
    # In `a b a b`, the first merge makes (ab, a) and the second takes it away, so pairs after come first.
    for side in range(_AFTER, _BEFORE - 1, -1):
        for worker in range(workers):
            met = neighbours.distinct[worker, side][: neighbours.parts[worker].distinct[side]]
            for entry in range(len(met)):
                symbol = met[entry]
                may_be_tracked = neighbours.totals[worker, side, symbol].weight >= index.state[0].cutoff_count
                gained_home = home(index.slots, index.salt, _beside(side, symbol, merged, merged))
                prefetch(index.slots, home(index.slots, index.salt, _beside(side, symbol, left, right)))
                prefetch(index.slots, select(may_be_tracked, gained_home, 0))
            for entry in range(len(met)):
                symbol = met[entry]
                totals = neighbours.totals[worker:workers, side, symbol]
                weight, size = _sum_over_workers(totals)
                if weight == 0:  # settled with an earlier worker
                    continue
                lost, gained = _beside(side, symbol, left, right), _beside(side, symbol, merged, merged)
                find(index.slots, index.salt, lost).count -= weight  # an empty slot's count means nothing
                wanted = is_ahead(index, weight, gained) and symbol != SEPARATOR and fits(tokens, symbol, merged)
                _hand_out(totals, worker, track(index, gained, weight, size) if wanted else 0)


@inline
def _sum_over_workers(totals: Records) -> tuple[int, int]:
    weight = size = 0
    for worker in range(len(totals)):
        weight += totals[worker].weight
        size += totals[worker].size
    return weight, size


@inline
def _hand_out(totals: Records, first_worker: int, start: int) -> None:
    """Give each worker its part of a list that begins at `start`; or, if that is zero, its bin."""
    for worker in range(len(totals)):
        total = totals[worker]
        if total.weight != 0:
            size = total.size
            total.weight, total.size = 0, start if start else (first_worker + worker) * BIN_SIZE
            start += size if start else 0


@inline
def _beside(side: int, neighbour: int, first: int, last: int) -> int:
    """The pair that a neighbour makes with a run of tokens from `first` to `last`."""
    return pack(last, neighbour) if side == _AFTER else pack(neighbour, first)


@inline
def _record(symbols: Symbols, positions: Positions, neighbours: Neighbours, worker: int) -> None:
    """List the two new pairs of each merged position, and clear the worker's totals."""
    part, totals, found = neighbours.parts[worker], neighbours.totals[worker], neighbours.found
    base, cursors = part.base, neighbours.cursors[worker]
    for batch in range(part.start, part.end, CURSORS):
        size = min(CURSORS, part.end - batch)
        for entry in range(size):
            for side in range(2):
                total = totals[side, found[batch - base + entry, side]]
                cursors[entry, side], total.size = total.size, advanced(total.size)
        for entry in range(size):
            position, before = signed(positions[batch + entry]), found[batch - base + entry, _BEFORE]
            positions[cursors[entry, _BEFORE]] = position - symbols.spans[before]
            positions[cursors[entry, _AFTER]] = position
    for side in range(2):
        for entry in range(part.distinct[side]):
            totals[side, neighbours.distinct[worker, side, entry]].size = 0
