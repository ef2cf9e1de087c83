"""The group of commands, and how a failure becomes one line and an exit code."""

import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from bpe_toolkit import __version__
from bpe_toolkit.cli.terminal import library_messages, say
from bpe_toolkit.errors import BpeError, OptionError

# In the order of --help. NAME is `command` in cli/NAME.py, which is imported only if it is needed.
COMMANDS: list[str] = [
    "train",
    "encode",
    "decode",
    "inspect",
    "convert",
    "count",
    "eval",
    "edit",
    "extend",
    "prune",
    "run",
]

FAILURE, WRONG_CALL, INTERRUPTED = 1, 2, 130


class _Commands(click.Group):
    """The `bpe` group. It imports each command on demand, and turns failures into one line and an exit code."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(dict.fromkeys([*COMMANDS, *self.commands]))

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name in COMMANDS and name not in self.commands:
            self.add_command(import_module(f"bpe_toolkit.cli.{name}").command, name)
        return self.commands.get(name)

    def main(self, *arguments: Any, **options: Any) -> NoReturn:  # type: ignore[override]
        options["standalone_mode"] = False  # failures come to us
        try:
            with library_messages():
                sys.exit(super().main(*arguments, **options))
        except click.Abort as error:
            if isinstance(error.__cause__, EOFError):  # click takes it for Ctrl-D at a prompt, and we never prompt
                _fail(str(error.__cause__))
            sys.exit(INTERRUPTED)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            sys.exit(WRONG_CALL)
        except click.UsageError as error:
            problem = " ".join(error.format_message().split())
            _fail(f"{problem} See '{error.ctx.command_path if error.ctx else self.name} --help'.", WRONG_CALL)
        except OptionError as error:
            _fail(str(error), WRONG_CALL)
        except (BpeError, click.ClickException) as error:
            _fail(str(error))
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
        except MemoryError:
            _fail("out of memory; try fewer --threads, or a --sample of the input")


def _fail(message: str, exit_code: int = FAILURE) -> NoReturn:
    say(f"Error: {message}")
    sys.exit(exit_code)


@click.group("bpe", _Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, message="bpe %(version)s")
def cli() -> None:
    """Train BPE vocabularies on DNA, code or text, and encode with them, with exactly Hugging Face's merges and ids.

    A TOKENIZER is a tokenizer.json, a folder holding one, or hf:OWNER/NAME. An INPUT is a file, a folder, or - for
    standard input.
    """


@cli.result_callback()
def _flush(_result: object) -> None:
    """Write what is still buffered while a full disk or a closed pipe can be reported."""
    sys.stdout.flush()
