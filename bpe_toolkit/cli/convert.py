"""bpe convert"""

import re

import click

from bpe_toolkit.cli.terminal import say
from bpe_toolkit.presets import PRESETS


@click.command("convert", short_help="Convert between tokenizer.json, tiktoken and GPT-2 files.")
@click.argument("source")
@click.option("-o", "--out", metavar="OUT", required=True, help="File or folder to write.")
@click.option("--to", type=click.Choice(["hf", "tiktoken", "gpt2"]), default="hf", show_default=True, help="Format.")
@click.option("--pattern", metavar="REGEX", help="The split of a rank file or a vocab.json, in tiktoken's syntax.")
@click.option(
    "--preset",
    type=click.Choice([name for name, preset in PRESETS.items() if preset.pattern]),
    help="Take the pattern from this preset.",
)
@click.option("--special", metavar="TOKEN[=ID]", multiple=True, help="A special token of such a source. Repeatable.")
def command(source: str, out: str, to: str, pattern: str | None, preset: str | None, special: tuple[str, ...]) -> None:
    """Convert a tokenizer to another format. If that would change any ids, refuse and show an example.

    SOURCE is a TOKENIZER, a tiktoken rank file, or a vocab.json with its merges.txt (either file, or their folder).

    \b
    --to hf        NAME.json, or a folder that transformers opens
    --to tiktoken  NAME.tiktoken, or a folder; the pattern and special tokens go in NAME.tiktoken.json
    --to gpt2      a folder with vocab.json and merges.txt
    """
    from bpe_toolkit.api.conversion import convert

    special_tokens = dict(map(_token_and_id, special)) or None
    say(f"Wrote {convert(source, out, to, pattern=pattern, preset=preset, special_tokens=special_tokens)}")


def _token_and_id(argument: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(?s)(.+)=([0-9]{1,20})", argument)
    return (match[1], int(match[2])) if match else (argument, None)
