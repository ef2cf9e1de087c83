"""Cutting added tokens out of the text: the leftmost, then the longest."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Integers, Matrix, Uint32s, padded, starts_of
from bpe_toolkit._runtime.intrinsics import below, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.errors import FormatError
from bpe_toolkit.model import AddedToken
from bpe_toolkit.text.edges import WHITESPACE, skip_spaces, skip_spaces_back
from bpe_toolkit.text.pretokenized import PreTokenizedText, Sides
from bpe_toolkit.text.scanning import STRIDE, byte_filter, character_at, character_before, collect, passing
from bpe_toolkit.text.unicode import ranges

MAX_TOKEN_BYTES = 1024  # a search takes up to this many steps per byte of text
_SINGLE_WORD, _LSTRIP, _RSTRIP, _PLAIN = 1, 2, 4, 8


class TokenTables(NamedTuple):
    """The added tokens of one pass as kernels read them, sorted by the bytes to look for: their *keys*."""

    first_bytes: Bytes  # a byte filter
    second_bytes: Bytes
    keys: Bytes
    key_starts: Int64s
    by_first_byte: Int64s  # the first key that starts with each byte, or with a higher one
    flags: Bytes
    ids: Uint32s
    word_characters: Int64s  # the bounds of their ranges, if a token is a single word


def token_tables(tokens: Mapping[bytes, AddedToken], split_special: bool) -> TokenTables:
    keys = sorted(tokens)
    ordered = [tokens[key] for key in keys]
    flags = [
        _SINGLE_WORD * t.single_word | _LSTRIP * t.lstrip | _RSTRIP * t.rstrip | _PLAIN * (split_special & t.special)
        for t in ordered
    ]
    firsts = [key[0] for key in keys]
    seconds = range(256) if min(map(len, keys), default=1) == 1 else [key[1] for key in keys]
    word = ranges("@whitespace-word") if any(token.single_word for token in ordered) else ()
    return TokenTables(
        byte_filter(firsts or [0]),
        byte_filter(seconds),
        padded(*keys),
        starts_of(keys),
        np.searchsorted(firsts, np.arange(257)),
        np.array(flags, np.uint8),
        np.array([token.id for token in ordered], np.uint32),
        np.array([bound for first, last in word for bound in (first, last + 1)], np.int64),
    )


class AddedTokens:
    """The step that cuts added tokens out of the text. They are given by the bytes to look for.

    With `split_special`, a special token stays text, but still hides the tokens that it overlaps.
    """

    def __init__(self, tokens: Mapping[bytes, AddedToken], split_special: bool) -> None:
        if len(longest := max(tokens, key=len)) > MAX_TOKEN_BYTES:
            raise FormatError(f"added token {tokens[longest].id} is longer than {MAX_TOKEN_BYTES} bytes: shorten it")
        self._tokens, self.tables = tokens, token_tables(tokens, split_special)

    def apply(self, text: PreTokenizedText) -> None:
        found = collect(find_tokens, 3, text.size, self.tables, text.data, text.starts, text.ends)
        if not found.size:
            return
        starts, ends, ids = found
        text.set_segments(_merged(text.starts, ends), _merged(text.ends, starts))
        starts, ends = np.concatenate((text.added_starts, starts)), np.concatenate((text.added_ends, ends))
        order = starts.argsort(kind="stable")
        text.added_starts, text.added_ends = starts[order], ends[order]
        text.added_ids = np.concatenate((text.added_ids, ids.view(np.int32)))[order]

    def cut(self, before: str, after: str) -> list[Sides] | None:
        """A token may begin at the cut, unless it looks back, but may neither cross it nor end at it."""
        joined, lasts, firsts_of_single_words = self._outline
        unsafe = before in lasts or after in firsts_of_single_words or (before + after).encode() in joined
        return None if unsafe else [(before, after)]

    @cached_property
    def _outline(self) -> tuple[bytes, set[str], set[str]]:
        lasts = {key.decode()[-1] for key in self._tokens}
        if any(token.lstrip or token.rstrip for token in self._tokens.values()):
            lasts |= WHITESPACE
        firsts = {key.decode()[0] for key, token in self._tokens.items() if token.single_word}
        return b"\xff".join(self._tokens), lasts, firsts


def _merged(left: Uint32s, right: Uint32s) -> Uint32s:
    result = np.concatenate((left, right))
    result.sort()
    return result


@inline
def _first_with(keys: Bytes, key_starts: Int64s, low: int, high: int, depth: int, byte: int) -> int:
    """Of sorted keys that agree up to `depth`, the first that has this byte or a higher one there."""
    while low < high:
        middle = (low + high) >> 1
        if keys[key_starts[middle] + depth] < byte:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def _longest_key(data: Bytes, at: int, end: int, keys: Bytes, key_starts: Int64s, by_first_byte: Int64s) -> int:
    """The index of the longest key at a position, or -1. The sorted keys serve as a trie: a node is a range of them."""
    low, high = by_first_byte[data[at]], by_first_byte[data[at] + 1]
    longest, depth = -1, 1
    while low < high:
        if key_starts[low + 1] - key_starts[low] == depth:
            longest = low
            low += 1
        if low == high or at + depth == end:
            break
        byte = signed(data[at + depth])
        if keys[key_starts[low] + depth] != byte:
            low = _first_with(keys, key_starts, low, high, depth, byte)
        if keys[key_starts[high - 1] + depth] != byte:
            high = _first_with(keys, key_starts, low, high, depth, byte + 1)
        depth += 1
    return longest


@inline
def _within(bounds: Int64s, point: int) -> bool:
    """Whether an odd number of the ascending bounds are at or below the point."""
    low, high = 0, len(bounds)
    while low < high:
        middle = (low + high) >> 1
        if bounds[middle] <= point:
            low = middle + 1
        else:
            high = middle
    return low & 1 == 1


@inline
def _touches_word(data: Bytes, first: int, start: int, stop: int, end: int, word: Int64s) -> bool:
    return (start > first and _within(word, character_before(data, first, start)[0])) or (
        stop < end and _within(word, character_at(data, stop, end)[0])
    )


@kernel
def find_tokens(tables: TokenTables, data: Bytes, starts: Integers, ends: Integers, found: Matrix[Uint32s]) -> int:
    """Find the start, end and id of each token in these segments, with the whitespace that it swallows.

    Returns their number. Those that do not fit all go to the last column.
    """
    key_starts, flags = tables.key_starts, tables.flags
    count = segment = 0
    searched = taken = spaces_end = 0  # the ends of the last match, the last token and the last swallowed whitespace
    spare = found.shape[1] - 1
    size = signed(ends[len(ends) - 1]) if len(ends) else 0
    for base in range(0, size, STRIDE):
        candidates = passing(data, base, size, tables.first_bytes)
        if candidates:
            candidates &= passing(data, base + 1, size + 1, tables.second_bytes)
        while candidates:
            start = base + trailing_zeros(candidates)
            candidates &= candidates - 1
            while ends[segment] <= start:
                segment += 1
            first, end = signed(starts[segment]), signed(ends[segment])
            if start < searched or start < first:
                continue
            key = _longest_key(data, start, end, tables.keys, key_starts, tables.by_first_byte)
            if key < 0:
                continue
            stop = searched = start + key_starts[key + 1] - key_starts[key]
            candidates ^= below(candidates, searched - base)
            if flags[key] & _PLAIN or (
                flags[key] & _SINGLE_WORD and _touches_word(data, first, start, stop, end, tables.word_characters)
            ):
                continue
            if flags[key] & _LSTRIP:
                start = taken if start < taken else skip_spaces_back(data, first if first > taken else taken, start)
            if flags[key] & _RSTRIP:
                stop = spaces_end = skip_spaces(data, spaces_end if spaces_end > stop else stop, end)
            if start >= stop:
                continue
            if start < taken:  # a token in the whitespace that the last one swallowed, which gives it back
                found[1, count - 1 if count <= spare else spare] = start
            column = count if count < spare else spare
            found[0, column], found[1, column], found[2, column] = start, stop, tables.ids[key]
            taken = stop
            count += 1
    return count
