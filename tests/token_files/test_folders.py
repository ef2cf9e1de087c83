"""Folders of shards: their plan, their held-out part, and resuming."""

import errno
import gzip
import os
import pickle
import resource
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit import encode_files, encode_texts, load_tokens, train_from_iterator
from bpe_toolkit._runtime.atomic import locked
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.errors import CorpusError, FormatError, OutputError
from bpe_toolkit.token_files import token_folder
from bpe_toolkit.token_files.writers import file_writer
from bpe_toolkit.token_files.writers.shard_writer import ShardWriter
from tests.corpus.reading import write
from tests.oracles import BPE_COMMAND
from tests.token_files.helpers import (
    DOCUMENTS,
    PROSE,
    contents,
    decoded,
    json_lines,
    rows,
    small_tokenizer,
    use_small_steps,
)

FILES, SIZE = 5, 12_000  # so that each file is one shard


@pytest.fixture
def inputs(tmp_path):
    for number in range(FILES):
        write(tmp_path / "in" / f"{number}.jsonl.gz", gzip.compress(json_lines(DOCUMENTS[40 * number :][:40])))
    return tmp_path / "in"


@pytest.fixture
def encode(inputs, tmp_path, monkeypatch):
    """Encodes the inputs. Its `read` lists the files that the last call read."""
    write_shards = ShardWriter.__call__

    def spy(self, reader):
        run.read += [Path(source.name).name[0] for source in reader.shard.sources]
        return write_shards(self, reader)

    def run(out="out", tokenizer=None, **options):
        run.read = []
        options = {"shard_size": SIZE, "threads": 1} | options
        return encode_files(tokenizer or small_tokenizer(), inputs, tmp_path / out, **options)

    monkeypatch.setattr(ShardWriter, "__call__", spy)
    return run


def assert_as_if_new(encode, tmp_path, **options):
    """The folder is what a first run would write, and its work folder holds only receipts."""
    shutil.rmtree(tmp_path / "new", ignore_errors=True)
    encode("new", **options)
    assert contents(tmp_path / "out") == contents(tmp_path / "new")
    assert {path.suffix for path in (tmp_path / "out" / ".resume").iterdir()} == {".receipt"}


def test_a_folder_holds_the_documents_in_order(encode, tmp_path):
    tokenizer, tokens = small_tokenizer(), pickle.loads(pickle.dumps(encode(threads=3)))
    batch = tokenizer.encode_batch(DOCUMENTS)
    assert [shard.path.name for shard in tokens.shards] == [f"0000{number}.npy" for number in range(FILES)]
    assert np.concatenate([np.load(shard.path) for shard in tokens.shards]).tolist() == batch.ids.tolist()
    assert rows(tokens) == rows(tokens[:]) == batch.tolist() and tokens[-1].tolist() == batch[-1].tolist()
    for index in slice(None), slice(5000, 40_000, 3), slice(-5, 100, -7), slice(7, 7), -1:
        assert tokens.ids[index].tolist() == batch.ids[index].tolist()
    assert np.array_equal(tokens.ids, batch.ids)
    assert decoded(tokenizer, tmp_path / "out").decode() == "".join(document + "\n" for document in DOCUMENTS)


@settings(max_examples=40)
@given(
    st.lists(st.text("ab é\n", max_size=80), max_size=30),
    st.sampled_from([3, 25]),
    st.integers(1, 300),
    st.sampled_from([None, 0.5]),
)
def test_no_byte_depends_on_blocks_or_threads(tmp_path_factory, monkeypatch, texts, block, size, held_out):
    folder, tokenizer = tmp_path_factory.mktemp("folder"), small_tokenizer()
    for name, block_size, threads in ("a", block, 3), ("b", 1 << 20, 1):
        use_small_steps(monkeypatch, block_size)
        tokens = encode_texts(tokenizer, texts, folder / name, shard_size=size, held_out=held_out, threads=threads)
    assert contents(folder / "a") == contents(folder / "b")
    apart, expected = rows(tokens.held_out or []), list(map(tokenizer.encode, texts))
    assert rows(tokens) == [row for row in expected if row not in apart]
    assert apart == [row for row in expected if row in apart]
    assert all(len(shard) for shard in tokens.shards)


