"""Shards are counted alike on any threads or executor, and the summary says what was read."""

import gzip
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
import regex

from bpe_toolkit import count, train
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.training.counting import shared_counter, text_counting
from tests.oracles import CORPORA


@pytest.mark.parametrize(("threads", "executor_size"), [(1, 0), (3, 0), (16, 0), (2, 2), (2, 40)])
def test_shards_give_pythons_counts(threads, executor_size, tmp_path, monkeypatch):
    """An executor that is larger than the number of shards gets blocks instead."""
    monkeypatch.setattr(text_counting, "_MIN_SHARD", 1)
    monkeypatch.setattr(shared_counter, "_PRIVATE_SLOTS", 1)
    monkeypatch.setattr(shared_counter, "_MIN_PRIVATE_SLOTS", 2048)
    lines = (CORPORA / "multilingual.txt").read_text("utf-8").splitlines()
    (tmp_path / "shards").mkdir()
    for shard in range(12):
        records = "".join(json.dumps({"text": line}) + "\n" for line in lines[shard::12])
        (tmp_path / f"shards/{shard}.jsonl.gz").write_bytes(gzip.compress(records.encode()))
    with ThreadPoolExecutor(executor_size or 1) as executor:
        summary = count(
            tmp_path / "shards", tmp_path / "x.counts", threads=threads, executor=executor if executor_size else None
        )
    with np.load(tmp_path / "x.counts") as file:
        data, rows = file["data"].tobytes(), zip(file["starts"], file["ends"], file["counts"], strict=True)
    expected = Counter(word for line in lines for word in regex.findall(PRESETS["text"].pattern, line))
    assert sorted((data[start:end].decode(), number) for start, end, number in rows) == sorted(expected.items())
    assert (summary["bytes"], summary["words"]) == (len("".join(lines).encode()), expected.total())


def test_sequences_are_summed_up_as_records_and_bases(bpe, tmp_path):
    (tmp_path / "x.fa").write_text(">a\nACGTNN\nacgn\n>b\nGGCC\n")
    expected = "2 records with 14 bases (3 of them N)"
    assert expected in bpe("train", tmp_path / "x.fa", "--vocab-size", 25, "-o", tmp_path / "out").stderr
    assert expected in bpe("count", tmp_path / "x.fa", "-o", tmp_path / "x.counts").stderr
    assert expected in bpe("train", tmp_path / "x.counts", "--vocab-size", 25, "-o", tmp_path / "out").stderr
    assert train(CORPORA / "protein.fa", 99, preset="protein").training["sequences"].keys() == {"records", "residues"}


def test_credentials_never_reach_the_record(tmp_path):
    (tmp_path / "a.txt").write_text("one two\nthree\n")
    count(tmp_path / "a.txt", tmp_path / "a.counts")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        text, counts = (
            f"http://me:secret@127.0.0.1:{server.server_port}/{name}?key=secret" for name in ("a.txt", "a.counts")
        )
        try:
            remote = train([text, counts], 262, parallel=[text, text])
        finally:
            server.shutdown()
    assert remote.merges == train(tmp_path / "a.txt", 262).merges
    assert "a.counts" in (record := json.dumps(remote.training))
    assert "secret" not in record
