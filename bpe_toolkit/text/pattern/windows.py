"""Running the kernel over a text of any size, in a fixed amount of scratch memory."""

import threading
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Uint32s
from bpe_toolkit.text.pattern.pairs import NO_PAIRS
from bpe_toolkit.text.pattern.scan import ScanScratch, ScanTables, new_scratch, scan

WINDOW = 2 << 20  # bytes per call of the kernel; an ordinary block needs one
_PROBE, _FEW_STATES = 16, 256  # trying every state on so many bytes is far cheaper than scanning a window


class _Window(NamedTuple):
    """The first arguments of `scan`."""

    tables: ScanTables
    scratch: ScanScratch
    data: Bytes
    starts: Uint32s
    ends: Uint32s
    low: int
    high: int


class _PerThread(threading.local):
    """Keeps a scratch for each thread, as large as it has needed."""

    def __init__(self) -> None:
        self._scratch, self._size = new_scratch(0), 0

    def scratch(self, size: int) -> ScanScratch:
        if size > self._size:
            self._scratch, self._size = new_scratch(size + size // 8), size + size // 8
        return self._scratch


_own = _PerThread()


def split(tables: ScanTables, data: Bytes, starts: Uint32s, ends: Uint32s, contiguous: bool) -> tuple[Uint32s, Uint32s]:
    """The words' starts and ends. `contiguous` promises that each ends where the next starts, so one array serves."""
    low, high = starts.item(0), ends.item(-1) + 1
    scratch = _own.scratch(min(high - low, WINDOW))
    if high - low <= WINDOW:
        started, ended = scan(tables, scratch, data, starts, ends, low, high, 0, 0, not contiguous)
        if not contiguous:
            return scratch.starts[:started].copy(), scratch.ends[:ended].copy()
        scratch.starts[started] = high - 1
        bounds = scratch.starts[: started + 1].copy()
        return bounds[:-1], bounds[1:]

    cuts = [low, *(_character_start(data, at) for at in range(low + WINDOW, high, WINDOW)), high]
    whole = _Window(tables._replace(pairs=NO_PAIRS), scratch, data, starts, ends, low, high)  # to see single states
    windows, afters = [_part(whole, *bounds) for bounds in pairwise(cuts)], [0]
    for window in windows[:0:-1]:  # a first sweep, only to learn the backward state after each window
        state = _sole_state(window)
        afters.append(_first_state(window, afters[-1]) if state is None else state)
    before, all_starts, all_ends = 0, [], []
    for window in windows:
        started, ended = scan(*window, before, afters.pop(), not contiguous)
        before = scratch.symbols.item(window.high - window.low - 1)
        all_starts.append(scratch.starts[:started].copy())
        all_ends.append(scratch.ends[:ended].copy())
    if not contiguous:
        return np.concatenate(all_starts), np.concatenate(all_ends)
    bounds = np.concatenate([*all_starts, ends[-1:]])
    return bounds[:-1], bounds[1:]


def _part(window: _Window, low: int, high: int) -> _Window:
    """A smaller window, with the segments that touch it."""
    touching = slice(window.ends.searchsorted(np.uint32(low), "right"), window.starts.searchsorted(np.uint32(high)))
    return window._replace(starts=window.starts[touching], ends=window.ends[touching], low=low, high=high)


def _first_state(window: _Window, after: int) -> int:
    """The backward state at the window's start, given that after its end."""
    scan(*window, 0, after, False)
    return window.scratch.backward_states.item(0)


def _sole_state(window: _Window) -> int | None:
    """The backward state at the window's start, if its first few bytes decide that whatever follows them."""
    possible = range(window.tables.backward.shape[1])
    if window.low + _PROBE >= window.high or len(possible) > _FEW_STATES:
        return None
    probe = _part(window, window.low, _character_start(window.data, window.low + _PROBE))
    states = {_first_state(probe, after) for after in possible}
    return states.pop() if len(states) == 1 else None


def _character_start(data: Bytes, at: int) -> int:
    return next((start for start in range(at, at - 4, -1) if data[start] & 0xC0 != 0x80), at)
