"""bpe prune"""

from typing import Any

import click

from bpe_toolkit.cli.options import declared, json_option
from bpe_toolkit.cli.saving import prepare_output
from bpe_toolkit.cli.terminal import print_json, say
from bpe_toolkit.editing.edit_options import PruneOptions


@click.command()
@click.argument("tokenizer")
@click.argument("inputs", metavar="[INPUT...]", nargs=-1)
@click.option("-o", "--out", required=True, metavar="OUT", help="A folder, or one file if it ends in .json.")
@click.option("--vocab-size", required=True, type=int, metavar="N", help="Tokens to keep, added ones included.")
@declared(PruneOptions)
@json_option
def command(tokenizer: str, inputs: tuple[str, ...], out: str, as_json: bool, **options: Any) -> None:
    """Remove the tokens that a corpus uses least, or else the last merges.

    The new id of each token that stays is saved beside the tokenizer as NAME.ids.json.
    """
    from bpe_toolkit.api.pruning import prune
    from bpe_toolkit.formats.storage import id_map_path

    prepare_output(out, inputs, options)
    pruned = prune(tokenizer, inputs or None, progress=True, **options)
    pruned.save(out)
    record = dict(pruned.training or {})
    say(f"Removed {record['removed']:,} tokens, leaving {pruned.vocab_size:,}; saved {out} and {id_map_path(out)}")
    if as_json:
        print_json({"out": out, "id_map": str(id_map_path(out)), "vocab_size": pruned.vocab_size} | record)
