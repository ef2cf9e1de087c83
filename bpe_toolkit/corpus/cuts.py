"""Where to end one chunk and begin the next, judged from small windows so that workers can do the real reading."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bpe_toolkit.corpus.block import FindCut
from bpe_toolkit.errors import CorpusError

MAX_BLOCK = (1 << 32) - (1 << 22)  # positions in a block have 32 bits
SMALLEST_WINDOW, LARGEST_WINDOW = 1 << 9, 1 << 22
BLANKS = b" \t\n\v\f\r"

# Each match ends where a document starts. A line of qualities can start with @ too, but no + comes two lines later.
_BETWEEN_DOCUMENTS = {
    "lines": re.compile(rb"\n(?=.)", re.DOTALL),
    "fasta": re.compile(rb"\n(?=>)"),
    "fastq": re.compile(rb"\n(?=@.*\n.*\n\+)"),
}
_BETWEEN_DOCUMENTS["sequences"] = _BETWEEN_DOCUMENTS["jsonl"] = _BETWEEN_DOCUMENTS["lines"]


class Span(NamedTuple):
    start: int
    end: int | None  # None is the end of the input
    continues: bool
    unfinished: bool


def spans(
    window_at: Callable[[int, int], bytes], layout: str, find_cut: FindCut, block_size: int, name: str
) -> Iterator[Span]:
    """Cover an input with spans of a little over block_size, or as much more as it takes to reach a cut.

    window_at(position, size) gives the input's bytes there, and fewer only at its end.
    """
    start, continues = 0, False
    between = _BETWEEN_DOCUMENTS.get(layout)
    position, size = block_size, SMALLEST_WINDOW
    while window := window_at(position, size):
        if between and (match := between.search(window)):
            cut, inside = match.end(), False
        elif between and size < min(block_size // 16, LARGEST_WINDOW):
            cut = None  # the document may well end soon
        else:
            cut, inside = _cut_inside(window, layout, find_cut), True
        if cut:
            yield Span(start, position + cut, continues, inside)
            start, continues = position + cut, inside
            position, size = start + block_size, SMALLEST_WINDOW
        elif len(window) < size:
            break
        else:
            # Windows overlap, since no cut can be judged near an edge.
            position, size = position + size - size // 8, min(2 * size, LARGEST_WINDOW)
            if position - start > MAX_BLOCK - size:
                raise CorpusError(f"{name}, byte {start}: 4 GiB follow with no place to cut; make shorter documents")
    yield Span(start, None, continues, False)


def _cut_inside(window: bytes, layout: str, find_cut: FindCut) -> int | None:
    if layout in ("jsonl", "fastq"):
        return None
    if layout != "fasta":
        return _cut_text(window if layout == "text" else window.rstrip(b"\r\n"), find_cut)
    # What comes before the first line end may be part of a header.
    header, _, wrapped = window.partition(b"\n")
    if not (cut := _cut_text(wrapped.translate(None, BLANKS), find_cut)):
        return None
    letters = np.flatnonzero(~np.isin(np.frombuffer(wrapped, np.uint8), list(BLANKS)))
    return None if wrapped[letters[cut]] == ord(">") else len(header) + 1 + int(letters[cut])


def _cut_text(window: bytes, find_cut: FindCut) -> int | None:
    """Show find_cut whole characters only."""
    start, end = 0, len(window)
    while start < min(end, 3) and window[start] & 0xC0 == 0x80:
        start += 1
    if not window[-1:].isascii():
        end -= 1
        while end > max(start, len(window) - 4) and window[end] & 0xC0 == 0x80:
            end -= 1
    cut = find_cut(window[start:end]) if start < end else None
    return start + cut if cut and start + cut < end else None
