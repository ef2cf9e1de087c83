"""The Precompiled normalizer: SentencePiece's rules, applied as `tokenizers` applies them.

A grapheme of under six bytes is replaced whole by the rule for its shortest start. Otherwise each character is looked
up alone. SentencePiece itself takes the longest rule at each position, which formats/sentencepiece_rules.py restores.
"""

import base64

from bpe_toolkit._runtime.arrays import Bytes, Matrix, Uint16s, Uint32s
from bpe_toolkit._runtime.intrinsics import trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit.errors import FormatError
from bpe_toolkit.text.charsmap import NO_RULE, Charsmap, Trie, shortest_rule
from bpe_toolkit.text.graphemes import grapheme_classes, grapheme_end, stands_alone
from bpe_toolkit.text.pretokenized import PreTokenizedText, Replacements, Sides
from bpe_toolkit.text.scanning import STRIDE, byte_filter, character_at, collect, passing

_LONGEST_WHOLE = 5  # bytes


class Precompiled:
    """Apply the rules of a charsmap, given in base64."""

    def __init__(self, encoded: str) -> None:
        try:
            data = base64.b64decode(encoded, validate=True)
        except ValueError:
            raise FormatError("the precompiled_charsmap is not base64; get the file again") from None
        self._charsmap = Charsmap(data)
        strings = self._charsmap.replacements or [b""]
        self._strings = Replacements.of(strings, [anchor for string in strings for anchor in _anchors(string)])
        changing = [byte for byte in range(128) if self._charsmap.replacement(chr(byte)) is not None]
        self._filter = byte_filter([*changing, ord("\r"), *range(128, 256)])

    def apply(self, text: PreTokenizedText) -> None:
        tables = self._charsmap.trie, grapheme_classes(), self._filter
        starts, ends, choices = collect(_find_rules, 3, text.size, text.data, text.starts, text.ends, *tables)
        text.replace(starts, ends, self._strings, choices)

    def cut(self, before: str, after: str) -> list[Sides] | None:
        """A cut needs the end of a grapheme, and then a character that stays whatever follows it, such as a space."""
        if not (stands_alone(before) and stands_alone(after)) or before in "\r\n" or self._charsmap.begins_rule(after):
            return None
        before = before if (new := self._charsmap.replacement(before)) is None else new
        return [(before[-1], after)] if before else None


def _anchors(string: bytes) -> list[int]:
    """The first new character takes the span of the first old one, and the others that of the last."""
    first = len(string.decode()[:1].encode())
    return [_LONGEST_WHOLE] * first + [1] * (len(string) - first)


@inline
def _next_passing(data: Bytes, at: int, end: int, ranges: Bytes) -> int:
    while at < end:
        mask = passing(data, at, end, ranges)
        if mask:
            return at + trailing_zeros(mask)
        at += STRIDE
    return end


@inline
def _record(found: Matrix[Uint32s], count: int, start: int, end: int, rule: int) -> int:
    if rule == NO_RULE:
        return count
    column = min(count, found.shape[1] - 1)
    found[0, column], found[1, column], found[2, column] = start, end, rule
    return count + 1


@kernel
def _find_rules(
    data: Bytes, starts: Uint32s, ends: Uint32s, trie: Trie, classes: Uint16s, ranges: Bytes, found: Matrix[Uint32s]
) -> int:
    """Find the start, the end and the replacement's number of each text that a rule applies to."""
    count = 0
    for segment in range(len(starts)):
        at, end = signed(starts[segment]), signed(ends[segment])
        while at < end:
            if data[at] < 0x80:  # skip plain ASCII, but for its last character, which a mark may follow
                at = max(at, _next_passing(data, at, end, ranges) - 1)
            stop = grapheme_end(classes, data, at, end)
            if stop - at <= _LONGEST_WHOLE:
                rule = shortest_rule(trie, data, at, stop)
                count = _record(found, count, at, stop, rule)
                if rule != NO_RULE or character_at(data, at, end)[1] == stop:
                    at = stop
            while at < stop:
                following = character_at(data, at, end)[1]
                count = _record(found, count, at, following, shortest_rule(trie, data, at, following))
                at = following
    return count
