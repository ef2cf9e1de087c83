"""Work spread over other processes and machines, through Dask or any executor."""

import logging
import os
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager
from functools import lru_cache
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
    client = getattr(executor, "_client", executor)  # Dask's executors hide theirs
    if scheduler is not None or hasattr(client, "get_executor"):
        with _dask(scheduler, client, executor) as cluster:
            yield cluster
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
def _dask(scheduler: str | None, client: Any, executor: Any) -> Iterator[tuple[Executor, int]]:
    dask, distributed = import_extra("dask", "dask"), import_extra("distributed", "dask")
    with ExitStack() as stack:
        # Tasks that carry text are large by design.
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
        if scheduler is not None:
            try:
                if not scheduler.strip():
                    raise ValueError("the address is empty")
                client = stack.enter_context(
                    distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
                )
            except (OSError, ValueError) as error:
                raise BpeError(f"{scheduler}: no Dask scheduler ({error}); start one with `dask scheduler`") from error
        address = client.scheduler.address
        try:
            if not client.nthreads():
                _log.warning(f"Waiting for a worker: start one with `dask worker {address}`")
                client.wait_for_workers(1)
            yield (
                _Sealed(executor if isinstance(executor, Executor) else client.get_executor()),
                sum(client.nthreads().values()) or 1,
            )
        except distributed.KilledWorker as error:
            raise BpeError(f"{address}: one task made several workers die; give them more memory") from error
        except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError) as error:
            raise BpeError(
                f"{address}: the scheduler went away or cancelled the work; start it and run again"
            ) from error


class _Sealed(Executor):
    """Sends each call as plain bytes, so that Dask neither searches it for futures nor opens it on the scheduler."""

    def __init__(self, executor: Any) -> None:
        self._executor = executor

    def submit(self, function: Callable[..., Value], /, *arguments: Any, **options: Any) -> Future[Value]:
        call = _Call(pickle.dumps((function, arguments, options)))
        return self._executor.submit(call, key=f"bpe-{os.urandom(16).hex()}")


class _Call:
    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    def __call__(self) -> Any:
        function, arguments, options = pickle.loads(self._pickled)
        return function(*arguments, **options)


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
