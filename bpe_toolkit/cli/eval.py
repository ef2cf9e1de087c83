"""bpe eval"""

from typing import Any

import click

from bpe_toolkit.cli.options import declared, json_option
from bpe_toolkit.cli.results import print_results
from bpe_toolkit.cli.terminal import say
from bpe_toolkit.experiments.evaluate_options import EvaluateOptions


class _SeveralAfterOn(click.Command):
    """Reads `--on a b` as `--on a --on b`, since an option of click's takes a fixed number of values."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        expanded: list[str] = []
        listing = False
        for argument in arguments:
            if argument.startswith("-") and argument != "-":
                if expanded[-1:] == ["--on"]:
                    context.fail("Option '--on' requires an argument.")
                listing = argument.partition("=")[0] == "--on"
            elif listing and expanded[-1] != "--on":
                expanded.append("--on")
            expanded.append(argument)
        return super().parse_args(context, expanded)


@click.command("eval", _SeveralAfterOn, short_help="Compare tokenizers on held-out corpora.")
@click.argument("tokenizers", metavar="TOKENIZER...", nargs=-1, required=True)
@click.option("--on", multiple=True, metavar="INPUT...", help="The corpora; each is measured apart.")
@declared(EvaluateOptions)
@json_option
def command(tokenizers: tuple[str, ...], on: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Compare tokenizers on held-out corpora: compression, use of the vocabulary, and what is lost.

    docs/experiment-reference.md defines each metric.
    """
    if not on and options["corpora"] is None:
        raise click.UsageError("Missing option '--on'.")
    from bpe_toolkit.experiments.evaluation import evaluate

    print_results(evaluate(tokenizers, on, progress=True, **options), as_json)
    if options["html"]:
        say(f"Saved {options['html']}")
