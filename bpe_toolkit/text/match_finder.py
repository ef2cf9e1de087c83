"""Finding the matches of a pattern that seldom matches, by scanning only excerpts of the text.

A kernel looks for the characters that a match must begin with. Around each it copies an excerpt, which reaches to the
nearest places where the pattern allows a cut. So the excerpts hold the same matches as the whole text.
"""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bools, Bytes, Matrix, Uint32s
from bpe_toolkit._runtime.intrinsics import load64, store64, trailing_zeros
from bpe_toolkit._runtime.kernels import kernel, signed
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.text.edges import membership
from bpe_toolkit.text.pattern.compiled import Pattern
from bpe_toolkit.text.pattern.tree import Alternation, CharClass, Concat, Look, Node, Repeat
from bpe_toolkit.text.pretokenized import PreTokenizedText
from bpe_toolkit.text.scanning import INVALID, STRIDE, byte_filter, character_at, passing
from bpe_toolkit.text.unicode import ANY, Ranges, contains, union

MATCHES = "Removed", True  # the behavior and inversion that keep just the matches
MIN_SIZE = 1 << 14  # bytes; a shorter text is not worth building the tables for
_UNKNOWN = [ANY, ANY]


class _ExcerptTables(NamedTuple):
    """What the kernel reads to find where a match may begin, and where its excerpt may end."""

    first_bytes: Bytes  # a byte filter
    second_bytes: Bytes
    first_characters: Bools  # by code point
    may_cut: Matrix[Bools]  # by the bytes before and after


class MatchFinder:
    """Finds a pattern's matches in each segment: in excerpts if those are a small part of the text."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern

    def find(self, text: PreTokenizedText) -> tuple[Uint32s, Uint32s]:
        """The starts and the ends of the matches."""
        if text.size >= MIN_SIZE and self._tables:
            excerpts, places = np.empty(text.size // 3 + PADDING, np.uint8), np.empty((2, text.size // 32), np.uint32)
            count = _copy_excerpts(self._tables, text.data, text.starts, text.ends, excerpts, places)
            if count >= 0:
                bounds, shifts = places[0, : count + 1], places[1]
                starts, ends = self.pattern.split(excerpts, bounds[:-1], bounds[1:], *MATCHES)
                shifts = shifts[bounds.searchsorted(starts, "right") - 1]
                return starts + shifts, ends + shifts
        return self.pattern.split(text.data, text.starts, text.ends, *MATCHES)

    @cached_property
    def _tables(self) -> _ExcerptTables | None:
        first, second, *_ = _leading_classes(self.pattern.tree) + _UNKNOWN
        scan_tables = self.pattern.tables(*MATCHES)
        if scan_tables is None or not first or contains(first, INVALID):  # as ANY and negated classes do
            return None
        _, examples, kinds = np.unique(scan_tables.symbols[:128], return_index=True, return_inverse=True)
        letters = list(map(chr, examples.tolist()))
        cuts = np.array([[self.pattern.always_splits(a, b, *MATCHES) for b in letters] for a in letters])
        may_cut = np.zeros((256, 256), np.bool_)
        may_cut[:128, :128] = cuts[np.ix_(kinds, kinds)]
        is_ascii = second and union(first, second)[-1][1] < 128
        seconds = _first_bytes(second) if is_ascii else byte_filter(range(256))
        return _ExcerptTables(_first_bytes(first), seconds, membership(first), may_cut)


def _leading_classes(node: Node) -> list[Ranges]:
    """The class of each character of a match. Where the length is not fixed, two of ANY follow what is certain."""
    match node:
        case CharClass(ranges):
            return [ranges]
        case Look():
            return []
        case Concat(items):
            return [ranges for item in items for ranges in _leading_classes(item)]
        case Repeat(item, least):
            return _leading_classes(item) * min(least, 2) + _UNKNOWN
        case Alternation(items):
            options = [_leading_classes(item) + _UNKNOWN for item in items]
            return [union(*(option[at] for option in options)) for at in (0, 1)] + _UNKNOWN
    return _UNKNOWN


def _first_bytes(characters: Ranges) -> Bytes:
    """A byte filter that the first byte of each of these characters passes."""
    leads = ([chr(point).encode(errors="surrogatepass")[0] for point in span] for span in characters)
    return byte_filter(byte for low, high in leads for byte in range(low, high + 1))


@kernel
def _copy_excerpts(
    tables: _ExcerptTables, data: Bytes, starts: Uint32s, ends: Uint32s, out: Bytes, places: Matrix[Uint32s]
) -> int:
    """Copy the excerpts end to end, and return their number, or -1 if they do not fit.

    `places` gets a column for each: where it starts in `out`, and how much later in `data`. Then comes the end of all.
    """
    count = size = 0
    for segment in range(len(starts)):
        copied, end = signed(starts[segment]), signed(ends[segment])
        for base in range(copied, end, STRIDE):
            candidates = passing(data, base, end, tables.first_bytes)
            candidates &= passing(data, base + 1, end + 1, tables.second_bytes)
            while candidates:
                start = at = base + trailing_zeros(candidates)
                candidates &= candidates - 1
                point, _ = character_at(data, at, end)
                if at < copied or point >= len(tables.first_characters) or not tables.first_characters[point]:
                    continue
                while start > copied and not tables.may_cut[data[start - 1], data[start]]:
                    start -= 1
                copied = at + 1
                while copied < end and not tables.may_cut[data[copied - 1], data[copied]]:
                    copied += 1
                if count + 1 == places.shape[1] or size + copied - start > len(out) - PADDING:
                    return -1
                for offset in range(0, copied - start, 8):
                    store64(out, size + offset, load64(data, start + offset))
                places[0, count], places[1, count] = size, start - size
                count += 1
                size += copied - start
    places[0, count] = size
    return count
