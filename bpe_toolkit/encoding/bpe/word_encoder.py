"""BPE on words that are already split, with one model's tables and the cache that its threads share."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Matrix, Uint32s, Unsigned, offsets
from bpe_toolkit._runtime.kernels import kernel, signed
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit._runtime.word_table import MARK
from bpe_toolkit.encoding.bpe.backtracking import search_tables
from bpe_toolkit.encoding.bpe.long_words import SECTION, encode_long_word
from bpe_toolkit.encoding.bpe.merge_by_rank import DROPOUT_SCALE, NO_SCRATCH, MergeScratch, growth, new_merge_scratch
from bpe_toolkit.encoding.bpe.rules import rules_of
from bpe_toolkit.encoding.bpe.token_texts import TokenTexts, token_lengths, token_texts
from bpe_toolkit.encoding.bpe.word_batches import (
    SCRATCH_SYMBOLS,
    BpeScratch,
    BpeTables,
    WordsAndIds,
    encode_words,
    new_bpe_scratch,
    trace_words,
)
from bpe_toolkit.encoding.bpe.word_cache import SPARE_IDS, CacheGeneration, WordCache, add_whole_words
from bpe_toolkit.model import Model

_KEPT_SYMBOLS = 1 << 18  # a scratch that has grown beyond this is not kept


class UnknownCharacter(Exception):
    """A character has no token. The one argument is its position in the data."""


class WordEncoder:
    """Turns words into ids. Safe to share among threads.

    Word i comes in as data[starts[i] : ends[i]], and goes out as ids[first_ids[i] : first_ids[i + 1]].
    """

    def __init__(self, model: Model, raw_bytes: bool, drop_unknown: bool) -> None:
        self._model, self._texts = model, token_texts(model, raw_bytes)
        self.rules = rules_of(model, self._texts, raw_bytes, drop_unknown)
        search = search_tables(model, self.rules, self._texts)
        self.tables = BpeTables(self.rules, search, MARK if model.ignore_merges else 0)
        self.dtype = np.dtype(np.uint16 if model.id_limit <= 1 << 16 else np.uint32)
        self.growth = growth(self.rules) if model.byte_fallback else 1  # the most ids that a byte can become
        seed = _CacheSeed(self.tables, self._texts, self.dtype, self.growth)
        self.cache = WordCache(seed.add_to, len(self._texts.ids), len(self._texts.data))

    @cached_property
    def lengths(self) -> Int64s:
        """By id, how many bytes of a word a token covers."""
        return token_lengths(self._model, self._texts)

    def encode(self, data: Bytes, starts: Uint32s, ends: Uint32s, threads: int = 1) -> tuple[Unsigned, Uint32s]:
        """The `ids` and `first_ids` of these words. The threads share a huge one."""
        if len(data) < 8 * SECTION or self.rules.alphabet.form_mask:
            return self._encode(data, starts, ends)

        def encode_section(start: int, end: int) -> Unsigned:
            bounds = np.array([[start], [end]], np.uint32)
            return self._encode(data, bounds[0], bounds[1], self.tables.fragment_mark)[0]

        def can_cut(at: int) -> bool:
            return not self.rules.alphabet.utf8 or data[at] & 0xC0 != 0x80

        parts, counts, done = [], [], 0
        for long in [*np.flatnonzero(ends - starts > 4 * SECTION).tolist(), len(starts)]:
            ids, first_ids = self._encode(data, starts[done:long], ends[done:long])
            parts.append(ids)
            counts.append(np.diff(first_ids))
            if long < len(starts):
                start, end = starts.item(long), ends.item(long)
                word = encode_long_word(encode_section, can_cut, self.lengths, start, end, threads)
                parts += word
                counts.append(np.array([sum(map(len, word))], np.uint32))
            done = long + 1
        return np.concatenate(parts), offsets(np.concatenate(counts)).astype(np.uint32)

    def trace(
        self, data: Bytes, starts: Uint32s, ends: Uint32s, dropout: float = 0.0, seed: int = 0
    ) -> tuple[Unsigned, Uint32s, Int64s]:
        """Merge every word afresh, with dropout if asked. Also gives each token's start and end in the data."""
        words, word = _with_room_for_ids(data, starts, ends, self.dtype, self.growth), 0
        spans, scratch = np.empty((len(words.ids), 2), np.int64), new_merge_scratch(SCRATCH_SYMBOLS)
        rate = round(dropout * DROPOUT_SCALE)
        while True:
            word, count = trace_words(self.rules, scratch, words, spans, rate, seed % 2**63, word)
            if count >= 0:
                return words.ids[:count], words.first_ids[: len(starts) + 1], spans[:count]
            scratch = _after_failure(scratch, count)

    def spans(self, data: Bytes, starts: Uint32s, ends: Uint32s, ids: Unsigned, first_ids: Uint32s) -> Int64s:
        """Each token's start and end in the data, given what `encode` returned."""
        spans, irregular = np.empty((len(ids), 2), np.int64), np.empty(len(starts), np.int64)
        words = WordsAndIds(data, starts, ends, ids, first_ids)
        irregular = irregular[: _spans_by_lengths(words, self.lengths, self._model.ignore_merges, spans, irregular)]
        if len(irregular):
            _, traced_firsts, traced = self.trace(data, starts[irregular], ends[irregular])
            shifts = first_ids[irregular].astype(np.int64) - traced_firsts[:-1]
            spans[np.arange(len(traced)) + shifts.repeat(np.diff(traced_firsts))] = traced
        return spans

    def _encode(self, data: Bytes, starts: Uint32s, ends: Uint32s, mark: int = 0) -> tuple[Unsigned, Uint32s]:
        self.cache.make_room()
        generation = self.cache.current
        try:
            scratch = generation.idle[BpeScratch].pop()
        except IndexError:
            scratch = new_bpe_scratch(generation, self.dtype)
        words = _with_room_for_ids(data, starts, ends, self.dtype, self.growth)
        count, grown = _encode_all(self.tables, scratch, words, mark)
        generation.idle[BpeScratch].append(grown if len(grown.merging.symbols) <= _KEPT_SYMBOLS else scratch)
        return words.ids[:count], words.first_ids[: len(starts) + 1]


