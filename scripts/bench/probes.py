"""How a call would scale, measured on few cores. A probe takes what prepares the call, and adds a share to its time."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from bench.measuring import timed

POLL_SECONDS = 0.01


def busiest_thread(prepare: Callable) -> dict:
    """The busiest thread's share of the CPU time. Linux forgets a thread that ends, so its clocks are polled."""
    call, finished = prepare(), threading.Event()
    before = _thread_nanoseconds()
    latest = dict(before)

    def poll() -> None:
        while not finished.wait(POLL_SECONDS):
            latest.update(_thread_nanoseconds())

    def watched() -> None:
        before.update(_thread_nanoseconds())
        poller.start()
        try:
            call()
        finally:
            finished.set()
            poller.join()
        latest.update(_thread_nanoseconds())

    poller = threading.Thread(target=poll)
    result, _ = timed(watched)
    used = [total - before.get(thread, 0) for thread, total in latest.items() if thread != poller.native_id]
    return result | {"share": max(used) / sum(used)}


def dask_client(prepare: Callable) -> dict:
    """The client's CPU time over the workers'. The scheduler and two workers are processes of their own."""
    from distributed import Client, SubprocessCluster

    def cpu_seconds() -> tuple[float, float]:
        return time.process_time(), sum(client.run(time.process_time).values())

    settings = {"n_workers": 2, "threads_per_worker": 1, "worker_class": "distributed.Worker"}
    with (
        SubprocessCluster(
            "127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=logging.ERROR, **settings
        ) as nodes,
        Client(nodes) as client,
    ):
        client.wait_for_workers(2)
        prepare(executor=client)()  # so that no process is charged for its imports
        call = prepare(executor=client)
        client_before, workers_before = cpu_seconds()
        result, _ = timed(call)
        client_after, workers_after = cpu_seconds()
    return result | {"share": (client_after - client_before) / (workers_after - workers_before)}


def _thread_nanoseconds() -> dict[int, int]:
    clocks = {}
    for thread in os.scandir("/proc/self/task"):
        with suppress(OSError):  # it has just ended
            clocks[int(thread.name)] = int(Path(thread, "schedstat").read_bytes().split()[0])
    return clocks
