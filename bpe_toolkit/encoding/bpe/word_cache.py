"""The ids of words that have been seen before.

A short word's slot holds its ids, with their number in the last byte. Otherwise that byte is zero, and the slot's value
says where in the arena the ids are, or is zero if they are not known yet.
"""

from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Unsigned
from bpe_toolkit._runtime.intrinsics import item_size, load64, store64
from bpe_toolkit._runtime.kernels import inline, kernel, subroutine
from bpe_toolkit.encoding.bpe.token_texts import TokenTexts
from bpe_toolkit.text.word_table import LONG, STRETCH, WordTable, claim, copied, find, has_room, key, new_table, reserve

SPARE_IDS = 16  # after the last id, for wide stores
LONGEST = 128  # a longer word is unlikely to come again

_ENTRY_ROOM = 8 * LONGEST
_MAX_WORDS, _MAX_ARENA = 900_000, 1 << 25  # beyond the vocabulary: about 100 MB a thread
_FEW_WORDS = 1 << 17  # up to here the cache grows fourfold, and then twofold
_COUNT_SHIFT = 56


def new_cache(words: TokenTexts) -> WordTable:
    """An empty cache with room for these words and some more."""
    return reserve(new_table(1 << 14, 1 << 16), len(words.ids) + 1024, len(words.data) + 16 * len(words.ids))


def add_whole_words(cache: WordTable, words: TokenTexts, dtype: np.dtype) -> None:
    """Make each of these spellings its own token, whatever merging it would give."""
    _add_whole_words(cache, words, np.append(words.ids, [0] * SPARE_IDS).astype(dtype))


def with_more_room(cache: WordTable, first: WordTable) -> WordTable:
    """A full cache, grown; or at its limit, begun again as a copy of the first."""
    (words, size), (first_words, first_size) = cache.used.item(), first.used.item()
    if words - first_words >= _MAX_WORDS or size - first_size >= _MAX_ARENA:
        return reserve(copied(first), STRETCH + 1, (STRETCH + 1) * _ENTRY_ROOM)  # a stretch claims its slots at once
    return reserve(cache, 3 * words if words <= _FEW_WORDS else 1, _ENTRY_ROOM)


@inline
def is_full(cache: WordTable) -> bool:
    return not has_room(cache, 1, _ENTRY_ROOM)


@inline
def knows_ids(slot: Any) -> bool:
    return slot.value != 0 or holds_ids(slot)


@inline
def holds_ids(slot: Any) -> bool:
    return slot.extra >> _COUNT_SHIFT != 0


@inline
def recall_held(slot: Any, ids: Unsigned, cursor: int) -> int:
    """As `recall`, for a slot that holds its ids. All that it might hold is written, which takes no branch."""
    store64(ids, cursor, slot.value)
    store64(ids, cursor + 8 // item_size(ids), slot.extra)
    return cursor + (slot.extra >> _COUNT_SHIFT)


@inline
def recall(cache: WordTable, slot: Any, ids: Unsigned, cursor: int) -> int:
    """Write the slot's ids from ids[cursor] on, and return where they end."""
    if holds_ids(slot):
        return recall_held(slot, ids, cursor)
    place, count = slot.value >> 32, slot.value & 0xFFFFFFFF
    for token in range(0, count, 8 // item_size(ids)):
        store64(ids, cursor + token, load64(cache.arena, place + token * item_size(ids)))
    return cursor + count


@subroutine
def remember(
    cache: WordTable, low: int, high: int, data: Bytes, start: int, end: int, ids: Unsigned, first: int, last: int
) -> None:
    """Cache data[start:end], which has this key, as ids[first:last], if there is room and it may well come again."""
    if has_room(cache, 1, end - start) and (end - start <= LONGEST or last - first == 1):
        slot = find(cache, low, high, data, start, end)
        if slot.high == 0:
            claim(cache, slot, low, high, data, start, end)
        fill(cache, slot, ids, first, last)


@inline
def fill(cache: WordTable, slot: Any, ids: Unsigned, first: int, last: int) -> None:
    """Give a claimed slot ids[first:last], if there is room for them."""
    count, size = last - first, (last - first) * item_size(ids)
    if slot.high < LONG and 0 < size < 16:
        slot.value = load64(ids, first)
        slot.extra = load64(ids, first + 8 // item_size(ids)) & ((1 << _COUNT_SHIFT) - 1) | count << _COUNT_SHIFT
    elif has_room(cache, 0, size):
        used = cache.used[0]
        slot.value = used.arena << 32 | count
        for token in range(0, count, 8 // item_size(ids)):
            store64(cache.arena, used.arena + token * item_size(ids), load64(ids, first + token))
        used.arena += size


@kernel
def _add_whole_words(cache: WordTable, words: TokenTexts, ids: Unsigned) -> None:
    for word in range(len(words.ids)):
        start, end = words.starts[word], words.ends[word]
        low, high = key(words.data, start, end)
        remember(cache, low, high, words.data, start, end, ids, word, word + 1)
