"""bpe extend"""

from typing import Any

import click

from bpe_toolkit.cli.edit_summary import report
from bpe_toolkit.cli.options import declared, inputs_argument, json_option, out_option, require_inputs
from bpe_toolkit.editing.edit_options import ExtendOptions


@click.command()
@click.argument("tokenizer")
@inputs_argument
@out_option
@click.option("--add", required=True, type=int, metavar="N", help="How many tokens to add.")
@declared(ExtendOptions)
@json_option
def command(tokenizer: str, inputs: tuple[str, ...], out: str, as_json: bool, **options: Any) -> None:
    """Add tokens for new text, keeping every old id.

    Each new token's old ids, for initialising its embedding, are saved beside the tokenizer as NAME.ids.json.
    """
    from bpe_toolkit.api.editing import extend

    require_inputs(inputs, options)
    extended = extend(tokenizer, inputs, out=out, progress=True, **options)
    record = extended.training or {}
    report(f"Added {record['added']:,} tokens, making", extended, out, as_json, record)
