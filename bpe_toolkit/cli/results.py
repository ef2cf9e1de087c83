"""The rows of eval and run, as tables for a terminal."""

from typing import TYPE_CHECKING, Any

import click

from bpe_toolkit._runtime.escaping import printable
from bpe_toolkit.cli.terminal import aligned, print_json

if TYPE_CHECKING:
    from bpe_toolkit.experiments.tables import Overview, Table


def print_results(rows: list[dict[str, Any]], as_json: bool) -> None:
    from bpe_toolkit.experiments.tables import overview, tables

    if as_json:
        print_json(rows)
        return
    summary = overview(rows)
    paragraphs = [_overview(summary)] if summary else []
    paragraphs += map(_table, tables(rows))
    paragraphs += [_token_list(row) for row in rows if "unused" in row]
    click.echo("\n\n".join("\n".join(lines) for lines in paragraphs))


def _overview(overview: "Overview") -> list[str]:
    from bpe_toolkit.experiments.tables import LOSSY_NOTE

    lines = [["Tokenizer", *(f"{printable(heading)} " for heading in overview.headings)]]
    for name, costs in overview.costs.items():
        cells = [click.style(str(cost), bold=cost.is_best) + ("*" if cost.is_lossy else " ") for cost in costs]
        lines.append([printable(name), *cells])
    title = click.style(f"Tokens relative to {printable(overview.reference)}", bold=True) + ": lower is better"
    return [title, *aligned(lines, 1), *([f"* {LOSSY_NOTE}"] if overview.has_losses else [])]


def _table(table: "Table") -> list[str]:
    columns = [column for column in table.columns if column.in_terminal]
    headings = [heading.rpartition(" ") for heading in ["Tokenizer", *(column.heading for column in columns)]]
    lines = [[above for above, _, _ in headings], [below for _, _, below in headings]]
    for row in table.rows + table.baselines:
        lines.append([printable(row["tokenizer"]), *(column.show(row) for column in columns)])
    return [f"{click.style(printable(table.corpus), bold=True)}: {table.summary}", *aligned(lines, 2)]


def _token_list(row: dict[str, Any]) -> list[str]:
    title = click.style(printable(f"{row['tokenizer']} on {row['corpus']}"), bold=True)
    return [
        f"{title}: {len(row['unused']):,} unused and {len(row['rare']):,} rare tokens",
        click.style(f"{'Id':>7}  Count  Text", dim=True),
        *(f'{it["id"]:7}  {it["count"]:5}  "{printable(it["text"])}"' for it in row["unused"] + row["rare"]),
    ]
