import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit._runtime.pool import MAX_THREADS, Pool, ordered_map, thread_count
from bpe_toolkit._runtime.workers import open_workers
from bpe_toolkit.errors import BpeError, OptionError

PATIENCE = 60  # seconds; only a failing test waits this long


@given(st.lists(st.integers()), st.integers(1, 5))
def test_results_are_those_of_map(items, workers):
    assert list(ordered_map(str, iter(items), workers)) == list(map(str, items))


def test_order_is_kept_when_a_later_item_finishes_first():
    second_is_done = threading.Event()

    def work(item):
        if item == "second":
            second_is_done.set()
        assert second_is_done.wait(PATIENCE)
        return item

    assert list(ordered_map(work, ["first", "second"], 2)) == ["first", "second"]


def test_only_a_few_items_are_taken_ahead():
    items = itertools.count()
    assert list(itertools.islice(ordered_map(abs, items, 3), 10)) == list(range(10))
    assert next(items) <= 10 + 3 * 3


@pytest.mark.parametrize("workers", [1, 3])
def test_the_first_failure_in_input_order_is_raised_after_the_results_before_it(workers):
    results = ordered_map(int, ["1", "two", "three", "4"], workers)
    assert next(results) == 1
    with pytest.raises(ValueError, match="two"):
        next(results)


@pytest.mark.parametrize("workers", [1, 3])
def test_a_failure_to_produce_items_is_raised_in_its_turn(workers):
    results = ordered_map(abs, (6 // number for number in (3, 2, 1, 0)), workers)
    assert list(itertools.islice(results, 3)) == [2, 3, 6]
    with pytest.raises(ZeroDivisionError):
        next(results)
    with pytest.raises(ValueError, match="six"):
        list(ordered_map(int, ("six" * (1 // number) for number in (1, 0)), workers))


def test_so_it_is_on_an_executor():
    with ThreadPoolExecutor(2) as executor, open_workers({"executor": executor}) as workers:
        with pytest.raises(ValueError, match="six"):
            list(workers.map(int, ("six" * (1 // number) for number in (1, 0))))
        with pytest.raises(ZeroDivisionError):
            list(workers.map(int, ("6" * (1 // number) for number in (1, 0))))


@pytest.mark.parametrize(("items", "workers"), [(range(1), 4), (range(5), 1)])
def test_one_item_or_one_worker_needs_no_thread(items, workers):
    assert set(ordered_map(lambda _: threading.current_thread(), items, workers)) == {threading.current_thread()}


def test_no_thread_outlives_the_call():
    threads = set(ordered_map(lambda _: threading.current_thread(), range(20), 3))
    assert not any(thread.is_alive() for thread in threads - {threading.current_thread()})


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_jobs_may_map_on_their_own_pool(threads):
    with Pool(threads) as pool:
        sums = pool.run_jobs(lambda size: sum(pool.map(abs, range(size))), range(40))
        assert list(sums) == [sum(range(size)) for size in range(40)]


@pytest.mark.parametrize("slow", [0, 1])
def test_a_thread_with_no_job_left_helps_with_anothers(slow):
    both = threading.Barrier(2, timeout=PATIENCE)
    with Pool(2) as pool:
        results = pool.run_jobs(lambda job: job == slow and sorted(pool.map(lambda _: both.wait(), "ab")), [0, 1])
        assert list(results)[slow] == [0, 1]


def test_no_job_starts_after_one_has_failed():
    started = []
    with pytest.raises(ZeroDivisionError), Pool(1) as pool:
        list(pool.run_jobs(lambda job: started.append(job) or 1 / (job - 2), range(9)))
    assert started == [0, 1, 2]


def test_threads_that_cannot_start_are_one_line(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(BpeError, match=r"cannot start a thread.*fewer --threads"):
        list(ordered_map(abs, range(9), 2))


def test_the_default_is_at_most_one_thread_per_core():
    assert 1 <= thread_count(None) <= os.cpu_count()
    assert thread_count(7) == 7


@pytest.mark.parametrize("threads", [0, -1, MAX_THREADS + 1])
def test_impossible_thread_counts_are_refused(threads):
    with pytest.raises(OptionError, match=str(threads)):
        thread_count(threads)
