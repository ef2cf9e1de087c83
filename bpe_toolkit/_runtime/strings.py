"""Python's strings as UTF-8, read in place. No function here needs the GIL, while someone holds the strings."""

from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.compiled import instruction, llvm
from bpe_toolkit._runtime.cpython import ObjectLayout, characters, list_items
from bpe_toolkit._runtime.intrinsics import array_at, select, stack_array, store64
from bpe_toolkit._runtime.kernels import PyObject, inline, kernel, signed, subroutine

UNREADABLE = -1  # anything but a plain str that has no lone surrogate

_GROUP = 32  # characters that are tested at once for being ASCII


@kernel
def measure_strings(layout: ObjectLayout, texts: PyObject, starts: Int64s) -> int:
    """Write where each string of a list would start, in characters, if they lay end to end; and then the total.

    Returns the most bytes that they can take, or UNREADABLE.
    """
    if layout.str_type == 0:
        return UNREADABLE
    items, size, starts[0] = list_items(texts), 0, 0
    for index in range(len(items)):
        _, length, width, is_ascii = characters(layout, items[index])
        if width == 0:
            return UNREADABLE
        starts[index + 1] = starts[index] + length
        size += length if is_ascii else length * min(width + 1, 4)
    return size


@kernel
def write_strings(layout: ObjectLayout, texts: PyObject, data: Bytes, starts: Int64s) -> int:
    """Write the strings of a list end to end, and where each starts. Returns their size, or UNREADABLE.

    The data must have the room that measure_strings gave, and PADDING.
    """
    items, starts[0] = list_items(texts), 0
    for index in range(len(items)):
        starts[index + 1] = write_string(layout, items[index], data, starts[index])
        if starts[index + 1] == UNREADABLE:
            return UNREADABLE
    return starts[len(items)]


@subroutine
def write_string(layout: ObjectLayout, text: PyObject, data: Bytes, at: int) -> int:
    """Write one string from data[at] on, and return where it ends, or UNREADABLE."""
    address, length, width, is_ascii = characters(layout, text)
    if is_ascii:
        _copy(array_at(address, length, np.uint8), data[at:])
        return at + length
    if width == 1:
        return _write_points(array_at(address, length, np.uint8), data, at)
    if width == 2:
        return _write_points(array_at(address, length, np.uint16), data, at)
    return _write_points(array_at(address, length, np.uint32), data, at) if width else UNREADABLE


@inline
def _copy(points: Bytes, data: Bytes) -> None:
    for index in range(len(points)):
        data[index] = points[index]


@inline
def _write_points(points: Any, data: Bytes, at: int) -> int:
    encoded, surrogates = stack_array(_GROUP), 0
    for first in range(0, len(points), _GROUP):
        group = points[first : first + _GROUP]
        if len(group) == _GROUP and _narrow(group, 0, data[at:]) < 0x80:
            at += _GROUP
            continue
        for index in range(len(group)):  # apart from the next loop, this one runs on vectors
            surrogates |= group[index] >> 11 == 0xD800 >> 11
            encoded[index] = _utf8(signed(group[index]))
        for index in range(len(group)):
            store64(data, at, encoded[index])
            at += encoded[index] >> 32
    return UNREADABLE if surrogates else at


@instruction(items=_GROUP)
def _narrow(points: Any, first: int, data: Bytes) -> int:
    """Write a group of code points as a byte each, and return all their bits ored together."""
    return llvm(f"""
        %items = load <{_GROUP} x $item>, ptr %address, align 1
        %wide = zext <{_GROUP} x $item> %items to <{_GROUP} x i64>
        %bytes = trunc <{_GROUP} x i64> %wide to <{_GROUP} x i8>
        store <{_GROUP} x i8> %bytes, ptr %data, align 1
        %bits = call $item @llvm.vector.reduce.or.v{_GROUP}$item(<{_GROUP} x $item> %items)
        %result = zext $item %bits to i64
        ret i64 %result
    """)


@inline
def _utf8(point: int) -> int:
    """A character's bytes, with their number above them. Text mixes their lengths too freely for a branch."""
    last, middle = point & 0x3F, point >> 6 & 0x3F
    two = 2 << 32 | 0x80C0 | middle | last << 8
    three = 3 << 32 | 0x8080E0 | point >> 12 | middle << 8 | last << 16
    four = 4 << 32 | 0x808080F0 | point >> 18 | (point >> 12 & 0x3F) << 8 | middle << 16 | last << 24
    return select(point < 0x800, select(point < 0x80, 1 << 32 | point, two), select(point < 0x10000, three, four))
