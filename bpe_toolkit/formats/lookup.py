"""The ids of all merges at once. With a dict, these three lookups per merge take most of a file's loading time."""

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Uint32s, offsets, padded
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.text.word_table import MARK, NOWHERE, STRETCH, WordTable, new_table, place_words

ABSENT = -1

_CLAIM_NONE = -1  # as the longest length: even the empty token is longer


def merge_ids(vocab: dict[str, int], parts: list[str]) -> Int32s:
    """For each two parts, their ids and that of both joined: ["a", "b"] gives [[0, 1, ABSENT]] in {"a": 0, "b": 1}."""
    tokens, known = [*vocab, *parts], len(vocab)
    data = padded("".join(tokens).encode())
    character_starts = np.flatnonzero(data & 0xC0 != 0x80)
    bounds = character_starts[offsets(np.fromiter(map(len, tokens), np.int64, len(tokens)))].astype(np.uint32)
    starts, ends = np.append(bounds[:-1], bounds[known:-1:2]), np.append(bounds[1:], bounds[known + 2 :: 2])

    ids = np.empty(len(starts), np.int32)
    ids[:known] = np.fromiter(vocab.values(), np.int32, known)
    table = new_table(1 << (2 * known).bit_length(), int(bounds[known]))
    _store(table, data, starts[:known], ends[:known], ids[:known])
    _fetch(table, data, starts[known:], ends[known:], ids[known:])
    return np.column_stack((ids[known : len(tokens)].reshape(-1, 2), ids[len(tokens) :]))


@kernel
def _store(table: WordTable, data: Bytes, starts: Uint32s, ends: Uint32s, ids: Int32s) -> None:
    for first in range(0, len(starts), STRETCH):
        places, _ = place_words(table, data, starts[first : first + STRETCH], ends[first:], MARK, len(data))
        for word in range(len(places)):
            table.slots[places[word]].value = ids[first + word]


@kernel
def _fetch(table: WordTable, data: Bytes, starts: Uint32s, ends: Uint32s, ids: Int32s) -> None:
    for first in range(0, len(starts), STRETCH):
        places, _ = place_words(table, data, starts[first : first + STRETCH], ends[first:], MARK, _CLAIM_NONE)
        for word in range(len(places)):
            ids[first + word] = ABSENT if places[word] == NOWHERE else table.slots[places[word]].value
