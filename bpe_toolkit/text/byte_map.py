"""Replacing single bytes by a table."""

from collections.abc import Mapping

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bools, Bytes, Matrix, Uint32s
from bpe_toolkit._runtime.intrinsics import trailing_zeros
from bpe_toolkit._runtime.kernels import kernel, signed
from bpe_toolkit.text.pretokenized import PreTokenizedText, Replacements, Sides
from bpe_toolkit.text.scanning import STRIDE, any_passes, byte_filter, collect, passing


class ByteMap:
    """Replace each byte by its string, where it has one."""

    def __init__(self, changes: Mapping[int, bytes]) -> None:
        self.strings = [changes.get(byte, bytes([byte])) for byte in range(256)]
        self.keeps_length = all(len(string) == 1 for string in changes.values())
        self._table = Replacements.of(self.strings)
        self._changes = np.array([string != bytes([byte]) for byte, string in enumerate(self.strings)])
        self.changing = np.flatnonzero(self._changes).tolist()
        self._filter = byte_filter(self.changing or [0])

    def apply(self, text: PreTokenizedText) -> None:
        if not self.keeps_length:
            arguments = text.data, text.starts, text.ends, self._filter, self._changes
            starts, ends, choices = collect(_find_bytes, 3, text.size, *arguments)
            text.replace(starts, ends, self._table, choices)
        elif any_passes(text.data, text.size, self._filter):
            data = np.empty(text.size + PADDING, np.uint8)
            _translate(text.data, text.size, self._filter, self._table.data, data)
            text.data = data

    def cut(self, before: str, after: str) -> list[Sides] | None:
        before, after = (b"".join(self.strings[byte] for byte in side.encode()).decode() for side in (before, after))
        return [(before[-1], after[0])] if before and after else None


@kernel
def _translate(data: Bytes, size: int, ranges: Bytes, table: Bytes, out: Bytes) -> None:
    """Copy the text, and look up the bytes that pass the filter."""
    for base in range(0, size, STRIDE):
        for i in range(STRIDE):
            out[base + i] = data[base + i]
        candidates = passing(data, base, size, ranges)
        while candidates:
            at = base + trailing_zeros(candidates)
            candidates &= candidates - 1
            out[at] = table[data[at]]


@kernel
def _find_bytes(
    data: Bytes, starts: Uint32s, ends: Uint32s, ranges: Bytes, changes: Bools, found: Matrix[Uint32s]
) -> int:
    """Find the start, end and value of each byte that changes."""
    count, spare = 0, found.shape[1] - 1
    for segment in range(len(starts)):
        end = signed(ends[segment])
        for base in range(signed(starts[segment]), end, STRIDE):
            candidates = passing(data, base, end, ranges)
            while candidates:
                at = base + trailing_zeros(candidates)
                candidates &= candidates - 1
                column = count if count < spare else spare
                found[0, column], found[1, column], found[2, column] = at, at + 1, data[at]
                count += changes[data[at]]
    return count
