"""The ids of all merges at once. With a dict, these three lookups per merge take most of a file's loading time."""

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Uint32s, offsets, padded
from bpe_toolkit._runtime.jit import kernel
from bpe_toolkit.text.word_table import NOWHERE, STRETCH, WordTable, new_table, place_words

ABSENT = -1

_IN_USE = 1 << 61  # without it, the key of the empty token would be that of an empty slot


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
    _look_up(table, data, starts[:known], ends[:known], ids[:known], True)
    _look_up(table, data, starts[known:], ends[known:], ids[known:], False)
    return np.column_stack((ids[known : len(tokens)].reshape(-1, 2), ids[len(tokens) :]))


@kernel
def _look_up(table: WordTable, data: Bytes, starts: Uint32s, ends: Uint32s, ids: Int32s, storing: bool) -> None:
    """Store the ids of these words, or else fetch them."""
    for first in range(0, len(starts), STRETCH):
        longest = len(data) if storing else -1
        places, _ = place_words(table, data, starts[first : first + STRETCH], ends[first:], _IN_USE, longest)
        for word in range(len(places)):
            if storing:
                table.slots[places[word]].value = ids[first + word]
            else:
                ids[first + word] = ABSENT if places[word] == NOWHERE else table.slots[places[word]].value
