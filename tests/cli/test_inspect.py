import json
import re

from click.testing import CliRunner

from bpe_toolkit import inspect
from bpe_toolkit.cli.main import cli
from tests.formats.documents import LAYOUTS, added, by_pattern, document, write
from tests.oracles import FIXTURES


def test_the_summary_names_sizes_pipeline_and_problems(bpe):
    result = bpe("inspect", FIXTURES / "code.json")
    assert result.exit_code == 0
    for expected in (
        "178 tokens, 129 merges",
        "ByteLevel(add_prefix_space",
        '"<|pad|>" 1',
        "0x00",
        "ByteLevel decoder",
    ):
        assert expected in result.stdout


def test_every_layout_has_a_summary(bpe, tmp_path):
    for content in LAYOUTS.values():
        assert (
            content["decoder"]["type"].replace("Sequence", "Fuse")
            in bpe("inspect", write(tmp_path / "t.json", content)).stdout
        )


def test_a_plain_text_pattern_is_quoted(bpe, tmp_path):
    normalizer = {"type": "Replace", "pattern": {"String": " "}, "content": "_"}
    assert (
        "Replace(' ', content='_')"
        in bpe("inspect", write(tmp_path / "t.json", document(normalizer=normalizer))).stdout
    )


def test_json_is_the_report_of_the_library(bpe):
    result = bpe("inspect", FIXTURES / "dna.json", "--text", "ACGT", "--json")
    assert json.loads(result.stdout) == inspect(FIXTURES / "dna.json", "ACGT")


def test_tokens_stand_above_their_ids(bpe, tmp_path):
    path = write(tmp_path / "t.json", document(added_tokens=[added("中文")]))
    lines = bpe("inspect", path, "--text", "abc 中文é\n").stdout.splitlines()
    assert lines[-2:] == [r"abc ␣  中文 \xc3 \xa9 \n", "257 32 258  195  169  10"]


def test_unknown_characters_are_an_error_unless_dropped(bpe):
    arguments = "inspect", FIXTURES / "dna.json", "--text", "ACGTNNAAAA"
    assert "'N'" in bpe(*arguments).stderr
    assert bpe(*arguments, "--unknown", "drop").stdout.splitlines()[-1].split() == ["59", "62", "61", "52"]


def test_only_our_own_colours_reach_the_terminal(tmp_path):
    controls = "\x1b[2J\x9b\x07\r\u202e"
    content = document(extra=[controls * 2], added_tokens=[added(controls)], pre_tokenizer=by_pattern("\x1b|\x07"))
    arguments = ["inspect", str(write(tmp_path / "t.json", content)), "--text", f"a{controls}\x1b"]
    output = CliRunner().invoke(cli, arguments, color=True).stdout
    assert "\x1b[48;5;" in output and r"\x1b[2J" in output
    assert re.sub(r"\x1b\[[0-9;]+m|\n", "", output).isprintable()
