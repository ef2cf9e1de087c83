"""From a token file, or from decimals, back to the text that was encoded, in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s, offsets
from bpe_toolkit.corpus.sources import BOM
from bpe_toolkit.decoding.decoder import Decoder
from bpe_toolkit.decoding.streams import ByteStream
from bpe_toolkit.errors import EncodingError
from bpe_toolkit.token_files.decimals import NEWLINE, read_decimals
from bpe_toolkit.token_files.token_file import TokenFile, read_range

_IDS, _DOCUMENTS = 1 << 18, 1 << 16  # at a time


def restore_tokens(tokens: TokenFile, decoder: Decoder, skip_special_tokens: bool) -> Iterator[Bytes]:
    """Text files as they were, and other records one per line. The template and the separator are left out."""
    description, texts, done = tokens.description, _Texts(decoder, skip_special_tokens), 0
    boms, bom = np.array(description.boms, np.int64), np.frombuffer(BOM, np.uint8)
    if 0 in description.boms[:1]:
        yield bom
    for ids, ends in _stretches(tokens):
        text, ends = texts.decode(ids, ends)
        documents = np.arange(done, done + len(ends))
        line_ends = ends[np.searchsorted(description.records, documents, "right") % 2 == 1]
        marks = ends[boms[(boms > done) & (boms <= done + len(ends))] - done - 1].repeat(len(bom))
        added = np.concatenate((np.full(len(line_ends), NEWLINE, np.uint8), np.resize(bom, len(marks))))
        yield np.insert(text, np.concatenate((line_ends, marks)), added) if len(added) else text
        done += len(ends)


def restore_decimals(
    pieces: Iterable[bytes], name: str, decoder: Decoder, skip_special_tokens: bool
) -> Iterator[Bytes]:
    """Decimals do not say what the documents were, so a line end parts any two that would otherwise run together.

    The last document gets one only if another did: a single text, or the lines of one, come back exactly.
    """
    texts, line, position = _Texts(decoder, skip_special_tokens), 1, 0
    last, parted = -1, False  # the latest byte of the current document, and whether a line end was ever added

    def with_line_ends(text: Bytes, ends: Int64s) -> Bytes:
        nonlocal last, parted
        finals = np.concatenate(([last], text), dtype=np.int16)
        is_empty = np.diff(ends, prepend=-1) == 0
        needed = ends[(finals[ends] != NEWLINE) | is_empty]
        last, parted = -1 if len(ends) and ends[-1] == len(text) else finals[-1], parted or len(needed) > 0
        return np.insert(text, needed, NEWLINE) if len(needed) else text

    for ids, ends in read_decimals(pieces, name):
        try:
            yield with_line_ends(*texts.decode(ids, ends))
        except EncodingError:
            for index, row in enumerate(np.split(ids, ends)):
                try:
                    decoder.check(row, 0 if index else position)
                except EncodingError as error:
                    raise EncodingError(f"{name}, line {line + index}: {error}") from None
            raise
        line, position = line + len(ends), len(ids) - ends[-1] if len(ends) else position + len(ids)
    text, ends = texts.decode(np.empty(0, np.uint32), np.zeros(1, np.int64))
    yield with_line_ends(text, ends) if parted else text


def _stretches(tokens: TokenFile) -> Iterator[tuple[Uint32s, Int64s]]:
    """The ids of the text itself, a stretch at a time, and the places among them where documents end."""
    before, after = np.arange(len(tokens.description.before)), np.arange(-len(tokens.description.after), 0)
    for first in range(0, len(tokens), _DOCUMENTS):
        starts = read_range(tokens.starts, first, first + _DOCUMENTS + 1)
        added = np.hstack((starts[:-1, None] + before, starts[1:, None] + after)).ravel()
        done = 1
        for start in range(starts[0], max(starts[-1], starts[0] + 1), _IDS):
            stop = min(start + _IDS, starts[-1])
            ids = read_range(tokens.ids, start, stop).astype(np.uint32)
            ends = starts[done : np.searchsorted(starts, stop, "right")] - start
            done += len(ends)
            unwanted = added[np.searchsorted(added, start) : np.searchsorted(added, stop)] - start
            yield np.delete(ids, unwanted) if len(unwanted) else ids, ends - np.searchsorted(unwanted, ends)


class _Texts:
    """Decodes documents that arrive in stretches, each document on its own terms."""

    def __init__(self, decoder: Decoder, skip_special_tokens: bool) -> None:
        self._decoder, self._skip = decoder, skip_special_tokens
        self._stream = ByteStream(decoder, skip_special_tokens)
        self._plain = decoder.chain.plain
        self._lengths = np.empty(0, np.int64)

    def decode(self, ids: Uint32s, ends: Int64s) -> tuple[Bytes, Int64s]:
        """The bytes, and the places among them where the documents end."""
        if self._plain and len(ends) > 16:
            text = np.frombuffer(self._stream.step(ids), np.uint8)
            return text, offsets(self._byte_lengths(ids))[ends]
        parts = [self._stream.step(ids[a:b]) + self._stream.flush() for a, b in pairwise([0, *ends.tolist()])]
        byte_ends = offsets(np.array([len(part) for part in parts], np.int64))[1:]
        parts.append(self._stream.step(ids[ends[-1] if len(ends) else 0 :]))
        return np.frombuffer(b"".join(parts), np.uint8), byte_ends

    def _byte_lengths(self, ids: Uint32s) -> Int64s:
        """Each token is measured when it is first met."""
        if (missing := int(ids.max(initial=0)) + 1 - len(self._lengths)) > 0:
            self._lengths = np.append(self._lengths, np.full(missing, -1))
        new = np.unique(ids[self._lengths.take(ids) < 0])
        self._lengths[new] = 0
        kept = self._decoder.pack(new, self._skip)
        self._lengths[kept] = [len(self._decoder.spell(id, False, False)) for id in kept.tolist()]
        return self._lengths.take(ids)
