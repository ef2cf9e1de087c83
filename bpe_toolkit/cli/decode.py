"""bpe decode"""

import sys

import click


@click.command()
@click.argument("source", metavar="TOKENIZER")
@click.argument("ids", metavar="[IDS_FILE | -]", default="-")
@click.option("-o", "--out", metavar="FILE", help="The file to write.  [default: standard output]")
@click.option("--skip-special-tokens", is_flag=True, help="Leave out every special token.")
def command(source: str, ids: str, out: str | None, skip_special_tokens: bool) -> None:
    """Turn ids back into text: a token file, or the decimals that encode prints."""
    from bpe_toolkit.api.token_files import decode_file

    target = sys.stdout.buffer if out is None else out
    decode_file(source, ids, target, skip_special_tokens=skip_special_tokens)
