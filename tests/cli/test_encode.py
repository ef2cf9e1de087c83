"""bpe encode and bpe decode"""

import json
import os
import subprocess

import pytest

from bpe_toolkit import train_from_iterator
from tests.corpus.reading import write
from tests.oracles import BPE_COMMAND, CORPORA, FIXTURES, published

DNA = FIXTURES / "dna.json"


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    path = tmp_path_factory.mktemp("tokenizer") / "tokenizer.json"
    train_from_iterator(["hello world"], 265).save(path)
    return path


def test_text_as_decimals(bpe):
    roberta = published("FacebookAI/roberta-base")
    assert bpe("encode", roberta, "--text", "Hello world").stdout == "0 31414 232 2\n"
    assert bpe("encode", roberta, "--text", "Hello world", "--no-add-special-tokens").stdout == "31414 232\n"
    assert bpe("decode", roberta, input="0 31414 232 2\n").stdout == "<s>Hello world</s>"
    assert bpe("decode", roberta, "-", "--skip-special-tokens", input="0 31414 232 2").stdout == "Hello world"


@pytest.mark.parametrize("documents", ["file", "line"])
@pytest.mark.parametrize("text", ["", "\n", "a", "é\r\n\n\0b", "a\n\n", "many lines\n" * 50 + "end"])
def test_decimals_round_trip(bpe, tokenizer, text, documents):
    ids = bpe("encode", tokenizer, "-", "--documents", documents, input=text.encode()).stdout
    assert bpe("decode", tokenizer, input=ids).stdout_bytes == text.encode()


@pytest.mark.parametrize("count", [1, 20])
def test_records_come_back_one_per_line(bpe, count):
    ids = bpe("encode", DNA, "-", "--format", "fasta", input=">a\nAC\nGT\n>empty\n>b\nTT\n" * count).stdout
    assert bpe("decode", DNA, input=ids).stdout == "ACGT\n\nTT\n" * count


def test_a_real_pipe(tokenizer):
    text = (CORPORA / "multilingual.txt").read_bytes() * 6
    ids = subprocess.check_output([*BPE_COMMAND, "encode", tokenizer, "-"], input=text)
    assert ids.count(b"\n") == 1
    assert subprocess.check_output([*BPE_COMMAND, "decode", tokenizer], input=ids) == text


def test_a_token_file_and_its_report(bpe, tokenizer, tmp_path):
    source, out = write(tmp_path / "a.jsonl", '{"text": "hello"}\n{"text": null}\n{"text": "é"}\n'), tmp_path / "t.bin"
    result = bpe("encode", tokenizer, source, "-o", out, "--separator", "<|endoftext|>", "--json")
    report = json.loads(result.stdout)
    assert (report["documents"], report["tokens"], report["dtype"]) == (2, out.stat().st_size // 2, "uint16")
    assert "Skipped records" in result.stderr and report["notes"]
    assert bpe("decode", tokenizer, out, "-o", tmp_path / "back.txt").exit_code == 0
    assert (tmp_path / "back.txt").read_bytes() == "hello\né\n".encode()
    bpe("encode", tokenizer, "--text", "hello", "-o", out)
    assert bpe("decode", tokenizer, out).stdout == "hello"


def test_unknown_characters(bpe, tmp_path):
    result = bpe("encode", DNA, "--text", "ACGTNNAAAA")
    assert result.exit_code == 1 and "byte 4" in result.stderr and "'N'" in result.stderr
    assert bpe("encode", DNA, "--text", "ACGTNNAAAA", "--unknown", "drop").stdout == "59 62 61 52\n"
    train_from_iterator(["ab ab"], 4, preset="whitespace").save(tmp_path / "w.json")
    assert "2 unknown tokens" in bpe("encode", tmp_path / "w.json", "--text", "ab x y").stderr


@pytest.mark.parametrize(
    ("ids", "message"),
    [("1 2\n3 999999\n", "line 2: id 999999 at position 1"), ("1\n2 -100", "line 2: '-100' is not an id")],
)
def test_bad_ids(bpe, ids, message):
    result = bpe("decode", DNA, input=ids)
    assert result.exit_code == 1 and f"standard input, {message}" in result.stderr


@pytest.mark.parametrize(
    "arguments", [[], ["-", "--text", "A"], ["--text", "A", "--json"], ["--text", "A", "--documents", "line"]]
)
def test_wrong_calls(bpe, arguments):
    result = bpe("encode", DNA, *arguments)
    assert result.exit_code == 2 and result.stderr.count("\n") == 1


@pytest.mark.parametrize("ids", ["59 999999 62\n-100 61 99999999999\n", "59 62\r61\r"])
def test_dropping_ids_with_no_token(bpe, ids):
    assert bpe("decode", DNA, "--unknown", "drop", input=ids).stdout == bpe("decode", DNA, input="59 62\n61\n").stdout


def test_a_folder_and_its_report(bpe, tokenizer, tmp_path):
    source = write(tmp_path / "a.txt", "".join(f"line {number}\n" for number in range(100)))
    result = bpe(
        "encode", tokenizer, source, "--documents", "line", "-o", tmp_path / "out", "--held-out", 0.2, "--json"
    )
    report = json.loads(result.stdout)
    assert report["shards"] == 1 and report["documents"] + report["held_out"]["documents"] == 100
    assert "Held out" in result.stderr
    both = (
        bpe("decode", tokenizer, tmp_path / "out").stdout + bpe("decode", tokenizer, tmp_path / "out/held-out").stdout
    )
    assert sorted(both.splitlines()) == sorted(source.read_text().splitlines())


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="only Linux has a device that is always full")  # noqa: PTH110
@pytest.mark.parametrize("arguments", [["encode", DNA, "--text", "ACGT"], ["decode", DNA]])
def test_a_full_standard_output_is_named(arguments):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = subprocess.run([*BPE_COMMAND, *arguments], input=b"59", stdout=full, stderr=subprocess.PIPE)
    assert (
        done.returncode == 1 and done.stderr.startswith(b"Error: standard output: ") and done.stderr.count(b"\n") == 1
    )
