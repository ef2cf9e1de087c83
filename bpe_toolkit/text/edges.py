"""Steps that act on the edges of each segment: adding a prefix or a suffix, and stripping whitespace."""

from dataclasses import dataclass

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Uint32s
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit.text.pretokenized import PreTokenizedText, Replacements, Sides
from bpe_toolkit.text.scanning import character_at, character_before
from bpe_toolkit.text.unicode import members

WHITESPACE = frozenset("\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + members(((0x2000, 0x200A),)))
_LAST_SPACE = ord(max(WHITESPACE))
_IS_SPACE = np.zeros(_LAST_SPACE + 1, np.bool_)
_IS_SPACE[list(map(ord, WHITESPACE))] = True


class Prefix:
    """Put text before each segment that does not begin with one of the characters `unless`."""

    def __init__(self, text: str, unless: str = "", first_only: bool = False, after_split: bool = False) -> None:
        self.first_only = first_only
        self._strings, self._unless = Replacements.of([text.encode()], anchors=0), unless
        self._after_split = after_split  # then a cut document's second part starts a segment like any other

    def apply(self, text: PreTokenizedText) -> None:
        starts = text.starts
        wanted = text.opens_document(starts) if self.first_only else ~text.continues_at(starts) | self._after_split
        if self._unless:
            heads, lengths = np.ndarray(text.size, "<u4", text.data, strides=(1,))[starts], text.ends - starts
            for head in map(str.encode, self._unless):
                wanted &= (heads & 256 ** len(head) - 1 != int.from_bytes(head, "little")) | (lengths < len(head))
        starts = starts[wanted]
        text.replace(starts, starts, self._strings)

    def cut(self, before: str, after: str) -> list[Sides] | None:
        return [(before, after)] if self.first_only or not self._after_split or after in self._unless else None


class Suffix:
    """Put text after each segment."""

    def __init__(self, text: str) -> None:
        # An insertion would join the next segment, so the last byte is replaced by itself and the suffix.
        self._strings = Replacements.of([bytes([byte]) + text.encode() for byte in range(256)])

    def apply(self, text: PreTokenizedText) -> None:
        ends = text.ends[~text.goes_on_at(text.ends)]
        lasts = ends - np.uint32(1)
        text.replace(lasts, ends, self._strings, text.data[lasts].astype(np.uint32))

    def cut(self, before: str, after: str) -> list[Sides] | None:
        return [(before, after)]


@dataclass(frozen=True)
class Strip:
    """Remove the whitespace at the start or the end of each segment."""

    left: bool
    right: bool

    def apply(self, text: PreTokenizedText) -> None:
        starts, ends = np.empty_like(text.starts), np.empty_like(text.ends)
        left, right = np.full(len(starts), self.left), np.full(len(starts), self.right)
        left &= ~text.continues_at(text.starts)
        right &= ~text.goes_on_at(text.ends)
        _strip(text.data, text.starts, text.ends, left, right, starts, ends)
        text.set_segments(starts, ends)

    def cut(self, before: str, after: str) -> list[Sides] | None:
        return None if before in WHITESPACE else [(before, after)]


@inline
def skip_spaces(data: Bytes, at: int, end: int) -> int:
    while at < end:
        point, following = character_at(data, at, end)
        if point > _LAST_SPACE or not _IS_SPACE[point]:
            break
        at = following
    return at


@inline
def skip_spaces_back(data: Bytes, start: int, at: int) -> int:
    while at > start:
        point, begin = character_before(data, start, at)
        if point > _LAST_SPACE or not _IS_SPACE[point]:
            break
        at = begin
    return at


@kernel
def _strip(
    data: Bytes,
    starts: Uint32s,
    ends: Uint32s,
    left: Bools,
    right: Bools,
    new_starts: Uint32s,
    new_ends: Uint32s,
) -> None:
    for i in range(len(starts)):
        start, end = signed(starts[i]), signed(ends[i])
        new_starts[i] = start = skip_spaces(data, start, end) if left[i] else start
        new_ends[i] = skip_spaces_back(data, start, end) if right[i] else end
