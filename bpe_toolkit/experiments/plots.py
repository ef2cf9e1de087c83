"""The report's three plots, as SVG. They hold no user's text: the page gives each a legend, which can wrap."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit.errors import import_extra
from bpe_toolkit.experiments.metrics import Row
from bpe_toolkit.experiments.plot_data import LONGEST, PlotData

BASELINE_COLOUR = "#6b7280"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "bpe",  # the same results give the same bytes
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9ca3af",
    "axes.grid": True,
    "grid.color": "#eceef1",
    "axes.axisbelow": True,
    "lines.linewidth": 1.6,
    "lines.markersize": 5.5,
}


class Series(NamedTuple):
    """What is drawn of one tokenizer on one corpus."""

    row: Row
    plot_data: PlotData
    colour: str


def compression_plot(families: list[list[Series]], baselines: list[Row], unit: str) -> bytes:
    """A line for each family of sizes."""
    with _plot("Vocabulary size", f"{unit.title()} per token") as (axes, svg):
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        sizes = [row["vocab_size"] for row in baselines] + [e.row["vocab_size"] for f in families for e in f]
        powers = range(min(sizes).bit_length() - 1, (max(sizes) - 1).bit_length() + 1)
        most_ticks = 5 if 2 ** powers[-1] < 100_000 else 4  # longer labels would touch
        axes.set_xticks([2**power for power in powers[:: ceil(len(powers) / most_ticks)]])
        margin = 2 ** max(len(powers) / 10, 0.5)  # room for the first label
        axes.set_xlim(2 ** powers[0] / margin, 2 ** powers[-1] * margin)
        axes.set_ymargin(0.15)
        for family in families:
            axes.plot(*_points([entry.row for entry in family]), color=family[-1].colour)
            for entry in family:
                axes.plot(*_points([entry.row]), "o", color=entry.colour)
        axes.plot(*_points(baselines), "s--", color=BASELINE_COLOUR)
        for row in baselines:
            place = row["vocab_size"], row["bytes_per_token"]
            style = {"textcoords": "offset points", "ha": "center", "color": BASELINE_COLOUR, "size": 9}
            axes.annotate(f"k={row['tokenizer'].removesuffix('-mers')}", place, (-6, 7), **style)
    return svg.getvalue()


def length_plot(entries: list[Series], unit: str) -> bytes:
    with _plot(f"Token length in {unit}", "Share of the tokens in the text") as (axes, svg):
        counts = np.array([entry.plot_data["lengths"] for entry in entries])
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        longest = (shares > 0.001).nonzero()[1].max(initial=3) + 1
        for entry, line in zip(entries, shares, strict=True):
            axes.plot(range(1, longest + 1), line[:longest], ".-", color=entry.colour)
        ticks = [1, *range(4, longest + 1, 4)] if longest > 12 else range(1, longest + 1)
        axes.set_xticks(ticks, [f"{tick}+" if tick == LONGEST else str(tick) for tick in ticks])
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.set_ylim(bottom=0)
    return svg.getvalue()


def rank_plot(entries: list[Series]) -> bytes:
    with _plot("Rank of the token", "Occurrences") as (axes, svg):
        for entry in entries:
            axes.loglog(entry.plot_data["ranks"] or [1], entry.plot_data["counts"] or [1], color=entry.colour)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter("{x:,.12g}")
        axes.minorticks_off()
    return svg.getvalue()


def _points(rows: list[Row]) -> tuple[list[int], list[float | None]]:
    return [row["vocab_size"] for row in rows], [row["bytes_per_token"] for row in rows]


@contextmanager
def _plot(across: str, up: str) -> Iterator[tuple[Any, io.BytesIO]]:
    """The axes to draw on, and the file that holds the plot afterwards. The user's own settings play no part."""
    with import_extra("matplotlib.style", "report").context(["default", _STYLE]):
        figure, svg = import_extra("matplotlib.figure", "report").Figure((4.2, 3.2), layout="tight"), io.BytesIO()
        yield figure.add_subplot(xlabel=across, ylabel=up), svg
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
