"""A command neither replaces its input nor reads what it wrote the last time."""

import pytest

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
