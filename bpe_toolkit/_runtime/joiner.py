"""Joining arrays as they arrive, with the copying left to whichever threads are at work."""

from collections import deque
from contextlib import suppress

import numpy as np


class Joiner:
    """Concatenates arrays that one thread appends. Copying each early frees its buffer, and fresh memory is slow."""

    def __init__(self, likely_length: int, dtype: np.dtype) -> None:
        self.length = 0
        self._earlier: list[np.ndarray] = []  # only if the guess was too low
        self._array, self._used = np.empty(likely_length, dtype), 0
        self._waiting: deque[tuple[np.ndarray, np.ndarray]] = deque()

    def append(self, part: np.ndarray) -> None:
        if self._used + len(part) > len(self._array):
            self._earlier.append(self._array[: self._used])
            self._array, self._used = np.empty(self.length + len(part), part.dtype), 0
        self._waiting.append((self._array[self._used : self._used + len(part)], part))
        self._used += len(part)
        self.length += len(part)

    def copy_waiting(self) -> None:
        """Any thread may call this."""
        with suppress(IndexError):
            while True:
                np.copyto(*self._waiting.popleft())

    def joined(self) -> np.ndarray:
        """Call this last, when the other threads have finished."""
        self.copy_waiting()
        self._array.resize(self._used, refcheck=False)
        return np.concatenate((*self._earlier, self._array)) if self._earlier else self._array