@pytest.mark.parametrize("name", ["large.jsonl.gz", "large.jsonl"])
def test_a_large_input_is_cut_to_about_the_size(tmp_path, name):
    text = json_lines(DOCUMENTS)
    source = write(tmp_path / name, gzip.compress(text) if name.endswith("gz") else text)
    tokens = encode_files(small_tokenizer(), source, tmp_path / "out", shard_size=source.stat().st_size // 10)
    assert 7 <= len(tokens.shards) <= 13 and rows(tokens) == small_tokenizer().encode_batch(DOCUMENTS).tolist()


def test_the_held_out_share_follows_from_the_text_and_the_seed(tmp_path):
    texts, other = [str(number) for number in range(20_000)], train_from_iterator([PROSE[:3000]], 280)

    def held_out(tokenizer, texts, **options):
        encode_texts(tokenizer, texts, tmp_path / "out", **options)
        return set(decoded(tokenizer, tmp_path / "out" / "held-out").split())

    tenth = held_out(small_tokenizer(), texts, held_out=0.1)
    assert 1850 < len(tenth) < 2150 and tenth == held_out(other, texts[::-1], held_out=0.1, shard_size="5kB")
    assert tenth < held_out(other, texts, held_out=0.2)
    assert 140 < len(tenth & held_out(other, texts, held_out=0.1, seed=1)) < 260


def test_a_slice_may_span_more_shards_than_files_can_be_open(tmp_path, monkeypatch):
    monkeypatch.setattr(token_folder, "_OPEN_SHARDS", 1)
    tokenizer = train_from_iterator(["a"], 257)
    tokens = encode_texts(tokenizer, [f"text {number}" for number in range(40)], tmp_path / "out", shard_size=1)
    expected = [id_ for document in tokens for id_ in document]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(list(Path("/dev/fd").iterdir())) + 20, limits[1]))
    try:
        assert len(tokens.shards) == 40 and tokens.ids[3:-3].tolist() == expected[3:-3]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_second_run_changes_nothing(encode, tmp_path):
    encode(held_out=0.1)
    dates = {path: path.stat().st_ctime_ns for path in (tmp_path / "out").rglob("*") if path.is_file()}
    encode(held_out=0.1, threads=2)
    assert not encode.read and dates == {path: path.stat().st_ctime_ns for path in dates}


def test_a_changed_input_redoes_only_its_own_shard(encode, inputs, tmp_path):
    before = contents(encode(held_out=0.1).path)
    os.utime(inputs / "1.jsonl.gz", (1, 1))
    assert contents(encode(held_out=0.1).path) == before and encode.read == ["1"]
    (inputs / "0.jsonl.gz").unlink()  # which renumbers all the others
    write(inputs / "3.jsonl.gz", gzip.compress(json_lines(DOCUMENTS[:40])))
    encode(held_out=0.1)
    assert encode.read == ["3"]
    assert_as_if_new(encode, tmp_path, held_out=0.1)


