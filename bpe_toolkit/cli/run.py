"""bpe run"""

from typing import Any

import click

from bpe_toolkit._runtime.workers import WorkOptions
from bpe_toolkit.cli.options import declared, json_option
from bpe_toolkit.cli.results import print_results


@click.command("run", short_help="Train and compare a grid of tokenizers, as an experiment file says.")
@click.argument("experiment", metavar="EXPERIMENT.toml")
@click.option("-o", "--out", metavar="DIR", help="The folder for the results.  [default: outputs/NAME]")
@declared(WorkOptions)
@json_option
def command(experiment: str, out: str | None, as_json: bool, **options: Any) -> None:
    """Train a grid of tokenizers, measure them on held-out text, and write results.csv, results.json and report.html.

    A rerun skips what is finished, unless its inputs or options changed. docs/experiments.md has examples.
    """
    from bpe_toolkit.experiments.running import run_experiment

    print_results(run_experiment(experiment, out, progress=True, **options), as_json)
