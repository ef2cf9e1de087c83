"""The reference pages name every command, option and public name, and no file that does not exist."""

import re
from importlib import import_module
from operator import attrgetter

import click
import pytest

import bpe_toolkit
from bpe_toolkit._runtime.options import declarations
from bpe_toolkit.cli.main import cli
from bpe_toolkit.encoding.encode_options import EncodeOptions
from tests.oracles import ROOT


def code_spans(page):
    return re.findall(r"`([^`\n]+)`", (ROOT / "docs" / page).read_text("utf-8"))


def words_in_code(page):
    return set(re.findall(r"[\w-]+", " ".join(code_spans(page))))


def test_the_command_line():
    context = click.Context(cli)
    commands = {name: cli.get_command(context, name) for name in cli.list_commands(context)}
    names = {name for command in commands.values() for it in command.params for name in it.opts + it.secondary_opts}
    flags, words = {name for name in names if name.startswith("--")}, words_in_code("cli.md")
    assert commands.keys() - words == set()
    assert {word for word in words if word.startswith("--")} == flags | {"--help", "--version"}


@pytest.mark.parametrize(
    "names",
    [bpe_toolkit.__all__, dir(bpe_toolkit.Tokenizer), dir(bpe_toolkit.Batch), declarations(EncodeOptions)],
    ids=["package", "Tokenizer", "Batch", "encoding"],
)
def test_python(names):
    assert {name for name in names if not name.startswith("_")} - words_in_code("python.md") == set()


def test_the_architecture_names_files_and_functions_that_exist():
    def place(path):
        return ROOT / path if path.startswith(("tests/", "scripts/", "bpe_toolkit/")) else ROOT / "bpe_toolkit" / path

    paths = [span for span in code_spans("architecture.md") if span.endswith(("/", ".py", ".txt"))]
    assert [path for path in paths if not place(path).exists()] == []
    calls = re.findall(r"(?m)^\| `(\S+\.py)` \| `([\w.]+)` \|", (ROOT / "docs/architecture.md").read_text("utf-8"))
    assert calls
    for path, name in calls:
        attrgetter(name)(import_module("bpe_toolkit." + path.removesuffix(".py").replace("/", ".")))
