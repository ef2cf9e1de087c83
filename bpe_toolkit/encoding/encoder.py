"""From a block of documents to ids: split, encode the words, and put the added tokens back between them."""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Matrix, Uint32s, Unsigned
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.encoding.assembly import END, PROGRESS, Boundaries, IdBuffers, Surround, assemble, surround_of
from bpe_toolkit.encoding.bpe.word_batches import WordsAndIds
from bpe_toolkit.encoding.bpe.word_encoder import UnknownCharacter, WordEncoder
from bpe_toolkit.encoding.single_pass import MAX_ADDED, PassScratch, encode_in_one_pass, new_pass_scratch, pass_tables
from bpe_toolkit.errors import EncodingError
from bpe_toolkit.model import Model
from bpe_toolkit.text.splitter import Splitter
from bpe_toolkit.text.words import Words

_MAX_ONE_PASS = 1 << 31  # bytes; positions have 32 bits, and the general path says what to do about more


class Encoded(NamedTuple):
    """A block's ids. Document i is ids[starts[i] : starts[i + 1]]."""

    ids: Unsigned
    starts: Int64s
    unknown: int  # how many of the ids stand for unknown characters
    spans: Int64s | None  # on request, per id: the bytes of the block that it came from, in whole characters
    added: Int64s  # where among the ids the added tokens are that the text held


class Encoder:
    """Turns blocks of text into ids. Safe to share among threads. It knows nothing of the post-processor."""

    def __init__(self, model: Model, splitter: Splitter, drop_unknown: bool = False) -> None:
        self.splitter, self._id_limit = splitter, model.id_limit
        self.words = WordEncoder(model, splitter.raw_bytes, drop_unknown)
        self.dtype = self.words.dtype
        self.pass_tables = pass_tables(splitter.simple, self.words.tables)
        self.takes_one_pass = self.pass_tables is not None and not len(self.pass_tables.changing_bytes)  # as a rule

    @cached_property
    def ints(self) -> list[int]:
        """Every id, so that a list of ids needs no new objects."""
        return list(range(self._id_limit))

    def expect(self, size: int, threads: int = 1) -> None:
        """Say that about so many bytes of text will follow, which saves growing the word cache step by step."""
        self.words.cache.expect(size, threads)

    def encode(
        self,
        block: Block,
        *,
        before: tuple[int, ...] = (),
        after: tuple[int, ...] = (),
        dropout: float = 0.0,
        seed: int = 0,
        spans: bool = False,
        threads: int = 1,
    ) -> Encoded:
        """The ids of each document, between `before` and `after`, which have the span 0 to 0.

        `threads` share a huge word. With dropout, the result depends only on the block and the seed.
        """
        surround = surround_of(before, after, block.continues, block.unfinished)
        if not (dropout or spans) and (encoded := self._in_one_pass(block, surround)):
            return encoded
        words = self.splitter.split(block, origins=spans)
        text = words.data, words.starts, words.ends
        try:
            if dropout:
                ids, first_ids, ranges = self.words.trace(*text, dropout, seed)
            else:
                ids, first_ids = self.words.encode(*text, threads)
                ranges = self.words.spans(*text, ids, first_ids) if spans else np.empty(0, np.int64)
        except UnknownCharacter as unknown:
            raise self._unknown_character(block, unknown.args[0]) from None

        boundaries = Boundaries(
            words.document_starts.astype(np.int64), words.added_starts, words.added_ids.view("u4"), surround
        )
        more = len(boundaries.added_ids) + _surrounding_ids(block, surround)
        out = _new_output(np.empty(len(ids) + more, self.dtype) if more else ids, block, len(boundaries.added_ids))
        assemble(WordsAndIds(*text, ids, first_ids), self.words.rules.unk, boundaries, out, END)
        encoded = _finished(out)
        return encoded._replace(spans=_all_spans(encoded, words, ranges, surround)) if spans else encoded

    def _in_one_pass(self, block: Block, surround: Surround) -> Encoded | None:
        if self.pass_tables is None or (size := block.size) > _MAX_ONE_PASS:
            return None
        self.words.cache.make_room()
        generation = self.words.cache.current
        try:
            scratch = generation.idle[PassScratch].pop()
        except IndexError:
            scratch = new_pass_scratch(self.words, generation)
        ids = np.empty(size * self.words.growth + _surrounding_ids(block, surround), self.dtype)
        out = _new_output(ids, block, min(size, MAX_ADDED))
        is_done = encode_in_one_pass(self.pass_tables, scratch, block.data, block.starts, surround, out)
        generation.idle[PassScratch].append(scratch)
        return _finished(out) if is_done else None

    def _unknown_character(self, block: Block, position: int) -> EncodingError:
        words = self.splitter.split(block, origins=True)
        start, end = _in_original(words, np.array([[position, position + 1]]))[0].tolist()
        character = block.data[start:end].tobytes().decode(errors="backslashreplace")
        return EncodingError(
            f"{block.locate(start)}: the tokenizer has no token for {character!r} and no unk token; "
            'to leave such characters out, pass unknown="drop" or --unknown drop'
        )


