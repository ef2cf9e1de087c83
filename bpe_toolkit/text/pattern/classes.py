"""The few classes of characters that a pattern can tell apart."""

from itertools import chain, count

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Uint16s
from bpe_toolkit.text.unicode import LAST_CODE_POINT, Ranges

INVALID = LAST_CODE_POINT  # a byte that is not UTF-8 counts as this character, which will never be assigned
_SURROGATES = (0xD800, 0xE000)


class CharacterClasses:
    r"""Sorts all characters into classes whose members lie in the same sets of a pattern.

    The sets of 'a|\p{L}' make three classes: a, the other letters, and all else.
    """

    def __init__(self, sets: set[Ranges]) -> None:
        edges = {ranges: _edges(ranges) for ranges in sets}
        # Between two cuts, all characters are alike. The first stands for the others.
        cuts = np.sort(np.concatenate([[0, *_SURROGATES, LAST_CODE_POINT + 1], *edges.values()]))
        cuts = cuts[np.diff(cuts, prepend=-1) > 0]
        self._lengths = np.diff(cuts)
        points = np.where((cuts >= _SURROGATES[0]) & (cuts < _SURROGATES[1]), INVALID, cuts)[:-1]
        inside = np.zeros((len(points), len(edges) + 1), bool)
        for column, bounds in enumerate(edges.values()):
            inside[:, column] = np.searchsorted(bounds, points, "right") % 2
        firsts, self._classes = distinct_rows(np.packbits(inside, axis=1))
        self.examples = [chr(point) for point in points[firsts].tolist()]  # one character of each class
        self.members = {  # the classes that make up each set
            ranges: frozenset(np.flatnonzero(column).tolist())
            for ranges, column in zip(edges, inside[firsts].T, strict=False)
        }

    def __len__(self) -> int:
        return len(self.examples)

    def by_code_point(self, first: int = 0) -> Uint16s:
        """The class of every code point, numbered from `first`."""
        return np.repeat((self._classes + first).astype(np.uint16), self._lengths)


def _edges(ranges: Ranges) -> Int64s:
    """The code points at which a set begins and stops: ((97, 99),) gives [97, 100]."""
    edges = np.fromiter(chain.from_iterable(ranges), np.int64, 2 * len(ranges))
    edges[1::2] += 1
    return edges


def distinct_rows(table: np.ndarray) -> tuple[Int64s, Int64s]:
    """Where each distinct row first occurs, in order; and for every row, which of those it equals."""
    rows = np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}").ravel()
    seen: dict[bytes, int] = {}  # np.unique sorts rows, which takes longer
    first_equal = np.fromiter(map(seen.setdefault, rows.tolist(), count()), np.int64, len(rows))
    firsts = np.array(list(seen.values()), np.int64)
    return firsts, firsts.searchsorted(first_equal)
