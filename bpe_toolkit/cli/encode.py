"""bpe encode"""

import sys
from typing import Any

import click

from bpe_toolkit._runtime.options import checked, chosen
from bpe_toolkit.cli.options import declared, json_option
from bpe_toolkit.cli.terminal import print_json, say
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.token_files.write_options import EncodeFilesOptions


@click.command()
@click.argument("source", metavar="TOKENIZER")
@click.argument("inputs", metavar="[INPUT...]", nargs=-1)
@click.option("--text", metavar="STRING", help="Encode this string, in place of inputs.")
@click.option("-o", "--out", metavar="NAME.npy|NAME.bin", help="The token file to write.  [default: print decimals]")
@declared(EncodeFilesOptions)
@json_option
def command(
    source: str, inputs: tuple[str, ...], text: str | None, out: str | None, as_json: bool, **options: Any
) -> None:
    """Turn text into ids: a token file to map, or decimals with one line per document."""
    if bool(inputs or options["corpora"]) == (text is not None):
        raise click.UsageError("Give either --text or an INPUT; - is standard input.")
    if as_json and out is None:
        raise click.UsageError("--json reports on a token file, so it needs -o.")

    from bpe_toolkit.api.loading import as_tokenizer
    from bpe_toolkit.api.token_files import corpora_for, encode_corpora
    from bpe_toolkit.corpus.corpus import Corpus
    from bpe_toolkit.token_files.token_file import companions

    # A bar would be torn by the ids that scroll past it.
    writing = checked(EncodeFilesOptions, options | {"progress": out is not None or not sys.stdout.isatty()})
    if text is not None and chosen(ReadOptions, writing):
        raise click.UsageError("--text is one document as it stands: the options for reading inputs do not apply.")
    tokenizer = as_tokenizer(source, () if out is None else companions(out))
    corpora = corpora_for(tokenizer, inputs, writing, out) if text is None else [Corpus.of_texts([text])]
    done = encode_corpora(tokenizer, corpora, sys.stdout.buffer if out is None else out, writing, text is not None)
    sys.stdout.flush()

    if done.unknown:
        say(f"Wrote {done.unknown:,} unknown token{'s' * (done.unknown > 1)}, {tokenizer._model.unk_token}")
    if out is not None:
        documents = f"{done.documents:,} document{'s' * (done.documents != 1)}"
        say(f"Encoded {documents} as {done.tokens:,} {done.dtype} ids; saved {out}")
    if as_json:
        print_json(
            {"out": out} | {key: getattr(done, key) for key in ("dtype", "tokens", "documents", "unknown", "notes")}
        )