def _surrounding_ids(block: Block, surround: Surround) -> int:
    """At most how many there are."""
    return (len(block.starts) - 1) * (len(surround.before) + len(surround.after))


def _new_output(ids: Unsigned, block: Block, added: int) -> IdBuffers:
    return IdBuffers(ids, np.empty(len(block.starts), np.int64), np.empty(added, np.int64), np.zeros(1, PROGRESS))


def _finished(out: IdBuffers) -> Encoded:
    ids, _, added, unknown = out.progress.item()
    return Encoded(out.ids[:ids], out.starts, unknown, None, out.added[:added].copy())


def _all_spans(encoded: Encoded, words: Words, ranges: Int64s, surround: Surround) -> Int64s:
    """The span of each id, given the ranges of normalized text that the words' own ids came from."""
    if len(ranges) == len(encoded.ids):
        return _in_original(words, ranges)
    spans, is_of_word = np.zeros((len(encoded.ids), 2), np.int64), np.ones(len(encoded.ids), np.bool_)
    starts = encoded.starts[1:-1] if surround.continues else encoded.starts[:-1]
    ends = encoded.starts[1:-1] if surround.unfinished else encoded.starts[1:]
    is_of_word[starts[:, None] + np.arange(len(surround.before))] = False
    is_of_word[ends[:, None] - 1 - np.arange(len(surround.after))] = False
    is_of_word[encoded.added] = False
    spans[is_of_word] = _in_original(words, ranges)
    spans[encoded.added] = _in_original(words, np.stack((words.added_starts, words.added_ends), 1, dtype=np.int64))
    return spans


def _in_original(words: Words, ranges: Int64s) -> Int64s:
    """Change ranges of the normalized text, in place, to ranges of the block, widened to whole characters."""
    if words.origin_starts is not None and words.origin_ends is not None:
        _to_origins(ranges, words.origin_starts, words.origin_ends)
    else:
        _widen(ranges, words.data, words.document_starts)
    return ranges


@kernel
def _to_origins(ranges: Matrix[Int64s], origin_starts: Uint32s, origin_ends: Uint32s) -> None:
    for row in range(len(ranges)):
        ranges[row, 0], ranges[row, 1] = origin_starts[ranges[row, 0]], origin_ends[ranges[row, 1] - 1]


@kernel
def _widen(ranges: Matrix[Int64s], data: Bytes, document_starts: Uint32s) -> None:
    """Move the ends of ascending ranges outwards past up to three continuation bytes, within their documents."""
    document = 0
    for row in range(len(ranges)):
        start, end = ranges[row, 0], ranges[row, 1]
        while document_starts[document + 1] <= start:
            document += 1
        while start > max(ranges[row, 0] - 3, document_starts[document]) and data[start] & 0xC0 == 0x80:
            start -= 1
        while end < min(ranges[row, 1] + 3, document_starts[document + 1]) and data[end] & 0xC0 == 0x80:
            end += 1
        ranges[row, 0], ranges[row, 1] = start, end
