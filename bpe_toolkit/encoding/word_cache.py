"""Encoding a run of words. Most have been seen before, and cost one lookup.

A short word's slot holds its ids, with their number in the last byte. Otherwise that byte is zero, and the slot's value
says where in the arena the ids are. A new word is cut at its seams, since the pieces may be known though the whole is
not: that is what makes Chinese, or a document that no pattern splits, fast.
"""

from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Uint32s, Unsigned
from bpe_toolkit._runtime.intrinsics import item_size, load64, store64
from bpe_toolkit._runtime.jit import inline, kernel, signed
from bpe_toolkit.encoding.rules import Rules
from bpe_toolkit.encoding.search import Search, search_word
from bpe_toolkit.encoding.spellings import Spellings
from bpe_toolkit.encoding.tournament import Scratch, merge_word
from bpe_toolkit.text.word_table import LONG, WordTable, claim, fetch_batch, find, has_room, key, new_table, reserve

CACHE_FULL = -3
# Set in the key of text that was merged, where a whole word would be looked up in the vocabulary (ignore_merges).
MERGED = 1 << 61
SPARE_IDS = 16  # after the last id, for wide stores

_LONGEST_CACHED = 128
_ENTRY_ROOM = 8 * _LONGEST_CACHED
_MAX_WORDS, _MAX_ARENA = 1 << 20, 1 << 25  # about 100 MB a thread
_FEW_WORDS = 1 << 17  # up to here the cache grows fourfold, and then twofold
_COUNT_SHIFT = 56


def new_cache(words: Spellings) -> WordTable:
    """An empty cache with room for these words and some more."""
    return reserve(new_table(1 << 14, 1 << 16), len(words.ids) + 1024, len(words.data) + 16 * len(words.ids))


def add_whole_words(cache: WordTable, words: Spellings, dtype: np.dtype) -> None:
    """Make each of these spellings its own token, whatever merging it would give."""
    _seed(cache, words, np.append(words.ids, [0] * SPARE_IDS).astype(dtype))


def grown(cache: WordTable) -> WordTable | None:
    """A full cache with more room, or None if it has reached its limit."""
    words, size = cache.used.item()
    if words >= _MAX_WORDS or size >= _MAX_ARENA:
        return None
    return reserve(cache, 3 * words if words <= _FEW_WORDS else 1, _ENTRY_ROOM)


@kernel
def _seed(cache: WordTable, words: Spellings, ids: Unsigned) -> None:
    for word in range(len(words.ids)):
        start, end = words.starts[word], words.ends[word]
        low, high = key(words.data, start, end)
        _remember(cache, low, high, words.data, start, end, ids, word, word + 1)


@kernel
def encode_run(
    rules: Rules,
    search: Search,
    cache: WordTable,
    scratch: Scratch,
    word_mark: int,
    piece_mark: int,
    data: Bytes,
    starts: Uint32s,
    ends: Uint32s,
    ids: Unsigned,
    first_ids: Uint32s,
    first: int,
) -> tuple[int, int]:
    """Encode the words from `first` on, so that word i is ids[first_ids[i] : first_ids[i + 1]].

    Returns the word at which it stopped, and the failure that stopped it or else the number of ids.
    """
    cursor = signed(first_ids[first])
    while first < len(starts):
        size = fetch_batch(cache, data, starts, ends, first, word_mark)
        entry = 0
        while True:
            entry, cursor = _recall_while_home(cache, ids, first_ids, first, entry, size, cursor)
            if entry == size:
                break
            word, start, end = cache.batch[entry], signed(starts[first + entry]), signed(ends[first + entry])
            slot = find(cache, word.low, word.high, data, start, end)
            if slot.high != 0:
                cursor = _recall(cache, slot, ids, cursor)
            else:
                after = _encode_new(rules, search, cache, scratch, piece_mark, data, start, end, ids, cursor)
                if after < 0:
                    return first + entry, after
                _remember(cache, word.low, word.high, data, start, end, ids, cursor, after)
                cursor = after
            entry += 1
        first += size
    first_ids[first] = cursor
    return first, cursor


