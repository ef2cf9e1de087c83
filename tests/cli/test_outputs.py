"""A command neither replaces its input nor reads what it wrote the last time."""

import pytest

from bpe_toolkit import convert, train
from tests.corpus.reading import write
from tests.oracles import FIXTURES

TOKENIZER, TEXT = FIXTURES / "english.json", (FIXTURES / "english.txt").read_text("utf-8")
COMMANDS = {
    "encode": (["encode", TOKENIZER], ["--unknown=drop", "-o"], "out.bin"),
    "eval": (["eval", TOKENIZER, "--on"], ["--html"], "out.html"),
    "extend": (["extend", TOKENIZER], ["--add=5", "-o"], "out.json"),
    "prune": (["prune", TOKENIZER], ["--vocab-size=60", "-o"], "out.json"),
    "train": (["train"], ["--vocab-size=300", "-o"], "out.json"),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_an_input_is_never_replaced(bpe, tmp_path, command):
    before, after, name = COMMANDS[command]
    path = write(tmp_path / name, TEXT)
    assert "would replace one of the inputs" in bpe(*before, path, *after, path).stderr
    assert path.read_text("utf-8") == TEXT


@pytest.mark.parametrize("command", COMMANDS)
def test_a_rerun_inside_the_input_folder_gives_the_same_bytes(bpe, tmp_path, command):
    before, after, name = COMMANDS[command]
    write(tmp_path / "text.txt", TEXT + "zzqq zzqq jjxx kkvv")
    out, results = tmp_path / "[new one]" / name, []
    for _ in range(2):
        assert bpe(*before, tmp_path, *after, out).exit_code == 0
        results.append(out.read_bytes())
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "command",
    [
        "decode t/tokenizer.json ids.txt -o t/tokenizer.json",
        "decode t ids.txt -o t/tokenizer.json",
        "eval t --on text.json --html t/tokenizer.json",
        "encode t.bin.json text.json -o t.bin",
        "extend t ids.txt --add 1 --check text.json -o text.json",
        "convert t.tiktoken -o t.tiktoken.json",
        "convert . -o t.tiktoken.json",
        "convert pair -o pair/vocab.json",
        "convert pair/merges.txt -o pair/vocab.json",
        "convert hf/x.tiktoken.json --to tiktoken -o hf/x.tiktoken",
    ],
)
def test_nor_is_any_other_file_that_was_read(bpe, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    tokenizer = train([write(tmp_path / "text.json", TEXT)], 270, preset="gpt2")
    for out, to in {"t": "hf", "t.bin.json": "hf", "hf/x.tiktoken.json": "hf", "t.tiktoken": "tiktoken"}.items():
        convert(tokenizer, out, to)
    convert(tokenizer, "pair", "gpt2")
    write(tmp_path / "ids.txt", "1 2 3")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert "would replace one of the inputs" in bpe(*command.split()).stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
