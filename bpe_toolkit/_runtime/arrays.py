"""Array types, and buffers that kernels may read a little past.

A kernel is compiled for the types in its annotations. There, an array is contiguous and has one dimension, unless it is
a `Matrix` or a `Cube`. Records name their dtype, as in `Annotated[Records, SLOT]`.
"""

from collections.abc import Collection, Sized
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray


class OneOf:
    """The dtypes that an array may have. A kernel is compiled for each, and arrays that share a OneOf agree."""

    def __init__(self, *dtypes: type[np.generic]) -> None:
        self.dtypes = dtypes

    def __repr__(self) -> str:  # the same in every process, since it is part of a kernel's fingerprint
        return f"OneOf{self.dtypes}"


Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Uint16s = NDArray[np.uint16]
Int32s = NDArray[np.int32]
Uint32s = NDArray[np.uint32]
Int64s = NDArray[np.int64]
Unsigned = Annotated[NDArray[np.unsignedinteger], OneOf(np.uint16, np.uint32)]  # as narrow as its values allow
Integers = Annotated[NDArray[np.integer], OneOf(np.uint32, np.int64)]
Records = NDArray[np.void]

_Array = TypeVar("_Array")
Matrix: TypeAlias = Annotated[_Array, 2]  # Matrix[Int64s] has two dimensions
Cube: TypeAlias = Annotated[_Array, 3]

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


def offsets(lengths: Integers | Bools) -> Int64s:
    """Where items of these lengths start when laid end to end, then the total: [2, 3] gives [0, 2, 5]."""
    result = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=result[1:])
    return result


def starts_of(items: Collection[Sized]) -> Int64s:
    """The `offsets` of the items' lengths."""
    return offsets(np.fromiter(map(len, items), np.int64, len(items)))
