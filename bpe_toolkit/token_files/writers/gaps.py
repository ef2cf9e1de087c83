"""Leaving out the gaps of a genome: long runs of N, which stand for bases that are not known."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, Matrix, offsets
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.corpus.block import Block, FindCut
from bpe_toolkit.corpus.excerpts import ExcerptOrigin

_GAP_LETTERS = _UPPER_N, _LOWER_N = b"Nn"
_OTHER_LETTER = re.compile(rb"[^Nn]")


class WithoutGaps(NamedTuple):
    """What lies between a block's gaps, as the documents of another block. There is one for each side of every gap."""

    block: Block
    documents: Int64s  # for each: the document that it is part of
    characters: Int64s  # and how many characters of that come before it


def cut_outside_gaps(find_cut: FindCut, window: bytes) -> int | None:
    """A place to cut that does not follow an N, so that each run of them lies whole in one block."""
    start = 0
    while (cut := find_cut(window[start:])) and window[start + cut - 1] in _GAP_LETTERS:
        if not (other := _OTHER_LETTER.search(window, start + cut)):
            return None
        start = other.start()
    return start + cut if cut else None


def without_gaps(block: Block, least: int) -> WithoutGaps:
    """The block without its runs of `least` or more N. "ACNNG" with 2 gives "AC" and "G", which is at character 4."""
    parts = np.empty((len(block.starts) + block.size // least, 4), np.int64)  # only what is used takes memory
    data = np.empty(block.size + PADDING, np.uint8)
    count = _close_up(block.data, block.starts, least, data, parts)
    documents, characters, sources, sizes = parts[:count].T
    starts = offsets(sizes)
    closed_up = replace(block, data=data[: starts[-1] + PADDING], starts=starts, origin=ExcerptOrigin(block, sources))
    return WithoutGaps(closed_up, documents.copy(), characters.copy())


@kernel
def _close_up(data: Bytes, starts: Int64s, least: int, out: Bytes, parts: Matrix[Int64s]) -> int:
    """Copy what is no gap. For each part, write its document, first character, first byte and size; count them."""
    count = size = 0
    for document in range(len(starts) - 1):
        start, stop, character = starts[document], starts[document + 1], 0
        while True:
            gap_start, gap_end = _next_gap(data, start, stop, least)
            parts[count, 0], parts[count, 1] = document, character
            parts[count, 2], parts[count, 3] = start, gap_start - start
            count += 1
            for i in range(gap_start - start):
                out[size + i] = data[start + i]
                character += data[start + i] & 0xC0 != 0x80
            size += gap_start - start
            if gap_start == stop:
                break
            start, character = gap_end, character + gap_end - gap_start
    return count


@inline
def _next_gap(data: Bytes, start: int, stop: int, least: int) -> tuple[int, int]:
    """The range of the first gap from `start` on, or else an empty one at `stop`."""
    probe = start + least - 1  # any gap covers one of the bytes that are `least` apart
    while probe < stop:
        if _is_n(data[probe]):
            first, end = probe, probe + 1
            while first > start and _is_n(data[first - 1]):
                first -= 1
            while end < stop and _is_n(data[end]):
                end += 1
            if end - first >= least:
                return first, end
            probe = end
        probe += least
    return stop, stop


@inline
def _is_n(byte: int) -> bool:
    return (byte == _UPPER_N) | (byte == _LOWER_N)
