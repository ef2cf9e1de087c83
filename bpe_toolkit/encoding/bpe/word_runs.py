"""The kernels that encode a run of words.

Words go a stretch at a time through three loops, so that none waits for another's memory: find each word's slot in the
cache, merge the new ones together, and write all their ids. A long new word is cut at its seams, since the pieces may
be known though the whole is not: that is what makes Chinese, or a document that no pattern splits, fast.
"""

from typing import NamedTuple

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Matrix, Uint32s, Unsigned
from bpe_toolkit._runtime.intrinsics import mix
from bpe_toolkit._runtime.kernels import inline, kernel, signed, subroutine
from bpe_toolkit.encoding.bpe.backtracking import Search, search_word
from bpe_toolkit.encoding.bpe.merge_by_rank import Scratch, enter, merge_entries, merge_word, write_ids
from bpe_toolkit.encoding.bpe.rules import Rules
from bpe_toolkit.encoding.bpe.word_cache import (
    LONGEST,
    fill,
    holds_ids,
    is_full,
    knows_ids,
    recall,
    recall_held,
    remember,
)
from bpe_toolkit.text.word_table import NOWHERE, SHORT, STRETCH, WordTable, find, key, place_words

CACHE_FULL = -3  # a failure, beside those of merge_word
_TOGETHER = 32  # new words that are merged in the same rounds


class Lexicon(NamedTuple):
    """What the threads share."""

    rules: Rules
    search: Search
    piece_mark: int  # for the key of merged text: MARK if a whole word is looked up in the vocabulary (ignore_merges)


class Run(NamedTuple):
    """Word i comes in as data[starts[i] : ends[i]], and goes out as ids[first_ids[i] : first_ids[i + 1]]."""

    data: Bytes
    starts: Uint32s
    ends: Uint32s
    ids: Unsigned
    first_ids: Uint32s


@kernel
def encode_run(
    lexicon: Lexicon, cache: WordTable, scratch: Scratch, run: Run, mark: int, first: int, last: int
) -> tuple[int, int]:
    """Encode the words from `first` up to `last`, with this mark in their keys.

    Returns the word at which it stopped, and the failure that stopped it or else the number of ids.
    """
    cursor = signed(run.first_ids[first])
    while first < last:
        starts = run.starts[first : min(first + STRETCH, last)]
        words = Run(run.data, starts, run.ends[first:], run.ids, run.first_ids[first:])
        places, new = place_words(cache, run.data, starts, words.ends, mark, LONGEST)
        for group in range(0, len(new), _TOGETHER):
            _merge_together(lexicon, cache, scratch, words, places, new[group : group + _TOGETHER], cursor)
        word, cursor = _recall_while_held(cache, words, places, 0, cursor)
        while word < len(places):
            if places[word] != NOWHERE and knows_ids(cache.slots[places[word]]):
                cursor = recall(cache, cache.slots[places[word]], run.ids, cursor)
            else:
                start, end = signed(starts[word]), signed(words.ends[word])
                cursor = _encode_by_pieces(lexicon, cache, scratch, words, mark, start, end, cursor)
                if cursor < 0:
                    return first + word, cursor
            word, cursor = _recall_while_held(cache, words, places, word + 1, cursor)
        first += len(places)
    run.first_ids[last] = cursor
    return last, cursor


@inline
def _merge_together(
    lexicon: Lexicon, cache: WordTable, scratch: Scratch, words: Run, places: Int64s, new: Int64s, free: int
) -> None:
    """Fill the slots of these new words, but for those that fail or are better taken by pieces.

    It overwrites `new`, and borrows the run's ids from `free` on.
    """
    rules, count = lexicon.rules, 0
    for number in range(len(new)):
        start, end = signed(words.starts[new[number]]), signed(words.ends[new[number]])
        if end - start > SHORT and (len(lexicon.search.tokens) or _seam(rules, words.data, start, end) < end):
            continue
        if enter(rules, scratch, count, words.data, start, end) == 0:
            new[count] = new[number]
            count += 1
    merge_entries(rules, scratch, count)
    for number in range(count):
        after = write_ids(scratch, number, words.ids, free)
        fill(cache, cache.slots[places[new[number]]], words.ids, free, after)


@inline
def _recall_while_held(cache: WordTable, words: Run, places: Int64s, word: int, cursor: int) -> tuple[int, int]:
    """Write the ids of words until one's slot does not hold them."""
    while word < len(places):
        place = places[word]
        words.first_ids[word] = cursor
        if place == NOWHERE or not holds_ids(cache.slots[place]):
            break
        word, cursor = word + 1, recall_held(cache.slots[place], words.ids, cursor)
    return word, cursor


@subroutine
def _encode_by_pieces(
    lexicon: Lexicon, cache: WordTable, scratch: Scratch, run: Run, mark: int, start: int, end: int, first: int
) -> int:
    """Write a word's ids from ids[first] on, and remember them; return where they end, or a failure."""
    if is_full(cache):
        return CACHE_FULL
    data, at, cursor = run.data, start, first
    while at < end:
        seam = _seam(lexicon.rules, data, at, end)
        low, high = key(data, at, seam)
        slot = find(cache, low, high | lexicon.piece_mark, data, at, seam)
        if knows_ids(slot):
            after = recall(cache, slot, run.ids, cursor)
        else:
            after = _merge(lexicon, scratch, run, at, seam, cursor)
            if after < 0:
                return after
            if seam - at < end - start:
                remember(cache, low, high | lexicon.piece_mark, data, at, seam, run.ids, cursor, after)
        at, cursor = seam, after
    low, high = key(data, start, end)
    remember(cache, low, high | mark, data, start, end, run.ids, first, cursor)
    return cursor


@inline
def _seam(rules: Rules, data: Bytes, start: int, end: int) -> int:
    """The first seam after `start`, or else `end`."""
    seam = start + 1
    while seam < end and rules.joinable[signed(data[seam - 1]) << 8 | signed(data[seam])]:
        seam += 1
    return seam


@inline
def _merge(lexicon: Lexicon, scratch: Scratch, run: Run, start: int, end: int, cursor: int) -> int:
    rules, search = lexicon.rules, lexicon.search
    after = search_word(search, rules.merges, run.data, start, end, run.ids, cursor) if len(search.tokens) else -1
    if after >= 0:
        return after
    count = merge_word(rules, scratch, run.data, start, end, 0, 0)
    for token in range(count):
        run.ids[cursor + token] = scratch.symbols[token].id
    return count if count < 0 else cursor + count


@kernel
def trace_run(
    rules: Rules, scratch: Scratch, run: Run, spans: Matrix[Int64s], dropout: int, seed: int, first: int
) -> tuple[int, int]:
    """As encode_run, but every word is merged afresh, with dropout, and each token's span is kept."""
    cursor = signed(run.first_ids[first])
    for word in range(first, len(run.starts)):
        word_seed = mix(seed ^ 0x4B33A62ED433D4A3, word + 0x2D358DCCAA6C78A5)
        start, end = signed(run.starts[word]), signed(run.ends[word])
        count = merge_word(rules, scratch, run.data, start, end, dropout, word_seed)
        if count < 0:
            return word, count
        for token in range(count):
            symbol = scratch.symbols[token]
            run.ids[cursor], spans[cursor, 0], spans[cursor, 1] = symbol.id, symbol.start, symbol.end
            cursor += 1
        run.first_ids[word + 1] = cursor
    return len(run.starts), cursor
