"""Running the kernel over a text of any size, in a fixed amount of scratch memory."""

import threading
from itertools import pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Uint32s
from bpe_toolkit.text.pattern.scan import Scratch, Tables, new_scratch, scan

WINDOW = 2 << 20  # bytes per call of the kernel; an ordinary block needs one
_GLANCE, _FEW_STATES = 16, 256  # trying every state on so many bytes is far cheaper than scanning a window

Window = tuple[Tables, Scratch, Bytes, Uint32s, Uint32s, int, int]  # the first arguments of `scan`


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

    def window(first: int, last: int) -> Window:
        touching = slice(ends.searchsorted(np.uint32(first), "right"), starts.searchsorted(np.uint32(last)))
        return tables, scratch, data, starts[touching], ends[touching], first, last

    cuts = [low, *(_character_start(data, at) for at in range(low + WINDOW, high, WINDOW)), high]
    windows, afters = [window(*bounds) for bounds in pairwise(cuts)], [0]
    for later in windows[:0:-1]:  # a first sweep, only to learn the backward state after each window
        first, last = later[-2:]
        state = None
        if first + _GLANCE < last and tables.backward.shape[1] <= _FEW_STATES:
            state = _sole_state(window(first, _character_start(data, first + _GLANCE)))
        afters.append(_first_state(later, afters[-1]) if state is None else state)
    before, all_starts, all_ends = 0, [], []
    for each in windows:
        started, ended = scan(*each, before, afters.pop(), not seamless)
        before = scratch.symbols.item(each[-1] - each[-2] - 1)
        all_starts.append(scratch.starts[:started].copy())
        all_ends.append(scratch.ends[:ended].copy())
    if not seamless:
        return np.concatenate(all_starts), np.concatenate(all_ends)
    bounds = np.concatenate([*all_starts, ends[-1:]])
    return bounds[:-1], bounds[1:]


def _first_state(window: Window, after: int) -> int:
    scan(*window, 0, after, False)
    return window[1].outlooks.item(0)


def _sole_state(window: Window) -> int | None:
    """The backward state at the window's start, if it is the same whatever follows the window."""
    states = {_first_state(window, after) for after in range(window[0].backward.shape[1])}
    return states.pop() if len(states) == 1 else None


def _character_start(data: Bytes, at: int) -> int:
    return next((start for start in range(at, at - 4, -1) if data[start] & 0xC0 != 0x80), at)
