"""Putting a block's ids together: those of its words, its added tokens between them, and more around each document.

With `before` [1], the documents "a<x>b" and "c" become 1 a <x> b 1 c, which start at 0 and 4.
"""

from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int32s, Int64s, Records, Uint32s, Unsigned
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit.encoding.bpe.word_batches import WordsAndIds

END = 1 << 62  # a position after every text
_SKIP = 32  # words at a time, in search of a position

# How many ids, document boundaries and added tokens have been written, and how many of the ids are for unknown text.
PROGRESS = np.dtype([("ids", "i8"), ("documents", "i8"), ("added", "i8"), ("unknown", "i8")])


class Surround(NamedTuple):
    """The ids to write around each document."""

    before: Int32s
    after: Int32s
    continues: bool = False  # then none come before the first
    unfinished: bool = False  # then none come after the last


@lru_cache
def surround_of(before: tuple[int, ...], after: tuple[int, ...], *cut_ends: bool) -> Surround:
    return Surround(np.array(before, np.int32), np.array(after, np.int32), *cut_ends)


class Boundaries(NamedTuple):
    """Where a block's documents start and its added tokens lie: all that comes between its words."""

    document_starts: Int64s  # and then the end of the text
    added_starts: Uint32s
    added_ids: Uint32s
    surround: Surround


class IdBuffers(NamedTuple):
    """The arrays that a block's ids are written to. Document i becomes ids[starts[i] : starts[i + 1]]."""

    ids: Unsigned
    starts: Int64s
    added: Int64s  # where among the ids each added token is
    progress: Annotated[Records, PROGRESS]  # one row, which starts as zeros


@kernel
def assemble(words: WordsAndIds, unk: int, boundaries: Boundaries, out: IdBuffers, until: int) -> None:
    """Append the ids of these words, and whatever else starts before the position `until`.

    If there is nothing else, `out.ids` may be `words.ids`.
    """
    progress, word, count = out.progress[0], 0, len(words.starts)
    while True:
        document_at = boundaries.document_starts[progress.documents] if progress.documents < len(out.starts) else END
        has_added = progress.added < len(boundaries.added_ids)
        added_at = signed(boundaries.added_starts[progress.added]) if has_added else END
        first, position = word, min(document_at, added_at)
        while word + _SKIP < count and words.starts[word + _SKIP] < position:
            word += _SKIP
        while word < count and words.starts[word] < position:
            word += 1
        ids = words.ids[words.first_ids[first] : words.first_ids[word]]
        _append(out, ids)
        if unk >= 0:
            progress.unknown += _occurrences(unk, ids)
        if position >= until:
            return
        if document_at <= added_at:
            _pass_boundary(boundaries.surround, out)
        else:
            out.added[progress.added], out.ids[progress.ids] = progress.ids, boundaries.added_ids[progress.added]
            progress.added += 1
            progress.ids += 1


@inline
def _pass_boundary(surround: Surround, out: IdBuffers) -> None:
    """End one document and begin the next."""
    progress = out.progress[0]
    is_first, is_last = progress.documents == 0, progress.documents == len(out.starts) - 1
    if not is_first and not (is_last and surround.unfinished):
        _append(out, surround.after)
    out.starts[progress.documents] = progress.ids
    if not is_last and not (is_first and surround.continues):
        _append(out, surround.before)
    progress.documents += 1


@inline
def _append(out: IdBuffers, ids: Unsigned | Int32s) -> None:
    target = out.ids[out.progress[0].ids :]
    for index in range(len(ids)):
        target[index] = ids[index]
    out.progress[0].ids += len(ids)


@inline
def _occurrences(wanted: int, ids: Unsigned) -> int:
    count = 0
    for index in range(len(ids)):
        count += ids[index] == wanted
    return count
