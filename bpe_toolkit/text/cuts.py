"""Finding where a document may be cut into blocks without changing its words."""

import functools
from collections.abc import Sequence

import numpy as np

from bpe_toolkit.text.draft import Step
from bpe_toolkit.text.matching import Split

_NEAR = 32  # most text has a cut within this many bytes


class CutFinder:
    """A cut is safe if each step treats the halves as it does the whole, up to a split that always splits there."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._splits = any(isinstance(step, Split) for step in steps)
        self._hopeful = np.ones(1 << 16, np.bool_)  # by two bytes, read as a little-endian number
        self._hopeful[0x8000:0xC000] = False  # within a character
        self._is_safe = functools.lru_cache(1 << 16)(self._follow)

    def find(self, window: bytes) -> int | None:
        if not self._splits or len(window) < 2:
            return None
        pairs = np.ndarray(len(window) - 1, "<u2", window, strides=(1,))
        start, stop = 0, _NEAR
        while start < len(pairs):  # in growing parts, since a part profits from what the earlier ones ruled out
            for at in (self._hopeful.take(pairs[start:stop]).nonzero()[0] + (start + 1)).tolist():
                before = window[max(at - 4, 0) : at].decode(errors="surrogateescape")[-1]
                after = window[at : at + 4].decode(errors="surrogateescape")[0]
                if self._is_safe(before, after):
                    return at
                if before.isascii() and after.isascii():
                    self._hopeful[pairs[at - 1]] = False
            start, stop = stop, 16 * stop
        return None

    def _follow(self, before: str, after: str) -> bool:
        if "\udc80" <= before <= "\udcff" or "\udc80" <= after <= "\udcff":  # not UTF-8, or cut off by the window
            return False
        possible = {(before, after)}
        for step in self._steps:
            outcomes = [step.cut(*sides) for sides in possible]
            if None in outcomes:
                return False
            possible = {sides for outcome in outcomes for sides in outcome or ()}
        return not possible
