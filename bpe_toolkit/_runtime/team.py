"""Threads for many short steps in a row."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from bpe_toolkit._runtime.pool import Item, Result, starting_threads


class Team:
    """Threads for many short steps in a row. The calling thread is one of them."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._others = ThreadPoolExecutor(max(size - 1, 1))

    def __enter__(self) -> "Team":
        return self

    def __exit__(self, *_: object) -> None:
        self._others.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Run the function on at most `size` items at once."""
        with starting_threads():
            futures = [self._others.submit(function, item) for item in items[1:]]
        return [function(items[0]), *(future.result() for future in futures)]
