"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from bpe_toolkit.corpus.read_options import DOCUMENTS, FORMATS

Command = TypeVar("Command", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
threads_option = click.option("--threads", type=int, metavar="N", help="Threads to use.  [default: one per core]")

_INPUT_OPTIONS = [
    click.option("--format", type=click.Choice(FORMATS), help="Format of the inputs.  [default: by file name]"),
    click.option(
        "--field", metavar="NAME", help="Key or column with the text in JSON Lines or Parquet.  [default: text]"
    ),
    click.option(
        "--documents",
        type=click.Choice(DOCUMENTS),
        help="What one document is in a text file.  [default: file; line for DNA and proteins]",
    ),
    click.option("--encoding", metavar="NAME", help="Character encoding of the inputs.  [default: UTF-8]"),
    click.option("--include", metavar="GLOB", multiple=True, help="In folders, read only these files. Repeatable."),
    click.option("--exclude", metavar="GLOB", multiple=True, help="In folders, skip these files. Repeatable."),
    click.option("--sample", metavar="SIZE", help="Read a uniform sample of this size, such as 500MB or 10%."),
    click.option("--seed", type=int, default=0, metavar="N", help="Seed of random choices.  [default: 0]"),
    click.option("--scheduler", metavar="ADDRESS", help="Share the work among this Dask scheduler's workers."),
]


def input_options(command: Command) -> Command:
    """Add the options of every command that reads a corpus: the fields of ReadOptions, and `scheduler`."""
    for option in reversed(_INPUT_OPTIONS):
        command = option(command)
    return command
