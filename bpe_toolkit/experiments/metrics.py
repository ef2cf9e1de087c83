"""From counts of tokens to the figures of a row, and how tables show them."""

import math
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s

Row = dict[str, Any]

RENYI_ORDER = 2.5
RARE_BELOW = 10


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def usage(counts: Int64s, vocab_size: int) -> Row:
    """How evenly a vocabulary is used. The counts 2, 1, 1 in one of 4 have a Shannon efficiency of 1.5 / 2 bits."""
    used = counts[counts > 0]
    shares = used / used.sum()
    most = math.log(vocab_size) if len(used) else 0
    shannon = -float((shares * np.log(shares)).sum())
    renyi = math.log((shares**RENYI_ORDER).sum() or 1) / (1 - RENYI_ORDER)
    return {
        "vocab_use": ratio(len(used), vocab_size),
        "rare_tokens": int((used < RARE_BELOW).sum()),
        "shannon_efficiency": ratio(abs(shannon), most),
        "renyi_efficiency": ratio(abs(renyi), most),
    }


class Column(NamedTuple):
    key: str
    heading: str  # a terminal breaks it at the space
    format: str
    meaning: str

    @property
    def title(self) -> str:
        return self.heading.replace("/ ", "/").replace("- ", "")

    def show(self, row: Row) -> str:
        if (value := row.get(self.key)) is None:
            return "-"
        text = format(value, self.format)
        # One lost document in a million must not read as none.
        return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if 0 < value < 1 else text


COLUMNS = (
    Column("vocab_size", "Vocab", ",", "Tokens in the vocabulary, special ones included."),
    Column("tokens", "Tokens", ",", "Tokens that the corpus encodes to, with no template tokens."),
    Column("bytes_per_token", "Bytes/ token", ".3f", "Bytes of UTF-8, or bases, per token. Higher is more compact."),
    Column("tokens_per_word", "Tokens/ word", ",.3f", "A word is a run of anything but ASCII white space."),
    Column("vocab_use", "Vocab use", ".1%", "The share of the vocabulary that occurs at least once."),
    Column("rare_tokens", "Rare", ",", f"Tokens that occur, but fewer than {RARE_BELOW} times."),
    Column("unreachable_tokens", "Unreach- able", ",", "Tokens that the merges never make from any text."),
    Column("shannon_efficiency", "Shannon eff.", ".3f", "The tokens' entropy over the log of the vocabulary size."),
    Column("renyi_efficiency", "Rényi eff.", ".3f", f"The same with Rényi's entropy of order {RENYI_ORDER}."),
    Column("unknown_rate", "Unknown", ".1%", "The share of the tokens that stand for characters the tokenizer lacks."),
    Column("round_trip_rate", "Round trip", ".1%", "The share of the documents that decode to their own text."),
)


class Table(NamedTuple):
    """The results on one corpus."""

    corpus: str
    summary: str
    columns: list[Column]
    rows: list[Row]
    baselines: list[Row]  # for DNA: the k-mers, shaped like rows


def tables(rows: list[Row]) -> list[Table]:
    corpora = dict.fromkeys(row["corpus"] for row in rows)
    return [_table(corpus, [row for row in rows if row["corpus"] == corpus]) for corpus in corpora]


def _table(corpus: str, rows: list[Row]) -> Table:
    baselines = {
        row["kmer"]: {"tokenizer": f"{row['kmer']}-mers", "bytes_per_token": row["kmer_bases_per_token"]}
        | {key.removeprefix("kmer_"): value for key, value in row.items() if key.startswith("kmer_")}
        for row in rows
        if "kmer" in row
    }
    columns, unit = list(COLUMNS), "bytes"
    if all("kmer" in row for row in rows):  # a genome has no words
        columns = [c._replace(heading=c.heading.replace("Bytes", "Bases")) for c in COLUMNS if "word" not in c.key]
        unit = "bases"
    size, documents = rows[0]["bytes"], rows[0]["documents"]
    summary = f"{size:,} {unit} in {documents:,} document{'s' * (documents != 1)}"
    return Table(corpus, summary, columns, rows, [baselines[k] for k in sorted(baselines)])
