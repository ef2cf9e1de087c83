"""bpe encode"""

import sys
from typing import Any

import click

from bpe_toolkit.cli.options import input_options, json_option, threads_option
from bpe_toolkit.cli.terminal import print_json, say


@click.command()
@click.argument("source", metavar="TOKENIZER")
@click.argument("inputs", metavar="[INPUT...]", nargs=-1)
@click.option("--text", metavar="STRING", help="Encode this string, in place of inputs.")
@click.option("-o", "--out", metavar="NAME.npy|NAME.bin", help="The token file to write.  [default: print decimals]")
@click.option("--separator", metavar="TOKEN", help="Put this token after every document.")
@click.option(
    "--unknown",
    type=click.Choice(["error", "drop"]),
    default="error",
    show_default=True,
    help="What to do with a character that has no token, if there is no unknown token either.",
)
@click.option(
    "--add-special-tokens/--no-add-special-tokens",
    default=True,
    show_default=True,
    help="Put the tokenizer's template, such as BOS or EOS, around every document.",
)
@click.option("--split-special-tokens", is_flag=True, help="Treat the text of a special token as plain text.")
@input_options
@threads_option
@json_option
def command(
    source: str, inputs: tuple[str, ...], text: str | None, out: str | None, as_json: bool, **options: Any
) -> None:
    """Turn text into ids: a token file to map, or decimals with one line per document."""
    if bool(inputs) == (text is not None):
        raise click.UsageError("Give either --text or an INPUT; - is standard input.")
    if as_json and out is None:
        raise click.UsageError("--json reports on a token file, so it needs -o.")

    from bpe_toolkit.api.loading import as_tokenizer
    from bpe_toolkit.api.token_files import corpus_for, encode_corpus, encoding_options
    from bpe_toolkit.corpus.corpus import Corpus
    from bpe_toolkit.token_files.token_file import companions

    # A bar would be torn by the ids that scroll past it.
    writing, reading = encoding_options(options | {"progress": out is not None or not sys.stdout.isatty()})
    if text is not None and reading != type(reading)():
        raise click.UsageError("--text is one document as it stands: the options for reading inputs do not apply.")
    tokenizer = as_tokenizer(source, () if out is None else companions(out))
    corpus = corpus_for(tokenizer, inputs, reading, out) if text is None else Corpus.of_texts([text])
    done = encode_corpus(tokenizer, corpus, sys.stdout.buffer if out is None else out, writing, text is not None)
    sys.stdout.flush()

    for note in done.notes:
        say(note)
    if done.unknown:
        say(f"Wrote {done.unknown:,} unknown token{'s' * (done.unknown > 1)}, {tokenizer.model.unk_token}")
    if out is not None:
        documents = f"{done.documents:,} document{'s' * (done.documents != 1)}"
        say(f"Encoded {documents} as {done.tokens:,} {done.dtype} ids; saved {out}")
    if as_json:
        print_json(
            {"out": out} | {key: getattr(done, key) for key in ("dtype", "tokens", "documents", "unknown", "notes")}
        )
