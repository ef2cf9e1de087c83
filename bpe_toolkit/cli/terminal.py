"""What commands print: results on standard output, messages on standard error."""

import logging
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

import click

_CLEAR_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    r"""Spell out what a terminal would obey or hide, so that users' text stays text.

    >>> print(printable("é\x1b[2J\n"))
    é\x1b[2J\n
    """
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def cell_width(text: str) -> int:
    """In terminal cells: marks take none, and East Asian wide characters two."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if unicodedata.category(c) != "Mn")


def say(message: str) -> None:
    """Write one line to standard error, over any progress bar."""
    click.echo((_CLEAR_LINE if sys.stderr.isatty() else "") + printable(message), err=True)


def print_json(report: object) -> None:
    """Write the result of a command that was given --json."""
    import json

    click.echo(json.dumps(report, indent=2))


@contextmanager
def library_messages() -> Iterator[None]:
    """Show what the library logs, from INFO up."""
    logger, handler = logging.getLogger("bpe_toolkit"), _Say()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())
