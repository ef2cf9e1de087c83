"""The kernels that encode a run of words.

Most words are in the cache, and cost one lookup. A new word is cut at its seams, since the pieces may be known though
the whole is not: that is what makes Chinese, or a document that no pattern splits, fast.
"""

from typing import NamedTuple

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s, Unsigned
from bpe_toolkit._runtime.intrinsics import mix
from bpe_toolkit._runtime.jit import inline, kernel, signed
from bpe_toolkit.encoding.rules import Rules
from bpe_toolkit.encoding.search import Search, search_word
from bpe_toolkit.encoding.tournament import Scratch, merge_word
from bpe_toolkit.encoding.word_cache import holds_ids, is_full, recall, recall_held, remember
from bpe_toolkit.text.word_table import WordTable, fetch_batch, find, key

CACHE_FULL = -3  # a failure, beside those of merge_word
# Set in the key of text that was merged, where a whole word would be looked up in the vocabulary (ignore_merges).
MERGED = 1 << 61


class Lexicon(NamedTuple):
    """What the threads share."""

    rules: Rules
    search: Search
    piece_mark: int  # MERGED or zero


class Run(NamedTuple):
    """Word i comes in as data[starts[i] : ends[i]], and goes out as ids[first_ids[i] : first_ids[i + 1]]."""

    data: Bytes
    starts: Uint32s
    ends: Uint32s
    ids: Unsigned
    first_ids: Uint32s


@kernel
def encode_run(
    lexicon: Lexicon, cache: WordTable, scratch: Scratch, run: Run, word_mark: int, first: int, last: int
) -> tuple[int, int]:
    """Encode the words from `first` up to `last`.

    Returns the word at which it stopped, and the failure that stopped it or else the number of ids.
    """
    cursor = signed(run.first_ids[first])
    while first < last:
        size = fetch_batch(cache, run.data, run.starts[:last], run.ends, first, word_mark)
        entry, cursor = _recall_while_home(cache, run, first, signed(0), size, cursor)
        while entry < size:
            word, start, end = cache.batch[entry], signed(run.starts[first + entry]), signed(run.ends[first + entry])
            slot = find(cache, word.low, word.high, run.data, start, end)
            if slot.high != 0:
                after = recall(cache, slot, run.ids, cursor)
            else:
                after = _encode_new(lexicon, cache, scratch, run, start, end, cursor)
                if after < 0:
                    return first + entry, after
                remember(cache, word.low, word.high, run.data, start, end, run.ids, cursor, after)
            entry, cursor = _recall_while_home(cache, run, first, entry + 1, size, after)
        first += size
    run.first_ids[last] = cursor
    return last, cursor


@inline
def _recall_while_home(cache: WordTable, run: Run, first: int, entry: int, size: int, cursor: int) -> tuple[int, int]:
    """The loop that does most of the work: words of the batch that are in their home slot, with their ids in it."""
    while entry < size:
        word = cache.batch[entry]
        slot = cache.slots[word.home]
        run.first_ids[first + entry] = cursor
        if (slot.low ^ word.low) | (slot.high ^ word.high) or not holds_ids(slot):
            break
        entry, cursor = entry + 1, recall_held(slot, run.ids, cursor)
    return entry, cursor


@kernel
def _encode_new(
    lexicon: Lexicon, cache: WordTable, scratch: Scratch, run: Run, start: int, end: int, cursor: int
) -> int:
    """Write a word's ids from the cursor on, piece by piece; return where they end, or a failure."""
    if is_full(cache):
        return CACHE_FULL
    data, joinable, length = run.data, lexicon.rules.joinable, end - start
    while start < end:
        seam = start + 1
        while seam < end and joinable[signed(data[seam - 1]) << 8 | signed(data[seam])]:
            seam += 1
        low, high = key(data, start, seam)
        high |= lexicon.piece_mark
        slot = find(cache, low, high, data, start, seam)
        if slot.high != 0:
            after = recall(cache, slot, run.ids, cursor)
        else:
            after = _merge(lexicon, scratch, run, start, seam, cursor)
            if after < 0:
                return after
            if seam - start < length:  # the caller remembers the whole
                remember(cache, low, high, data, start, seam, run.ids, cursor, after)
        start, cursor = seam, after
    return cursor


@inline
def _merge(lexicon: Lexicon, scratch: Scratch, run: Run, start: int, end: int, cursor: int) -> int:
    rules, search = lexicon.rules, lexicon.search
    after = search_word(search, rules.merges, run.data, start, end, run.ids, cursor) if len(search.tokens) else -1
    if after >= 0:
        return after
    count = merge_word(rules, scratch, run.data, start, end, signed(0), signed(0))
    for token in range(count):
        run.ids[cursor + token] = scratch.symbols[token].id
    return count if count < 0 else cursor + count


@kernel
def trace_run(
    rules: Rules, scratch: Scratch, run: Run, spans: Int64s, dropout: int, seed: int, first: int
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
