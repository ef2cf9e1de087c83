"""What all commands share: help, errors, exit codes, messages and signals."""

import errno
import logging
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit import __version__
from bpe_toolkit._runtime.escaping import printable
from bpe_toolkit._runtime.options import checked
from bpe_toolkit.cli.main import COMMANDS, cli
from bpe_toolkit.cli.options import declared
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.training.train_options import TrainOptions
from tests.oracles import BPE_COMMAND

PATIENCE = 60  # seconds; only a failing test waits this long


@pytest.fixture
def add_probe(monkeypatch):
    """Make a function the command `bpe probe`."""
    return lambda function: monkeypatch.setitem(cli.commands, "probe", click.command("probe")(function))


def start_probe(body, *arguments, stdout=subprocess.PIPE, before="", **variables):
    """Start a real `bpe` process whose command runs this code."""
    program = f"""
import click, os, signal, sys, time
from bpe_toolkit.cli import main
from bpe_toolkit.cli.main import cli
signal.signal(signal.SIGINT, signal.default_int_handler)  # whatever the test runner ignores
signal.signal(signal.SIGHUP, signal.SIG_DFL)
{before}
@cli.command()
@click.argument("arguments", nargs=-1)
def probe(arguments):
{textwrap.indent(textwrap.dedent(body), "    ")}
main()
"""
    environment = os.environ | {"PYTHONUNBUFFERED": ""} | variables
    command = [sys.executable, "-c", program, "probe", *arguments]
    return subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, env=environment)


def finish(process):
    """The exit code, output and messages."""
    try:
        output, messages = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    return process.returncode, output, messages.decode().strip()


def test_version(bpe):
    assert bpe("--version").stdout == f"bpe {__version__}\n"


def test_help_imports_no_heavy_library():
    done = subprocess.run([sys.executable, "-X", "importtime", *BPE_COMMAND[1:], "--help"], capture_output=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert done.stdout.startswith(b"Usage: bpe ")
    assert "click" in imported
    assert not imported & {"numpy", "numba", "regex", "tqdm", "xopen", "orjson", "pyarrow"}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_explains_itself_and_its_options(bpe, name):
    command = cli.get_command(None, name)
    assert bpe(name, "--help").stdout.startswith(f"Usage: bpe {name} ")
    assert command.help
    assert [option.name for option in command.params if isinstance(option, click.Option) and not option.help] == []


def test_no_arguments_show_the_help(bpe):
    result = bpe()
    assert result.exit_code == 2
    assert result.stderr.startswith("Usage: bpe ")


@pytest.mark.parametrize("arguments", [["nonsense"], ["--nonsense"], ["probe", "--documents", "nonsense"]])
def test_a_wrong_call_gets_one_line(bpe, add_probe, arguments):
    add_probe(declared(ReadOptions)(lambda **_: None))
    result = bpe(*arguments)
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (2, "")
    assert "nonsense" in line
    assert "--help" in line


@pytest.mark.parametrize(
    ("error", "exit_code", "message"),
    [
        (CorpusError("a\nb\x1b[2J.txt: no such file"), 1, r"Error: a\nb\x1b[2J.txt: no such file"),
        (OptionError("too few"), 2, "Error: too few"),
        (PermissionError(errno.EACCES, "Permission denied", "x.txt"), 1, "Error: x.txt: Permission denied"),
        (MemoryError(), 1, "Error: out of memory; try fewer --threads, or a --sample of the input"),
        (EOFError("ended early"), 1, "Error: ended early"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_failures(bpe, add_probe, error, exit_code, message):
    @add_probe
    def _():
        raise error

    result = bpe("probe")
    assert (result.exit_code, result.stdout, result.stderr.strip()) == (exit_code, "", message)


def test_the_librarys_messages_go_to_standard_error_as_text(bpe, add_probe):
    add_probe(lambda: logging.getLogger("bpe_toolkit.corpus").info("Skipped %s", "\x07.bin"))
    result = bpe("probe")
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "Skipped \\x07.bin\n")


def test_declared_options_arrive_as_python_takes_them(bpe, add_probe):
    received = {}
    add_probe(declared(TrainOptions)(lambda **options: received.update(options)))
    bpe("probe")
    assert checked(TrainOptions, received) == checked(TrainOptions, {})
    bpe("probe", "--include", "*.py", "--include", "*.go", "--seed", 3, "--weight", 2, "--no-ignore")
    assert [received[name] for name in ("include", "seed", "weights", "no_ignore")] == [["*.py", "*.go"], 3, [2], True]


@given(st.text(st.characters(exclude_categories=())))
def test_printable_spells_out_only_what_cannot_be_printed(text):
    assert printable(text).isprintable()
    assert (printable(text) == text) == text.isprintable()


def test_buffered_output_and_exit_handlers_survive_the_quick_exit():
    body = "import atexit; atexit.register(print, 'last'); print('first')"
    assert finish(start_probe(body)) == (0, b"first\nlast\n", "")


def test_a_bug_keeps_its_traceback():
    exit_code, _, messages = finish(start_probe("1 / 0"))
    assert exit_code == 1
    assert messages.endswith("ZeroDivisionError: division by zero")


def test_an_ascii_locale_changes_nothing(tmp_path):
    (tmp_path / "ж.txt").write_bytes(b"")
    body = "print(arguments[0], len(arguments[0]), os.path.exists(arguments[1]))"
    process = start_probe(body, "ж", tmp_path / "ж.txt", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert finish(process) == (0, "ж 1 True\n".encode(), "")


@pytest.mark.parametrize("body", ["print('short')", "while True: print('long')"])
def test_a_closed_pipe_ends_the_command_quietly(body):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert finish(start_probe(body, stdout=pipe)) == (1, None, "")


def test_output_that_cannot_be_written_is_an_error():
    with Path(os.devnull).open("rb") as read_only:
        assert finish(start_probe("print('lost')", stdout=read_only)) == (1, None, "Error: Bad file descriptor")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_removes_unfinished_files_without_waiting_for_workers(tmp_path, number):
    body = """
    from bpe_toolkit._runtime.pool import ordered_map
    from bpe_toolkit._runtime.atomic import atomic_files

    def endless_kernel(item):
        if item == 1:
            click.echo("working")
        while True:
            time.sleep(0.05)  # like a kernel, it comes back to Python often

    with atomic_files(arguments[0]):
        list(ordered_map(endless_kernel, range(4), 2))
    """
    process = start_probe(body, tmp_path / "tokens.npy")
    assert process.stdout.readline() == b"working\n"
    assert list(tmp_path.iterdir())
    process.send_signal(number)
    assert finish(process) == (128 + number, b"", "")
    assert not list(tmp_path.iterdir())


def test_an_interruption_that_a_finalizer_swallows_is_repeated():
    body = """
    class Finalized:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    Finalized()
    time.sleep(3600)
    """
    assert finish(start_probe(body)) == (130, b"", "")


def test_a_second_ctrl_c_does_not_cut_the_cleaning_up_short():
    body = """
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.raise_signal(signal.SIGINT)
        click.echo("cleaned up")
    """
    assert finish(start_probe(body)) == (130, b"cleaned up\n", "")


def test_nohup_is_respected():
    process = start_probe("signal.raise_signal(signal.SIGHUP)", before="signal.signal(signal.SIGHUP, signal.SIG_IGN)")
    assert finish(process) == (0, b"", "")
