"""bpe count"""

from typing import Any

import click

from bpe_toolkit.cli.input_summary import describe_text, say_mixture
from bpe_toolkit.cli.options import declared, inputs_argument, json_option, require_inputs
from bpe_toolkit.cli.terminal import print_json, say
from bpe_toolkit.cli.train import PRESET_HELP
from bpe_toolkit.training.train_options import CountOptions


@click.command(epilog=PRESET_HELP)
@inputs_argument
@click.option("-o", "--out", required=True, metavar="NAME.counts", help="The counts file to write.")
@declared(CountOptions)
@json_option
def command(inputs: tuple[str, ...], out: str, as_json: bool, **options: Any) -> None:
    """Count words once, to train on them later, or together with other counts."""
    from bpe_toolkit.api.counting import count

    require_inputs(inputs, options)
    summary = count(inputs, out, progress=True, **options)
    say_mixture(summary)
    if "sequences" in summary:
        say(f"Counted {describe_text(summary)}; saved {out}")
    else:
        say(f"Counted {summary['words']:,} words, {summary['distinct_words']:,} of them distinct; saved {out}")
    if as_json:
        print_json({"out": out} | summary)
