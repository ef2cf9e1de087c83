"""bpe extend"""

from typing import Any

import click

from bpe_toolkit.cli.options import input_options, json_option, threads_option
from bpe_toolkit.cli.pipeline_options import weight_option
from bpe_toolkit.cli.saving import prepare_output
from bpe_toolkit.cli.terminal import print_json, say


@click.command()
@click.argument("tokenizer")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--out", required=True, metavar="OUT", help="A folder, or one file if it ends in .json.")
@click.option("--add", required=True, type=int, metavar="N", help="How many tokens to add.")
@click.option(
    "--script", "scripts", metavar="NAME", multiple=True, help="Learn only this script, such as Cyrillic. Repeatable."
)
@click.option("--check", metavar="INPUT", multiple=True, help="Also report how much of this text changes. Repeatable.")
@click.option("--min-frequency", type=int, default=0, metavar="N", help="Stop at pairs that occur less often.")
@click.option("--max-token-length", type=int, metavar="N", help="Longest new token: in bytes if byte-level.")
@weight_option
@input_options
@threads_option
@json_option
def command(tokenizer: str, inputs: tuple[str, ...], out: str, as_json: bool, **options: Any) -> None:
    """Add tokens for new text, keeping every old id.

    Each new token's old ids, for initialising its embedding, are saved beside the tokenizer as NAME.ids.json.
    """
    from bpe_toolkit.api.extension import extend
    from bpe_toolkit.formats.storage import id_map_path

    prepare_output(out, inputs + options["check"], options)
    extended = extend(tokenizer, inputs, progress=True, **options)
    extended.save(out)
    record = dict(extended.training or {})
    for note in record["notes"]:
        say(note)
    say(f"Added {record['added']:,} tokens, making {extended.vocab_size:,}; saved {out} and {id_map_path(out)}")
    for row in record["changes"]:
        say(
            f"{row['text']}: {row['changed_words']:,} of {row['words']:,} words ({row['changed_share']:.2%}) change "
            f"their ids; {row['tokens_before']:,} tokens become {row['tokens_after']:,}"
        )
    if as_json:
        print_json({"out": out, "id_map": str(id_map_path(out)), "vocab_size": extended.vocab_size} | record)
