"""bpe inspect"""

import shutil
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import click

from bpe_toolkit.cli.options import declared, json_option
from bpe_toolkit.cli.terminal import cell_width, print_json, printable
from bpe_toolkit.encoding.encode_options import TextOptions

_SHOWN = 8  # items of a list; --json has them all
_WIDEST = 40  # characters of a token in a list, or of a setting
_WIDEST_PATTERN = 300
_COLOURS = (153, 223, 157, 218, 183, 229)  # pale backgrounds of the 256-colour palette


@click.command("inspect", short_help="Show a tokenizer's summary and health, or how it cuts a text.")
@click.argument("tokenizer")
@click.option("--text", metavar="STRING", help="Also show the tokens of this text, with their ids.")
@declared(TextOptions)
@json_option
def command(tokenizer: str, text: str | None, as_json: bool, **options: Any) -> None:
    """Show a tokenizer's sizes, pipeline, special and longest tokens, and health.

    Health lists the tokens that no text encodes to, the bytes that have no token, and whatever versions 0.23 and 1.0
    of Hugging Face's tokenizers would refuse or read differently. The last line says whether llama.cpp can run it.
    """
    from bpe_toolkit.api.inspection import inspect

    report = inspect(tokenizer, text, **options)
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
    facts = [f"{report['vocab_size']:,} tokens", f"{report['merges']:,} merges"]
    if report["byte_level"]:
        facts.append("byte-level")
    if gaps:
        facts.append(f"{gaps:,} unused ids")
    yield "Vocabulary", ", ".join(facts)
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
    if report["llama_cpp"]:
        yield "llama.cpp", f"runs it, with tokenizer.ggml.pre = {report['llama_cpp']}"
    else:
        yield "llama.cpp", f"would give other ids: {report['llama_cpp_obstacle']}"


def _step(step: dict[str, Any]) -> str:
    """Such as Split(\\s+, behavior='Removed') or TemplateProcessing(<s> A)."""
    if "single" in step:
        details = [" ".join(setting["id"] for item in step["single"] for setting in item.values())]
    else:
        settings = {key: value for key, value in step.items() if value and key not in ("type", "pattern")}
        details = [
            repr(text) if kind == "String" else _shortened(text, _WIDEST_PATTERN)
            for kind, text in step.get("pattern", {}).items()
        ]
        details += [
            key if value is True else _shortened(f"{key}={value!r}", _WIDEST) for key, value in settings.items()
        ]
    return step["type"] + (f"({', '.join(details)})" if details else "")


def _token(text: str, number: int) -> str:
    return f'"{_shortened(text, _WIDEST)}" {number}'


def _shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[:width] + "..."


def _some(items: list[str], separator: str = ", ") -> str:
    shown = separator.join(items[:_SHOWN]) or "none"
    return shown if len(items) <= _SHOWN else f"{shown}, ... ({len(items):,} in all)"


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
