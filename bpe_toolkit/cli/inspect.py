"""bpe inspect"""

import shutil
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import click

from bpe_toolkit.cli.options import json_option
from bpe_toolkit.cli.terminal import cell_width, print_json, printable

_SHOWN = 8  # items of a list; --json has them all
_WIDEST = 40  # characters of a token in a list
_COLOURS = (153, 223, 157, 218, 183, 229)  # pale backgrounds of the 256-colour palette


@click.command("inspect", short_help="Show a tokenizer's summary and health, or how it cuts a text.")
@click.argument("tokenizer")
@click.option("--text", metavar="STRING", help="Also show the tokens of this text, with their ids.")
@click.option(
    "--unknown",
    type=click.Choice(["error", "drop"]),
    default="error",
    show_default=True,
    help="What to do if a character of the text has no token.",
)
@json_option
def command(tokenizer: str, text: str | None, unknown: str, as_json: bool) -> None:
    """Show a tokenizer's sizes, pipeline, special and longest tokens, and health.

    Health lists the tokens that no text encodes to, the bytes that have no token, and whatever versions 0.23 and 1.0
    of Hugging Face's tokenizers would refuse or read differently.
    """
    from bpe_toolkit.api.inspection import inspect

    report = inspect(tokenizer, text, unknown=unknown)
    if as_json:
        print_json(report)
        return
    for label, value in _summary(report):
        click.echo(f"{click.style(f'{label:<16}', bold=True)}{printable(value)}")
    if text is not None:
        click.echo(f"\n{len(report['tokens']):,} tokens")
        for line in _token_lines(report["tokens"], shutil.get_terminal_size().columns):
            click.echo(line)


def _summary(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    gaps = report["id_limit"] - report["vocab_size"]
    sizes = f"{report['vocab_size']:,} tokens, {report['merges']:,} merges"
    yield "Vocabulary", sizes + ", byte-level" * report["byte_level"] + f", {gaps:,} unused ids" * bool(gaps)
    for stage, steps in report["pipeline"].items():
        yield stage.capitalize().replace("_", "-"), _some(list(map(_step, steps)), " > ")
    yield "Settings", ", ".join(f"{key}={value!r}" for key, value in report["settings"].items() if value) or "none"
    for label, special in (("Special tokens", True), ("Other added", False)):
        added = [token for token in report["added_tokens"] if token["special"] == special]
        yield label, _some([_token(token["content"], token["id"]) for token in added])
    yield "Longest tokens", _some([_token(token["text"], token["id"]) for token in report["longest_tokens"][:3]])

    health = report["health"]
    yield "Unreachable", _some([_token(token["text"], token["id"]) for token in health["unreachable_tokens"]])
    if health["missing_bytes"] is not None:
        yield "Missing bytes", _some([f"0x{byte:02X}" for byte in health["missing_bytes"]])
    yield from (("Warning", warning) for warning in health["warnings"])
    yield from (("1.0 refuses", reason) for reason in health["refused_by_tokenizers_1"])
    yield from (("0.23 vs 1.0", difference) for difference in health["version_differences"])
    if not health["refused_by_tokenizers_1"] and not health["version_differences"]:
        yield "Portability", "no known difference between tokenizers 0.23 and 1.0"


def _step(step: dict[str, Any]) -> str:
    """Such as Split(\\s+, behavior='Removed') or TemplateProcessing(<s> A)."""
    if "single" in step:
        details = [" ".join(setting["id"] for piece in step["single"] for setting in piece.values())]
    else:
        settings = {key: value for key, value in step.items() if value and key not in ("type", "pattern")}
        details = [repr(text) if kind == "String" else text for kind, text in step.get("pattern", {}).items()]
        details += [key if value is True else f"{key}={value!r}" for key, value in settings.items()]
    return step["type"] + (f"({', '.join(details)})" if details else "")


def _token(text: str, number: int) -> str:
    return f'"{text[:_WIDEST]}"{"..." * (len(text) > _WIDEST)} {number}'


def _some(items: list[str], separator: str = ", ") -> str:
    return (separator.join(items[:_SHOWN]) or "none") + f", ... ({len(items):,} in all)" * (len(items) > _SHOWN)


def _token_lines(tokens: list[dict[str, Any]], columns: int) -> Iterator[str]:
    """Rows of coloured tokens, each above its id."""
    texts, ids = "", ""
    for token, colour in zip(tokens, cycle(_COLOURS)):
        text = printable(token["text"]).replace(" ", "␣")
        width = max(cell_width(text), len(str(token["id"]))) + 1
        if ids and len(ids) + width > columns:
            yield from (texts.rstrip(), ids.rstrip())
            texts, ids = "", ""
        texts += click.style(text, fg=16, bg=colour) + " " * (width - cell_width(text))
        ids += str(token["id"]).ljust(width)
    if ids:
        yield from (texts.rstrip(), ids.rstrip())
