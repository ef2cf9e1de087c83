"""The ids of all merges at once. With a dict, these three lookups per merge take most of a file's loading time."""

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Int64s, offsets, padded
from bpe_toolkit._runtime.jit import kernel
from bpe_toolkit.text.word_table import BATCH, WordTable, claim, fetch_batch, find, new_table

ABSENT = -1

_IN_USE = 1 << 60  # without it, the key of the empty token would be that of an empty slot


def merge_ids(vocab: dict[str, int], parts: list[str]) -> Int32s:
    """For each two parts, their ids and that of both joined: ["a", "b"] gives [[0, 1, ABSENT]] in {"a": 0, "b": 1}."""
    tokens, known = [*vocab, *parts], len(vocab)
    data = padded("".join(tokens).encode())
    character_starts = np.flatnonzero(data & 0xC0 != 0x80)
    bounds = character_starts[offsets(np.fromiter(map(len, tokens), np.int64, len(tokens)))]
    starts, ends = np.append(bounds[:-1], bounds[known:-1:2]), np.append(bounds[1:], bounds[known + 2 :: 2])

    ids = np.empty(len(starts), np.int32)
    ids[:known] = np.fromiter(vocab.values(), np.int32, known)
    _look_up(new_table(1 << (2 * known).bit_length(), int(bounds[known])), data, starts, ends, known, ids)
    return np.column_stack((ids[known : len(tokens)].reshape(-1, 2), ids[len(tokens) :]))


@kernel
def _look_up(table: WordTable, data: Bytes, starts: Int64s, ends: Int64s, known: int, ids: Int32s) -> None:
    """Store the ids of the first `known` words, and fetch those of the rest."""
    for first in range(0, len(starts), BATCH):
        for entry in range(fetch_batch(table, data, starts, ends, first, _IN_USE)):
            word, key = first + entry, table.batch[entry]
            slot = find(table, key.low, key.high, data, starts[word], ends[word])
            if word < known:
                claim(table, slot, key.low, key.high, data, starts[word], ends[word])
                slot.value = ids[word]
            else:
                ids[word] = slot.value if slot.high else ABSENT
