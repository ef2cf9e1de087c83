"""The few classes of characters that a pattern can tell apart."""

import numpy as np

from bpe_toolkit._runtime.arrays import Uint16s
from bpe_toolkit.text.unicode import LAST_CODE_POINT, Ranges

INVALID = LAST_CODE_POINT  # a byte that is not UTF-8 counts as this character, which will never be assigned
_SURROGATES = (0xD800, 0xE000)


class Alphabet:
    r"""The sets of 'a|\p{L}' make three classes: a, the other letters, and all else."""

    def __init__(self, sets: set[Ranges]) -> None:
        edges = {ranges: (np.array(ranges, np.int64).reshape(-1, 2) + np.array([0, 1])).ravel() for ranges in sets}
        cuts = np.unique(np.concatenate([[0, *_SURROGATES, LAST_CODE_POINT + 1], *edges.values()]))
        self._lengths = np.diff(cuts)
        points = np.where((cuts >= _SURROGATES[0]) & (cuts < _SURROGATES[1]), INVALID, cuts)[:-1]
        inside = np.zeros((len(points), len(edges) + 1), bool)
        for column, bounds in enumerate(edges.values()):
            inside[:, column] = np.searchsorted(bounds, points, "right") % 2
        rows = np.packbits(inside, axis=1)
        _, firsts, classes = np.unique(rows.view(f"V{rows.shape[1]}").ravel(), return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        self._classes = np.argsort(order)[classes]
        self.examples = [chr(point) for point in points[firsts[order]].tolist()]  # one character of each class
        self.members = {
            ranges: frozenset(np.flatnonzero(column).tolist())
            for ranges, column in zip(edges, inside[firsts[order]].T, strict=False)
        }

    def __len__(self) -> int:
        return len(self.examples)

    def class_table(self) -> Uint16s:
        """The class of every code point."""
        return np.repeat(self._classes.astype(np.uint16), self._lengths)
