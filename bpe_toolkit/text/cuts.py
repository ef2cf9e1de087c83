"""Finding where a document may be cut into blocks without changing its words."""

import functools
from collections.abc import Sequence

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Matrix
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.text.matching import Split
from bpe_toolkit.text.pretokenized import Step


class CutFinder:
    """Finds a safe cut in a window of text.

    A cut is safe if each step treats the halves as it does the whole, up to a split that always splits there.
    """

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._splits = any(isinstance(step, Split) for step in steps)
        self._candidates = np.ones((256, 256), np.bool_)  # by the bytes before and after
        self._candidates[:, 0x80:0xC0] = False  # within a character
        self._is_safe = functools.lru_cache(1 << 16)(self._follow)

    def find(self, window: bytes) -> int | None:
        data, at = np.frombuffer(window, np.uint8), 0
        while self._splits and (at := _next_candidate(self._candidates, data, at + 1)) < len(window):
            before = window[max(at - 4, 0) : at].decode(errors="surrogateescape")[-1]
            after = window[at : at + 4].decode(errors="surrogateescape")[0]
            if self._is_safe(before, after):
                return at
            if before.isascii() and after.isascii():
                self._candidates[window[at - 1], window[at]] = False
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


@kernel
def _next_candidate(candidates: Matrix[Bools], data: Bytes, at: int) -> int:
    while at < len(data) and not candidates[data[at - 1], data[at]]:
        at += 1
    return at
