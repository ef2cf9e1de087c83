"""What commands print: results on standard output, messages on standard error."""

import logging
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

import click

from bpe_toolkit._runtime.escaping import printable

_DASK_LOGGERS = ("distributed.client", "distributed.core", "distributed.batched", "tornado.application")
_CLEAR_LINE = "\r\x1b[K"


def cell_width(text: str) -> int:
    """In terminal cells: marks take none, and East Asian wide characters two."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if unicodedata.category(c) != "Mn")


def aligned(lines: list[list[str]], heading_lines: int = 0) -> list[str]:
    """The lines of a table: the first cell of each to the left, the others to the right, and headings dimmed."""
    sizes = [[cell_width(click.unstyle(cell)) for cell in cells] for cells in lines]
    widths = list(map(max, zip(*sizes, strict=True)))
    table = []
    for number, (name, *cells) in enumerate(lines):
        after_name, *before_cells = (" " * (width - size) for width, size in zip(widths, sizes[number], strict=True))
        line = "  ".join([name + after_name, *map(str.__add__, before_cells, cells)]).rstrip()
        table.append(click.style(line, dim=True) if number < heading_lines else line)
    return table


def say(message: str) -> None:
    """Write one line to standard error, over any progress bar."""
    click.echo((_CLEAR_LINE if sys.stderr.isatty() else "") + printable(message), err=True)


def print_json(report: object) -> None:
    """Write the result of a command that was given --json."""
    import json

    click.echo(json.dumps(report, indent=2))


@contextmanager
def library_messages() -> Iterator[None]:
    """Show what the library logs, from INFO up. Dask logs a lost scheduler at length, which we report in a line."""
    logger, handler = logging.getLogger("bpe_toolkit"), _MessageHandler()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    for name in _DASK_LOGGERS:
        logging.getLogger(name).addFilter(_never)
    try:
        yield
    finally:
        for name in _DASK_LOGGERS:
            logging.getLogger(name).removeFilter(_never)
        logger.removeHandler(handler)
        logger.setLevel(level)


def _never(_: logging.LogRecord) -> bool:
    return False


class _MessageHandler(logging.Handler):
    """Prints what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())
