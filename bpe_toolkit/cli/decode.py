"""bpe decode"""

import sys
from typing import Any

import click

from bpe_toolkit.cli.options import declared
from bpe_toolkit.token_files.token_options import DecodeFileOptions


@click.command()
@click.argument("source", metavar="TOKENIZER")
@click.argument("ids", metavar="[TOKENS | -]", default="-")
@click.option("-o", "--out", metavar="FILE", help="The file to write.  [default: standard output]")
@declared(DecodeFileOptions)
def command(source: str, ids: str, out: str | None, **options: Any) -> None:
    """Turn ids back into text: a token file or folder, or the decimals that encode prints.

    Tokens that were made from FASTA become FASTA again, with their headers, if FILE has a name such as back.fa.
    """
    from bpe_toolkit.api.token_files import decode_file

    decode_file(source, ids, sys.stdout.buffer if out in (None, "-") else out, **options)
