"""Array types, and buffers that kernels may read a little past."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Uint16s = NDArray[np.uint16]
Int32s = NDArray[np.int32]
Uint32s = NDArray[np.uint32]
Int64s = NDArray[np.int64]
Unsigned = NDArray[np.unsignedinteger]  # as narrow as its values allow
Integers = NDArray[np.integer]
Records = NDArray[np.void]

PADDING = 64  # spare bytes, of any value, after the text in a buffer: wide loads stay inside it
CACHE_LINE = 64


def padded(*parts: bytes | bytearray | memoryview) -> Bytes:
    """The parts joined in one writable buffer, then PADDING bytes."""
    return np.frombuffer(bytearray().join((*parts, bytes(PADDING))), np.uint8)


def aligned_zeros(length: int, dtype: np.dtype) -> Records:
    """Zeroed records that start on a cache line, so that none straddles two."""
    size = length * dtype.itemsize
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype)


def with_room(array: NDArray[Any], used: int, more: int) -> NDArray[Any]:
    """The array if it has room for so many more items, or else a larger one that starts with those in use."""
    if used + more <= len(array):
        return array
    larger = np.empty(max(used + more, 2 * len(array)), array.dtype)
    larger[:used] = array[:used]
    return larger


def offsets(lengths: Integers) -> Int64s:
    """Where pieces of these lengths start when laid end to end, then the total: [2, 3] gives [0, 2, 5]."""
    result = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=result[1:])
    return result
