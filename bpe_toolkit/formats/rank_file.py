"""tiktoken's rank files: on each line a token in base64 and its rank, which is both its id and its priority."""

import base64
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.byte_level import BYTE_LEVEL, byte_level_split, to_byte_level
from bpe_toolkit.formats.reading import json_bytes, naming, parse_json, read_bytes
from bpe_toolkit.formats.schema import (
    brief,
    integer_below,
    map_of,
    optional,
    record,
    refuse,
    satisfying,
    string,
    token_id,
)
from bpe_toolkit.formats.vocabulary import merge_rows, read_vocab, with_added_tokens
from bpe_toolkit.model import MAX_IDS, AddedToken, Model
from bpe_toolkit.text.pattern.compiled import compile_pattern

_EMPTY_TOKEN = b"="  # as Whisper's rank file writes it
_SETTINGS = record(
    format_version=satisfying("1, or else a later bpe_toolkit is needed", lambda version: version == 1),
    pattern=string,
    special_tokens=map_of(token_id),
    rank_count=optional(integer_below(MAX_IDS + 1)),  # to notice a rank file that was cut short
)


@dataclass(frozen=True)
class RankFile:
    """The arguments of tiktoken.Encoding. The pattern is in tiktoken's syntax."""

    ranks: dict[bytes, int]
    pattern: str
    special_tokens: dict[str, int]

    def files(self, path: Path) -> dict[Path, bytes]:
        """The content of the rank file at this path, and of its settings."""
        lines = (b"%b %d\n" % (base64.b64encode(token) or _EMPTY_TOKEN, rank) for token, rank in self.ranks.items())
        settings = {"format_version": 1, "pattern": self.pattern, "special_tokens": self.special_tokens}
        return {path: b"".join(lines), settings_path(path): json_bytes(settings | {"rank_count": len(self.ranks)})}


def settings_path(path: Path) -> Path:
    """Where the pattern and the special tokens of a rank file are: gpt2.tiktoken.json for gpt2.tiktoken."""
    return path.with_name(path.name + ".json")


def read_settings(path: Path, rank_count: int) -> tuple[str, dict[str, int]]:
    """The pattern and the special tokens that go with a rank file of so many tokens."""
    data = read_bytes(path)
    with naming(path):
        settings = _SETTINGS(parse_json(data), "")
        if settings["rank_count"] not in (None, rank_count):
            refuse("rank_count", f"the rank file has {rank_count:,} tokens instead; restore it, or correct this count")
    return settings["pattern"], settings["special_tokens"]


def parse_ranks(data: bytes) -> dict[bytes, int]:
    """The rank of each token in a rank file."""
    ranks: dict[bytes, int] = {}
    for number, line in enumerate(data.splitlines(), 1):
        if not line.strip():
            continue
        try:
            text, digits = line.split()
            token, rank = b"" if text == _EMPTY_TOKEN else base64.b64decode(text, validate=True), int(digits)
        except ValueError:
            found = brief(line[:100].decode(errors="replace"))
            refuse(f"line {number}", f"expected a token in base64 and its rank, found {found}; is it a rank file?")
        if token in ranks:
            refuse(f"line {number}", f"{brief(token)} already has rank {ranks[token]}; remove one of its lines")
        ranks[token] = rank
    if not ranks:
        raise FormatError("holds no tokens; check that it is the right file")
    return ranks


def ranked_model(ranks: dict[bytes, int], pattern: str, special_tokens: Mapping[str, int]) -> Model:
    """The model that gives tiktoken's ids. The pattern is in Oniguruma's syntax.

    tiktoken takes a word that is a token whole. In others it joins the neighbours that make the token of lowest rank.
    """
    vocab = read_vocab({to_byte_level(token): rank for token, rank in ranks.items()}, "ranks")
    keeps_all = compile_pattern(pattern).unmatched_example() is None
    model = Model(
        vocab,
        merge_rows(_splits(vocab), vocab),
        pre_tokenizer=byte_level_split(pattern) if keeps_all else byte_level_split(pattern, "Removed", invert=True),
        decoder=BYTE_LEVEL,
        ignore_merges=True,
    )
    return with_added_tokens(model, [AddedToken(number, content) for content, number in special_tokens.items()])


def all_splits(vocab: Mapping[str, int]) -> list[tuple[str, str]]:
    """The merges of a ranked vocabulary: for each token by rank, every cut into two tokens, from left to right.

    >>> all_splits({"A": 0, "AA": 1, "AAA": 2})
    [('A', 'A'), ('A', 'AA'), ('AA', 'A')]
    """
    return list(_splits(vocab))


def _splits(vocab: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    lengths = set(map(len, vocab))  # spares a very long token nearly all of its cuts
    return (
        (token[:cut], token[cut:])
        for token in sorted(vocab, key=vocab.__getitem__)
        for cut in range(1, len(token))
        if cut in lengths and token[:cut] in vocab and token[cut:] in vocab
    )
