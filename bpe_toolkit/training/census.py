"""Building the pair index: count every pair, choose those that rank first, and list their positions."""

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit._runtime.arrays import Int64s, Records, Unsigned, aligned_zeros
from bpe_toolkit._runtime.jit import kernel
from bpe_toolkit._runtime.pool import Team
from bpe_toolkit.training.pair_index import (
    BIN_SIZE,
    BINS,
    PAIR_SLOT,
    SPARE,
    STATE,
    PairIndex,
    append,
    find,
    pack,
    track,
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

    def index(self, eligible: NDArray[np.bool_], floor: int, max_pairs: int, room: int) -> PairIndex:
        """Index the best eligible pairs with counts from `floor` up: one at least, else as many as the limits allow."""
        ranked = np.flatnonzero(eligible & (self.counts >= floor))
        ranked = ranked[np.argsort(-self.counts[ranked], kind="stable")]
        fitting = np.searchsorted(np.cumsum(self.sizes[ranked]), _FIRST_SHARE * room)
        chosen, left_out = np.split(ranked, [max(min(fitting, max_pairs // 4), 1)])
        horizon = (self.counts[left_out[0]], self.pairs[left_out[0]]) if len(left_out) else (floor - 1, 0)

        room = max(room, self.sizes[chosen[0]])
        index = PairIndex(
            slots=aligned_zeros(1 << (2 * max_pairs - 1).bit_length(), PAIR_SLOT),
            positions=np.empty(BINS + room + SPARE, np.uint32 if len(self._symbols.text) < 1 << 32 else np.int64),
            heap=np.zeros((max_pairs + 1, 2), np.int64),
            state=np.array([(0, BINS, *horizon)], STATE),
        )
        cursors = np.zeros(len(self.pairs), np.int64)
        _track_all(index, chosen, self.pairs, self.counts, self.sizes, cursors)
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
def _track_all(index: PairIndex, chosen: Int64s, pairs: Int64s, counts: Int64s, sizes: Int64s, starts: Int64s) -> None:
    for rank in range(len(chosen)):
        row = chosen[rank]
        starts[row] = track(index, pairs[row], counts[row], sizes[row])


@kernel
def _list_positions(symbols: Symbols, first: int, last: int, table: Records, positions: Unsigned) -> None:
    text = symbols.text
    for segment in range(first, last):
        for position in range(symbols.starts[segment], symbols.ends[segment]):
            slot = find(table, pack(text[position], text[position + 1]))
            slot.start = append(positions, slot.start, position)
