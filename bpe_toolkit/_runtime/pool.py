"""Work spread over threads, with results in order."""

import operator
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, NoReturn, TypeVar

from bpe_toolkit._runtime.limits import core_count
from bpe_toolkit.errors import BpeError, OptionError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """The number asked for, or else one per core that this process may use."""
    if threads is None:
        return core_count()
    if not 1 <= threads <= MAX_THREADS:
        raise OptionError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    return threads


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like map(), in parallel, with only a few items per thread in flight.

    Threads live for one call, so none is left to be broken by a fork. A lone item runs on the calling thread.
    """
    with Pool(threads) as pool:
        yield from pool.map(function, items)


@contextmanager
def starting_threads() -> Iterator[None]:
    """Turn the failure to start a thread into our own error."""
    try:
        yield
    except RuntimeError as error:
        raise BpeError(f"cannot start a thread ({error}); pass fewer --threads, or raise the limit on them") from error


class _Cancelled(Exception):
    """Ends a job whose result will never be asked for."""


class _Task:
    """A call, and then its outcome. An error is raised in its turn, so the first fault in the input is reported."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self.call: Callable[[], Any] | None = call
        self.result: Any = None
        self.error: BaseException | None = None


class Pool:
    """Threads that share tasks, the calling thread among them.

    Unlike in a ThreadPoolExecutor, a thread that waits for a result runs tasks meanwhile. So a job may itself call
    `map`: it does that work alone while all threads have jobs of their own, and with their help when they have none.
    Archives seldom divide evenly among threads. On two, a ThreadPoolExecutor took 1.2 times as long to encode three
    equal ones, and 1.6 times as long if one held most of the text.
    """

    def __init__(self, size: int) -> None:
        self._size, self._jobs, self._closed = size, 0, False
        self._threads: list[threading.Thread] = []
        self._waiting: OrderedDict[_Task, None] = OrderedDict()
        self._lock = threading.Lock()
        self._has_work, self._has_result = threading.Condition(self._lock), threading.Condition(self._lock)

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            self._has_work.notify_all()
            self._has_result.notify_all()
        for thread in self._threads:
            thread.join()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Run short tasks, taking only a few items ahead of the results."""
        calls = calls_of(function, items)
        head = list(islice(calls, 2 if self._size > 1 else 0))
        is_shared, calls = len(head) == 2, chain(_drain(head), calls)
        if not is_shared:
            yield from map(operator.call, calls)
            return
        pending: deque[_Task] = deque()
        for call in calls:
            pending.append(self._submit(call))
            while len(pending) > 2 * self._size // max(self._jobs, 1):
                yield self._first_result(pending, pending)
        while pending:
            yield self._first_result(pending, pending)

    def run_jobs(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
        """Run long jobs with small results. After a failure, no later job is started."""
        failed: list[int] = []

        def run(index: int, item: Item) -> Result:
            if failed and failed[0] < index:
                raise _Cancelled
            self._count_jobs(1)
            try:
                return job(item)
            except BaseException:
                failed.append(index)
                raise
            finally:
                self._count_jobs(-1)

        pending = deque(self._submit(partial(run, *numbered)) for numbered in enumerate(items))
        while pending:
            yield self._first_result(pending, self._waiting)

    def _count_jobs(self, change: int) -> None:
        with self._lock:
            self._jobs += change

    def _submit(self, call: Callable[[], Any]) -> _Task:
        with self._lock:
            if self._closed:
                raise _Cancelled
            self._waiting[task := _Task(call)] = None
            self._has_work.notify()
            self._has_result.notify_all()  # the caller of `run_jobs` may be waiting, and can help
            if len(self._threads) < self._size - 1:
                thread = threading.Thread(target=self._work, daemon=True)
                with starting_threads():
                    thread.start()
                self._threads.append(thread)
        return task

    def _first_result(self, pending: deque[_Task], candidates: Iterable[_Task]) -> Any:
        """Take the first pending task's result. Until it is there, run those candidates that no thread has started."""
        first = pending[0]
        while True:
            with self._lock:
                if self._closed:
                    raise _Cancelled
                if first.call is None:
                    break
                if (task := next((task for task in candidates if task in self._waiting), None)) is None:
                    self._has_result.wait(0.1)  # a Ctrl-C just before a wait would not end it
                    continue
                del self._waiting[task]
            self._run(task)
            if isinstance(task.error, KeyboardInterrupt):
                raise task.error
        pending.popleft()
        if first.error:
            raise first.error
        return first.result

    def _work(self) -> None:
        while True:
            with self._lock:
                self._has_work.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
                task, _ = self._waiting.popitem(last=False)
            self._run(task)
            del task  # its result may be large

    def _run(self, task: _Task) -> None:
        assert task.call is not None
        try:
            task.result = task.call()
        except BaseException as error:
            task.error = error
        with self._lock:
            task.call = None
            self._has_result.notify_all()


def calls_of(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Callable[[], Result]]:
    """A call for each item. If taking one fails, a last call raises that error, so that it too comes in its turn."""
    try:
        yield from map(partial(partial, function), items)
    except Exception as error:
        yield partial(_raise, error)


def _raise(error: Exception) -> NoReturn:
    raise error


def _drain(items: list[Item]) -> Iterator[Item]:
    """Iterate without keeping the items alive: one may be a chromosome."""
    while items:
        yield items.pop(0)
