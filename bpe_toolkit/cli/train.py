"""bpe train"""

import time
from typing import Any

import click

from bpe_toolkit.cli.options import input_options, json_option, threads_option
from bpe_toolkit.cli.pipeline_options import PRESET_HELP, pipeline_options
from bpe_toolkit.cli.saving import prepare_output
from bpe_toolkit.cli.terminal import print_json, say
from bpe_toolkit.presets import ALPHABETS, TEMPLATES


@click.command(epilog=PRESET_HELP)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--out", required=True, metavar="OUT", help="A folder, or one file if it ends in .json.")
@click.option("--vocab-size", required=True, type=int, metavar="N", help="Tokens in all, special ones included.")
@pipeline_options
@click.option("--min-frequency", type=int, default=0, metavar="N", help="Stop at pairs that occur less often.")
@click.option(
    "--max-token-length", type=int, metavar="N", help="Longest token: in bytes if byte-level, else characters."
)
@click.option(
    "--alphabet",
    type=click.Choice(ALPHABETS),
    help="Start from all bytes, bases or residues, or only from those in the text.  [default: full]",
)
@click.option("--limit-alphabet", type=int, metavar="N", help="Keep only the N commonest characters.")
@click.option("--template", type=click.Choice(TEMPLATES), help="Special tokens for encoding to put around a text.")
@click.option("--superword-from", type=int, metavar="N", help="After N tokens, go on learning across spaces.")
@input_options
@threads_option
@json_option
def command(inputs: tuple[str, ...], out: str, vocab_size: int, as_json: bool, **options: Any) -> None:
    """Learn a vocabulary from text, code, DNA or counts files."""
    began = time.monotonic()
    from bpe_toolkit.api.training import train

    prepare_output(out, inputs, options)
    tokenizer = train(inputs, vocab_size, progress=True, **options)
    tokenizer.save(out)
    record = dict(tokenizer.training or {})
    size, merges, seconds = tokenizer.vocab_size, len(tokenizer.model.merges), time.monotonic() - began
    for note in record["notes"]:
        say(note)
    source = f"{record['distinct_words']:,} distinct words" + f" in {record['bytes']:,} bytes" * bool(record["bytes"])
    preset = f" with the {record['options']['preset']} preset" * bool(record["options"]["preset"])
    say(f"Learnt {size:,} tokens ({merges:,} merges){preset} from {source} in {seconds:.1f} s; saved {out}")
    if as_json:
        print_json({"out": out, "vocab_size": size, "merges": merges, "seconds": seconds} | record)
