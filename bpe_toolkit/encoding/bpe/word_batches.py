"""The kernels that encode words that are already split.

Words go a batch at a time through four steps, so that none waits for another's memory: recall the hits, find or add the
slots of the few others, merge the new ones together, and write all ids in order. A long new word is cut at its split
points into *fragments*, which may be known though the whole is not: that makes Chinese fast, and a document that no
pattern splits.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Matrix, Uint32s, Unsigned
from bpe_toolkit._runtime.compiled import instruction, llvm
from bpe_toolkit._runtime.intrinsics import mix, repeated
from bpe_toolkit._runtime.kernels import inline, kernel, signed, subroutine
from bpe_toolkit._runtime.word_table import BATCH, NOWHERE
from bpe_toolkit.encoding.bpe.backtracking import SearchTables, search_word
from bpe_toolkit.encoding.bpe.merge_by_rank import MergeScratch, merge_word, new_merge_scratch
from bpe_toolkit.encoding.bpe.rules import WordRules
from bpe_toolkit.encoding.bpe.short_words import LANES, Lanes, load_lane, merge_lanes, new_lanes, write_lane
from bpe_toolkit.encoding.bpe.word_cache import (
    SPARE_IDS,
    CacheGeneration,
    CacheView,
    Hits,
    fill,
    new_hits,
    place_misses,
    recall,
    recall_hits,
)

SCRATCH_SYMBOLS = 1 << 12  # a scratch starts with room for so many

_SEED_KEY, _WORD_KEY = 0x4B33A62ED433D4A3, 0x2D358DCCAA6C78A5  # arbitrary bits, for each word's seed under dropout


class BpeTables(NamedTuple):
    """All the tables of a model that the kernels for words read."""

    rules: WordRules
    search: SearchTables
    fragment_mark: int  # in a fragment's key: MARK if a whole word is looked up in the vocabulary (ignore_merges)


class WordsAndIds(NamedTuple):
    """Some words, and room for their ids.

    Word i comes in as data[starts[i] : ends[i]], and goes out as ids[first_ids[i] : first_ids[i + 1]].
    """

    data: Bytes
    starts: Uint32s
    ends: Uint32s
    ids: Unsigned
    first_ids: Uint32s


class BpeScratch(NamedTuple):
    """The scratch for encoding words, which one thread at a time may use."""

    cache: CacheView
    hits: Hits
    lanes: Lanes
    merging: MergeScratch
    fragment_cache: CacheView  # a second view, as fragments are looked up in the midst of a batch of words
    fragment_hits: Hits
    fragments: Matrix[Uint32s]  # their bounds in the data, and their first ids


# Writes the ids of a word that the cache lacks, given its start, end and cursor. Returns their number or a failure.
_Fallback = Callable[[BpeTables, BpeScratch, WordsAndIds, int, int, int], int]


def new_bpe_scratch(generation: CacheGeneration, dtype: np.dtype) -> BpeScratch:
    merging, fragments = new_merge_scratch(SCRATCH_SYMBOLS), np.empty((2, BATCH + SPARE_IDS), np.uint32)
    view = generation.view
    return BpeScratch(view(), new_hits(dtype), new_lanes(), merging, view(), new_hits(dtype), fragments)


@kernel
def encode_words(tables: BpeTables, scratch: BpeScratch, words: WordsAndIds, mark: int, first: int) -> tuple[int, int]:
    """Encode the words from `first` on, with this mark in their keys. first_ids[first] must be set.

    Returns the word at which it stopped, and the failure of merge_word that stopped it or else the number of ids.
    """
    cursor = signed(words.first_ids[first])
    while first < len(words.starts) and cursor >= 0:
        starts, ends = words.starts[first : first + BATCH], words.ends[first:]
        batch = WordsAndIds(words.data, starts, ends, words.ids, words.first_ids[first:])
        done, cursor = _encode_batch(
            _encode_by_fragments, tables, scratch, scratch.cache, scratch.hits, batch, mark, cursor
        )
        first += done
    return first, cursor


@inline
def _encode_batch(
    fallback: _Fallback,
    tables: BpeTables,
    scratch: BpeScratch,
    cache: CacheView,
    hits: Hits,
    words: WordsAndIds,
    mark: int,
    cursor: int,
) -> tuple[int, int]:
    """Write the ids of up to BATCH words from the cursor on. Returns as encode_words does."""
    count = recall_hits(cache, words.data, words.starts, words.ends, mark, hits)
    misses, places, new = place_misses(cache, words.data, words.starts, words.ends, mark, count)
    _merge_new_words(tables.rules, scratch.lanes, cache, words, places, new, cursor)
    done = 0
    for miss in range(len(misses)):
        word = misses[miss]
        cursor = _copy_hits(hits, done, word, words, cursor)
        count = recall(cache, places[word], words.ids, cursor)
        if count == 0:
            count = fallback(tables, scratch, words, signed(words.starts[word]), signed(words.ends[word]), cursor)
            if count < 0:
                return word, count
            if places[word] != NOWHERE:
                fill(cache, places[word], words.ids, cursor, cursor + count)
        done, cursor = word + 1, cursor + count
    return len(words.starts), _copy_hits(hits, done, len(words.starts), words, cursor)


@subroutine
def _merge_new_words(
    rules: WordRules, lanes: Lanes, cache: CacheView, words: WordsAndIds, places: Int64s, new: Int64s, free: int
) -> None:
    """Fill the slots of those new words that fit in a lane. It overwrites `new`, and borrows the ids from `free` on."""
    taken = 0
    while taken < len(new):
        count = 0
        while taken < len(new) and count < LANES:
            word = new[count] = new[taken]
            count += load_lane(rules, lanes, count, words.data, signed(words.starts[word]), signed(words.ends[word]))
            taken += 1
        merge_lanes(rules, lanes, count)
        for lane in range(count):
            fill(cache, places[new[lane]], words.ids, free, write_lane(lanes, lane, words.ids, free))


@inline
def _copy_hits(hits: Hits, first: int, last: int, words: WordsAndIds, cursor: int) -> int:
    """Write the ids of the words from `first` up to `last`, and where each starts, `last` too. Returns that place."""
    start, end = signed(hits.first_ids[first]), signed(hits.first_ids[last])
    for word in range(first, last + 1, SPARE_IDS):
        _copy_adding(words.first_ids, word, hits.first_ids, word, cursor - start)
    for token in range(start, end + 1, SPARE_IDS):
        _copy_adding(words.ids, cursor + token - start, hits.ids, token, 0)
    return cursor + end - start


@instruction(items=SPARE_IDS)
def _copy_adding(target: Unsigned, index: int, source: Unsigned, first: int, amount: int) -> None:
    """target[index + k] = source[first + k] + amount, for k below SPARE_IDS. Their dtypes must agree."""
    return llvm(f"""
        {repeated("amount", SPARE_IDS)}
        %place = getelementptr $item, ptr %source, i64 %first
        %items = load <{SPARE_IDS} x $item>, ptr %place, align 1
        %sums = add <{SPARE_IDS} x $item> %items, %amount.all
        store <{SPARE_IDS} x $item> %sums, ptr %address, align 1
        ret void
    """)


@subroutine
def _encode_by_fragments(
    tables: BpeTables, scratch: BpeScratch, words: WordsAndIds, start: int, end: int, first: int
) -> int:
    """The fallback for a word: the search if it applies, or else encode its fragments as if they were words."""
    found = search_word(tables.search, tables.rules.merges, words.data, start, end, words.ids, first)
    if found:
        return found
    bounds, cursor = scratch.fragments[0], first
    while start < end:
        count, bounds[0] = 0, start
        while start < end and count < BATCH:
            start = bounds[count + 1] = _split_point(tables.rules, words.data, start, end)
            count += 1
        batch = WordsAndIds(words.data, bounds[:count], bounds[1:], words.ids, scratch.fragments[1])
        cache, hits = scratch.fragment_cache, scratch.fragment_hits
        _, cursor = _encode_batch(_merge, tables, scratch, cache, hits, batch, tables.fragment_mark, cursor)
        if cursor < 0:
            return cursor
    return cursor - first


@inline
def _split_point(rules: WordRules, data: Bytes, start: int, end: int) -> int:
    """The first place after `start` that no token spans, or else `end`."""
    at = start + 1
    while at < end and rules.joinable[signed(data[at - 1]) << 8 | signed(data[at])]:
        at += 1
    return at


@subroutine
def _merge(tables: BpeTables, scratch: BpeScratch, words: WordsAndIds, start: int, end: int, cursor: int) -> int:
    """The fallback for a fragment: the quickest method that can encode it."""
    rules, data = tables.rules, words.data
    count = search_word(tables.search, rules.merges, data, start, end, words.ids, cursor)
    if count:
        return count
    if load_lane(rules, scratch.lanes, 0, data, start, end):
        merge_lanes(rules, scratch.lanes, 1)
        return write_lane(scratch.lanes, 0, words.ids, cursor) - cursor
    count = merge_word(rules, scratch.merging, data, start, end, 0, 0)
    for token in range(count):
        words.ids[cursor + token] = scratch.merging.symbols[token].id
    return count


@kernel
def trace_words(
    rules: WordRules,
    scratch: MergeScratch,
    words: WordsAndIds,
    spans: Matrix[Int64s],
    dropout: int,
    seed: int,
    first: int,
) -> tuple[int, int]:
    """As encode_words, but every word is merged afresh, with dropout, and each token's span is kept."""
    cursor = signed(words.first_ids[first])
    for word in range(first, len(words.starts)):
        start, end = signed(words.starts[word]), signed(words.ends[word])
        count = merge_word(rules, scratch, words.data, start, end, dropout, mix(seed ^ _SEED_KEY, word + _WORD_KEY))
        if count < 0:
            return word, count
        for token in range(count):
            symbol = scratch.symbols[token]
            words.ids[cursor], spans[cursor, 0], spans[cursor, 1] = symbol.id, symbol.start, symbol.end
            cursor += 1
        words.first_ids[word + 1] = cursor
    return len(words.starts), cursor
