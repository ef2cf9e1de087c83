"""The kernels that encode words that are already split.

Words go a batch at a time through three loops, so that none waits for another's memory: find each word's slot in the
cache, merge the new ones together, and write all their ids. A long new word is cut at its split points into
*fragments*, which may be known though the whole is not: that makes Chinese fast, and a document that no pattern splits.
"""

from typing import NamedTuple

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Matrix, Uint32s, Unsigned
from bpe_toolkit._runtime.intrinsics import mix
from bpe_toolkit._runtime.kernels import inline, kernel, signed, subroutine
from bpe_toolkit._runtime.word_table import BATCH, NOWHERE, SHORT, key
from bpe_toolkit.encoding.bpe.backtracking import SearchTables, search_word
from bpe_toolkit.encoding.bpe.merge_by_rank import MergeScratch, add_word, merge_word, merge_words, write_ids
from bpe_toolkit.encoding.bpe.rules import Rules
from bpe_toolkit.encoding.bpe.word_cache import LONGEST, CacheView, fill, place_word, place_words, recall, recall_held

_TOGETHER = 32  # new words that are merged in the same rounds
_SEED_KEY, _WORD_KEY = 0x4B33A62ED433D4A3, 0x2D358DCCAA6C78A5  # arbitrary bits, for each word's seed under dropout


class BpeTables(NamedTuple):
    """All that kernels read of a model."""

    rules: Rules
    search: SearchTables
    fragment_mark: int  # in a fragment's key: MARK if a whole word is looked up in the vocabulary (ignore_merges)


class WordsAndIds(NamedTuple):
    """Word i comes in as data[starts[i] : ends[i]], and goes out as ids[first_ids[i] : first_ids[i + 1]]."""

    data: Bytes
    starts: Uint32s
    ends: Uint32s
    ids: Unsigned
    first_ids: Uint32s


@kernel
def encode_words(
    tables: BpeTables, cache: CacheView, scratch: MergeScratch, words: WordsAndIds, mark: int, first: int, last: int
) -> tuple[int, int]:
    """Encode the words from `first` up to `last`, with this mark in their keys. first_ids[first] must be set.

    Returns the word at which it stopped, and the failure of merge_word that stopped it or else the number of ids.
    """
    cursor = signed(words.first_ids[first])
    while first < last:
        starts = words.starts[first : min(first + BATCH, last)]
        batch = WordsAndIds(words.data, starts, words.ends[first:], words.ids, words.first_ids[first:])
        places, new = place_words(cache, batch.data, starts, batch.ends, mark)
        for group in range(0, len(new), _TOGETHER):
            _merge_together(tables, cache, scratch, batch, places, new[group : group + _TOGETHER], cursor)
        word, cursor = _recall_while_held(cache, batch, places, 0, cursor)
        while word < len(places):
            count = recall(cache, places[word], batch.ids, cursor)
            if count == 0:
                count = _encode_by_fragments(tables, cache, scratch, batch, word, cursor)
                if count < 0:
                    return first + word, count
                if places[word] != NOWHERE:
                    fill(cache, places[word], batch.ids, cursor, cursor + count)
            word, cursor = _recall_while_held(cache, batch, places, word + 1, cursor + count)
        first += len(places)
    words.first_ids[last] = cursor
    return last, cursor


@inline
def _merge_together(
    tables: BpeTables,
    cache: CacheView,
    scratch: MergeScratch,
    words: WordsAndIds,
    places: Int64s,
    new: Int64s,
    free: int,
) -> None:
    """Fill the slots of these new words, but for those that fail or are better taken by fragments.

    It overwrites `new`, and borrows the ids from `free` on.
    """
    rules, count = tables.rules, 0
    for number in range(len(new)):
        start, end = signed(words.starts[new[number]]), signed(words.ends[new[number]])
        if end - start > SHORT and (len(tables.search.tokens) or _split_point(rules, words.data, start, end) < end):
            continue
        if add_word(rules, scratch, count, words.data, start, end) == 0:
            new[count] = new[number]
            count += 1
    merge_words(rules, scratch, count)
    for number in range(count):
        fill(cache, places[new[number]], words.ids, free, write_ids(scratch, number, words.ids, free))


@inline
def _recall_while_held(cache: CacheView, words: WordsAndIds, places: Int64s, word: int, cursor: int) -> tuple[int, int]:
    """Write the ids of words until one's slot does not hold them."""
    while word < len(places):
        place = places[word]
        words.first_ids[word] = cursor
        count = 0 if place == NOWHERE else recall_held(cache, place, words.ids, cursor)
        if count == 0:
            break
        word, cursor = word + 1, cursor + count
    return word, cursor


@subroutine
def _encode_by_fragments(
    tables: BpeTables, cache: CacheView, scratch: MergeScratch, words: WordsAndIds, word: int, first: int
) -> int:
    """Write a word's ids from ids[first] on, and return their number or a failure."""
    data, start, end, cursor = words.data, signed(words.starts[word]), signed(words.ends[word]), first
    while start < end:
        stop, place = _split_point(tables.rules, data, start, end), NOWHERE
        if stop - start <= LONGEST:
            low, high = key(cache.table.salt, data, start, stop)
            place, _ = place_word(cache, low, high | tables.fragment_mark, data, start, stop, True)
        count = recall(cache, place, words.ids, cursor)
        if count == 0:
            count = _merge(tables, scratch, words, start, stop, cursor)
            if count < 0:
                return count
            if place != NOWHERE:
                fill(cache, place, words.ids, cursor, cursor + count)
        start, cursor = stop, cursor + count
    return cursor - first


@inline
def _split_point(rules: Rules, data: Bytes, start: int, end: int) -> int:
    """The first place after `start` that no token spans, or else `end`."""
    at = start + 1
    while at < end and rules.joinable[signed(data[at - 1]) << 8 | signed(data[at])]:
        at += 1
    return at


@inline
def _merge(tables: BpeTables, scratch: MergeScratch, words: WordsAndIds, start: int, end: int, cursor: int) -> int:
    """Write the ids of data[start:end] from the cursor on, and return their number or a failure."""
    rules, search = tables.rules, tables.search
    count = search_word(search, rules.merges, words.data, start, end, words.ids, cursor) if len(search.tokens) else 0
    if count == 0:
        count = merge_word(rules, scratch, words.data, start, end, 0, 0)
        for token in range(count):
            words.ids[cursor + token] = scratch.symbols[token].id
    return count


@kernel
def trace_words(
    rules: Rules, scratch: MergeScratch, words: WordsAndIds, spans: Matrix[Int64s], dropout: int, seed: int, first: int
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
