"""The options that say how text becomes words, which train and count share."""

import click

from bpe_toolkit.cli.options import Command
from bpe_toolkit.presets import PRESETS

PRESET_HELP = "\b\nPresets:\n" + "\n".join(f"  {name:<12}{preset.summary}" for name, preset in PRESETS.items())


def _none_if_absent(_context: click.Context, _option: click.Parameter, values: tuple) -> list | None:
    return list(values) or None


weight_option = click.option(
    "--weight",
    "weights",
    type=float,
    metavar="W",
    multiple=True,
    callback=_none_if_absent,
    help="Multiply an input's counts. Give one for each INPUT, in order.",
)

_OPTIONS = [
    click.option(
        "--preset",
        type=click.Choice(list(PRESETS)),
        metavar="NAME",
        help="One of the pipelines below.  [default: text; dna for nucleotide FASTA or FASTQ]",
    ),
    click.option("--like", metavar="TOKENIZER", help="Take the pipeline and the special tokens from this tokenizer."),
    click.option("--pattern", metavar="REGEX", help="Split with this pattern, in the syntax of regex and tiktoken."),
    click.option(
        "--special",
        "special_tokens",
        metavar="TOKEN",
        multiple=True,
        callback=_none_if_absent,
        help="A special token, in place of the preset's. Repeatable.",
    ),
    click.option("--learn-special-text", is_flag=True, help="Count special tokens in the corpus as ordinary text."),
    weight_option,
]


def pipeline_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
