"""Progress on standard error: a bar on a terminal, and otherwise a line now and then, for logs."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

Advance = Callable[[int], object]

BAR_DELAY = 0.2  # seconds; a shorter job shows no bar, and need not import one
LINE_INTERVAL = 10.0


@contextmanager
def progress_bar(label: str, total: int | None, unit: str, shown: bool) -> Iterator[Advance]:
    """Yield a function, for any thread, that records so many more units as done."""
    if not shown or sys.stderr is None:
        yield lambda _: None
        return
    progress = _Progress(label, total, unit, sys.stderr.isatty())
    try:
        yield progress.advance
    finally:
        progress.clear()


class _Progress:
    """Counts the units done, and draws the bar or writes the line when that is due."""

    def __init__(self, label: str, total: int | None, unit: str, on_terminal: bool) -> None:
        self._label, self._total, self._unit, self._on_terminal = label, total, unit, on_terminal
        self._done, self._drawn, self._lock = 0, False, threading.Lock()
        self._began = monotonic()
        self._due = BAR_DELAY if on_terminal else LINE_INTERVAL

    def advance(self, units: int) -> None:
        with self._lock:
            self._done += units
            if (elapsed := monotonic() - self._began) < self._due:
                return
            if self._on_terminal:
                self._due, self._drawn = elapsed + 0.1, True
                _write(f"\r{self._meter(elapsed, 80)}\x1b[K")
            else:  # a job of hours writes a line every few minutes
                self._due = elapsed + min(max(LINE_INTERVAL, elapsed / 10), 30 * LINE_INTERVAL)
                _write(f"{self._meter(elapsed, 0)}\n")

    def clear(self) -> None:
        if self._drawn:
            _write("\r\x1b[K")

    def _meter(self, elapsed: float, width: int) -> str:
        from tqdm import tqdm

        total = self._total and max(self._total, self._done)
        line = "{desc}: {percentage:.0f}%, {n_fmt} of {total_fmt} at {rate_noinv_fmt}, {remaining} left"
        layout = line if total and not width else None
        return tqdm.format_meter(
            self._done, total, elapsed, width or None, self._label, unit=self._unit, unit_scale=True, bar_format=layout
        )


def _write(text: str) -> None:
    sys.stderr.write(text)
    sys.stderr.flush()
