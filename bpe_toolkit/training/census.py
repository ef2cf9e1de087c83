"""Building the pair index: count every pair, choose those that rank first, and list their positions."""

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit._runtime.arrays import Records, Unsigned, aligned_zeros, offsets
from bpe_toolkit._runtime.jit import kernel
from bpe_toolkit._runtime.pool import Team
from bpe_toolkit.training.pair_index import (
    BIN_SIZE,
    BINS,
    PAIR_SLOT,
    SPARE,
    PairIndex,
    append,
    fill,
    find,
    new_index,
    pack,
)
from bpe_toolkit.training.symbols import Symbols, compact, share_segments, weight_at

_FIRST_SHARE = 0.8  # of the room for positions; the rest is for the pairs that merging makes


class Census:
    """Every pair in the symbols, ascending, with its count and its number of occurrences."""

    def __init__(self, symbols: Symbols, team: Team) -> None:
        self._symbols, self._team = symbols, team
        self._shares = share_segments(symbols, team.size)
        self._stretched = bool(symbols.spans.max() > 1)
        self._tables = team.map(self._count_share, self._shares)
        symbols.spans[:] = 1

        self._filled = [np.flatnonzero(table["size"]) for table in self._tables]
        rows = np.concatenate([table[filled] for table, filled in zip(self._tables, self._filled, strict=True)])
        self.pairs, inverse = np.unique(rows["pair"], return_inverse=True)
        self._ranks = np.split(inverse, np.cumsum([len(filled) for filled in self._filled[:-1]]))
        self.counts, self.sizes = np.zeros((2, len(self.pairs)), np.int64)
        np.add.at(self.counts, inverse, rows["count"])
        np.add.at(self.sizes, inverse, rows["size"])

    def _count_share(self, share: list[range]) -> Records:
        if self._stretched:
            for run in share:
                compact(self._symbols, run.start, run.stop)
        size = 1 << 14
        while True:
            table, room = aligned_zeros(size, PAIR_SLOT), size // 3
            if all((room := _count(self._symbols, run.start, run.stop, table, room)) > 0 for run in share):
                return table
            size *= 4

    def index(self, eligible: NDArray[np.bool_], least: int, keep: int, positions: Unsigned) -> PairIndex:
        """Index the best eligible pairs: one at least, and else up to `keep`, as far as `positions` has room.

        All pairs with a count of `least` or more are eligible, except any that can never be merged.
        """
        ranked = np.flatnonzero(eligible)
        ranked = ranked[np.argsort(-self.counts[ranked], kind="stable")]
        starts = BINS + offsets(self.sizes[ranked])
        fitting = int(np.searchsorted(starts[1:] - BINS, _FIRST_SHARE * (len(positions) - BINS - SPARE)))
        chosen, left_out = np.split(ranked, [max(min(fitting, keep), 1)])
        if (used := int(starts[len(chosen)])) + SPARE > len(positions):
            positions = np.empty(used + SPARE, positions.dtype)
        horizon = (self.counts[left_out[0]], self.pairs[left_out[0]]) if len(left_out) else (least - 1, 0)
        index = new_index(4 * keep, positions, horizon)
        cursors = np.zeros(len(self.pairs), np.int64)
        cursors[chosen] = starts[: len(chosen)]
        rows = np.stack((self.pairs, self.counts, cursors, self.sizes), axis=1)[chosen]
        fill(index, rows.view(PAIR_SLOT).ravel(), used)

        for worker, (table, filled, ranks) in enumerate(zip(self._tables, self._filled, self._ranks, strict=True)):
            wanted = cursors[ranks] > 0
            table["start"][filled] = np.where(wanted, cursors[ranks], worker * BIN_SIZE)
            cursors[ranks] += wanted * table["size"][filled]

        def list_share(worker: int) -> None:
            for run in self._shares[worker]:
                _list_positions(self._symbols, run.start, run.stop, self._tables[worker], index.positions)

        self._team.map(list_share, range(len(self._shares)))
        return index


@kernel
def _count(symbols: Symbols, first: int, last: int, table: Records, room: int) -> int:
    """Count the pairs of compact segments, those with a separator too. Return the room left; at zero, give up."""
    text = symbols.text
    for segment in range(first, last):
        weight = weight_at(symbols, symbols.starts[segment])
        for position in range(symbols.starts[segment], symbols.ends[segment]):
            pair = pack(text[position], text[position + 1])
            slot = find(table, pair)
            if slot.size == 0:
                slot.pair = pair
                room -= 1
                if room == 0:
                    return 0
            slot.size += 1
            slot.count += weight
    return room


@kernel
def _list_positions(symbols: Symbols, first: int, last: int, table: Records, positions: Unsigned) -> None:
    text = symbols.text
    for segment in range(first, last):
        for position in range(symbols.starts[segment], symbols.ends[segment]):
            slot = find(table, pack(text[position], text[position + 1]))
            slot.start = append(positions, slot.start, position)
