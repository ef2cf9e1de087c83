"""Results as one self-contained page, and as CSV. Users' text stays text in both."""

import csv
import io
from base64 import b64encode
from collections import defaultdict
from colorsys import hls_to_rgb
from functools import partial
from importlib.resources import files
from typing import Any, NamedTuple

from bpe_toolkit import __version__
from bpe_toolkit._runtime.atomic import check_writable
from bpe_toolkit._runtime.escaping import printable
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import import_extra
from bpe_toolkit.experiments.metrics import Row
from bpe_toolkit.experiments.plot_data import PlotData
from bpe_toolkit.experiments.plots import BASELINE_COLOUR, Series, compression_plot, length_plot, rank_plot
from bpe_toolkit.experiments.tables import COLUMNS, LOSSY_NOTE, Table, overview, tables

_HUES = (215, 28, 145, 340, 270, 185, 52, 0, 95, 305)
_MOST_CURVES = 10
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class Figure(NamedTuple):
    """A plot, and the colour of each name in its legend."""

    caption: str
    svg: bytes
    legend: list[tuple[str, str]]
    baselines: str = ""  # the legend's name for the dashed line, if there is one


def check_report(path: PathName) -> None:
    """Raise now what writing a report would raise after the work is done."""
    for module in "jinja2", "matplotlib":
        import_extra(module, "report")
    check_writable(path)


def render_report(title: str, rows: list[Row], plot_data: list[PlotData]) -> bytes:
    """The page. Rows with the same "variant" are sizes of one tokenizer, and are drawn in shades of one colour."""
    colours = _colours(rows)
    entries = [Series(row, data, colours[row["tokenizer"]]) for row, data in zip(rows, plot_data, strict=True)]
    sections = [_section(table, [e for e in entries if e.row["corpus"] == table.corpus]) for table in tables(rows)]
    environment = import_extra("jinja2", "report").Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"visible": partial(printable, keep="\n\t"), "base64": lambda data: b64encode(data).decode()}
    template = environment.from_string(files(__package__).joinpath("report.html.jinja").read_text("utf-8"))
    constants = {"columns": COLUMNS, "grey": BASELINE_COLOUR, "lossy_note": LOSSY_NOTE, "version": __version__}
    return template.render(
        title=title, overview=overview(rows), sections=sections, colours=colours, **constants
    ).encode()


def render_csv(rows: list[Row]) -> bytes:
    """A text that a spreadsheet would take for a formula gets an apostrophe before it."""
    out = io.StringIO()
    writer = csv.DictWriter(out, list({key: None for row in rows for key in row}))
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    return out.getvalue().encode(errors="backslashreplace")


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value


def _section(table: Table, entries: list[Series]) -> dict[str, Any]:
    families = defaultdict(list)
    for entry in entries:  # a family's sizes come in ascending order
        families[_family(entry.row)].append(entry)
    crowded = len(entries) > max(_MOST_CURVES, len(families))
    curves = [family[-1] for family in families.values()] if crowded else entries
    which = ", at the largest sizes" if crowded else ""
    curve_legend = [(curve.row["tokenizer"], curve.colour) for curve in curves]
    figures = [
        Figure(
            "Compression against vocabulary size",
            compression_plot(list(families.values()), table.baselines, table.unit),
            [(name, family[-1].colour) for name, family in families.items()],
            "k-mers" if table.baselines else "",
        ),
        Figure(f"Token lengths{which}", length_plot(curves, table.unit), curve_legend),
        Figure(f"Rank against frequency{which}", rank_plot(curves), curve_legend),
    ]
    best = max(row["bytes_per_token"] or 0 for row in table.rows + table.baselines)
    return {"table": table, "entries": entries, "figures": figures, "best": best}


def _family(row: Row) -> str:
    return row.get("variant") or row["tokenizer"]


def _colours(rows: list[Row]) -> dict[str, str]:
    """A hue for each family, darker as the vocabulary grows."""
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for row in rows:
        families[_family(row)][row["tokenizer"]] = row["vocab_size"]
    colours = {}
    for index, sizes in enumerate(families.values()):
        turn, place = divmod(index, len(_HUES))
        for step, name in enumerate(sorted(sizes, key=sizes.__getitem__, reverse=True)):
            shade = hls_to_rgb((_HUES[place] + 13 * turn) / 360, 0.4 + 0.45 * step / len(sizes), 0.75 / (1 + turn))
            colours[name] = "#" + bytes(round(255 * part) for part in shade).hex()
    return colours
