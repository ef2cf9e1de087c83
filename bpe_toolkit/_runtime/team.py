"""Threads for many short steps in a row."""

import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any

from bpe_toolkit._runtime.pool import Item, Result, starting_threads


class Team:
    """A thread pool for many short steps in a row. The calling thread is one of them; others start when needed.

    A step may take only tens of microseconds, which is less than a Pool or an executor spends on handing it over.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads: list[threading.Thread] = []
        self._tasks: SimpleQueue[tuple[Callable[[Any], Any], int, Any] | None] = SimpleQueue()
        self._outcomes: SimpleQueue[tuple[int, Any, BaseException | None]] = SimpleQueue()

    def __enter__(self) -> "Team":
        return self

    def __exit__(self, *_: object) -> None:
        for _thread in self._threads:
            self._tasks.put(None)
        for thread in self._threads:
            thread.join()

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """The function's result on each of at most `size` items. After an error, the team can only be closed."""
        while len(self._threads) < len(items) - 1:
            thread = threading.Thread(target=self._work, daemon=True)
            with starting_threads():
                thread.start()
            self._threads.append(thread)
        for number in range(1, len(items)):
            self._tasks.put((function, number, items[number]))
        results = {0: function(items[0])}
        while len(results) < len(items):
            number, results[number], error = self._outcomes.get()
            if error:
                raise error
        return [results[number] for number in range(len(items))]

    def _work(self) -> None:
        while task := self._tasks.get():
            function, number, item = task
            try:
                self._outcomes.put((number, function(item), None))
            except BaseException as error:
                self._outcomes.put((number, None, error))
            del task, function, item  # they may hold large arrays
