"""Building the pair index: count every pair, choose those that rank first, and list their positions."""

import math
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Int64s, Records, aligned_zeros, offsets
from bpe_toolkit._runtime.intrinsics import prefetch
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit._runtime.team import Team
from bpe_toolkit.training.merges.pair_index import (
    BIN_SIZE,
    BINS,
    CURSORS,
    PAIR_SLOT,
    SPARE,
    PairIndex,
    PairSlots,
    Positions,
    advanced,
    fill,
    find,
    home,
    new_index,
    pack,
)
from bpe_toolkit.training.merges.symbols import LOOKAHEAD, Symbols, compact, divide_segments, weight_at

_FIRST_FILL = 0.8  # of the room for positions; the rest is for the pairs that merging makes
_FIRST_SLOTS, _MAX_SLOTS = 1 << 14, 1 << 18  # for a worker's table, before rare pairs are filtered out
_FEW_SYMBOLS = 360  # with no more, as in the first round on bytes or bases, every pair has a slot of its own
_EVERY_PAIR = np.ones(1, np.bool_)


class PairCounts:
    """The pairs in the symbols, ascending, with their counts and numbers of occurrences.

    It has every pair whose count is `min_count` or more. That is all of them, unless they are many: then it has about
    the `wanted_pairs` commonest. Late in training on DNA, most of a genome's pairs are distinct.
    """

    def __init__(self, symbols: Symbols, team: Team, wanted_pairs: int, symbol_limit: int) -> None:
        self._symbols, self._team = symbols, team
        self._width = symbol_limit if symbol_limit <= _FEW_SYMBOLS else 0
        self._runs_by_worker = divide_segments(symbols, team.size)
        if symbols.spans.max() > 1:
            team.map(lambda runs: [compact(symbols, run.start, run.stop) for run in runs], self._runs_by_worker)
            symbols.spans[:] = 1
        count_all = self._count_runs_in_grid if self._width else partial(self._count_runs, _EVERY_PAIR, _MAX_SLOTS)
        self.min_count, tables = 1, team.map(count_all, self._runs_by_worker)
        if any(table is None for table in tables):
            self.min_count, count_filter = self._count_filter(wanted_pairs)
            tables = team.map(partial(self._count_runs, count_filter, math.inf), self._runs_by_worker)
        self._tables = [table for table in tables if table is not None]

        self._filled = [np.flatnonzero(table["size"]) for table in self._tables]
        rows = np.concatenate([table[filled] for table, filled in zip(self._tables, self._filled, strict=True)])
        self.pairs, inverse = np.unique(rows["pair"], return_inverse=True)
        self._ranks = np.split(inverse, np.cumsum([len(filled) for filled in self._filled[:-1]]))
        self.counts, self.sizes = np.zeros((2, len(self.pairs)), np.int64)
        np.add.at(self.counts, inverse, rows["count"])
        np.add.at(self.sizes, inverse, rows["size"])

    def _count_runs_in_grid(self, runs: list[range]) -> Records:
        table = aligned_zeros(self._width**2, PAIR_SLOT)
        for run in runs:
            _count_in_grid(self._symbols, table, self._width, run.start, run.stop)
        filled = np.flatnonzero(table["size"])
        table["pair"][filled] = pack(*np.divmod(filled, self._width))
        table["count"][filled] += table["size"][filled]
        return table

    def _count_runs(self, count_filter: Bools, max_slots: float, runs: list[range]) -> Records | None:
        size = _FIRST_SLOTS
        while size <= max_slots:
            table, room = aligned_zeros(size, PAIR_SLOT), size // 3
            count = partial(_count, self._symbols, count_filter, table)
            if all((room := count(run.start, run.stop, room)) > 0 for run in runs):
                return table
            size *= 4
        return None

    def _count_filter(self, wanted_pairs: int) -> tuple[int, Bools]:
        """A count, and the cells of a hash table whose pairs together reach it. A pair in another cell is rarer."""
        size = int((self._symbols.ends - self._symbols.starts).sum())
        cells = np.zeros(1 << (size // 16).bit_length(), np.int64)
        for run in chain(*self._runs_by_worker):
            _count_by_cell(self._symbols, run.start, run.stop, cells)
        min_count = max(int(np.partition(cells, -wanted_pairs)[-wanted_pairs]), 1) if wanted_pairs < len(cells) else 1
        return min_count, cells >= min_count

    def index(self, eligible: Bools, least: int, keep: int, positions: Positions) -> PairIndex:
        """Index the best eligible pairs: one at least, and else up to `keep`, as far as `positions` has room.

        `least` is the lowest count that is eligible, and no lower than `min_count`.
        """
        ranked = np.flatnonzero(eligible)
        ranked = ranked[np.argsort(-self.counts[ranked], kind="stable")]
        starts = BINS + offsets(self.sizes[ranked])
        fitting = int(np.searchsorted(starts[1:] - BINS, _FIRST_FILL * (len(positions) - BINS - SPARE)))
        chosen, left_out = np.split(ranked, [max(min(fitting, keep), 1)])
        if (used := int(starts[len(chosen)])) + SPARE > len(positions):
            positions = np.empty(used + SPARE, positions.dtype)
        cutoff = (self.counts[left_out[0]], self.pairs[left_out[0]]) if len(left_out) else (least - 1, 0)
        index = new_index(keep, positions)
        index.state[0] = (0, used, *cutoff)
        cursors = np.zeros(len(self.pairs), np.int64)
        cursors[chosen] = starts[: len(chosen)]
        rows = np.stack((self.pairs, self.counts, cursors, self.sizes), axis=1)[chosen]
        fill(index, rows.view(PAIR_SLOT).ravel())

        for worker, (table, filled, ranks) in enumerate(zip(self._tables, self._filled, self._ranks, strict=True)):
            wanted = cursors[ranks] > 0
            table["start"][filled if self._width else ...] = worker * BIN_SIZE  # a grid's empty slots are never read
            table["start"][filled[wanted]] = cursors[ranks[wanted]]
            cursors[ranks] += wanted * table["size"][filled]

        def list_runs(worker: int) -> None:
            table, batch = self._tables[worker], np.empty(CURSORS, np.int64)
            for run in self._runs_by_worker[worker]:
                _list_positions(self._symbols, table, self._width, run.start, run.stop, batch, index.positions)

        self._team.map(list_runs, range(len(self._runs_by_worker)))
        return index


@inline
def _pair_at(symbols: Symbols, position: int, table: np.ndarray) -> int:
    """If the table is too large for the processor's cache, also start fetching the slot of a later pair."""
    text = symbols.text
    if len(table) > _FIRST_SLOTS:
        prefetch(table, home(table, symbols.salt, pack(text[position + LOOKAHEAD - 1], text[position + LOOKAHEAD])))
    return pack(text[position], text[position + 1])


@inline
def _slot_at(symbols: Symbols, position: int, table: PairSlots, width: int) -> Any:
    """The table has a row of this width for each left symbol or, if that is zero, is a hash table."""
    if width:
        return table[symbols.text[position] * width + symbols.text[position + 1]]
    return find(table, symbols.salt, _pair_at(symbols, position, table))


@kernel
def _count_in_grid(symbols: Symbols, table: PairSlots, width: int, first: int, last: int) -> None:
    """As `_count`, but the caller adds each size to its count, so that the weight one takes just one store."""
    for segment in range(first, last):
        surplus = weight_at(symbols, symbols.starts[segment]) - 1
        for position in range(symbols.starts[segment], symbols.ends[segment]):
            slot = _slot_at(symbols, position, table, width)
            slot.size += 1
            if surplus:
                slot.count += surplus


@kernel
def _count(symbols: Symbols, count_filter: Bools, table: PairSlots, first: int, last: int, room: int) -> int:
    """Count the pairs of compact segments, those with a separator too. Return the room left; at zero, give up."""
    text = symbols.text
    for segment in range(first, last):
        weight = weight_at(symbols, symbols.starts[segment])
        for position in range(symbols.starts[segment], symbols.ends[segment]):
            if len(count_filter) > 1:
                cell = home(count_filter, symbols.salt, _pair_at(symbols, position, count_filter))
                if not count_filter[cell]:
                    continue
            slot = find(table, symbols.salt, _pair_at(symbols, position, table))
            if slot.size == 0:
                slot.pair = pack(text[position], text[position + 1])
                room -= 1
                if room == 0:
                    return 0
            slot.size += 1
            slot.count += weight
    return room


@kernel
def _count_by_cell(symbols: Symbols, first: int, last: int, cells: Int64s) -> None:
    for segment in range(first, last):
        weight = weight_at(symbols, symbols.starts[segment])
        for position in range(symbols.starts[segment], symbols.ends[segment]):
            cells[home(cells, symbols.salt, _pair_at(symbols, position, cells))] += weight


@kernel
def _list_positions(
    symbols: Symbols, table: PairSlots, width: int, first: int, last: int, cursors: Int64s, positions: Positions
) -> None:
    for segment in range(first, last):
        for batch in range(symbols.starts[segment], symbols.ends[segment], CURSORS):
            size = min(CURSORS, symbols.ends[segment] - batch)
            for entry in range(size):
                slot = _slot_at(symbols, batch + entry, table, width)
                cursors[entry], slot.start = slot.start, advanced(slot.start)
            for entry in range(size):
                positions[cursors[entry]] = batch + entry
