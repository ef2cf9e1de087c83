"""Work spread over threads, or over any executor."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from bpe_toolkit.errors import OptionError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """The number asked for, or else one per core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= threads <= MAX_THREADS:
        raise OptionError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    return threads


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int, executor: Executor | None = None
) -> Iterator[Result]:
    """Like map(), in parallel, with only a few items per worker in flight.

    Threads live for one call, so none is left to be broken by a fork. A lone item runs on the calling thread.
    """
    items = iter(items)
    if executor is not None:
        yield from _bounded_map(function, items, workers, executor, helping=False)
    elif len(head := list(islice(items, 2))) < 2 or workers == 1:
        yield from map(function, chain(_drain(head), items))
    else:
        with ThreadPoolExecutor(workers - 1) as threads:
            yield from _bounded_map(function, chain(_drain(head), items), workers, threads, helping=True)


def _drain(items: list[Item]) -> Iterator[Item]:
    """Iterate without keeping the items alive: one may be a chromosome."""
    while items:
        yield items.pop(0)


def _bounded_map(
    function: Callable[[Item], Result], items: Iterator[Item], workers: int, executor: Executor, helping: bool
) -> Iterator[Result]:
    """A `helping` caller takes back items that no thread has started, which is cheaper than being woken for each."""
    pending: deque[tuple[Future[Result], Item]] = deque()

    def first_result() -> Result:
        for place in range(len(pending) if helping else 0):
            future, item = pending[place]
            if pending[0][0].done():
                break
            if future.cancel():
                pending[place] = _run_here(function, item), item
        return pending.popleft()[0].result()

    try:
        for item in items:
            pending.append((executor.submit(function, item), item))
            if len(pending) > 2 * workers:
                yield first_result()
        while pending:
            yield first_result()
    finally:
        for future, _ in pending:
            future.cancel()


def _run_here(function: Callable[[Item], Result], item: Item) -> Future[Result]:
    future: Future[Result] = Future()
    try:
        future.set_result(function(item))
    except Exception as error:  # raised in its turn, so that the first fault in the input is the one reported
        future.set_exception(error)
    return future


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
        futures = [self._others.submit(function, item) for item in items[1:]]
        return [function(items[0]), *(future.result() for future in futures)]
