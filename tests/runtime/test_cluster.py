"""A real Dask cluster: a scheduler here, and two worker processes on loopback."""

import gzip
import multiprocessing
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from operator import attrgetter

import pytest
from distributed import Client, LocalCluster

from bpe_toolkit import BpeError, encode_files, train
from bpe_toolkit._runtime import cluster as cluster_module
from bpe_toolkit._runtime.workers import Shared, Workers, open_workers
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import map_shards, shards_for
from bpe_toolkit.corpus.opening.sources import Source
from bpe_toolkit.corpus.reading.file_chunk import FileChunk
from bpe_toolkit.errors import CorpusError, OptionError
from tests.corpus.reading import write
from tests.oracles import BPE_COMMAND, CORPORA, FIXTURES
from tests.token_files.helpers import contents

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Enough for several tasks: one file that the workers read by range, and one that is sent to them."""
    folder = tmp_path_factory.mktemp("inputs")
    write(
        folder / "a.txt", (CORPORA / "prose.txt").read_bytes() * (18_000_000 // (CORPORA / "prose.txt").stat().st_size)
    )
    write(folder / "b.txt.gz", gzip.compress((CORPORA / "multilingual.txt").read_bytes()))
    return folder


def results(inputs, folder, **options):
    tokenizer = train([inputs], 1000, **options)
    tokenizer.save(folder / "tokenizer.json")
    encode_files(tokenizer, [inputs], folder / "t.npy", separator="<|endoftext|>", **options)
    return {path.name: hash(path.read_bytes()) for path in folder.iterdir()}


@pytest.fixture(scope="module")
def local(inputs, tmp_path_factory):
    return results(inputs, tmp_path_factory.mktemp("local"))


def test_a_scheduler_gives_the_same_bytes(cluster, inputs, local, tmp_path):
    assert results(inputs, tmp_path, scheduler=cluster.scheduler_address) == local


def kill_a_worker_midway(client, marker):
    """The first worker to read its third chunk from now on writes the marker, and dies as if out of memory."""

    def prepare():
        read, reads = FileChunk.read, count(1)

        def read_or_die(chunk):
            with suppress(FileExistsError):
                if next(reads) == 3:
                    marker.touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)
            return read(chunk)

        FileChunk.read = read_or_die

    client.run(prepare)


@pytest.mark.parametrize("job", ["train", "tokens.npy", "tokens"])
def test_a_worker_may_die_midway(cluster, inputs, tmp_path, job):
    def result(folder, **options):
        if job == "train":
            return train(inputs, 400, **options).merges
        options |= {"shard_size": "2MB", "documents": "line"} if job == "tokens" else {}
        encode_files(FIXTURES / "english.json", inputs, folder / job, unknown="drop", **options)
        assert not list(folder.rglob("*.tmp"))
        return contents(folder)

    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        kill_a_worker_midway(client, tmp_path / "died")
        assert result(tmp_path / "there", executor=client) == result(tmp_path / "here")
    assert (tmp_path / "died").exists()


def test_the_loss_of_the_last_worker_is_told(monkeypatch):
    def start_another(note):
        notes.append(note)
        cluster.scale(1)

    def items():
        cluster.scale(0)
        while client.nthreads() and not notes:
            time.sleep(0.01)
        yield -1

    notes = []
    monkeypatch.setattr(cluster_module, "LOOK_SECONDS", 0.05)
    monkeypatch.setattr(cluster_module, "notify", start_another)
    with (
        LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
        open_workers({"executor": client}) as workers,
    ):
        assert list(workers.map(abs, items())) == [1]
        assert notes == [f"Waiting for a worker: start one with `dask worker {cluster.scheduler_address}`"]


def test_an_error_on_a_worker_arrives_as_itself(cluster, tmp_path, bpe):
    path = write(tmp_path / "a.jsonl", '{"text": "a"}\n' * 100_000 + "{\n")
    with Client(cluster, set_as_default=False) as client, pytest.raises(CorpusError, match=r"a\.jsonl, line 100001"):
        train([path], 300, executor=client.get_executor())
    tokenizer = FIXTURES / "english.json"
    result = bpe("encode", tokenizer, path, "-o", tmp_path / "t.npy", "--scheduler", cluster.scheduler_address)
    assert result.exit_code == 1 and "a.jsonl, line 100001" in result.stderr
    assert list(tmp_path.iterdir()) == [path]


@contextmanager
def dask_process(*arguments, before=""):
    """A scheduler or a worker in a process of its own, which first runs this code."""
    program = f"import sys\n{before}\nfrom dask.__main__ import main\nmain()"
    with subprocess.Popen([sys.executable, "-c", program, *map(str, arguments)], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


WITHOUT_OUR_PACKAGE = "sys.modules['bpe_toolkit'] = None"


@pytest.fixture
def bare_scheduler():
    """The address and the process of a scheduler that cannot import our package."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = "--host", "127.0.0.1", "--port", port, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with dask_process("scheduler", *options, before=WITHOUT_OUR_PACKAGE) as process:
        yield f"tcp://127.0.0.1:{port}", process


