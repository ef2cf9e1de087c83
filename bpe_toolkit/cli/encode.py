"""bpe encode"""

import sys
from pathlib import Path
from typing import Any

import click

from bpe_toolkit._runtime.options import chosen, only
from bpe_toolkit.cli.options import declared, json_option
from bpe_toolkit.cli.terminal import print_json, say
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.token_files.token_options import EncodeFilesOptions, EncodeTextsOptions


@click.command()
@click.argument("source", metavar="TOKENIZER")
@click.argument("inputs", metavar="[INPUT...]", nargs=-1)
@click.option("--text", metavar="STRING", help="Encode this string, in place of inputs.")
@click.option(
    "-o", "--out", metavar="OUT", help="NAME.npy, NAME.bin, FOLDER/ or NAME.parquet.  [default: print decimals]"
)
@declared(EncodeFilesOptions)
@json_option
def command(
    source: str, inputs: tuple[str, ...], text: str | None, out: str | None, as_json: bool, **options: Any
) -> None:
    """Turn text into ids: a token file, a folder of shards, a Parquet table, or decimals with a line per document.

    A folder resumes: the same command again redoes only what is unfinished or has changed.
    """
    out = None if out == "-" else out
    if bool(inputs or options["corpora"]) == (text is not None):
        raise click.UsageError("Give either --text or an INPUT; - is standard input.")
    if as_json and out is None:
        raise click.UsageError("--json reports on a token file, so it needs -o.")
    if text is not None and chosen(ReadOptions, options):
        raise click.UsageError("--text is one document as it stands: the options for reading inputs do not apply.")

    from bpe_toolkit.api.token_files import encode_files, encode_texts

    options["progress"] = out is not None or not sys.stdout.isatty()  # a bar would be torn by the ids
    target = sys.stdout.buffer if out is None else out
    if text is None:
        tokens = encode_files(source, inputs, target, **options)
    else:
        tokens = encode_texts(source, [text], target, **only(EncodeTextsOptions, options | {"verbatim": True}))
    if out is not None:
        report: dict[str, Any] = {"out": out} | _report(tokens)
        say(f"Encoded {_summary(report)}; saved {out}")
        if "held_out" in report:
            say(f"Held out {_summary(report['held_out'])}; saved {Path(out, 'held-out')}")
        if as_json:
            print_json(report)


def _report(tokens: Any) -> dict[str, Any]:
    report = {key: getattr(tokens.description, key) for key in ("dtype", "tokens", "documents", "unknown", "notes")}
    if hasattr(tokens, "rows"):
        report["rows"] = tokens.rows
    if tokens.path.is_dir():
        report["shards"] = len(tokens.shards)
        if (held_out := tokens.held_out) is not None:
            report["held_out"] = _report(held_out)
    return report


def _summary(report: dict[str, Any]) -> str:
    parts = "".join(f" in {_counted(report, key)}" for key in ("shards", "rows") if key in report)
    return f"{_counted(report, 'documents')} as {report['tokens']:,} {report['dtype']} ids{parts}"


def _counted(report: dict[str, Any], plural: str) -> str:
    return f"{report[plural]:,} {plural.removesuffix('s') if report[plural] == 1 else plural}"
