"""Running the kernel over a text of any size, in a fixed amount of scratch memory."""

import threading
from itertools import pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Uint32s
from bpe_toolkit.text.pattern.scan import Scratch, Tables, new_scratch, scan

WINDOW = 2 << 20  # bytes per call of the kernel; an ordinary block needs one


class _PerThread(threading.local):
    def __init__(self) -> None:
        self._scratch, self._size = new_scratch(0), 0

    def scratch(self, size: int) -> Scratch:
        if size > self._size:
            self._scratch, self._size = new_scratch(size + size // 8), size + size // 8
        return self._scratch


_own = _PerThread()


def split(tables: Tables, data: Bytes, starts: Uint32s, ends: Uint32s, seamless: bool) -> tuple[Uint32s, Uint32s]:
    """`seamless` promises that each resulting piece ends where the next starts, so that one array serves for both."""
    low, high = starts.item(0), ends.item(-1) + 1
    scratch = _own.scratch(min(high - low, WINDOW))
    if high - low <= WINDOW:
        started, ended = scan(tables, scratch, data, starts, ends, low, high, 0, 0, not seamless)
        if not seamless:
            return scratch.starts[:started].copy(), scratch.ends[:ended].copy()
        scratch.starts[started] = high - 1
        bounds = scratch.starts[: started + 1].copy()
        return bounds[:-1], bounds[1:]

    windows = []
    for first, last in pairwise([low, *(_character_start(data, at) for at in range(low + WINDOW, high, WINDOW)), high]):
        touching = slice(ends.searchsorted(np.uint32(first), "right"), starts.searchsorted(np.uint32(last)))
        windows.append((tables, scratch, data, starts[touching], ends[touching], first, last))
    afters = [0]
    for window in windows[:0:-1]:  # a first sweep, only to learn the backward state after each window
        scan(*window, 0, afters[-1], False)
        afters.append(scratch.outlooks.item(0))
    before, all_starts, all_ends = 0, [], []
    for window in windows:
        started, ended = scan(*window, before, afters.pop(), not seamless)
        before = scratch.symbols.item(window[-1] - window[-2] - 1)
        all_starts.append(scratch.starts[:started].copy())
        all_ends.append(scratch.ends[:ended].copy())
    if not seamless:
        return np.concatenate(all_starts), np.concatenate(all_ends)
    bounds = np.concatenate([*all_starts, ends[-1:]])
    return bounds[:-1], bounds[1:]


def _character_start(data: Bytes, at: int) -> int:
    return next((start for start in range(at, at - 4, -1) if data[start] & 0xC0 != 0x80), at)
