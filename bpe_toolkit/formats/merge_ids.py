"""The ids of the tokens in merges. Looking each up in a dictionary would be half of the time to load a tokenizer."""

from collections.abc import Collection
from itertools import chain
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Int64s, Matrix, padded, starts_of
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit._runtime.word_table import MARK, WordTable, claim, find, key, new_table

ABSENT = -1


def merge_ids(merges: list[Any], vocab: dict[str, int], prefix: str) -> Matrix[Int32s]:
    """A row for each merge: the ids of left, right and result, or ABSENT.

    The merges are all "a b" or all ["a", "b"], and every right part starts with the prefix.
    """
    is_spaced = merges and isinstance(merges[0], str)
    parts = _split_at_spaces(merges) if is_spaced else _end_to_end(list(chain.from_iterable(merges)))
    tokens, token_starts = _end_to_end(vocab)
    table = new_table(2 << len(vocab).bit_length(), len(tokens))
    ids, rows = np.fromiter(vocab.values(), np.int64, len(vocab)), np.empty((len(merges), 3), np.int32)
    _look_up(table, tokens, token_starts, ids, *parts, len(_utf8(prefix)), rows)
    return rows


def _end_to_end(texts: Collection[str]) -> tuple[Bytes, Int64s]:
    """The bytes of the texts, and where each starts; then where the last ends, which is at the padding."""
    data = padded(_utf8("".join(texts)))
    character_starts = np.flatnonzero(data & 0xC0 != 0x80)
    return data, character_starts[starts_of(texts)]


def _split_at_spaces(texts: list[str]) -> tuple[Bytes, Int64s]:
    """As `_end_to_end`, for the parts between spaces, without making a string of each."""
    spaced = _utf8(" ".join(["", *texts, ""]))
    spaces = np.flatnonzero(np.frombuffer(spaced, np.uint8) == ord(" "))
    return padded(spaced.translate(None, b" ")), spaces - np.arange(len(spaces))


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


@kernel
def _look_up(
    table: WordTable,
    tokens: Bytes,
    token_starts: Int64s,
    ids: Int64s,
    parts: Bytes,
    part_starts: Int64s,
    prefix_size: int,
    rows: Matrix[Int32s],
) -> None:
    """Fill the table with the tokens, and then the rows from it. Overwrites the parts."""
    for token in range(len(ids)):
        start, end = token_starts[token], token_starts[token + 1]
        low, high = key(table.salt, tokens, start, end)
        place = find(table, low, high | MARK, tokens, start, end)  # unmarked, an empty token would be an empty slot
        claim(table, place, low, high | MARK, tokens, start, end)
        table.slots[place].value = ids[token]
    for row in range(len(rows)):
        start, middle, end = part_starts[2 * row], part_starts[2 * row + 1], part_starts[2 * row + 2]
        rows[row, 0] = _id(table, parts, start, middle)
        rows[row, 1] = _id(table, parts, middle, end)
        for at in range(middle, end - prefix_size):  # the result lacks the right part's prefix
            parts[at] = parts[at + prefix_size]
        rows[row, 2] = _id(table, parts, start, end - prefix_size)


@inline
def _id(table: WordTable, data: Bytes, start: int, end: int) -> int:
    low, high = key(table.salt, data, start, end)
    slot = table.slots[find(table, low, high | MARK, data, start, end)]
    return slot.value if slot.high else ABSENT
