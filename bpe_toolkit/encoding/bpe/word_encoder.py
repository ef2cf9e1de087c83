"""BPE on words that are already split: the tables of one model, and a workspace for each thread that is using them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s, Unsigned, offsets
from bpe_toolkit.encoding.bpe.backtracking import search_for
from bpe_toolkit.encoding.bpe.long_words import PIECE, encode_long_word
from bpe_toolkit.encoding.bpe.merge_by_rank import DROPOUT_SCALE, NO_SCRATCH, Scratch, growth, new_scratch
from bpe_toolkit.encoding.bpe.rules import rules_of
from bpe_toolkit.encoding.bpe.token_texts import token_lengths, token_texts
from bpe_toolkit.encoding.bpe.word_cache import SPARE_IDS, add_whole_words, new_cache, with_more_room
from bpe_toolkit.encoding.bpe.word_runs import CACHE_FULL, Lexicon, Run, encode_run, trace_run
from bpe_toolkit.model import Model
from bpe_toolkit.text.word_table import MARK, WordTable, copied

_SCRATCH = 1 << 12


class UnknownCharacter(Exception):
    """Its one argument is the character's position in the data."""


@dataclass(slots=True)
class Workspace:
    cache: WordTable
    scratch: Scratch


class WordEncoder:
    """Word i comes in as data[starts[i] : ends[i]], and goes out as ids[first_ids[i] : first_ids[i + 1]]."""

    def __init__(self, model: Model, raw_bytes: bool, drop_unknown: bool) -> None:
        self._model = model
        self._spellings = token_texts(model, raw_bytes)
        self.rules = rules_of(model, self._spellings, raw_bytes, drop_unknown)
        search = search_for(model, self.rules, self._spellings)
        self.lexicon = Lexicon(self.rules, search, MARK if model.ignore_merges else 0)
        self.dtype = np.dtype(np.uint16 if model.id_limit <= 1 << 16 else np.uint32)
        self._growth = growth(self.rules) if model.byte_fallback else 1
        self._idle: list[Workspace] = []  # no lock, which a fork could leave held: pop and append are atomic

        # Every cache starts with the vocabulary, which holds the commonest words.
        self._first_cache = new_cache(self._spellings)
        if model.ignore_merges:
            add_whole_words(self._first_cache, self._spellings, self.dtype)
        elif not self.rules.alphabet.form_mask:
            self._cache_vocabulary()

    @cached_property
    def lengths(self) -> Int64s:
        return token_lengths(self._model, self._spellings)

    def encode(
        self, data: Bytes, starts: Uint32s, ends: Uint32s, whole_words: bool = True, threads: int = 1
    ) -> tuple[Unsigned, Uint32s]:
        """Without `whole_words`, a word is merged even if the model would look it up whole."""
        if len(data) < 8 * PIECE or self.rules.alphabet.form_mask:
            return self._encode_run(data, starts, ends, whole_words)

        def encode_range(start: int, end: int) -> Unsigned:
            return self._encode_run(data, np.array([start], np.uint32), np.array([end], np.uint32), False)[0]

        def can_cut(at: int) -> bool:
            return not self.rules.alphabet.utf8 or data[at] & 0xC0 != 0x80

        parts, counts, done = [], [], 0
        for long in [*np.flatnonzero(ends - starts > 4 * PIECE).tolist(), len(starts)]:
            ids, first_ids = self._encode_run(data, starts[done:long], ends[done:long], whole_words)
            parts.append(ids)
            counts.append(np.diff(first_ids))
            if long < len(starts):
                start, end = starts.item(long), ends.item(long)
                word = encode_long_word(encode_range, can_cut, self.lengths, start, end, threads)
                parts += word
                counts.append(np.array([sum(map(len, word))], np.uint32))
            done = long + 1
        return np.concatenate(parts), offsets(np.concatenate(counts)).astype(np.uint32)

    def trace(
        self, data: Bytes, starts: Uint32s, ends: Uint32s, dropout: float = 0.0, seed: int = 0
    ) -> tuple[Unsigned, Uint32s, Int64s]:
        """Merge every word afresh, with dropout if asked. Also gives each token's start and end in the data."""
        run, rate, word = self.new_run(data, starts, ends), round(dropout * DROPOUT_SCALE), 0
        spans = np.empty((len(run.ids), 2), np.int64)
        with self._workspace() as space:
            while True:
                word, count = trace_run(self.rules, space.scratch, run, spans, rate, seed % 2**63, word)
                if count >= 0:
                    return run.ids[:count], run.first_ids, spans[:count]
                self.recover(space, count)

    def spans(self, data: Bytes, starts: Uint32s, ends: Uint32s, ids: Unsigned, first_ids: Uint32s) -> Int64s:
        """Each token's start and end in the data, given what `encode` returned."""
        lengths, counts = self.lengths[ids], np.diff(first_ids)
        if self._model.ignore_merges:
            lengths[first_ids[:-1][counts == 1]] = (ends - starts)[counts == 1]
        bounds = offsets(lengths)
        word_bounds = bounds[first_ids]
        token_starts = bounds[:-1] + np.repeat(starts - word_bounds[:-1], counts)
        spans = np.stack((token_starts, token_starts + lengths), axis=1)
        if (irregular := np.diff(word_bounds) != ends - starts).any():
            spans[np.repeat(irregular, counts)] = self.trace(data, starts[irregular], ends[irregular])[2]
        return spans

    def new_run(self, data: Bytes, starts: Uint32s, ends: Uint32s) -> Run:
        size = int(ends[-1]) - int(starts[0]) if len(starts) else 0
        first_ids = np.empty(len(starts) + 1, np.uint32)
        first_ids[0] = 0
        return Run(data, starts, ends, np.empty(size * self._growth + SPARE_IDS, self.dtype), first_ids)

    def new_workspace(self) -> Workspace:
        return Workspace(copied(self._first_cache), new_scratch(_SCRATCH))

    def recover(self, space: Workspace, failure: int) -> None:
        """Give a kernel the room that it stopped for, or raise what it found."""
        detail = space.scratch.outcome.item()[0]
        if failure == CACHE_FULL:
            space.cache = with_more_room(space.cache, self._first_cache)
        elif failure == NO_SCRATCH:
            space.scratch = new_scratch(detail)
        else:
            raise UnknownCharacter(detail)

    def _cache_vocabulary(self) -> None:
        _, data, starts, ends = self._spellings
        self._idle.append(space := Workspace(self._first_cache, new_scratch(_SCRATCH)))
        with suppress(UnknownCharacter):
            self._encode_run(data, starts.astype(np.uint32), ends.astype(np.uint32), True)
        self._idle.clear()
        self._first_cache = space.cache

    def _encode_run(self, data: Bytes, starts: Uint32s, ends: Uint32s, whole_words: bool) -> tuple[Unsigned, Uint32s]:
        run, word = self.new_run(data, starts, ends), 0
        mark = 0 if whole_words else self.lexicon.piece_mark
        with self._workspace() as space:
            while True:
                word, count = encode_run(self.lexicon, space.cache, space.scratch, run, mark, word, len(starts))
                if count >= 0:
                    return run.ids[:count], run.first_ids
                self.recover(space, count)

    @contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        try:
            space = self._idle.pop()
        except IndexError:
            space = self.new_workspace()
        try:
            yield space
        finally:
            if len(space.scratch.symbols) > 64 * _SCRATCH:
                space.scratch = new_scratch(_SCRATCH)
            self._idle.append(space)