def worker(address, before=""):
    options = "--host", "127.0.0.1", "--no-nanny", "--nthreads", 1, "--dashboard-address", "127.0.0.1:0"
    return dask_process("worker", address, *options, before=before)


def test_a_scheduler_needs_nothing_of_ours_and_its_death_is_one_line(bare_scheduler, tmp_path):
    address, scheduler = bare_scheduler
    with worker(address):
        text = CORPORA / "prose.txt"
        assert train(text, 300, scheduler=address).merges == train(text, 300).merges
        command = [*BPE_COMMAND, "count", "-", "--preset", "text", "-o", tmp_path / "a.counts", "--scheduler", address]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdin.write(b"more than a pipe and a first look can hold " * 500_000)
            scheduler.kill()
            messages = process.communicate(timeout=120)[1].decode()
    assert messages == f"Error: {address}: the scheduler went away or cancelled the work; run again\n"


@pytest.mark.parametrize("before", [WITHOUT_OUR_PACKAGE, "import bpe_toolkit; bpe_toolkit.__version__ = '0.0.1'"])
def test_a_worker_without_our_version_is_an_error(before):
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as cluster,
        worker(cluster.scheduler_address, before),
        pytest.raises(BpeError, match="a worker cannot run bpe_toolkit"),
    ):
        train(CORPORA / "prose.txt", 300, scheduler=cluster.scheduler_address)


def test_without_shared_storage_the_caller_sends_the_text(inputs, local, tmp_path, monkeypatch):
    opened = Source.open

    def only_here(source):
        assert not threading.current_thread().name.startswith("elsewhere")
        return opened(source)

    monkeypatch.setattr(Source, "open", only_here)
    monkeypatch.setattr(Workers, "can_see", lambda *_: False)
    with ThreadPoolExecutor(1, "elsewhere") as threads:
        assert results(inputs, tmp_path, executor=threads) == local


def test_workers_see_only_files_that_exist_for_them(cluster, tmp_path):
    with open_workers({"scheduler": cluster.scheduler_address}) as workers:
        assert workers.can_see([write(tmp_path / "a", "a")]) and not workers.can_see([tmp_path / "b"])


def test_any_executor_will_do(inputs, local, tmp_path):
    with ThreadPoolExecutor(2) as threads:
        assert results(inputs, tmp_path, executor=threads) == local


def test_a_broken_executor_is_an_error():
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with (
        pool,
        pytest.raises(BpeError, match="worker of the executor died"),
        open_workers({"executor": pool}) as workers,
    ):
        assert workers.count == 1
        list(workers.map(os._exit, [1]))


def test_wrong_addresses_and_executors(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{deaf.getsockname()[1]}", ""):
            with pytest.raises(BpeError, match="no Dask scheduler"), open_workers({"scheduler": address}):
                pass
    for arguments in ({"scheduler": "address", "executor": ThreadPoolExecutor()}, {"executor": 4}):
        with pytest.raises(OptionError, match="executor"), open_workers(arguments):
            pass


def test_a_shared_value_is_rebuilt_once():
    class Slow:
        def __reduce__(self):
            return time.sleep, (0.05,)

    shared = Shared([1, Slow()])
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(pickle.loads, [pickle.dumps(shared)] * 2)
    assert first.value == [1, None] and first.value is second.value


def test_small_shards_travel_together(tmp_path):
    class Counting(ThreadPoolExecutor):
        tasks = 0

        def submit(self, *arguments):
            self.tasks += 1
            return super().submit(*arguments)

    names = [str(write(tmp_path / f"{number:02}.txt", "ab")) for number in range(31)]
    with Counting(2) as executor, open_workers({"executor": executor}) as workers:
        results = map_shards(attrgetter("index", "shard.sources"), Corpus(names).shards(2), workers, "")
        assert [(index, source.name) for index, (source,) in results] == list(enumerate(names))
    assert executor.tasks == 1 + 7  # the look at the workers' storage, and then five shards at a time


def test_a_corpus_is_divided_only_if_the_workers_read_it_themselves(tmp_path, monkeypatch):
    corpus = Corpus([write(tmp_path / f"{number}.txt", "ab") for number in range(4)])
    with ThreadPoolExecutor(3) as executor, open_workers({"executor": executor}) as workers:
        assert [len(shards_for(corpus, size, workers)) for size in (2, 4)] == [4, 1]
        monkeypatch.setattr(Workers, "can_see", lambda *_: False)
        assert shards_for(corpus, 2, workers) == [corpus]