@inline
def _recall_while_home(
    cache: WordTable, ids: Unsigned, first_ids: Uint32s, first: int, entry: int, size: int, cursor: int
) -> tuple[int, int]:
    """The loop that does most of the work: words of the batch that are in their home slot, with their ids in it."""
    while entry < size:
        word = cache.batch[entry]
        slot = cache.slots[word.home]
        first_ids[first + entry] = cursor
        if (slot.low ^ word.low) | (slot.high ^ word.high) or not slot.extra >> _COUNT_SHIFT:
            break
        entry, cursor = entry + 1, _recall_inline(slot, ids, cursor)
    return entry, cursor


@kernel
def _encode_new(
    rules: Rules,
    search: Search,
    cache: WordTable,
    scratch: Scratch,
    piece_mark: int,
    data: Bytes,
    start: int,
    end: int,
    ids: Unsigned,
    first: int,
) -> int:
    """Write a word's ids from ids[first] on; return where they end, or a failure."""
    if not has_room(cache, 1, _ENTRY_ROOM):
        return CACHE_FULL
    cursor, piece_start = first, start
    while piece_start < end:
        piece_end = piece_start + 1
        while piece_end < end and rules.joinable[signed(data[piece_end - 1]) << 8 | signed(data[piece_end])]:
            piece_end += 1
        low, high = key(data, piece_start, piece_end)
        slot = find(cache, low, high | piece_mark, data, piece_start, piece_end)
        if slot.high != 0:
            cursor = _recall(cache, slot, ids, cursor)
        else:
            after = _merge(rules, search, scratch, data, piece_start, piece_end, ids, cursor)
            if after < 0:
                return after
            if piece_end - piece_start < end - start:
                _remember(cache, low, high | piece_mark, data, piece_start, piece_end, ids, cursor, after)
            cursor = after
        piece_start = piece_end
    return cursor


@inline
def _merge(
    rules: Rules, search: Search, scratch: Scratch, data: Bytes, start: int, end: int, ids: Unsigned, first: int
) -> int:
    after = search_word(search, rules.merges, data, start, end, ids, first) if len(search.tokens) else -1
    if after >= 0:
        return after
    count = merge_word(rules, scratch, data, start, end, signed(0), signed(0))
    for token in range(count):
        ids[first + token] = scratch.symbols[token].id
    return count if count < 0 else first + count


@inline
def _recall_inline(slot: Any, ids: Unsigned, cursor: int) -> int:
    store64(ids, cursor, slot.value)
    store64(ids, cursor + 8 // item_size(ids), slot.extra)
    return cursor + (slot.extra >> _COUNT_SHIFT)


@inline
def _recall(cache: WordTable, slot: Any, ids: Unsigned, cursor: int) -> int:
    if slot.extra >> _COUNT_SHIFT:
        return _recall_inline(slot, ids, cursor)
    place, count = slot.value >> 32, slot.value & 0xFFFFFFFF
    for token in range(0, count, 8 // item_size(ids)):
        store64(ids, cursor + token, load64(cache.arena, place + token * item_size(ids)))
    return cursor + count


@kernel
def _remember(
    cache: WordTable, low: int, high: int, data: Bytes, start: int, end: int, ids: Unsigned, first: int, last: int
) -> None:
    """Cache data[start:end] as ids[first:last], if there is room and it may well come again."""
    count, size = last - first, (last - first) * item_size(ids)
    if not has_room(cache, 1, end - start + size) or (end - start > _LONGEST_CACHED and count > 1):
        return
    slot = find(cache, low, high, data, start, end)
    claim(cache, slot, low, high, data, start, end)
    if high < LONG and 0 < size < 16:
        slot.value = load64(ids, first)
        slot.extra = load64(ids, first + 8 // item_size(ids)) & ((1 << _COUNT_SHIFT) - 1) | count << _COUNT_SHIFT
    else:
        used = cache.used[0]
        slot.value = used.arena << 32 | count
        for token in range(0, count, 8 // item_size(ids)):
            store64(cache.arena, used.arena + token * item_size(ids), load64(ids, first + token))
        used.arena += size
