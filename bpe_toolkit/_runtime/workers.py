"""Where work runs: on this machine's threads, or on an executor such as a Dask cluster."""

import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Annotated, Any, Generic, Protocol, TypedDict, runtime_checkable

from bpe_toolkit._runtime.options import Option, PathName, only
from bpe_toolkit._runtime.pool import MAX_THREADS, Item, Result, calls_of, ordered_map, thread_count
from bpe_toolkit._runtime.progress import Advance, progress_bar

if TYPE_CHECKING:
    from bpe_toolkit._runtime.cluster import Cluster


@runtime_checkable
class Executor(Protocol):
    """A `concurrent.futures.Executor` or a Dask client."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Any: ...


class WorkOptions(TypedDict, total=False):
    """How the work is done, which never changes the result."""

    threads: Annotated[int | None, Option("Threads to use.  [default: one per core]", "N", least=1, most=MAX_THREADS)]
    scheduler: Annotated[str | None, Option("Share the work among this Dask scheduler's workers.", "ADDRESS")]
    executor: Annotated[Executor | None, Option("Share the work on this; it is left running.", flag="")]
    progress: Annotated[bool, Option("Show progress on standard error.", default=False, flag="")]


@dataclass(frozen=True, eq=False, repr=False)
class Workers:
    """Where a call's work runs: on so many threads here, or on an executor; and whether to show progress."""

    threads: int = 1
    progress: bool = False
    executor: "Cluster | None" = None
    slots: int = 0  # how many tasks the executor runs at once

    @property
    def count(self) -> int:
        """How many calls of `map`'s function run at once."""
        return self.slots if self.executor else self.threads

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like map(), in parallel, with a few items per worker in flight. For an executor, all must pickle."""
        if self.executor is None:
            yield from ordered_map(function, items, self.threads)
            return
        pending: deque[Any] = deque()
        try:
            for call in calls_of(function, items):
                pending.append(self.executor.submit(call))
                if len(pending) > 2 * self.slots:
                    yield self.executor.result(pending.popleft())
            while pending:
                yield self.executor.result(pending.popleft())
        finally:
            for future in pending:
                self.executor.cancel(future)

    def can_see(self, paths: Iterable[PathName]) -> bool:
        """Whether the workers have these files too, as they do on shared storage."""
        if self.executor is None:
            return True
        look = partial(_sizes_and_dates, [os.path.realpath(path) for path in paths])
        here = look()
        return here is not None and all(answer == here for answer in self.executor.on_every_worker(look))

    def progress_bar(self, label: str, total: int | None, unit: str) -> AbstractContextManager[Advance]:
        return progress_bar(label, total, unit, self.progress)


@contextmanager
def open_workers(options: Mapping[str, Any]) -> Iterator[Workers]:
    """The workers that the WorkOptions among these ask for. Failures of a cluster leave as our own errors."""
    work = only(WorkOptions, options)
    threads = thread_count(work["threads"])
    if work["scheduler"] is None and work["executor"] is None:
        yield Workers(threads, work["progress"])
        return
    from bpe_toolkit._runtime.cluster import connect

    with connect(work["scheduler"], work["executor"]) as (executor, slots):
        yield Workers(threads, work["progress"], executor, slots)


def _sizes_and_dates(paths: list[str]) -> list[tuple[int, int]] | None:
    try:
        return [(status.st_size, int(status.st_mtime)) for status in map(os.stat, paths)]
    except OSError:
        return None


class Shared(Generic[Item]):
    """A value that goes with every task, yet is pickled once, and rebuilt once in each worker process."""

    def __init__(self, value: Item) -> None:
        self.value, self._pickled = value, b""

    def __reduce__(self) -> tuple[Any, ...]:
        self._pickled = self._pickled or pickle.dumps(self.value)
        return _rebuilt, (self._pickled,)


_rebuilding = threading.Lock()  # a worker's threads all get their first tasks at once


def _rebuilt(pickled: bytes) -> Shared[Any]:
    with _rebuilding:
        return _unpickled(pickled)


@lru_cache(2)
def _unpickled(pickled: bytes) -> Shared[Any]:
    return Shared(pickle.loads(pickled))
