"""The rows of eval and run, as tables for a terminal."""

from typing import Any

import click

from bpe_toolkit._runtime.escaping import printable
from bpe_toolkit.cli.terminal import cell_width, print_json


def print_results(rows: list[dict[str, Any]], as_json: bool) -> None:
    from bpe_toolkit.experiments.metrics import tables

    if as_json:
        print_json(rows)
        return
    for index, table in enumerate(tables(rows)):
        click.echo("\n" * bool(index) + f"{click.style(printable(table.corpus), bold=True)}: {table.summary}")
        headings = ["Tokenizer", *(column.heading for column in table.columns)]
        lines = [[heading.rpartition(" ")[part] for heading in headings] for part in (0, 2)]
        lines += [
            [printable(row["tokenizer"]), *(column.show(row) for column in table.columns)]
            for row in table.rows + table.baselines
        ]
        widths = [max(map(cell_width, cells)) for cells in zip(*lines, strict=True)]
        for number, (name, *cells) in enumerate(lines):
            line = "  ".join([name + " " * (widths[0] - cell_width(name)), *map(str.rjust, cells, widths[1:])])
            click.secho(line.rstrip(), dim=number < 2)
