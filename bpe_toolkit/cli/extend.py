"""bpe extend"""

from typing import Any

import click

from bpe_toolkit.cli.options import declared, inputs_argument, json_option, require_inputs
from bpe_toolkit.cli.saving import prepare_output
from bpe_toolkit.cli.terminal import print_json, say
from bpe_toolkit.editing.edit_options import ExtendOptions


@click.command()
@click.argument("tokenizer")
@inputs_argument
@click.option("-o", "--out", required=True, metavar="OUT", help="A folder, or one file if it ends in .json.")
@click.option("--add", required=True, type=int, metavar="N", help="How many tokens to add.")
@declared(ExtendOptions)
@json_option
def command(tokenizer: str, inputs: tuple[str, ...], out: str, as_json: bool, **options: Any) -> None:
    """Add tokens for new text, keeping every old id.

    Each new token's old ids, for initialising its embedding, are saved beside the tokenizer as NAME.ids.json.
    """
    from bpe_toolkit.api.extension import extend
    from bpe_toolkit.formats.storage import id_map_path

    require_inputs(inputs, options)
    prepare_output(out, (*inputs, *(options["check"] or ())), options)
    extended = extend(tokenizer, inputs, progress=True, **options)
    extended.save(out)
    record = dict(extended.training or {})
    say(f"Added {record['added']:,} tokens, making {extended.vocab_size:,}; saved {out} and {id_map_path(out)}")
    for row in record["changes"]:
        say(
            f"{row['text']}: {row['changed_words']:,} of {row['words']:,} words ({row['changed_share']:.2%}) change "
            f"their ids; {row['tokens_before']:,} tokens become {row['tokens_after']:,}"
        )
    if as_json:
        print_json({"out": out, "id_map": str(id_map_path(out)), "vocab_size": extended.vocab_size} | record)
