"""Results that must wait their turn, kept on disk."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

Item = TypeVar("Item")

_IN_MEMORY = 1 << 20  # bytes


class DiskQueue(Generic[Item]):
    """A queue in a temporary file that has no name, so that not even a killed run leaves it behind."""

    def __init__(self, folder: Path) -> None:
        self._file, self._length = SpooledTemporaryFile(_IN_MEMORY, dir=str(folder)), 0  # noqa: SIM115

    def append(self, item: Item) -> None:
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._length += 1

    def __iter__(self) -> Iterator[Item]:
        """Take all the items out, in order."""
        if not self._length:
            return
        self._file.seek(0)
        for _ in range(self._length):
            yield pickle.load(self._file)
        self._file.seek(0)
        self._file.truncate()
        self._length = 0

    def close(self) -> None:
        self._file.close()
