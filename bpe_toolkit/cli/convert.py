"""bpe convert"""

import re
from typing import Any

import click

from bpe_toolkit.cli.options import declared
from bpe_toolkit.cli.terminal import say
from bpe_toolkit.conversion.convert_options import SourceOptions, TargetOptions


@click.command("convert", short_help="Convert to tokenizer.json, tiktoken, GPT-2 or GGUF files.")
@click.argument("source")
@click.option("-o", "--out", metavar="OUT", required=True, help="File or folder to write.")
@declared(TargetOptions)
@declared(SourceOptions)
def command(source: str, out: str, special_tokens: list[str] | None, **options: Any) -> None:
    """Convert a tokenizer to another format. If that would change any ids, refuse and show an example.

    SOURCE is a TOKENIZER: a tokenizer.json, a SentencePiece BPE model, a tekken.json, a GGUF file, a tiktoken rank
    file, a vocab.json with its merges.txt, a folder that holds one of these, or hf:OWNER/NAME.

    \b
    --to hf        NAME.json, or a folder that transformers opens
    --to tiktoken  NAME.tiktoken, or a folder; the pattern and special tokens go in NAME.tiktoken.json
    --to gpt2      a folder with vocab.json and merges.txt
    --to gguf      NAME.gguf, or a folder: a vocabulary file for llama.cpp
    """
    from bpe_toolkit.api.conversion import convert

    tokens = dict(map(_token_and_id, special_tokens)) if special_tokens else None
    say(f"Wrote {convert(source, out, special_tokens=tokens, **options)}")


def _token_and_id(argument: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(?s)(.+)=([0-9]{1,20})", argument)
    return (match[1], int(match[2])) if match else (argument, None)
