"""Extended grapheme clusters (Unicode's annex 29), as the Precompiled normalizer of `tokenizers` 0.23 finds them.

Flags are left as two clusters. Only clusters of under six bytes matter to that normalizer, and a flag has eight.
"""

import functools

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Int64s, Uint16s
from bpe_toolkit._runtime.kernels import inline, signed
from bpe_toolkit.text.scanning import character_at
from bpe_toolkit.text.unicode import LAST_CODE_POINT, ranges

# A character's classes, as bits. Korean has three for what a character starts with, and three for what may follow it.
_LEADING, _VOWEL, _TRAILING = 1, 2, 4
_HANGUL = _LEADING | _VOWEL | _TRAILING
_FOLLOWED_BY = 3  # a shift
_JOINING, _EXTEND, _PREPEND, _CONTROL, _PICTOGRAPHIC, _CONSONANT, _LINKER, _IN_CONJUNCT = (64 << n for n in range(8))
_CR, _LF, _ZERO_WIDTH_JOINER = 0x0D, 0x0A, 0x200D

_FROZEN = {
    "joining": _JOINING,
    "extend": _EXTEND,
    "prepend": _PREPEND,
    "control": _CONTROL,
    "pictographic": _PICTOGRAPHIC,
    "consonant": _CONSONANT,
    "linker": _LINKER,
    "in-conjunct": _IN_CONJUNCT,
}


@functools.cache
def grapheme_classes() -> Uint16s:
    """The classes of every code point."""
    classes = np.zeros(LAST_CODE_POINT + 1, np.uint16)
    for name, bit in _FROZEN.items():
        for first, last in ranges(f"@grapheme-{name}"):
            classes[first : last + 1] |= bit
    after_vowel = (_VOWEL | _TRAILING) << _FOLLOWED_BY
    classes[0x1100:0x1160] = classes[0xA960:0xA97D] = _LEADING | (_LEADING | _VOWEL) << _FOLLOWED_BY
    classes[0x1160:0x11A8] = classes[0xD7B0:0xD7C7] = classes[0x16D63] = classes[0x16D67:0x16D6B] = _VOWEL | after_vowel
    classes[0x11A8:0x1200] = classes[0xD7CB:0xD7FC] = _TRAILING | _TRAILING << _FOLLOWED_BY
    classes[0xAC00:0xD7A4] = _LEADING | _TRAILING << _FOLLOWED_BY
    classes[0xAC00:0xD7A4:28] = _LEADING | after_vowel  # the syllables with no trailing consonant
    return classes


def stands_alone(points: Int64s | list[int]) -> Bools:
    """For each code point: a cluster always ends between two of which this is true, CR and LF aside."""
    return grapheme_classes()[points] & (_JOINING | _PREPEND | _VOWEL | _TRAILING | _LEADING << _FOLLOWED_BY) == 0


@inline
def grapheme_end(classes: Uint16s, data: Bytes, start: int, end: int) -> int:
    """Where the cluster that begins at `start` ends."""
    previous, at = character_at(data, start, end)
    before = signed(classes[previous])
    if before & _CONTROL:
        return at + (previous == _CR and at < end and data[at] == _LF)
    in_emoji, in_conjunct, linked = before & _PICTOGRAPHIC != 0, before & _CONSONANT != 0, False
    while at < end:
        point, following = character_at(data, at, end)
        kind = signed(classes[point])
        joins = (
            kind & _JOINING != 0
            or (before & _PREPEND != 0 and kind & _CONTROL == 0)
            or before >> _FOLLOWED_BY & kind & _HANGUL != 0
            or (kind & _PICTOGRAPHIC != 0 and in_emoji and previous == _ZERO_WIDTH_JOINER)
            or (kind & _CONSONANT != 0 and linked)
        )
        if not joins:
            break
        extends = previous != _ZERO_WIDTH_JOINER and (kind & _EXTEND != 0 or point == _ZERO_WIDTH_JOINER)
        in_emoji = kind & _PICTOGRAPHIC != 0 or (in_emoji and extends)
        linked = in_conjunct and kind & _IN_CONJUNCT != 0 and (linked or kind & _LINKER != 0)
        in_conjunct = kind & _CONSONANT != 0 or (in_conjunct and kind & _IN_CONJUNCT != 0)
        previous, before, at = point, kind, following
    return at
