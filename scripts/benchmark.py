"""Time us and the installed peers on corpus files, each job in a fresh process, and print a Markdown table.

A CORPUS is uncompressed: UTF-8 text, nucleotide FASTA, or lines of bases. Figures are medians; a speed-up is the
fastest rival's time over ours. "Exact" says whether our merges, ids or text equal those of tokenizers 0.23; the other
peers are only timed. The exit code is 1 if a job of ours fails or is not exact.

`pip install '.[peers]'` brings the peers, except YouTokenToMe, which must be built by hand, and tokenizers 1.0, which
scripts/setup/run_tests.py installs in an environment of its own (or set BPE_TOKENIZERS_1_PYTHON).
"""

import json
import platform
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from bench import report
from bench.cases import run_case
from bench.inputs import Corpus
from bench.jobs import ROOT, TOKENIZERS_1_PYTHON
from bench.libraries import LIBRARIES, ORACLE, OURS, PEERS, THREADS, TOKENIZERS_1
from bench.rows import ROWS

SAMPLES = [ROOT / "corpora" / "prose.txt", ROOT / "corpora" / "dna.fa"]
ROWS_HELP = "\b\nRows:\n" + "\n".join(f"  {name:13} {cases.__doc__}" for name, cases in ROWS.items())


def installed(peer: str) -> bool:
    return TOKENIZERS_1_PYTHON.exists() if peer == TOKENIZERS_1 else find_spec(LIBRARIES[peer].module) is not None


@click.command(help=__doc__, epilog=ROWS_HELP, context_settings={"max_content_width": 120, "show_default": True})
@click.argument("files", metavar="[CORPUS]...", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-r", "--row", "rows", multiple=True, type=click.Choice(ROWS), metavar="ROW", help="Only these rows.")
@click.option("-w", "--work", default="", help="Only the cases whose work has this text in its name.")
@click.option("-p", "--peer", "peers", multiple=True, type=click.Choice([*PEERS, "none"]), help="Only these peers.")
@click.option("-n", "--repeats", default=3, type=click.IntRange(1), help="Runs of each job; one for far slower peers.")
@click.option("--timeout", default=900.0, help="Seconds after which a job is given up.")
@click.option("--check/--no-check", default=True, help="Compare with tokenizers 0.23, whose answers are cached.")
@click.option("--cache", default=".benchmark_cache", type=Path, help="Folder for those answers and derived inputs.")
@click.option("--json", "json_path", type=Path, help="Also write the results to this file, after every case.")
def main(files, rows, work, peers, repeats, timeout, check, cache, json_path):
    missing = [peer for peer in PEERS if not installed(peer)]
    if needed := [peer for peer in missing if peer in peers or (check and peer == ORACLE)]:
        raise click.UsageError(f"not installed: {', '.join(needed)}")
    left_out = {peer for peer in PEERS if peer in missing or (peers and peer not in peers)}
    machine = f"{THREADS} cores, {platform.machine()}, {platform.system()}, Python {platform.python_version()}"
    print(f"{machine}. Runs per job: {repeats}. Not installed: {', '.join(missing) or 'none'}.\n\n{report.HEADER}")

    cache = cache.resolve()
    corpora = [Corpus.open(file, cache) for file in files or SAMPLES]
    records = []
    for row in rows or ROWS:
        for corpus in filter(ROWS[row].suits, corpora):
            for case in ROWS[row](corpus):
                if work not in case.name:
                    continue
                case.rivals = {name: job for name, job in case.rivals.items() if name not in left_out}
                records.append(
                    report.record(row, run_case(case, repeats, timeout, cache / "answers" if check else None))
                )
                print(report.table_line(records[-1]), flush=True)
                if json_path:
                    json_path.write_text(json.dumps({"machine": machine, "results": records}, indent=2) + "\n")
    sys.exit(any(OURS in record["failures"] or record["exact"] is False for record in records))


if __name__ == "__main__":
    main()
