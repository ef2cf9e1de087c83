"""Work spread over other processes and machines, through Dask or any executor."""

import logging
import os
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from typing import Any, Generic, TypeVar

from bpe_toolkit._runtime.pool import thread_count
from bpe_toolkit.errors import BpeError, OptionError, import_extra

Value = TypeVar("Value")

CONNECT_SECONDS = 10

_log = logging.getLogger("bpe_toolkit")


@contextmanager
def connect(scheduler: str | None, executor: Any = None) -> Iterator[tuple[Executor | None, int]]:
    """The executor for `ordered_map` and how many tasks it runs at once, or (None, 0) if neither is given.

    `scheduler` is a Dask address. `executor` is a concurrent.futures.Executor or a Dask client, and is left running.
    """
    if scheduler is not None and executor is not None:
        raise OptionError("give either a scheduler or an executor, not both")
    client = getattr(executor, "_client", executor)  # Dask's own executor hides its client and its options
    if scheduler is not None or hasattr(client, "get_executor"):
        with _dask(scheduler, client) as client:
            yield _Dask(client, getattr(executor, "_kwargs", {})), sum(client.nthreads().values()) or 1
    elif executor is None:
        yield None, 0
    elif not isinstance(executor, Executor):
        raise OptionError(f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}")
    else:
        try:
            yield executor, getattr(executor, "_max_workers", None) or thread_count(None)
        except BrokenExecutor as error:
            raise BpeError(f"a worker of the executor died ({error}); check that it has enough memory") from error


@contextmanager
def _dask(scheduler: str | None, client: Any) -> Iterator[Any]:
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
                _log.warning(f"Waiting for a worker: start one with `dask worker {address}`")
                client.wait_for_workers(1)
            yield client
        except distributed.KilledWorker as error:
            raise BpeError(f"{address}: one task made several workers die; give them more memory") from error
        except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError) as error:
            raise BpeError(f"{address}: the scheduler went away or cancelled the work; run again") from error


class _Dask(Executor):
    """Dask's own executor would wait for ever if the scheduler died while sending a result."""

    def __init__(self, client: Any, options: dict[str, Any]) -> None:
        self._client, self._options = client, options

    def submit(self, function: Callable[..., Value], /, *arguments: Any, **options: Any) -> Future[Value]:
        call = _Sealed(pickle.dumps(partial(function, *arguments, **options)))
        return _Task(self._client.submit(call, key=f"bpe-{os.urandom(16).hex()}", **self._options))


class _Task(Future[Value]):
    def __init__(self, future: Any) -> None:
        super().__init__()
        self._future = future

    def result(self, timeout: float | None = None) -> Value:
        return self._future.result(timeout)

    def cancel(self) -> bool:
        self._future.release()  # unlike cancelling, this waits for no answer
        return True


class _Sealed:
    """A call as plain bytes, which Dask neither searches for futures nor opens on the scheduler."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    def __call__(self) -> Any:
        return pickle.loads(self._pickled)()


class Shared(Generic[Value]):
    """A value that goes with every task, yet is pickled once, and rebuilt once in each worker process."""

    def __init__(self, value: Value) -> None:
        self.value, self._pickled = value, b""

    def __reduce__(self) -> tuple[Any, ...]:
        self._pickled = self._pickled or pickle.dumps(self.value)
        return _rebuilt, (self._pickled,)


@lru_cache(2)
def _rebuilt(pickled: bytes) -> Shared[Any]:
    return Shared(pickle.loads(pickled))