@dataclass(frozen=True)
class _CacheSeed:
    """Puts the vocabulary in an empty cache, as its words are the commonest. Under ignore_merges, they must be."""

    tables: BpeTables
    texts: TokenTexts
    dtype: np.dtype
    growth: int

    def add_to(self, generation: CacheGeneration) -> None:
        ids, data = self.texts.ids, self.texts.data
        starts, ends = self.texts.starts.astype(np.uint32), self.texts.ends.astype(np.uint32)
        if self.tables.fragment_mark:
            add_whole_words(generation.view(), data, starts, ends, np.pad(ids.astype(self.dtype), (0, SPARE_IDS)))
        elif not self.tables.rules.alphabet.form_mask:
            words = _with_room_for_ids(data, starts, ends, self.dtype, self.growth)
            with suppress(UnknownCharacter):
                _encode_all(self.tables, new_bpe_scratch(generation, self.dtype), words, 0)


def _with_room_for_ids(data: Bytes, starts: Uint32s, ends: Uint32s, dtype: np.dtype, growth: int) -> WordsAndIds:
    size = ends.item(-1) - starts.item(0) if len(starts) else 0
    first_ids = np.empty(len(starts) + SPARE_IDS, np.uint32)
    first_ids[0] = 0
    return WordsAndIds(data, starts, ends, np.empty(size * growth + SPARE_IDS, dtype), first_ids)


def _encode_all(tables: BpeTables, scratch: BpeScratch, words: WordsAndIds, mark: int) -> tuple[int, BpeScratch]:
    """Run the kernel to the last word. Returns the number of ids, and the scratch as it has grown."""
    word = 0
    while True:
        word, count = encode_words(tables, scratch, words, mark, word)
        if count >= 0:
            return count, scratch
        scratch = scratch._replace(merging=_after_failure(scratch.merging, count))


def _after_failure(scratch: MergeScratch, failure: int) -> MergeScratch:
    """A scratch with the room that a kernel stopped for; or else raise what the kernel found."""
    detail = scratch.outcome["detail"].item()
    if failure == NO_SCRATCH:
        return new_merge_scratch(detail)
    raise UnknownCharacter(detail)


@kernel
def _spans_by_lengths(
    words: WordsAndIds, lengths: Int64s, whole_words: bool, spans: Matrix[Int64s], irregular: Int64s
) -> int:
    """Lay each word's tokens end to end. List and count the words that they do not cover exactly, as with an unk."""
    count = 0
    for word in range(len(words.starts)):
        at, end = signed(words.starts[word]), signed(words.ends[word])
        first, last = signed(words.first_ids[word]), signed(words.first_ids[word + 1])
        for token in range(first, last):
            spans[token, 0] = at
            at = spans[token, 1] = end if whole_words and last - first == 1 else at + lengths[words.ids[token]]
        irregular[count] = word
        count += at != end
    return count
