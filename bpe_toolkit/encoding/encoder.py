"""From a block of documents to ids: split, encode the words, and put the added tokens back between them."""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s, Unsigned, padded
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.encoding.bpe.word_encoder import UnknownCharacter, WordEncoder
from bpe_toolkit.encoding.short_text import MAX_SIZE, ShortTextEncoder
from bpe_toolkit.errors import EncodingError
from bpe_toolkit.model import Model
from bpe_toolkit.text.splitter import Splitter
from bpe_toolkit.text.words import Words


class Encoded(NamedTuple):
    """Document i is ids[starts[i] : starts[i + 1]]."""

    ids: Unsigned
    starts: Int64s
    unknown: int  # how many of the ids stand for unknown characters
    spans: Int64s | None  # on request, per id: the bytes of the block that it came from, in whole characters


class Encoder:
    """Safe to share among threads. It adds no template tokens."""

    def __init__(self, model: Model, splitter: Splitter, drop_unknown: bool = False) -> None:
        self.splitter = splitter
        self._words = WordEncoder(model, splitter.raw_bytes, drop_unknown)
        self.dtype = self._words.dtype
        self._tables = splitter.sole_pattern.tables() if splitter.sole_pattern else None
        self._idle: list[ShortTextEncoder] = []

    def encode(
        self, block: Block, *, dropout: float = 0.0, seed: int = 0, spans: bool = False, threads: int = 1
    ) -> Encoded:
        """`threads` share a huge word. With dropout, the result depends only on the block and the seed."""
        words = self.splitter.split(block, origins=spans)
        text = words.data, words.starts, words.ends
        try:
            if dropout:
                ids, first_ids, ranges = self._words.trace(*text, dropout, seed)
            else:
                ids, first_ids = self._words.encode(*text, threads=threads)
                ranges = self._words.spans(*text, ids, first_ids) if spans else np.empty(0, np.int64)
        except UnknownCharacter as unknown:
            raise self._unknown_character(block, unknown.args[0]) from None
        unknown_count = int(np.count_nonzero(ids == self._words.rules.unk)) if self._words.rules.unk >= 0 else 0

        starts = first_ids[np.searchsorted(words.starts, words.document_starts)].astype(np.int64)
        if len(words.added_ids):
            places = first_ids[np.searchsorted(words.starts, words.added_starts)].astype(np.int64)
            ids = np.insert(ids, places, words.added_ids)
            starts += np.searchsorted(words.added_starts, words.document_starts)
            if spans:
                ranges = np.insert(ranges, places, np.stack((words.added_starts, words.added_ends), axis=1), axis=0)
        return Encoded(ids, starts, unknown_count, _in_original(words, ranges) if spans else None)

    def encode_words(
        self, data: Bytes, starts: Uint32s, ends: Uint32s, whole_words: bool = True
    ) -> tuple[Unsigned, Uint32s]:
        """BPE on words that need no splitting. Word i becomes ids[first_ids[i] : first_ids[i + 1]]."""
        return self._words.encode(data, starts.astype(np.uint32), ends.astype(np.uint32), whole_words)

    def encode_text(self, text: bytes) -> list[int]:
        """One document, with the least delay."""
        if self._tables and 0 < len(text) <= MAX_SIZE and not self.splitter.needs_pipeline(text):
            try:
                short = self._idle.pop()
            except IndexError:
                short = ShortTextEncoder(self._tables, self._words)
            try:
                return short.encode(text)
            except UnknownCharacter:
                pass  # the block's error says where it is
            finally:
                self._idle.append(short)
        return self.encode(Block(padded(text), np.array([0, len(text)]))).ids.tolist()

    def _unknown_character(self, block: Block, position: int) -> EncodingError:
        words = self.splitter.split(block, origins=True)
        start, end = _in_original(words, np.array([[position, position + 1]]))[0].tolist()
        character = block.data[start:end].tobytes().decode(errors="backslashreplace")
        return EncodingError(
            f"{block.locate(start)}: the tokenizer has no token for {character!r} and no unk token; "
            'to leave such characters out, pass unknown="drop" or --unknown drop'
        )


def _in_original(words: Words, ranges: Int64s) -> Int64s:
    """Ranges of the normalized text as ranges of the block, widened to whole characters."""
    starts, ends = ranges[:, 0], ranges[:, 1]
    if words.origin_starts is not None and words.origin_ends is not None:
        return np.stack((words.origin_starts[starts], words.origin_ends[ends - 1]), axis=1).astype(np.int64)
    inside = words.data[: words.document_starts[-1] + 1] & 0xC0 == 0x80
    inside[words.document_starts] = False
    for edges, step in ((starts, -1), (ends, 1)):
        moving = np.flatnonzero(inside[edges])
        for _ in range(3):
            edges[moving] += step
            moving = moving[inside[edges[moving]]]
    return ranges
