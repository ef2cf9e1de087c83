"""Normalizing text beyond ASCII with Python's own Unicode functions.

A kernel finds the few combining sequences that may change, and Python converts each distinct one. What the kernel
needs to know of a character is worked out when it first turns up, so start-up pays for no table.
"""

import functools
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Matrix, Uint16s, Uint32s
from bpe_toolkit._runtime.intrinsics import below, bytes_within, load64, select, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit.text.pretokenized import PreTokenizedText, Replacements, Sides
from bpe_toolkit.text.scanning import INVALID, STRIDE, character_at, character_before, collect
from bpe_toolkit.text.unicode import is_in

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

# A character's kind. The low byte is its combining class: zero begins a sequence, and any other continues one.
_CLASS, _STABLE, _KNOWN = 0xFF, 0x100, 0x200
_PLAIN = _KNOWN | _STABLE
_GROUP = 128  # characters that are classified together
_SHORT = 32  # sequences of up to this many bytes are remembered


class Rewriter(ABC):
    """A step that converts combining sequences, each a character and the marks after it."""

    def __init__(self) -> None:
        self._kinds = np.zeros(0x110000, np.uint16)
        self._kinds[:128] = self._kinds[INVALID] = _PLAIN
        self._remembered = functools.lru_cache(1 << 15)(self._convert_bytes)

    @abstractmethod
    def _kind(self, character: str) -> int: ...

    @abstractmethod
    def _convert(self, sequence: str) -> list[tuple[str, int]]:
        """Each new character, with the index of the one whose span it takes."""

    def apply(self, text: PreTokenizedText) -> None:
        data = text.data
        while True:
            found = collect(_find_sequences, 5, text.size, data, text.starts, text.ends, self._kinds)
            if not found.size:
                return
            starts, ends, low, high, new = found
            if not new.any():
                break
            self._learn(new[new > 0])
        keys, choices = np.unique(high.astype(np.int64) << 32 | low, return_inverse=True)
        examples = np.empty(len(keys), np.int64)
        examples[choices] = np.arange(len(choices))
        spans = zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)
        sequences = [data[start:end].tobytes() for start, end in spans]
        results = [(self._remembered if len(old) <= _SHORT else self._convert_bytes)(old) for old in sequences]
        strings = Replacements.of([new for new, _ in results], [anchor for _, anchors in results for anchor in anchors])
        text.replace(starts, ends, strings, choices.astype(np.uint32))

    def _learn(self, points: Uint32s) -> None:
        """Classify these characters, and their neighbours, which are likely to follow."""
        kinds = self._kinds.copy()  # a search in another thread must see one table throughout
        for first in (np.unique(points // _GROUP) * _GROUP).tolist():
            kinds[first : first + _GROUP] = [self._kind(chr(first + i)) for i in range(_GROUP)]
        self._kinds = kinds

    def _convert_bytes(self, sequence: bytes) -> tuple[bytes, list[int]]:
        """The new bytes and their anchors."""
        converted = self._convert(sequence.decode())
        distances = [len(sequence) - at for at, byte in enumerate(sequence) if byte & 0xC0 != 0x80]
        anchors = [distances[source] for character, source in converted for _ in character.encode()]
        return "".join(character for character, _ in converted).encode(), anchors


class CharacterMap(Rewriter):
    """Replace each character beyond ASCII by a function of it."""

    def __init__(self, function: Callable[[str], str]) -> None:
        super().__init__()
        self._function = function

    def cut(self, before: str, after: str) -> list[Sides] | None:
        before, after = (side if side.isascii() else self._function(side) for side in (before, after))
        return [(before[-1], after[0])] if before and after else None

    def _kind(self, character: str) -> int:
        return _PLAIN if self._function(character) == character else _KNOWN

    def _convert(self, sequence: str) -> list[tuple[str, int]]:
        return [(character, 0) for character in self._function(sequence)]


class UnicodeForm(Rewriter):
    """One of Unicode's four normalization forms."""

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form, self._composes = form, form.endswith("C")
        self._decomposed: Form = "NFKD" if "K" in form else "NFD"
        self._kinds[0x3400:0xA000] = _PLAIN  # ideographs and Korean syllables are too many to classify one by one
        self._kinds[0xAC00:0xD7A4] = _PLAIN if self._composes else _KNOWN

    def cut(self, before: str, after: str) -> list[Sides] | None:
        if (self._kind(before) | self._kind(after)) & _CLASS:
            return None
        before, after = self._convert(before)[-1][0], self._convert(after)[0][0]
        return None if self._composes and may_take_mark(after) else [(before, after)]

    def _kind(self, character: str) -> int:
        if not _is_normalized(character):
            return _PLAIN
        first = unicodedata.normalize(self._decomposed, character)[0]
        if self._composes and may_join_previous(first):
            return _KNOWN | _CLASS
        stable = unicodedata.normalize(self._form, character) == character
        return (_PLAIN if stable else _KNOWN) | unicodedata.combining(first)

    def _convert(self, sequence: str) -> list[tuple[str, int]]:
        """Unicode's algorithm, step by step. Spans are dealt out as `tokenizers` does it, which is by counting.

        Each character carries the number of old ones that it uses up. One that uses none repeats the last span.
        """
        parts, starters = [], 0
        for old in sequence:
            known = _is_normalized(old)
            for index, character in enumerate(unicodedata.normalize(self._decomposed, old) if known else old):
                rank = unicodedata.combining(character) if known else 0
                starters += rank == 0
                parts.append((starters, rank, character, int(index == 0)))
        parts.sort(key=lambda part: part[:2])

        characters: list[str] = []
        uses: list[int] = []
        starter = last_rank = -1
        for _, rank, character, used in parts:
            reachable = self._composes and starter >= 0 and last_rank < rank
            joined = unicodedata.normalize("NFC", characters[starter] + character) if reachable else ""
            if len(joined) == 1 and _is_normalized(joined):
                characters[starter] = joined
                uses[starter] += used
                continue
            starter, last_rank = (starter, rank) if rank else (len(characters), -1)
            characters.append(character)
            uses.append(used)

        result, position = [], 0
        for character, used in zip(characters, uses, strict=True):
            result.append((character, position if used else max(position - 1, 0)))
            position += used
        return result


def _is_normalized(character: str) -> bool:
    """Whether the forms act on it in `tokenizers` 0.23, whose tables are those of Unicode 9. Python's are newer."""
    return is_in("@normalized", character)


def may_join_previous(character: str) -> bool:
    """True of every character that composes with an earlier one, and of few others.

    Apart from the common accents and Korean jamo, each lies in the same 256 code points as something that it makes.
    """
    point = ord(character)
    return 0x300 <= point < 0x370 or 0x1160 <= point < 0x1200 or character in _later_parts(point >> 8)


def may_take_mark(character: str) -> bool:
    """True of every character that composes with a later one, and not of spaces, digits or punctuation."""
    return unicodedata.category(character)[0] in "LMS"


@functools.cache
def _later_parts(page: int) -> frozenset[str]:
    characters = map(chr, range(page << 8, (page + 1) << 8))
    return frozenset("".join(unicodedata.normalize("NFD", character)[1:] for character in characters))


@inline
def short_character_at(data: Bytes, at: int) -> int:
    """The code point here if it has two or three bytes, or else INVALID. Has no branches, and does not validate."""
    word = load64(data, at)
    two = (word & 0x1F) << 6 | word >> 8 & 0x3F
    point = select(word & 0x20, two << 6 | word >> 16 & 0x3F, two)
    return select((word & 0xFF) - 0xC0 & 0xFF < 0x30, point, INVALID)


@inline
def _sequence(data: Bytes, first: int, at: int, end: int, kinds: Uint16s) -> tuple[int, int, bool]:
    """The start and end of the sequence whose first character that is not plain is here, and whether it may change."""
    start, suspect, last_class = at, False, 0
    point, following = character_at(data, at, end)
    if kinds[point] & _CLASS and at > first:
        previous, begin = character_before(data, first, at)
        start = at if previous == INVALID else begin
    while True:
        kind = signed(kinds[point])
        suspect |= kind & _STABLE == 0 or kind & _CLASS < last_class
        at, last_class = following, kind & _CLASS
        point, following = character_at(data, at, end)
        if at == end or kinds[point] & _CLASS == 0:
            return start, at, suspect


@kernel
def _find_sequences(data: Bytes, starts: Uint32s, ends: Uint32s, kinds: Uint16s, found: Matrix[Uint32s]) -> int:
    """Find each sequence that may change: its start, end, key (two rows), and its unclassified character or zero.

    Only equal sequences share a key: it is the bytes and their number or, for a long sequence, its place.
    """
    count = segment = searched = 0
    size = signed(ends[len(ends) - 1]) if len(ends) else 0
    for base in range(0, size, STRIDE):
        leads = below(bytes_within(data, base, 0xC2, 0xF4), size - base)
        while leads:
            at = base + trailing_zeros(leads)
            leads &= leads - 1
            point = short_character_at(data, at)
            if (kinds[point] == _PLAIN) & (point != INVALID) or at < searched:  # bad UTF-8 stays too
                continue
            while ends[segment] <= at:
                segment += 1
            first, end = signed(starts[segment]), signed(ends[segment])
            point, _ = character_at(data, at, end)
            new = point if kinds[point] == 0 else 0
            if at < first or kinds[point] == _PLAIN:
                continue
            start, searched, suspect = _sequence(data, first, at, end, kinds)
            length = searched - start
            key = below(load64(data, start), 8 * length) | length << 56 if length < 8 else start
            column = count if count < found.shape[1] else found.shape[1] - 1
            found[0, column], found[1, column], found[2, column], found[3, column] = start, searched, key, key >> 32
            found[4, column] = new
            count += suspect
    return count
