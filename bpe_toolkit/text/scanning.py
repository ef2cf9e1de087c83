"""What the kernels that search text have in common: byte filters, UTF-8, and lists of unknown length."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Uint32s
from bpe_toolkit._runtime.intrinsics import below, bytes_within
from bpe_toolkit._runtime.kernels import inline, kernel, signed

STRIDE = 64  # bytes that a filter tests at once
INVALID = 0xD800  # what a byte that is not UTF-8 reads as: a surrogate, which no class holds and no normalizer changes
_FILTER_RANGES = 6


def byte_filter(values: Iterable[int]) -> Bytes:
    """A few (first, last) ranges that cover the values: tightly, unless that takes too many. b"abx" gives a-b, x-x."""
    values = sorted(set(values))
    gaps = sorted(((left, right) for left, right in pairwise(values) if right > left + 1), key=lambda g: g[0] - g[1])
    bounds = [values[0], *(value for gap in sorted(gaps[: _FILTER_RANGES - 1]) for value in gap), values[-1]]
    return np.array(bounds, np.uint8)


@inline
def passing(data: Bytes, at: int, end: int, ranges: Bytes) -> int:
    """One bit for each of the next STRIDE bytes before `end` that passes the filter."""
    mask = 0
    for i in range(0, len(ranges), 2):
        mask |= bytes_within(data, at, ranges[i], ranges[i + 1])
    return below(mask, end - at)


@kernel
@inline
def any_passes(data: Bytes, size: int, ranges: Bytes) -> bool:
    """Whether any of the first `size` bytes passes the filter, which may be empty."""
    at = 0 if len(ranges) else size
    while at < size and not passing(data, at, size, ranges):
        at += STRIDE
    return at < size


@inline
def character_at(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The code point at a position, and where the next begins."""
    lead = signed(data[at])
    if lead < 0x80:
        return lead, at + 1
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    if lead < 0xC2 or lead > 0xF4 or at + size > end:
        return INVALID, at + 1
    point = lead & (0x7F >> size)
    for i in range(at + 1, at + size):
        if data[i] & 0xC0 != 0x80:
            return INVALID, at + 1
        point = point << 6 | data[i] & 0x3F
    overlong = point < 1 << (5 * size - 4)
    if overlong or point > 0x10FFFF or point >> 11 == INVALID >> 11:
        return INVALID, at + 1
    return point, at + size


@inline
def character_before(data: Bytes, start: int, at: int) -> tuple[int, int]:
    """The code point that ends at a position, and where it begins."""
    begin = at - 1
    while begin > start and begin > at - 4 and data[begin] & 0xC0 == 0x80:
        begin -= 1
    point, end = character_at(data, begin, at)
    return (point, begin) if end == at else (INVALID, at - 1)


def collect(search: Callable[..., int], rows: int, size: int, *arguments: Any) -> Uint32s:
    """All that a kernel finds in `size` bytes, a column each.

    `search(*arguments, found)` returns the count. It writes what does not fit to the last column, and then runs again.
    """
    count = min(size, 1 << 21) // 3 + 16
    while True:
        found = np.empty((rows, count + 1), np.uint32)
        count = search(*arguments, found)
        if count < found.shape[1]:
            return found[:, :count]