@pytest.mark.parametrize(
    "options",
    [
        {"held_out": None},
        {"seed": 1},
        {"separator": "<end>"},
        {"layout": "megatron"},
        {"shard_size": "1MB"},
        {"sample": "50%"},
        {"tokenizer": train_from_iterator([PROSE[:3000]], 280)},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_changed_option_leaves_nothing_stale(encode, tmp_path, options):
    before = contents(encode(held_out=0.1).path)
    assert contents(encode(**{"held_out": 0.1} | options).path) != before
    assert_as_if_new(encode, tmp_path, **{"held_out": 0.1} | options)


@pytest.mark.parametrize("name", ["00002.npy", "00002.npy.starts", "00002.npy.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-2] + b"xx")])
def test_a_damaged_shard_is_refused_and_redone(encode, tmp_path, name, damage):
    damage(encode().path / name)
    with pytest.raises(FormatError, match=name):
        load_tokens(tmp_path / "out", verify=True)
    encode()
    assert encode.read == ["2"]
    assert_as_if_new(encode, tmp_path)


def test_verifying_a_folder_covers_its_held_out_part(encode):
    tokens = encode(held_out=0.5)
    shard = tokens.held_out.shards[0].path
    shard.write_bytes(shard.read_bytes()[:-2] + b"xx")
    with pytest.raises(FormatError, match=r"held-out.00000\.npy: damaged"):
        load_tokens(tokens.path, verify=True)


def test_a_shard_from_elsewhere_does_not_pass(encode, tmp_path):
    encode()
    for path in encode("other", separator="<end>").path.glob("00001.*"):
        shutil.copy(path, tmp_path / "out")
    with pytest.raises(FormatError, match=r"00001\.npy: is not the shard that manifest\.json lists"):
        load_tokens(tmp_path / "out")


def test_after_a_full_disk_only_the_rest_is_done(encode, tmp_path, monkeypatch):
    add = file_writer.TokenWriter.add

    def add_until_full(self, block):
        if encode.read[-1] == "3":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        add(self, block)

    encode(separator="<end>")
    with monkeypatch.context() as patch, pytest.raises(OutputError, match=r"/out: cannot write: No space"):
        patch.setattr(file_writer.TokenWriter, "add", add_until_full)
        encode()
    assert sorted(path.name for path in (tmp_path / "out").glob("*.npy")) == ["00000.npy", "00001.npy", "00002.npy"]
    with pytest.raises(FormatError, match=r"no manifest\.json"):
        load_tokens(tmp_path / "out")
    encode()
    assert encode.read == ["3", "4"]
    assert_as_if_new(encode, tmp_path)


def test_a_stop_at_any_renaming_or_removal_is_recovered_from(encode, inputs, tmp_path, monkeypatch):
    class Killed(BaseException):
        pass

    for number in range(2, FILES):
        write(inputs / f"{number}.jsonl.gz", gzip.compress(json_lines(DOCUMENTS[number : number + 2])))
    options = {"shard_size": 400, "held_out": 0.3}
    write(inputs / "0.jsonl.gz", gzip.compress(json_lines(DOCUMENTS[:1])))
    write(inputs / "1.jsonl.gz", gzip.compress(json_lines(DOCUMENTS[9:10])))
    old = rows(encode("old", **options))
    (inputs / "0.jsonl.gz").unlink()
    os.utime(inputs / "3.jsonl.gz", (1, 1))
    expected = encode("new", **options)

    for allowed in count():
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        shutil.copytree(tmp_path / "old", tmp_path / "out")
        steps = count()

        def stopping(call, steps=steps, allowed=allowed):
            def step(*arguments, **keywords):
                if next(steps) >= allowed:
                    raise Killed
                return call(*arguments, **keywords)

            return step

        try:
            with monkeypatch.context() as patch:
                patch.setattr(Path, "replace", stopping(Path.replace))
                patch.setattr(Path, "unlink", stopping(Path.unlink))
                encode(**options)
            break
        except Killed:
            if (tmp_path / "out" / "manifest.json").exists():
                assert rows(load_tokens(tmp_path / "out", verify=True)) in (old, rows(expected))
        assert contents(encode(**options).path) == contents(expected.path)
    assert allowed > 20


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="a named pipe holds the run at a known point")
def test_kill_9(inputs, tmp_path):
    small_tokenizer().save(tokenizer := tmp_path / "tokenizer.json")
    os.mkfifo(pipe := tmp_path / "pipe")
    out, options = tmp_path / "out", ["--shard-size", str(SIZE), "--threads", "1", "--format", "jsonl"]
    command = [*BPE_COMMAND, "encode", tokenizer, inputs, pipe, "-o", out, *options]
    with subprocess.Popen(command) as process, pipe.open("wb") as file:
        file.write(json_lines([PROSE] * 24))  # more than is read ahead, so by now it is writing the pipe's shards
        process.send_signal(signal.SIGKILL)
        process.wait()
    finished = {path: path.stat().st_ctime_ns for path in out.glob("*.npy")}
    assert len(finished) == FILES and not (out / "manifest.json").exists()
    tokens = encode_files(tokenizer, inputs, out, shard_size=SIZE, format="jsonl")
    assert finished == {shard.path: shard.path.stat().st_ctime_ns for shard in tokens.shards}
    assert [path.suffix for path in (out / ".resume").iterdir()] == [".receipt"] * FILES


def test_a_failure_before_the_first_shard_changes_nothing(encode, tmp_path):
    before = contents(encode().path)
    for out in "out", "deep/er":
        with pytest.raises(CorpusError, match="txet"):
            encode(out, field="txet")
    assert contents(tmp_path / "out") == before and not (tmp_path / "deep").exists()


def test_other_files_are_left_alone(encode, tmp_path):
    theirs = dict.fromkeys(("README", "00009.npy", "00001.idx", "held-out/notes.txt"), b"mine")
    for name, data in theirs.items():
        write(tmp_path / "out" / name, data)
    lone = encode_texts(small_tokenizer(), ["a"], tmp_path / "out" / "00008.npy").path
    encode(held_out=0.1)
    encode(shard_size="1MB")
    assert theirs.items() <= contents(tmp_path / "out").items() and len(load_tokens(lone)) == 1


@pytest.mark.parametrize("name", ["manifest.json", "00003.npy", "00000.npy.json", "held-out"])
def test_another_file_in_the_way_is_an_error(encode, tmp_path, name):
    write(tmp_path / "out" / name, "{}")
    with pytest.raises(OutputError, match=f"{name}: was not written by"):
        encode(held_out=0.1)
    assert [path.name for path in (tmp_path / "out").iterdir()] == [name] and not encode.read


def test_a_folder_among_its_inputs_is_not_read(encode, inputs):
    assert contents(encode("in/out").path) == contents(encode("in/out").path) and not encode.read


def test_two_runs_cannot_write_one_folder(encode):
    with locked(encode().path), pytest.raises(OutputError, match="another run"):
        encode()


def test_an_executor_needs_shared_storage(encode, tmp_path, monkeypatch):
    with ThreadPoolExecutor(2) as executor:
        encode(executor=executor, held_out=0.1)
        assert_as_if_new(encode, tmp_path, held_out=0.1)
        monkeypatch.setattr(Workers, "can_see", lambda *_: False)
        with pytest.raises(OutputError, match="workers cannot see"):
            encode("unseen", executor=executor)
    assert not (tmp_path / "unseen").exists()


@pytest.mark.parametrize("out", ["out", "out.npy", "out.parquet"])
def test_inputs_that_have_vanished_erase_no_tokens(inputs, tmp_path, out):
    encode_files(small_tokenizer(), inputs, tmp_path / "results" / out)
    before = contents(tmp_path / "results")
    for file in inputs.iterdir():
        file.unlink()
    with pytest.raises(CorpusError, match=f"in: no file to read, so .*{out} is left as it is"):
        encode_files(small_tokenizer(), inputs, tmp_path / "results" / out)
    assert before and contents(tmp_path / "results") == before
