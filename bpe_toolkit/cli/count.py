"""bpe count"""

from typing import Any

import click

from bpe_toolkit.cli.options import input_options, json_option, threads_option
from bpe_toolkit.cli.pipeline_options import PRESET_HELP, pipeline_options
from bpe_toolkit.cli.terminal import print_json, say


@click.command(epilog=PRESET_HELP)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--out", required=True, metavar="NAME.counts", help="The counts file to write.")
@pipeline_options
@input_options
@threads_option
@json_option
def command(inputs: tuple[str, ...], out: str, as_json: bool, **options: Any) -> None:
    """Count words once, to train on them later, or together with other counts."""
    from bpe_toolkit.api.counting import count

    summary = count(inputs, out, progress=True, **options)
    for note in summary["notes"]:
        say(note)
    say(f"Counted {summary['words']:,} words, {summary['distinct_words']:,} of them distinct; saved {out}")
    if as_json:
        print_json({"out": out} | summary)
