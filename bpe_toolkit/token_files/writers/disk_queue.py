"""Results that must wait their turn: a few in memory, and the rest on disk."""

import pickle
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from threading import Semaphore
from typing import IO, Generic, TypeVar

Item = TypeVar("Item")


class DiskQueue(Generic[Item]):
    """A queue that overflows to a temporary file. That has no name, so not even a killed run leaves it behind.

    `room` counts the items that may still stay in memory. Several queues may share it.
    """

    def __init__(self, folder: Path, room: Semaphore) -> None:
        self._folder, self._room = folder, room
        self._items: deque[Item | None] = deque()  # None for one that is in the file
        self._file: IO[bytes] | None = None

    def append(self, item: Item) -> None:
        if self._room.acquire(blocking=False):
            self._items.append(item)
            return
        self._file = self._file or TemporaryFile(dir=self._folder)  # noqa: SIM115
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._items.append(None)

    def __iter__(self) -> Iterator[Item]:
        """Take all the items out, in order."""
        if self._file:
            self._file.seek(0)
        while self._items:
            if (item := self._items.popleft()) is None:
                assert self._file
                item = pickle.load(self._file)
            else:
                self._room.release()
            yield item
        self.close()

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
