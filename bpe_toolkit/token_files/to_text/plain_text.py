r"""From ids back to the text that was encoded, in bounded memory.

Ids travel in batches, each with the places among them where documents end. The records "ab" and "c", between [CLS] and
[SEP], come back in three steps:

    1. Drop the ids around each document.   [CLS] ab [SEP] [CLS] c [SEP]  ->  ab c, with ends [1, 2]
    2. Decode.                              ->  b"abc", with ends [2, 3]
    3. Put back what reading took away.     ->  b"ab\nc\n"
"""

from collections.abc import Iterable, Iterator

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s
from bpe_toolkit.corpus.opening.sources import BOM
from bpe_toolkit.token_files.decimals import NEWLINE
from bpe_toolkit.token_files.to_text.document_decoder import DocumentDecoder
from bpe_toolkit.token_files.token_file import TokenFile, read_range

_BATCH_IDS, _BATCH_DOCUMENTS = 1 << 18, 1 << 16
_BOM = np.frombuffer(BOM, np.uint8)


def restore_text(tokens: TokenFile, decoder: DocumentDecoder) -> Iterator[Bytes]:
    """A token file as text: files as they were, and records one per line."""
    records, boms, done = np.array(tokens.description.records), np.array(tokens.description.boms), 0
    if 0 in boms:
        yield _BOM
    for batch in text_ids(tokens):
        text, ends = decoder.decode(*batch)
        documents = np.arange(done, done + len(ends))
        line_ends = ends[np.searchsorted(records, documents, "right") % 2 == 1]
        marks = ends[np.isin(documents + 1, boms)].repeat(len(_BOM))  # a document starts where the one before ends
        added = np.concatenate((np.full(len(line_ends), NEWLINE, np.uint8), np.resize(_BOM, len(marks))))
        yield _inserted(text, np.concatenate((line_ends, marks)), added)
        done += len(ends)


def restore_lines(batches: Iterable[tuple[Uint32s, Int64s]], decoder: DocumentDecoder) -> Iterator[Bytes]:
    """Ids with no description as text: a line end parts any two documents that would otherwise run together.

    The last document gets one only if another did, so a single text, or the lines of one, come back exactly.
    """
    ends_line = has_added = False  # whether the current document's text ends in a line end, and whether any was added
    for batch in batches:
        text, ends = decoder.decode(*batch)
        follows_line_end = np.concatenate(([ends_line], text == NEWLINE))
        is_empty = np.diff(ends, prepend=-1) == 0
        line_ends = ends[is_empty | ~follows_line_end[ends]]
        yield _inserted(text, line_ends, NEWLINE)
        ends_line = bool(follows_line_end[-1]) and len(text) not in ends[-1:]
        has_added = has_added or len(line_ends) > 0
    text, ends = decoder.decode(np.empty(0, np.uint32), np.zeros(1, np.int64))
    ends_line = text[-1] == NEWLINE if len(text) else ends_line
    yield _inserted(text, ends, NEWLINE) if has_added and not ends_line else text


def text_ids(tokens: TokenFile) -> Iterator[tuple[Uint32s, Int64s]]:
    """A token file in batches, without the template and the separator."""
    before, after = np.arange(len(tokens.description.before)), np.arange(-len(tokens.description.after), 0)
    for first in range(0, len(tokens), _BATCH_DOCUMENTS):
        starts = read_range(tokens.starts, first, first + _BATCH_DOCUMENTS + 1)
        added = np.hstack((starts[:-1, None] + before, starts[1:, None] + after)).ravel()
        ends = starts[1:]
        for start in range(starts[0], starts[-1] + 1, _BATCH_IDS):  # one more, for empty documents at the very end
            stop = start + _BATCH_IDS
            ids = read_range(tokens.ids, start, min(stop, starts[-1])).astype(np.uint32)
            unwanted, batch_ends = _within(added, start, stop), _within(ends, start, stop)
            yield np.delete(ids, unwanted), batch_ends - np.searchsorted(unwanted, batch_ends)


def _within(places: Int64s, start: int, stop: int) -> Int64s:
    """Those of these ascending places that lie in a range, counted from its start."""
    return places[np.searchsorted(places, start) : np.searchsorted(places, stop)] - start


def _inserted(text: Bytes, places: Int64s, added: Bytes | int) -> Bytes:
    return np.insert(text, places, added) if len(places) else text  # NumPy would copy it all for nothing
