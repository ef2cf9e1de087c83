"""Rows of results, laid out as the tables that the terminal and the report show."""

from statistics import geometric_mean
from typing import NamedTuple

from bpe_toolkit.experiments.metrics import RARE_BELOW, RENYI_ORDER, Row


class Column(NamedTuple):
    """A metric as tables show it."""

    key: str
    heading: str  # tables break it at the space
    format: str
    meaning: str
    in_terminal: bool = True

    @property
    def title(self) -> str:
        return self.heading.replace("/ ", "/").replace("- ", "")

    def show(self, row: Row) -> str:
        return "-" if (value := row.get(self.key)) is None else _formatted(value, self.format)


COLUMNS = (
    Column("vocab_size", "Vocab", ",", "Tokens in the vocabulary, special ones included."),
    Column("tokens", "Tokens", ",", "Tokens that the corpus encodes to, with no template tokens."),
    Column("bytes_per_token", "Bytes/ token", ".3f", "Bytes of UTF-8, or bases, per token. Higher is more compact."),
    Column("characters_per_token", "Chars/ token", ".3f", "Unicode characters per token."),
    Column("tokens_per_word", "Tokens/ word", ",.3f", "A word is a run of anything but ASCII white space."),
    Column(
        "token_length_median", "Median length", ",", "Half of the text's tokens have at most this many bytes.", False
    ),
    Column("token_length_max", "Longest", ",", "The bytes of the longest token in the text.", False),
    Column("vocab_use", "Vocab use", ".1%", "The share of the vocabulary that occurs at least once."),
    Column("rare_tokens", "Rare", ",", f"Tokens that occur, but fewer than {RARE_BELOW} times."),
    Column("unreachable_tokens", "Unreach- able", ",", "Tokens that the merges never make from any text."),
    Column("shannon_efficiency", "Shannon eff.", ".3f", "The tokens' entropy over the log of the vocabulary size."),
    Column("renyi_efficiency", "Rényi eff.", ".3f", f"The same with Rényi's entropy of order {RENYI_ORDER}."),
    Column("unknown_rate", "Unknown", ".1%", "The share of the tokens that stand for characters the tokenizer lacks."),
    Column("round_trip_rate", "Round trip", ".1%", "The share of the documents that decode to their own text."),
)
LOSSY_NOTE = "loses text there, so its count may flatter it"

_UNITS = {None: "bytes", "dna": "bases", "protein": "residues"}
_ONLY_FOR_TEXT = ("characters_per_token", "tokens_per_word")


class Table(NamedTuple):
    """The results on one corpus."""

    corpus: str
    summary: str
    unit: str  # of the text's size
    columns: list[Column]
    rows: list[Row]
    baselines: list[Row]  # for sequences: the k-mers, shaped like rows


class RelativeCost(NamedTuple):
    """A tokenizer's tokens on a corpus, over those of the first tokenizer."""

    ratio: float | None  # None if either has no tokens
    is_lossy: bool
    is_best: bool = False  # the lowest of its column, among those that lose no text if there are any

    def __str__(self) -> str:
        return "-" if self.ratio is None else f"{self.ratio:.3f}"


class Overview(NamedTuple):
    """The table of each tokenizer's RelativeCost on each corpus, and last their geometric mean.

    That mean ranks the tokenizers alike whichever of them is the first.
    """

    headings: list[str]
    costs: dict[str, tuple[RelativeCost, ...]]  # by tokenizer

    @property
    def reference(self) -> str:
        return next(iter(self.costs))

    @property
    def has_losses(self) -> bool:
        return any(cost.is_lossy for costs in self.costs.values() for cost in costs)


def tables(rows: list[Row]) -> list[Table]:
    """A table for each corpus."""
    return [_table(corpus, of_corpus) for corpus, of_corpus in _by_corpus(rows).items()]


def overview(rows: list[Row]) -> Overview | None:
    """None if there is only one corpus."""
    if len(by_corpus := _by_corpus(rows)) < 2:
        return None
    columns = [[_cost(row, of_corpus[0]) for row in of_corpus] for of_corpus in by_corpus.values()]
    columns.append([_mean(costs) for costs in zip(*columns, strict=True)])
    names, lines = dict.fromkeys(row["tokenizer"] for row in rows), zip(*map(_with_best, columns), strict=True)
    return Overview([*by_corpus, "Mean"], dict(zip(names, lines, strict=True)))


def _by_corpus(rows: list[Row]) -> dict[str, list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row["corpus"], []).append(row)
    return grouped


def _cost(row: Row, reference: Row) -> RelativeCost:
    # Another seed holds out other text, which is not quite as long.
    scale = 1 if row.get("seed") == reference.get("seed") else reference["bytes"] / row["bytes"]
    ratio = scale * row["tokens"] / reference["tokens"] if row["tokens"] and reference["tokens"] else None
    return RelativeCost(ratio, bool(row["unknown_rate"]) or row["round_trip_rate"] < 1)


def _mean(costs: tuple[RelativeCost, ...]) -> RelativeCost:
    ratios = [cost.ratio for cost in costs if cost.ratio]
    return RelativeCost(
        geometric_mean(ratios) if len(ratios) == len(costs) else None, any(cost.is_lossy for cost in costs)
    )


def _with_best(costs: list[RelativeCost]) -> list[RelativeCost]:
    best = min(((cost.is_lossy, cost.ratio) for cost in costs if cost.ratio), default=None)
    return [cost._replace(is_best=len(costs) > 1 and (cost.is_lossy, cost.ratio) == best) for cost in costs]


def _table(corpus: str, rows: list[Row]) -> Table:
    baselines = {
        row["kmer"]: {"tokenizer": f"{row['kmer']}-mers", "bytes_per_token": row["kmer_bases_per_token"]}
        | {key.removeprefix("kmer_"): value for key, value in row.items() if key.startswith("kmer_")}
        for row in reversed(rows)
        if "kmer" in row
    }
    first, columns = rows[0], list(COLUMNS)
    unit = _UNITS[first.get("sequence")]
    if "sequence" in first:
        columns = [column for column in COLUMNS if column.key not in _ONLY_FOR_TEXT]
        columns = [column._replace(heading=column.heading.replace("Bytes", unit.title())) for column in columns]
    summary = f"{first['bytes']:,} {unit} in {first['documents']:,} document{'' if first['documents'] == 1 else 's'}"
    if first.get("gap_share"):
        summary += f"; gaps (N) are {_formatted(first['gap_share'], '.1%')} of the letters, and are left out"
    if len({row.get("seed") for row in rows}) > 1:
        summary += "; each seed holds out other text"
    return Table(corpus, summary, unit, columns, rows, [baselines[k] for k in sorted(baselines)])


def _formatted(value: float, format_spec: str) -> str:
    """One lost document in a million must not read as none."""
    text = format(value, format_spec)
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if 0 < value < 1 else text
