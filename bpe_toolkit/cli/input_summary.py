"""What the commands that count words say of their inputs."""

from collections.abc import Mapping
from typing import Any

from bpe_toolkit._runtime.escaping import printable
from bpe_toolkit.cli.terminal import aligned, say

# The heading and the format of each column that a row of the mixture may have.
_COLUMNS = {
    "bytes": ("bytes", ","),
    "weight": ("weight", ",.3f"),
    "share": ("share", ".1%"),
    "tokens_before": ("tokens before", ","),
    "tokens_after": ("tokens after", ","),
}


def describe_text(summary: Mapping[str, Any]) -> str:
    """How much text was read.

    >>> describe_text({"sequences": {"records": 2, "bases": 5000, "n": 40}})
    '2 records with 5,000 bases (40 of them N)'
    """
    if sequences := summary.get("sequences"):
        records = "1 record" if sequences["records"] == 1 else f"{sequences['records']:,} records"
        if "residues" in sequences:
            return f"{records} with {sequences['residues']:,} residues"
        return f"{records} with {sequences['bases']:,} bases ({sequences['n']:,} of them N)"
    return f"{summary['distinct_words']:,} distinct words in {summary['bytes']:,} bytes"


def say_mixture(summary: Mapping[str, Any]) -> None:
    """Print a table of the inputs, if there are several."""
    rows = summary.get("mixture", [])
    if not rows:
        return
    columns = [["input", *(printable(row["name"]) for row in rows)]]
    for key, (heading, layout) in _COLUMNS.items():
        if any(key in row for row in rows):
            columns.append([heading, *(format(row[key], layout) if key in row else "" for row in rows)])
    for line in aligned(list(map(list, zip(*columns, strict=True)))):
        say(line)
