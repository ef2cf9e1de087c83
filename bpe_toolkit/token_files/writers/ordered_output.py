"""Threads that each work on a shard, taking turns at one output."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic

from bpe_toolkit.token_files.writers.disk_queue import DiskQueue, Item

_IN_MEMORY = 32  # blocks, of all the shards that wait


class OrderedOutput(Generic[Item]):
    """Gives the results of all shards to `take`, in order and one at a time. No thread ever waits for its turn.

    Only the first unfinished shard's results are taken at once. The others are queued, in `folder` if they are many.
    """

    def __init__(self, take: Callable[[Item], object], shards: int, folder: Path) -> None:
        room = threading.Semaphore(_IN_MEMORY)
        self._take, self._queues = take, [DiskQueue[Item](folder, room) for _ in range(shards)]
        self._lock, self._current = threading.Lock(), 0
        self._finished: set[int] = set()

    def take_all(self, shard: int, results: Iterable[Item]) -> None:
        """Take or queue a shard's results. If it ends in its turn, go on to the later shards that have ended."""
        for result in results:
            if shard == self._current:
                self._take_queued(shard)
                self._take(result)
            else:
                self._queues[shard].append(result)
        with self._lock:
            self._finished.add(shard)
            has_turn = shard == self._current
        while has_turn:
            self._take_queued(self._current)
            with self._lock:
                self._current += 1
                has_turn = self._current in self._finished

    def close(self) -> None:
        for queue in self._queues:
            queue.close()

    def _take_queued(self, shard: int) -> None:
        for result in self._queues[shard]:
            self._take(result)
