"""bpe prune"""

from typing import Any

import click

from bpe_toolkit.cli.edit_summary import report
from bpe_toolkit.cli.options import declared, json_option, out_option
from bpe_toolkit.editing.edit_options import PruneOptions


@click.command()
@click.argument("tokenizer")
@click.argument("inputs", metavar="[INPUT...]", nargs=-1)
@out_option
@click.option("--vocab-size", required=True, type=int, metavar="N", help="Tokens to keep, added ones included.")
@declared(PruneOptions)
@json_option
def command(tokenizer: str, inputs: tuple[str, ...], out: str, as_json: bool, **options: Any) -> None:
    """Remove the tokens that a corpus uses least, or else the last merges.

    The new id of each token that stays is saved beside the tokenizer as NAME.ids.json.
    """
    from bpe_toolkit.api.editing import prune

    pruned = prune(tokenizer, inputs or None, out=out, progress=True, **options)
    record = pruned.training or {}
    report(f"Removed {record['removed']:,} tokens, leaving", pruned, out, as_json, record)
