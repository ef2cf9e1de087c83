"""Outcomes as JSON records, and records as Markdown tables with one figure to a cell."""

from bench.cases import Outcome
from bench.libraries import OURS


def record(row: str, outcome: Outcome) -> dict:
    case, rivals = outcome.case, dict(sorted(outcome.medians.items(), key=lambda item: item[1].seconds))
    ours = rivals.pop(OURS, None)
    speedup = min(rival.seconds for rival in rivals.values()) / ours.seconds if ours and rivals else None
    return {
        "row": row,
        "work": case.name,
        "corpus": case.corpus.name,
        "bytes": case.corpus.size,
        "seconds": ours and ours.seconds,
        "megabytes": ours and ours.megabytes,
        "rivals": {name: {"seconds": run.seconds, "megabytes": run.megabytes} for name, run in rivals.items()},
        "speedup": speedup,
        "serial_share": min(max(2 / speedup - 1, 0), 1) if speedup and case.doubles_threads else None,
        "share": ours and ours.share,
        "targets_met": _targets_met(case.target, ours, rivals, speedup) if ours else {},
        "exact": outcome.exact,
        "failures": outcome.failures,
    }


def joined(runs: list[dict]) -> dict:
    """The results of several runs as those of one. A case that was run again has its last figures."""
    latest = {(each["row"], *_labels(each).values()): each for run in runs for each in run["results"]}
    return runs[-1] | {"results": list(latest.values())}


def _targets_met(target, ours, rivals, speedup) -> dict[str, bool]:
    met = {}
    if target.speedup and rivals:
        met[f"{target.speedup:.2g}x"] = speedup >= target.speedup
    if target.seconds:
        met[_duration(target.seconds)] = ours.seconds <= target.seconds
    megabytes = target.megabytes
    if target.extra_megabytes and rivals:
        megabytes = min(rival.megabytes for rival in rivals.values()) + target.extra_megabytes
    if megabytes:
        met[f"{megabytes:.0f} MB"] = ours.megabytes <= megabytes
    if target.memory_ratio and rivals:
        leanest = min(rival.megabytes for rival in rivals.values())
        met[f"{target.memory_ratio:g}x the memory"] = ours.megabytes <= target.memory_ratio * leanest
    if target.share:
        met[f"{target.share:.0%}"] = ours.share <= target.share
    return met


def row_tables(records: list[dict]) -> str:
    """The records of one row: ours beside the fastest rival, and every rival's time if there are several."""
    text = f"## {records[0]['row']}\n\n{_table(list(map(_summary, records)))}"
    if any(len(record["rivals"]) > 1 for record in records):
        text += f"\n{_table(list(map(_all_times, records)))}"
    return text


def shortfalls(records: list[dict]) -> str:
    """Every missed target, wrong output and failed job."""
    lines = []
    for record in records:
        problems = [f"missed {target}" for target, met in record["targets_met"].items() if not met]
        problems += ["not exact"] if record["exact"] is False else []
        problems += [f"{name} failed: {cause[:160]}" for name, cause in record["failures"].items()]
        lines += [{"Row": record["row"], **_labels(record), "Shortfall": problem} for problem in problems]
    return f"## Shortfalls\n\n{_table(lines) if lines else 'None.'}"


def _labels(record: dict) -> dict[str, str]:
    return {"Work": record["work"], "Input": record["corpus"], "MB": f"{record['bytes'] / 1e6:,.4g}"}


def _summary(record: dict) -> dict[str, str]:
    rival, its = next(iter(record["rivals"].items()), ("", {}))
    return _labels(record) | {
        "Share": _figure(record["share"], ".1%"),
        "Time": _duration(record["seconds"]) or "failed",
        "Peak MB": _figure(record["megabytes"], ",.0f"),
        "Against": rival,
        "Its time": _duration(its.get("seconds")),
        "Its peak MB": _figure(its.get("megabytes"), ",.0f"),
        "Speed-up": f"{record['speedup']:.2f}x" if record["speedup"] else "",
        "Serial share": _figure(record["serial_share"], ".0%"),
        "Exact": {True: "yes", False: "**no**", None: ""}[record["exact"]],
    }


def _all_times(record: dict) -> dict[str, str]:
    times = {OURS: record["seconds"]} | {name: run["seconds"] for name, run in record["rivals"].items()}
    return _labels(record) | {name: _duration(seconds) for name, seconds in times.items()}


def _table(lines: list[dict[str, str]]) -> str:
    """Without the columns that are empty."""
    columns = [column for column in {key: None for line in lines for key in line} if any(x.get(column) for x in lines)]
    cells = [columns, ["---"] * len(columns), *([line.get(column, "") for column in columns] for line in lines)]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in cells)


def _figure(value: float | None, format_spec: str) -> str:
    return "" if value is None else format(value, format_spec)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    scale, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"
