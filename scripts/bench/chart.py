"""The README's chart: the speed of training and of encoding, beside every peer that was timed."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.libraries import OURS

TITLES = {"train": "Training, as a whole process", "encode": "Encoding a batch of strings, first pass"}
CORPORA = {"prose.txt": "Prose", "multilingual.txt": "Many languages", "code.txt": "C code", "dna.txt": "DNA"}
OUR_COLOUR, PEER_COLOUR, FAINT = "#1d4ed8", "#b6bdc9", "#596273"


def draw(results: dict, path: Path) -> None:
    """A column for each job and a panel for each corpus. A panel has its own scale, which starts at zero."""
    panels = {row: _first_by_corpus(results["results"], row) for row in TITLES}
    panels = {row: records for row, records in panels.items() if records}
    if not panels:
        raise ValueError(f"a chart needs results of the row {' or '.join(TITLES)}")
    heights = {row: [len(record["rivals"]) + 1 for record in records] for row, records in panels.items()}
    height = max(0.21 * sum(bars) + 0.36 * len(bars) for bars in heights.values()) + 0.7
    figure = Figure((4.5 * len(panels), height), dpi=150, layout="constrained")
    for column, (row, records) in zip(figure.subfigures(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        column.suptitle(TITLES[row], fontsize=11.5, fontweight="bold")
        grid = column.subplots(len(records), squeeze=False, height_ratios=heights[row])
        for axes, record in zip(grid[:, 0], records, strict=True):
            _draw_bars(axes, record)
    note = "MB of text a second: longer is faster. Each panel has its own scale, and shows every peer timed on it."
    figure.supxlabel(f"{note}\n{results['machine']}.", fontsize=8, color=FAINT)
    figure.savefig(path)


def _first_by_corpus(records: list[dict], row: str) -> list[dict]:
    """Those of the standard corpora, or else of whichever were run."""
    found = {}
    for record in records:
        if record["row"] == row and record["seconds"] and record["rivals"]:
            found.setdefault(record["corpus"], record)
    return [found[name] for name in CORPORA if name in found] or list(found.values())


def _draw_bars(axes: Axes, record: dict) -> None:
    seconds = {OURS: record["seconds"]} | {name: run["seconds"] for name, run in record["rivals"].items()}
    names, megabytes = sorted(seconds, key=seconds.get, reverse=True), record["bytes"] / 1e6
    speeds = [megabytes / seconds[name] for name in names]
    bars = axes.barh(names, speeds, 0.74, color=[OUR_COLOUR if name == OURS else PEER_COLOUR for name in names])
    axes.bar_label(bars, [f"{speed:,.0f}" if speed >= 10 else f"{speed:.1f}" for speed in speeds], padding=3, size=9)
    corpus = CORPORA.get(record["corpus"], record["corpus"])
    title = f"{corpus}, {megabytes:,.3g} MB: {record['speedup']:.1f}x the fastest peer"
    axes.set_title(title, loc="left", fontsize=9.5, pad=3, parse_math=False)
    axes.set(xticks=[], xlim=(0, 1.15 * max(speeds)), ylim=(-0.5, len(names) - 0.5))
    axes.tick_params(length=0, labelsize=9)
    axes.get_yticklabels()[names.index(OURS)].set(color=OUR_COLOUR, fontweight="bold")
    axes.spines[["top", "right", "bottom"]].set_visible(False)
