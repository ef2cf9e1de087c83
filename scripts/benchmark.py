"""Time us and the installed peers on corpus files, each job in a fresh process, and print Markdown tables.

A CORPUS is uncompressed: UTF-8 text, nucleotide FASTA, or lines of bases. Figures are medians; a speed-up is the
fastest rival's time over ours. "Exact" says whether our merges, ids or text equal those of tokenizers 0.23, or of a
model's own library; the other peers are only timed. The exit code is 1 if a job of ours fails or is not exact.

`pip install '.[peers]'` brings the peers, except YouTokenToMe, which must be built by hand, and tokenizers 1.0, which
scripts/setup/run_tests.py installs in an environment of its own (or set BPE_TOKENIZERS_1_PYTHON).
"""

import json
import platform
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import click

from bench import report
from bench.cases import Case, Runner
from bench.inputs import Corpus
from bench.jobs import ROOT, TOKENIZERS_1_PYTHON, JobFailed
from bench.libraries import LIBRARIES, ORACLE, OURS, PEERS, THREADS, TOKENIZERS_1
from bench.rows import ROWS
from bench.suite import SUITE, Step

SAMPLES = [ROOT / "corpora" / "prose.txt", ROOT / "corpora" / "dna.fa"]
ROWS_HELP = "\b\nRows:\n" + "\n".join(f"  {name:13} {cases.__doc__}" for name, cases in ROWS.items())
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def installed(peer: str) -> bool:
    if peer == TOKENIZERS_1:
        return TOKENIZERS_1_PYTHON.exists()
    return find_spec(LIBRARIES[peer].module.partition(".")[0]) is not None


def cases_of(step: Step, cache: Path, left_out: set[str], check: bool) -> Iterator[Case]:
    corpus = Corpus.open(Path(step.corpus), cache)
    if not ROWS[step.row].suits(corpus):
        return
    for case in ROWS[step.row](corpus.head(step.size or corpus.size)):
        case.rivals = {name: job for name, job in case.rivals.items() if name not in {*left_out, *step.left_out}}
        case.oracle = case.oracle if check and step.check else None
        yield case


def prepare_cases(cases: list[tuple[str, Case]], runner: Runner) -> None:
    for row, case in cases:
        click.echo(f"{row}: {case.name}, {case.corpus.name}", err=True)
        try:
            runner.prepare(case)
        except JobFailed as error:
            raise click.ClickException(str(error)) from None


def run_cases(cases: list[tuple[str, Case]], runner: Runner, results: dict, json_path: Path | None) -> None:
    """Add each case's record to the results, and print a row's tables as soon as it is done."""
    for row, of_row in groupby(cases, itemgetter(0)):
        first = len(results["results"])
        for _, case in of_row:
            results["results"].append(report.record(row, runner.run(case)))
            if json_path:
                json_path.write_text(json.dumps(results, indent=2) + "\n")
        print(report.row_tables(results["results"][first:]), flush=True)


@click.command(help=__doc__, epilog=ROWS_HELP, context_settings={"max_content_width": 120, "show_default": True})
@click.argument("files", metavar="[CORPUS]...", nargs=-1, type=FILE)
@click.option("--suite", type=Path, metavar="FOLDER", help="Run the standard suite on the standard corpora in FOLDER.")
@click.option("-r", "--row", "rows", multiple=True, type=click.Choice(ROWS), metavar="ROW", help="Only these rows.")
@click.option("-w", "--work", default="", help="Only the cases whose work has this text in its name.")
@click.option("-p", "--peer", "peers", multiple=True, type=click.Choice([*PEERS, "none"]), help="Only these peers.")
@click.option("-n", "--repeats", default=3, type=click.IntRange(1), help="Runs of each job; one for slower peers.")
@click.option("--timeout", default=900.0, help="Seconds after which a job is given up.")
@click.option("--check/--no-check", default=True, help="Compare with tokenizers 0.23, whose answers are cached.")
@click.option("--cache", default=".benchmark_cache", type=Path, help="Folder for those answers and derived inputs.")
@click.option("--prepare", is_flag=True, help="Only fill that folder, and time nothing.")
@click.option("--json", "json_path", type=Path, help="Also write the results to this file, after every case.")
@click.option("--from-json", multiple=True, type=FILE, help="Run nothing: show what --json wrote to these files.")
@click.option("--chart", type=Path, help="Draw the rows train and encode in this .png or .svg file.")
def main(files, suite, rows, work, peers, repeats, timeout, check, cache, prepare, json_path, from_json, chart):
    if from_json:
        results = report.joined([json.loads(path.read_bytes()) for path in from_json])
        for _, records in groupby(results["results"], itemgetter("row")):
            print(report.row_tables(list(records)))
        conclude(results, chart)

    missing = [peer for peer in PEERS if not installed(peer)]
    if needed := [peer for peer in missing if peer in peers or (check and peer == ORACLE)]:
        raise click.UsageError(f"not installed: {', '.join(needed)}")
    left_out = {peer for peer in PEERS if peer in missing or (peers and peer not in peers)}
    steps = choose_steps(files, suite, rows)
    cache = cache.resolve()
    cases = [(s.row, case) for s in steps for case in cases_of(s, cache, left_out, check) if work in case.name]
    runner = Runner(repeats, timeout, cache / "answers")
    if prepare:
        prepare_cases(cases, runner)
        return

    machine = f"{THREADS} cores, {platform.machine()}, {platform.system()}, Python {platform.python_version()}"
    print(f"{machine}. Runs per job: {repeats}. Not installed: {', '.join(missing) or 'none'}.\n")
    results = {"machine": machine, "results": []}
    run_cases(cases, runner, results, json_path)
    conclude(results, chart)


def choose_steps(files: tuple[Path, ...], suite: Path | None, rows: tuple[str, ...]) -> list[Step]:
    if not suite:
        return [Step(row, str(file)) for row in rows or ROWS for file in files or SAMPLES]
    if files:
        raise click.UsageError("--suite names the corpora; give no CORPUS with it")
    steps = [step._replace(corpus=str(suite / step.corpus)) for step in SUITE if not rows or step.row in rows]
    if absent := sorted({step.corpus for step in steps if not Path(step.corpus).is_file()}):
        raise click.UsageError(f"the suite needs {', '.join(absent)}; docs/performance.md says how they are made")
    return steps


def conclude(results: dict, chart: Path | None) -> None:
    """Print what fell short, draw the chart, and exit."""
    print(report.shortfalls(results["results"]))
    if chart:
        from bench.chart import draw  # late: Linux counts this process's memory in that of every job it starts

        try:
            draw(results, chart)
        except ValueError as error:
            raise click.ClickException(str(error)) from None
    sys.exit(any(OURS in record["failures"] or record["exact"] is False for record in results["results"]))


if __name__ == "__main__":
    main()
