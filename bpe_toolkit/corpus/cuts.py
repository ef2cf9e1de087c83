"""Where to end one chunk and begin the next. Only small windows are read here; the workers read the rest."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bpe_toolkit.corpus.block import FindCut
from bpe_toolkit.errors import CorpusError

MAX_BLOCK = (1 << 32) - (1 << 22)  # positions in a block have 32 bits
SMALLEST_WINDOW, LARGEST_WINDOW = 1 << 9, 1 << 22
BLANKS = b" \t\n\v\f\r"
COMMENT_MARKS = b";#!"  # at the start of a line of FASTA

# Given a position and a size: an input's bytes there, and fewer only at its end.
WindowAt = Callable[[int, int], bytes]

# Each match ends where a document starts. A line of qualities can start with @ too, but no + comes two lines later.
_BETWEEN_DOCUMENTS = {
    "lines": re.compile(rb"\n(?=.)", re.DOTALL),
    "fasta": re.compile(rb"\n(?=>)"),
    "fastq": re.compile(rb"\n(?=@.*\n.*\n\+)"),
}
_BETWEEN_DOCUMENTS["sequence lines"] = _BETWEEN_DOCUMENTS["jsonl"] = _BETWEEN_DOCUMENTS["lines"]
SEEKABLE_LAYOUTS = tuple(_BETWEEN_DOCUMENTS)  # their next document can be found from any byte
_NO_LETTER = re.compile(b"[>%s]" % COMMENT_MARKS)


class Extent(NamedTuple):
    """The byte range of one chunk, and whether it starts and ends within a document."""

    start: int
    end: int | None  # None is the end of the input
    continues: bool
    unfinished: bool


def chunk_extents(
    window_at: WindowAt, layout: str, find_cut: FindCut | None, block_size: int, name: str
) -> Iterator[Extent]:
    """Cover an input with extents of a little over block_size, or as much more as it takes to reach a cut.

    Without find_cut, they end only between documents.
    """
    start, continues = 0, False
    between = _BETWEEN_DOCUMENTS.get(layout)
    position, size = block_size, SMALLEST_WINDOW
    while window := window_at(position, size):
        if between and (match := between.search(window)):
            cut, inside = match.end(), False
        elif find_cut is None or (between and size < min(block_size // 16, LARGEST_WINDOW)):
            cut = None  # the document may well end soon
        else:
            cut, inside = _cut_inside(window, layout, find_cut), True
        if cut:
            yield Extent(start, position + cut, continues, inside)
            start, continues = position + cut, inside
            position, size = start + block_size, SMALLEST_WINDOW
        elif len(window) < size:
            break
        else:
            # Windows overlap, since no cut can be found near an edge.
            position, size = position + size - size // 8, min(2 * size, LARGEST_WINDOW)
            if position - start > MAX_BLOCK - size:
                raise too_long(name, start)
    yield Extent(start, None, continues, False)


def scanned_extents(
    window_at: WindowAt, last_cut: Callable[[bytes], int], block_size: int, name: str
) -> Iterator[Extent]:
    """As `chunk_extents`, for records that can be told apart only by reading from the start of one.

    last_cut is given such text, and returns the last place where a record surely starts.
    """
    start, size = 0, block_size
    while len(window := window_at(start, size)) == size:
        if cut := last_cut(window):
            yield Extent(start, start + cut, False, False)
            start, size = start + cut, block_size
        elif (size := 2 * size) > MAX_BLOCK:
            raise too_long(name, start)
    if window:
        yield Extent(start, None, False, False)


def next_document(window_at: WindowAt, layout: str, start: int, end: int) -> int:
    """Where the first document starts from `start` on, which must be above 0; or `end`, if none starts before that."""
    position, size = start - 1, SMALLEST_WINDOW
    while position < end:
        window = window_at(position, size)
        if match := _BETWEEN_DOCUMENTS[layout].search(window):
            return min(position + match.end(), end)
        if len(window) < size:
            break
        if layout == "fastq" or size < LARGEST_WINDOW:
            size *= 2  # a read's first three lines must fit in one window
        else:
            position += size - 1
    return end


def too_long(name: str, start: int) -> CorpusError:
    """The error for text that no block can hold."""
    return CorpusError(f"{name}, byte {start}: 4 GiB follow with no place to cut; make shorter documents")


def _cut_inside(window: bytes, layout: str, find_cut: FindCut) -> int | None:
    if layout in ("jsonl", "fastq"):
        return None
    if layout == "text":
        return _cut_text(window, find_cut)
    if layout != "fasta":
        cut = _cut_text(window.rstrip(b"\r\n"), find_cut)
        # A sequence loses the blanks at its end, and so would a part of one.
        return None if cut and layout == "sequence lines" and window[cut - 1] in BLANKS else cut
    # What comes before the first line end may be part of a header, and what follows a mark may be a comment.
    header, _, rest = window.partition(b"\n")
    wrapped = _NO_LETTER.split(rest, 1)[0] if any(mark in rest for mark in b">" + COMMENT_MARKS) else rest
    if not (cut := _cut_text(wrapped.translate(None, BLANKS), find_cut)):
        return None
    letters = np.flatnonzero(~np.isin(np.frombuffer(wrapped, np.uint8), list(BLANKS)))
    return len(header) + 1 + int(letters[cut])


def _cut_text(window: bytes, find_cut: FindCut) -> int | None:
    """A cut in a window that may start or end within a character. find_cut is shown whole ones only."""
    start, end = 0, len(window)
    while start < min(end, 3) and window[start] & 0xC0 == 0x80:
        start += 1
    if not window[-1:].isascii():
        end -= 1
        while end > max(start, len(window) - 4) and window[end] & 0xC0 == 0x80:
            end -= 1
    cut = find_cut(window[start:end]) if start < end else None
    return start + cut if cut and start + cut < end else None
