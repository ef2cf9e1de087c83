"""Python's objects as kernels see them: functions of the stable ABI, and strings and lists read in place.

Only a kernel that holds the GIL may call the functions. The layout of strings and lists is outside the stable ABI, so
`object_layout` checks it, and on an interpreter where it differs nothing is read in place.
"""

# mypy: disable-error-code="empty-body"

import ctypes
import functools
import sys
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s
from bpe_toolkit._runtime.compiled import CInt, PyObject, imported, inline, signed
from bpe_toolkit._runtime.intrinsics import array_at

# Offsets in bytes, in any object, a str and a list.
_TYPE = 8
_LENGTH, _STATE = 16, 32
_ITEMS = 24
# A str's state: its bytes per character, whether they follow its header, and whether they are all ASCII.
_WIDTH_SHIFT, _WIDTH_MASK, _COMPACT, _ASCII = 2, 7, 1 << 5, 1 << 6


class ObjectLayout(NamedTuple):
    """Where this interpreter keeps the characters of a str."""

    str_type: int  # its address; zero if the layout is not the expected one
    ascii_header: int  # the bytes before the characters of an ASCII string
    other_header: int


@functools.cache
def object_layout() -> ObjectLayout:
    """This interpreter's layout, tried on sample objects."""
    layout = ObjectLayout(id(str), 48, 72) if sys.version_info < (3, 12) else ObjectLayout(id(str), 40, 56)
    samples = {"text": "ascii", "t\xe9xt": "latin-1", "t\u0435xt": "utf-16-le", "t\U0001d452xt": "utf-32-le"}
    if all(_str_fits(layout, text, codec) for text, codec in samples.items()) and _list_fits([*samples]):
        return layout
    return ObjectLayout(0, 0, 0)


def _str_fits(layout: ObjectLayout, text: str, codec: str) -> bool:
    data, state = text.encode(codec), ctypes.c_uint8.from_address(id(text) + _STATE).value
    header = layout.ascii_header if state & _ASCII else layout.other_header
    return (
        bool(state & _COMPACT)
        and bool(state & _ASCII) == text.isascii()
        and state >> _WIDTH_SHIFT & _WIDTH_MASK == len(data) // len(text)
        and ctypes.c_int64.from_address(id(text) + _LENGTH).value == len(text)
        and ctypes.string_at(id(text) + header, len(data)) == data
    )


def _list_fits(items: list[str]) -> bool:
    if list.__basicsize__ != _ITEMS + 16:  # checked first, since a pointer is followed
        return False
    address = ctypes.c_int64.from_address(id(items) + _ITEMS).value
    return list((ctypes.c_int64 * len(items)).from_address(address)) == [id(item) for item in items]


@inline
def word_at(address: int) -> int:
    """The 64-bit integer at this address."""
    return array_at(address, 1, np.int64)[0]


@inline
def type_of(instance: PyObject) -> PyObject:
    return word_at(instance + _TYPE)


@inline
def characters(layout: ObjectLayout, text: PyObject) -> tuple[int, int, int, bool]:
    """A str's buffer: its address, its length in characters, their width in bytes, and whether they are ASCII.

    The width is 1 (Latin-1), 2 (UCS-2) or 4 (UCS-4); or 0 for anything that cannot be read in place, as a subclass of
    str. One NUL character follows, and no padding. It needs no GIL, while someone holds a reference.
    """
    if type_of(text) != layout.str_type:
        return 0, 0, 0, False
    state = signed(array_at(text + _STATE, 1, np.uint8)[0])
    if not state & _COMPACT:
        return 0, 0, 0, False
    is_ascii = state & _ASCII != 0
    header = layout.ascii_header if is_ascii else layout.other_header
    return text + header, word_at(text + _LENGTH), state >> _WIDTH_SHIFT & _WIDTH_MASK, is_ascii


@inline
def list_items(items: PyObject) -> Int64s:
    """The objects in a list, in place. Only if `object_layout().str_type` is not zero."""
    return array_at(word_at(items + _ITEMS), word_at(items + _LENGTH), np.int64)


@inline
def new_reference(instance: PyObject) -> PyObject:
    """Count one more reference to an object, as the stable ABI of 3.11 does it, and return the object."""
    array_at(instance, 1, np.int64)[0] += 1
    return instance


@imported
def Py_DecRef(instance: PyObject) -> None: ...
@imported
def PyBool_FromLong(value: int) -> PyObject: ...
@imported
def PyBytes_AsString(data: PyObject) -> int: ...
@imported
def PyBytes_FromStringAndSize(address: int, size: int) -> PyObject: ...
@imported
def PyErr_Clear() -> None: ...
@imported
def PyErr_Occurred() -> PyObject: ...
@imported
def PyEval_RestoreThread(thread: int) -> None: ...
@imported
def PyEval_SaveThread() -> int: ...
@imported
def PyFloat_AsDouble(number: PyObject) -> float: ...
@imported
def PyFloat_FromDouble(value: float) -> PyObject: ...
@imported
def PyList_GetItem(items: PyObject, index: int) -> PyObject: ...
@imported
def PyList_New(length: int) -> PyObject: ...
@imported
def PyList_Size(items: PyObject) -> int: ...
@imported
def PyLong_AsLongLong(number: PyObject) -> int: ...
@imported
def PyLong_FromLongLong(value: int) -> PyObject: ...
@imported
def PyObject_CallObject(function: PyObject, arguments: PyObject) -> PyObject: ...
@imported
def PyObject_IsTrue(instance: PyObject) -> CInt: ...
@imported
def PyObject_RichCompareBool(left: PyObject, right: PyObject, comparison: int) -> CInt: ...
@imported
def PyTuple_GetItem(items: PyObject, index: int) -> PyObject: ...
@imported
def PyTuple_New(length: int) -> PyObject: ...
@imported
def PyTuple_SetItem(items: PyObject, index: int, item: PyObject) -> CInt: ...
@imported
def PyTuple_Size(items: PyObject) -> int: ...
@imported
def PyType_IsSubtype(kind: PyObject, base: PyObject) -> CInt: ...
@imported
def PyUnicode_DecodeUTF8(address: int, size: int, errors_address: int) -> PyObject: ...
