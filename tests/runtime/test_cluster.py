"""A real Dask cluster: a scheduler here, and two worker processes on loopback."""

import gzip
import multiprocessing
import os
import pickle
import socket
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest
from distributed import Client, LocalCluster

from bpe_toolkit import BpeError, encode_files, train
from bpe_toolkit._runtime import cluster as cluster_module
from bpe_toolkit._runtime.cluster import Shared, connect
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError, OptionError
from tests.corpus.reading import write
from tests.oracles import CORPORA, FIXTURES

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
        folder / "a.txt", (CORPORA / "prose.txt").read_bytes() * (36_000_000 // (CORPORA / "prose.txt").stat().st_size)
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


class Fatal:
    """A chunk that ends the first process to read it, as the kernel's out-of-memory killer would."""

    def __init__(self, chunk, marker):
        self.chunk, self.marker, self.size = chunk, marker, chunk.size

    def read(self):
        if not self.marker.exists():
            self.marker.touch()
            os._exit(1)
        return self.chunk.read()


def test_a_scheduler_gives_the_same_bytes(cluster, inputs, local, tmp_path):
    assert results(inputs, tmp_path, scheduler=cluster.scheduler_address) == local


def test_a_worker_may_die_midway(cluster, inputs, local, tmp_path, monkeypatch):
    whole, markers = Corpus.chunks, []

    def chunks(*arguments):
        markers.append(tmp_path / f"died {len(markers)}")
        return (Fatal(chunk, markers[-1]) if i == 33 else chunk for i, chunk in enumerate(whole(*arguments)))

    monkeypatch.setattr(Corpus, "chunks", chunks)
    with Client(cluster, set_as_default=False) as client:
        assert results(inputs, tmp_path / "out", executor=client) == local
    assert [marker.exists() for marker in markers] == [True, True]


def test_an_error_on_a_worker_arrives_as_itself(cluster, tmp_path, bpe):
    path = write(tmp_path / "a.jsonl", '{"text": "a"}\n' * 100_000 + "{\n")
    with Client(cluster, set_as_default=False) as client, pytest.raises(CorpusError, match=r"a\.jsonl, line 100001"):
        train([path], 300, executor=client.get_executor())
    tokenizer = FIXTURES / "english.json"
    result = bpe("encode", tokenizer, path, "-o", tmp_path / "t.npy", "--scheduler", cluster.scheduler_address)
    assert result.exit_code == 1 and "a.jsonl, line 100001" in result.stderr
    assert list(tmp_path.iterdir()) == [path]


def test_a_scheduler_that_goes_away_is_an_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as doomed:  # noqa: SIM117
        with pytest.raises(BpeError, match="went away"), connect(doomed.scheduler_address) as (executor, _):
            assert executor.submit(abs, -1).result() == 1
            doomed.close()
            executor.submit(abs, -1).result()


def test_any_executor_will_do(inputs, local, tmp_path):
    with ThreadPoolExecutor(2) as threads:
        assert results(inputs, tmp_path, executor=threads) == local


def test_a_broken_executor_is_an_error():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:  # noqa: SIM117
        with pytest.raises(BpeError, match="a worker of the executor died"), connect(None, pool) as (executor, workers):
            assert workers == 1
            executor.submit(partial(os._exit, 1)).result()


def test_wrong_addresses_and_executors(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{deaf.getsockname()[1]}", ""):
            with pytest.raises(BpeError, match="no Dask scheduler"), connect(address):
                pass
    for arguments in (("address", ThreadPoolExecutor()), (None, 4)):
        with pytest.raises(OptionError, match="executor"), connect(*arguments):
            pass


def test_a_shared_value_is_rebuilt_once():
    shared = Shared([1, 2])
    first, second = (pickle.loads(pickle.dumps(shared)) for _ in range(2))
    assert first.value == [1, 2] and first.value is second.value
