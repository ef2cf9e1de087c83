"""The bytes of every token in one table, and the kernel that gathers them."""

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Integers, Uint32s, offsets, padded
from bpe_toolkit._runtime.intrinsics import load64, store64
from bpe_toolkit._runtime.kernels import kernel

_SLACK = 16  # the kernel copies this many bytes of a token, however short it is
_USUAL_LENGTH = 8  # bytes per token that the first try leaves room for


class TokenBytes:
    def __init__(self, ids: list[int], spellings: list[bytes], id_limit: int) -> None:
        lengths = np.fromiter(map(len, spellings), np.int64, len(spellings))
        self._spellings = padded(b"\0", b"".join(spellings))
        # Per id: start << 32 | length. Zero marks a gap, and the last entry stands for all ids that are too high.
        self._places = np.zeros(id_limit + 1, np.int64)
        self._places[ids] = (offsets(lengths)[:-1] + 1) << 32 | lengths

    def lacks(self, ids: Integers) -> np.ndarray:
        """Which of the ids have no token."""
        signed = ids.astype(np.int64)
        return (self._places.take(signed, mode="clip") == 0) | (signed < 0)

    def gather(self, ids: Uint32s) -> Bytes | None:
        """The bytes of contiguous ids, or None if one has no token."""
        out = np.empty(_USUAL_LENGTH * len(ids) + 4 * _SLACK, np.uint8)
        size = _gather(ids, self._places, self._spellings, out)
        if size + _SLACK > len(out):
            out = np.empty(size + _SLACK, np.uint8)
            _gather(ids, self._places, self._spellings, out)
        return out[:size] if size >= 0 else None


@kernel
def _gather(ids: Uint32s, places: Int64s, spellings: Bytes, out: Bytes) -> int:
    """Write the tokens' bytes while they fit, and return the size of all; or -1 if an id has no token."""
    size = 0
    for index in range(len(ids)):
        place = places[min(ids[index], len(places) - 1)]
        if place == 0:
            return -1
        start, length = place >> 32, place & 0xFFFFFFFF
        if size + length + _SLACK <= len(out):
            store64(out, size, load64(spellings, start))
            store64(out, size + 8, load64(spellings, start + 8))
            copied = _SLACK
            while copied < length:
                store64(out, size + copied, load64(spellings, start + copied))
                copied += 8
        size += length
    return size
