"""Steps that act on the edges of each segment: adding a prefix or a suffix, and stripping whitespace."""

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Uint32s
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit.text.pretokenized import PreTokenizedText, Replacements, Sides
from bpe_toolkit.text.scanning import character_at, character_before
from bpe_toolkit.text.unicode import Ranges, contains, members, of

WHITESPACE = frozenset("\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + members(((0x2000, 0x200A),)))
_SPACES = of("".join(WHITESPACE))


def membership(characters: Ranges) -> Bools:
    """For each code point up to the last of these characters, whether it is one of them."""
    table = np.zeros(characters[-1][1] + 1 if characters else 0, np.bool_)
    for first, last in characters:
        table[first : last + 1] = True
    return table


_IS_SPACE = membership(_SPACES)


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


class Strip:
    """Remove whitespace, or other characters, from the start or the end of each segment."""

    def __init__(self, left: bool, right: bool, characters: Ranges = _SPACES) -> None:
        self._left, self._right, self._characters = left, right, characters
        self._is_stripped = membership(characters)

    def apply(self, text: PreTokenizedText) -> None:
        starts, ends = np.empty_like(text.starts), np.empty_like(text.ends)
        left, right = self._left & ~text.continues_at(text.starts), self._right & ~text.goes_on_at(text.ends)
        _strip(text.data, text.starts, text.ends, self._is_stripped, left, right, starts, ends)
        text.set_segments(starts, ends)

    def cut(self, before: str, after: str) -> list[Sides] | None:
        return None if contains(self._characters, ord(before)) else [(before, after)]


@inline
def _skip(data: Bytes, at: int, end: int, is_skipped: Bools) -> int:
    while at < end:
        point, following = character_at(data, at, end)
        if point >= len(is_skipped) or not is_skipped[point]:
            break
        at = following
    return at


@inline
def _skip_back(data: Bytes, start: int, at: int, is_skipped: Bools) -> int:
    while at > start:
        point, begin = character_before(data, start, at)
        if point >= len(is_skipped) or not is_skipped[point]:
            break
        at = begin
    return at


@inline
def skip_spaces(data: Bytes, at: int, end: int) -> int:
    return _skip(data, at, end, _IS_SPACE)


@inline
def skip_spaces_back(data: Bytes, start: int, at: int) -> int:
    return _skip_back(data, start, at, _IS_SPACE)


@kernel
def _strip(
    data: Bytes,
    starts: Uint32s,
    ends: Uint32s,
    is_stripped: Bools,
    left: Bools,
    right: Bools,
    new_starts: Uint32s,
    new_ends: Uint32s,
) -> None:
    for i in range(len(starts)):
        start, end = signed(starts[i]), signed(ends[i])
        new_starts[i] = start = _skip(data, start, end, is_stripped) if left[i] else start
        new_ends[i] = _skip_back(data, start, end, is_stripped) if right[i] else end
