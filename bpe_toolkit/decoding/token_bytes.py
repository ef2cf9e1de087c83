"""The bytes of every token in one table, and the kernels that join them."""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Int64s, Integers, Uint32s, offsets, padded
from bpe_toolkit._runtime.cpython import (
    Py_DecRef,
    PyBytes_AsString,
    PyBytes_FromStringAndSize,
    PyErr_Clear,
    PyList_GetItem,
    PyList_Size,
    PyLong_AsLongLong,
    PyUnicode_DecodeUTF8,
    new_reference,
    type_of,
)
from bpe_toolkit._runtime.intrinsics import array_at, load64, store64
from bpe_toolkit._runtime.kernels import PyObject, inline, kernel, kernel_with_gil

_SLACK = 16  # the kernels copy this many bytes of a token, however short it is
_USUAL_LENGTH = 8  # bytes per token that the first try leaves room for
_NO_TOKEN = 0
_LENGTH_BITS = 32


class TokenBytes(NamedTuple):
    """Each token's bytes, by id. The last entry of `places` stands for all ids that are too high."""

    data: Bytes
    places: Int64s  # start << _LENGTH_BITS | length, or _NO_TOKEN
    is_special: Bools


def new_table(token_bytes: dict[int, bytes], special_ids: list[int], id_limit: int) -> TokenBytes:
    lengths = np.fromiter(map(len, token_bytes.values()), np.int64, len(token_bytes))
    places, is_special = np.full(id_limit + 1, _NO_TOKEN, np.int64), np.zeros(id_limit + 1, bool)
    # The data starts with a spare byte, so that no place equals _NO_TOKEN.
    places[list(token_bytes)] = (offsets(lengths)[:-1] + 1) << _LENGTH_BITS | lengths
    is_special[special_ids] = True
    return TokenBytes(padded(b"\0", b"".join(token_bytes.values())), places, is_special)


def lacks(table: TokenBytes, ids: Integers) -> Bools:
    """Which of the ids have no token."""
    wide = ids.astype(np.int64)
    return (table.places.take(wide, mode="clip") == _NO_TOKEN) | (wide < 0)


def join(table: TokenBytes, ids: Uint32s) -> Bytes | None:
    """The tokens' bytes end to end, or None if an id has no token."""
    out = np.empty(_USUAL_LENGTH * len(ids) + 4 * _SLACK, np.uint8)
    size = _join(table, ids, out)
    if size + _SLACK > len(out):
        out = np.empty(size + _SLACK, np.uint8)
        _join(table, ids, out)
    return out[:size] if size >= 0 else None


@kernel
def _join(table: TokenBytes, ids: Uint32s, out: Bytes) -> int:
    """Write the tokens' bytes while they fit, and return the size of all; or -1 if an id has no token."""
    size = 0
    for index in range(len(ids)):
        place = table.places[min(ids[index], len(table.places) - 1)]
        if place == _NO_TOKEN:
            return -1
        size = _append(table, place, out, size)
    return size


@kernel_with_gil
def decode_list(
    table: TokenBytes, errors: PyObject, int_type: PyObject, none: PyObject, ids: PyObject, skip_special: bool
) -> PyObject:
    """The text of a list, in one call; or None if it holds anything but ints that are tokens' ids.

    `errors` names, in bytes, the handler for what is not UTF-8.
    """
    room = _USUAL_LENGTH * PyList_Size(ids) + 4 * _SLACK
    while True:
        buffer = PyBytes_FromStringAndSize(0, room)
        if not buffer:
            return 0
        address = PyBytes_AsString(buffer)
        size = _join_list(table, int_type, ids, skip_special, array_at(address, room, np.uint8))
        if size + _SLACK <= room:
            text = PyUnicode_DecodeUTF8(address, size, PyBytes_AsString(errors)) if size >= 0 else new_reference(none)
            Py_DecRef(buffer)
            return text
        Py_DecRef(buffer)
        room = size + _SLACK


@inline
def _join_list(table: TokenBytes, int_type: PyObject, ids: PyObject, skip_special: bool, out: Bytes) -> int:
    """As `_join`, for a list."""
    size = 0
    for index in range(PyList_Size(ids)):
        item = PyList_GetItem(ids, index)
        id_ = PyLong_AsLongLong(item) if type_of(item) == int_type else -1
        if not 0 <= id_ < len(table.places) or table.places[id_] == _NO_TOKEN:
            PyErr_Clear()  # it may have overflowed
            return -1
        if not (skip_special and table.is_special[id_]):
            size = _append(table, table.places[id_], out, size)
    return size


@inline
def _append(table: TokenBytes, place: int, out: Bytes, size: int) -> int:
    """Copy a token to out[size:], if it fits, and return the size with it."""
    start, length = place >> _LENGTH_BITS, place & (1 << _LENGTH_BITS) - 1
    if size + length + _SLACK <= len(out):
        store64(out, size, load64(table.data, start))
        store64(out, size + 8, load64(table.data, start + 8))
        copied = _SLACK
        while copied < length:
            store64(out, size + copied, load64(table.data, start + copied))
            copied += 8
    return size + length
