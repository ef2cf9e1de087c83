"""bpe edit"""

from typing import Any

import click

from bpe_toolkit.cli.edit_summary import report
from bpe_toolkit.cli.options import declared, json_option, out_option
from bpe_toolkit.editing.edit_options import EditOptions


@click.command()
@click.argument("tokenizer")
@out_option
@click.option("--rename", nargs=2, multiple=True, metavar="OLD NEW", help="Rename an added token. Repeatable.")
@declared(EditOptions)
@json_option
def command(tokenizer: str, out: str, rename: tuple[tuple[str, str], ...], as_json: bool, **options: Any) -> None:
    """Add or rename special tokens, and set roles and a chat template.

    Every old id stays, and new ones follow the highest. Tokens are renamed first, then added, then given roles.
    """
    from bpe_toolkit.api.editing import edit

    if len(dict(rename)) < len(set(rename)):
        raise click.UsageError("--rename gives one token two names.")
    edited = edit(tokenizer, out=out, rename=dict(rename), **options)
    added = list((edited.id_map or {})["new_to_old"])
    roles = {"bos_id": edited.bos_id, "eos_id": edited.eos_id, "pad_id": edited.pad_id}
    details = {"added": len(added), "renamed": len(dict(rename))} | roles
    action = f"Added {len(added):,} and renamed {details['renamed']:,} tokens, making"
    report(action, edited, out, as_json, details)
