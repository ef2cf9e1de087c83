"""Work spread over other processes and machines, through Dask or any executor."""

import os
import pickle
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

from bpe_toolkit import __version__
from bpe_toolkit._runtime.pool import starting_threads, thread_count
from bpe_toolkit.errors import BpeError, OptionError, import_extra
from bpe_toolkit.notices import notify

Value = TypeVar("Value")

CONNECT_SECONDS = 10
LOOK_SECONDS = 10  # between looks at whether any worker is left


@contextmanager
def connect(scheduler: str | None, executor: Any = None) -> Iterator[tuple["Cluster", int]]:
    """The cluster, and how many tasks it runs at once.

    `scheduler` is a Dask address. `executor` is a concurrent.futures.Executor or a Dask client, and is left running.
    """
    if scheduler is not None and executor is not None:
        raise OptionError("give either a scheduler or an executor, not both")
    if isinstance(executor, Executor):
        try:
            yield Cluster(executor), getattr(executor, "_max_workers", None) or thread_count(None)
        except BrokenExecutor as error:
            raise BpeError(f"a worker of the executor died ({error}); check that it has enough memory") from error
        return
    if scheduler is None and not hasattr(executor, "scheduler"):
        raise OptionError(f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}")
    with _dask_client(scheduler, executor) as client:
        cluster = DaskCluster(client)
        cluster.on_every_worker(os.getpid)  # a worker that cannot run our tasks is an error now
        yield cluster, sum(client.nthreads().values()) or 1


class Cluster:
    """Runs calls on an executor. Calls and results travel as pickles, so a scheduler needs nothing of ours."""

    def __init__(self, executor: Any) -> None:
        self._executor = executor

    def submit(self, call: Callable[[], Any]) -> Future[bytes]:
        return self._executor.submit(pickle.loads, _packed(call))

    def result(self, future: Future[bytes]) -> Any:
        with _needing_our_package():
            outcome = future.result()
        return _unpacked(outcome)

    def cancel(self, future: Future[bytes]) -> None:
        future.cancel()

    def on_every_worker(self, call: Callable[[], Value]) -> list[Value]:
        """The call's result on each worker or, as an executor cannot be asked for that, on one of them."""
        return [self.result(self.submit(call))]


class DaskCluster(Cluster):
    """Runs calls through a Dask client. Dask's own executor would hang if the scheduler died sending a result."""

    def submit(self, call: Callable[[], Any]) -> Future[bytes]:
        return self._executor.submit(pickle.loads, _packed(call), key=f"bpe-{os.urandom(16).hex()}")

    def cancel(self, future: Any) -> None:
        future.release()  # unlike cancelling, this waits for no answer

    def on_every_worker(self, call: Callable[[], Value]) -> list[Value]:
        with _needing_our_package():
            outcomes = self._executor.run(pickle.loads, _packed(call))
        return list(map(_unpacked, outcomes.values()))


@contextmanager
def _dask_client(scheduler: str | None, client: Any) -> Iterator[Any]:
    """A client with at least one worker. Failures of the cluster leave as our own errors."""
    dask, distributed = import_extra("dask", "dask"), import_extra("distributed", "dask")
    with ExitStack() as stack:
        # Tasks that carry text are large by design.
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
        if scheduler is not None:
            try:
                if not scheduler.strip():  # Dask would start a cluster of its own
                    raise ValueError("the address is empty")
                client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise BpeError(f"{scheduler}: no Dask scheduler ({error}); start one with `dask scheduler`") from error
            stack.callback(client.close)
        if client.scheduler is None:
            raise OptionError("the executor's Dask client is closed; open another")
        address = client.scheduler.address
        try:
            if not client.nthreads():
                _ask_for_a_worker(client)
                client.wait_for_workers(1)
            stack.callback((has_ended := threading.Event()).set)
            with starting_threads():
                threading.Thread(target=_watch_workers, args=(client, has_ended), daemon=True).start()
            yield client
        except distributed.KilledWorker as error:
            raise BpeError(f"{address}: one task made several workers die; give them more memory") from error
        except Exception as error:
            # What Dask raises when its scheduler dies depends on the moment, and may be any error at all.
            is_lost = isinstance(error, CancelledError | distributed.comm.CommClosedError) or client.status != "running"
            if isinstance(error, BpeError) or not (is_lost or (isinstance(error, OSError) and error.errno is None)):
                raise
            raise BpeError(f"{address}: the scheduler went away or cancelled the work; run again") from error


def _watch_workers(client: Any, has_ended: threading.Event) -> None:
    """Say so whenever the last worker has gone: Dask waits for another in silence."""
    had_workers = True
    with suppress(Exception):  # the job itself reports a scheduler that has failed
        while not has_ended.wait(LOOK_SECONDS):
            has_workers = bool(client.nthreads())
            if had_workers and not has_workers:
                _ask_for_a_worker(client)
            had_workers = has_workers


def _ask_for_a_worker(client: Any) -> None:
    notify(f"Waiting for a worker: start one with `dask worker {client.scheduler.address}`")


class _Call:
    """Unpickling this runs the call. So `pickle.loads` is the whole task."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self._pickled = pickle.dumps(call)

    def __reduce__(self) -> tuple[Any, ...]:
        # The random bytes keep an executor that remembers results from taking this call for an earlier one.
        return _run, (__version__, self._pickled, os.urandom(8))


def _packed(call: Callable[[], Any]) -> bytes:
    return pickle.dumps(_Call(call))


def _run(version: str, call: bytes, _nonce: bytes) -> bytes:
    """On a worker: the call's result and error, pickled."""
    if version != __version__:
        raise ImportError(f"it has version {__version__}")
    try:
        return pickle.dumps((pickle.loads(call)(), None))
    except Exception as error:
        if not isinstance(error, BpeError):
            error.add_note(f"On the worker: {traceback.format_exc()}")
        return pickle.dumps((None, error))


def _unpacked(outcome: bytes) -> Any:
    result, error = pickle.loads(outcome)
    if error is not None:
        raise error
    return result


@contextmanager
def _needing_our_package() -> Iterator[None]:
    """Explain a worker's failure to start a call."""
    try:
        yield
    except (ImportError, AttributeError) as error:
        if isinstance(error, AttributeError) and "bpe_toolkit" not in str(error):
            raise
        raise BpeError(f"a worker cannot run bpe_toolkit {__version__} ({error}); install that version there") from None
