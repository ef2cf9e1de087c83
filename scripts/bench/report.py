"""Outcomes as JSON records, and records as lines of a Markdown table."""

from bench.cases import Outcome
from bench.libraries import OURS

COLUMNS = ["Row", "Work", "Input", "Time", "Peak MB", "Fastest rival", "Speed-up", "Target", "Exact", "Notes"]
HEADER = f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|"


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
        "targets_met": _targets_met(case.target, ours, rivals, speedup) if ours else {},
        "exact": outcome.exact,
        "failures": outcome.failures,
    }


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
    return met


def table_line(record: dict) -> str:
    rivals = [
        f"{name} {_duration(run['seconds'])}, {run['megabytes']:.0f} MB" for name, run in record["rivals"].items()
    ]
    notes = rivals[1:] + [f"{name} failed: {cause[:120]}" for name, cause in record["failures"].items()]
    if record["serial_share"] is not None:
        notes.append(f"serial share {record['serial_share']:.0%}")
    cells = [
        record["row"],
        record["work"],
        f"{record['corpus']}, {record['bytes'] / 1e6:.4g} MB",
        _duration(record["seconds"]) if record["seconds"] else "**failed**",
        f"{record['megabytes']:.0f}" if record["megabytes"] else "",
        rivals[0] if rivals else "",
        f"{record['speedup']:.2f}x" if record["speedup"] else "",
        ", ".join(f"{aim} {'met' if met else '**missed**'}" for aim, met in record["targets_met"].items()),
        {True: "yes", False: "**no**", None: ""}[record["exact"]],
        "; ".join(notes),
    ]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"
