"""The Precompiled normalizer: SentencePiece's rules, applied as `tokenizers` applies them.

A grapheme of under six bytes is replaced whole by the rule for its shortest start. Otherwise each character is looked
up alone. SentencePiece itself takes the longest rule at each position, which formats/sentencepiece/rules.py restores.
"""

import base64
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Matrix, Uint16s, Uint32s
from bpe_toolkit._runtime.intrinsics import trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit.errors import FormatError
from bpe_toolkit.text.charsmap import NO_RULE, Charsmap, Trie, shortest_rule
from bpe_toolkit.text.graphemes import grapheme_classes, grapheme_end, stands_alone
from bpe_toolkit.text.pretokenized import PreTokenizedText, Replacements, Sides
from bpe_toolkit.text.rewriting import short_character_at
from bpe_toolkit.text.scanning import INVALID, STRIDE, byte_filter, character_at, character_before, collect, passing

_LONGEST_WHOLE = 5  # bytes


class _SearchTables(NamedTuple):
    """What the kernel reads to find the texts that have a rule."""

    trie: Trie
    classes: Uint16s  # of graphemes, by code point
    first_bytes: Bytes  # a byte filter for the characters that may not be plain
    is_plain: Bools  # by code point of up to three bytes: it has no rule, and shares no grapheme with its like


class Precompiled:
    """The step that applies SentencePiece's normalization rules: a charsmap, given in base64."""

    def __init__(self, encoded: str) -> None:
        try:
            data = base64.b64decode(encoded, validate=True)
        except ValueError:
            raise FormatError("the precompiled_charsmap is not base64; get the file again") from None
        self._charsmap = Charsmap(data)
        strings = self._charsmap.replacements or [b""]
        self._strings = Replacements.of(strings, [anchor for string in strings for anchor in _anchors(string)])
        changing = [byte for byte in range(128) if self._charsmap.replacement(chr(byte)) is not None]
        first_bytes = byte_filter([*changing, ord("\r"), *range(0xC2, 0xF5)])
        points = np.r_[0x80:INVALID, 0xE000:0x10000]
        is_plain = np.zeros(0x10000, np.bool_)
        is_plain[points] = stands_alone(points)
        text = points.astype("<u2").tobytes().decode("utf-16-le").encode()
        _exclude_those_with_rules(self._charsmap.trie, np.frombuffer(text, np.uint8), is_plain)
        self._rules = _SearchTables(self._charsmap.trie, grapheme_classes(), first_bytes, is_plain)

    def apply(self, text: PreTokenizedText) -> None:
        starts, ends, choices = collect(_find_rules, 3, text.size, self._rules, text.data, text.starts, text.ends)
        text.replace(starts, ends, self._strings, choices)

    def cut(self, before: str, after: str) -> list[Sides] | None:
        """A cut needs the end of a grapheme, and then a character that stays whatever follows it, such as a space."""
        if not stands_alone([ord(before), ord(after)]).all() or before in "\r\n" or self._charsmap.begins_rule(after):
            return None
        before = before if (new := self._charsmap.replacement(before)) is None else new
        return [(before[-1], after)] if before else None


def _anchors(string: bytes) -> list[int]:
    """The first new character takes the span of the first old one, and the others that of the last."""
    first = len(string.decode()[:1].encode())
    return [_LONGEST_WHOLE] * first + [1] * (len(string) - first)


@inline
def _record(found: Matrix[Uint32s], count: int, start: int, end: int, rule: int) -> int:
    if rule == NO_RULE:
        return count
    column = min(count, found.shape[1] - 1)
    found[0, column], found[1, column], found[2, column] = start, end, rule
    return count + 1


@inline
def _find_in_grapheme(
    rules: _SearchTables, data: Bytes, at: int, stop: int, end: int, found: Matrix[Uint32s], count: int
) -> int:
    if stop - at <= _LONGEST_WHOLE:
        rule = shortest_rule(rules.trie, data, at, stop)
        if rule != NO_RULE or character_at(data, at, end)[1] == stop:
            return _record(found, count, at, stop, rule)
    while at < stop:
        following = character_at(data, at, end)[1]
        count = _record(found, count, at, following, shortest_rule(rules.trie, data, at, following))
        at = following
    return count


@kernel
def _find_rules(rules: _SearchTables, data: Bytes, starts: Uint32s, ends: Uint32s, found: Matrix[Uint32s]) -> int:
    """Find the start, the end and the replacement's number of each text that a rule applies to."""
    count = 0
    for segment in range(len(starts)):
        searched, end = signed(starts[segment]), signed(ends[segment])
        for base in range(searched, end, STRIDE):
            candidates = passing(data, base, end, rules.first_bytes)
            while candidates:
                at = base + trailing_zeros(candidates)
                candidates &= candidates - 1
                if rules.is_plain[short_character_at(data, at)] or at < searched:
                    continue
                may_join = at > searched and data[at] >= 0x80  # as a mark on the plain character before it
                searched = character_before(data, searched, at)[1] if may_join else at
                while searched <= at:
                    stop = grapheme_end(rules.classes, data, searched, end)
                    count = _find_in_grapheme(rules, data, searched, stop, end, found, count)
                    searched = stop
    return count


@kernel
def _exclude_those_with_rules(trie: Trie, text: Bytes, is_plain: Bools) -> None:
    """Clear the mark of each character of the text that has a rule."""
    at = 0
    while at < len(text):
        point, following = character_at(text, at, len(text))
        if shortest_rule(trie, text, at, following) != NO_RULE:
            is_plain[point] = False
        at = following
