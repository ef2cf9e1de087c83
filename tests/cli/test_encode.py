"""bpe encode and bpe decode"""

import json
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
    source, out = write(tmp_path / "a.jsonl", '{"text": "hello"}\n{}\n{"text": "é"}\n'), tmp_path / "t.bin"
    result = bpe("encode", tokenizer, source, "-o", out, "--separator", "<|endoftext|>", "--json")
    report = json.loads(result.stdout)
    assert (report["documents"], report["tokens"], report["dtype"]) == (2, out.stat().st_size // 2, "uint16")
    assert "Skipped records with no 'text': 1" in result.stderr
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
