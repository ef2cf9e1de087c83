"""The compiled code between Python and a kernel: it checks the arguments, releases the GIL and builds the result.

A kernel's machine code takes the address of a row of 64-bit *words*: one for each number or object, and for each array
its address and then its shape. It leaves its results in the same row. A *plan* says how to fill that row for one
signature, with a *check* for each part of the arguments.
"""

from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Records
from bpe_toolkit._runtime.compiled import PyObject, exported, inline, subroutine
from bpe_toolkit._runtime.cpython import (
    Py_DecRef,
    PyBool_FromLong,
    PyErr_Clear,
    PyErr_Occurred,
    PyEval_RestoreThread,
    PyEval_SaveThread,
    PyFloat_AsDouble,
    PyFloat_FromDouble,
    PyLong_AsLongLong,
    PyLong_FromLongLong,
    PyObject_CallObject,
    PyObject_IsTrue,
    PyObject_RichCompareBool,
    PyTuple_GetItem,
    PyTuple_New,
    PyTuple_SetItem,
    PyTuple_Size,
    PyType_IsSubtype,
    new_reference,
    type_of,
    word_at,
)
from bpe_toolkit._runtime.intrinsics import address_of, array_at, call_at, stack_array

MAX_WORDS = 384
INT, BOOL, FLOAT, OBJECT, ARRAY, TUPLE = range(6)  # the kinds of parts and results
FITS, WRONG_COUNT, RAISED = -1, -2, -3  # outcomes, beside the number of a check that failed

# `size` is an array's number of dimensions or a tuple's length. `cls` and `dtype` are addresses of objects.
CHECK = np.dtype([(name, "i8") for name in ("kind", "parent", "position", "cls", "size", "dtype", "flags")])
# `checks`, `bound` and `results` are addresses of arrays; `bound` has the words of arguments that were given earlier.
PLAN = np.dtype(
    [(name, "i8") for name in ("code", "holds_gil", "arguments", "checks", "check_count", "bound", "bound_count")]
    + [(name, "i8") for name in ("results", "result_count", "returns_tuple", "none")]
)

# The start of NumPy's PyArrayObject, which its ABI fixes.
_NDARRAY = np.dtype(
    [("references", "i8"), ("type", "i8"), ("data", "i8"), ("dimensions", "i4"), ("unused", "i4")]
    + [(name, "i8") for name in ("shape", "strides", "base", "dtype")]
    + [("flags", "i4")]
)
CONTIGUOUS, WRITABLE = 0x1, 0x400  # among its flags
_EQUAL = 2  # Py_EQ


@exported
def call_kernel(state: PyObject, arguments: int, count: int) -> PyObject:
    """A builtin function's body. Its state is an array of plans, and a function that raises what went wrong."""
    header = array_at(PyTuple_GetItem(state, 0), 1, _NDARRAY)[0]
    plans, words = array_at(header.data, word_at(header.shape), PLAN), stack_array(MAX_WORDS)
    if count != plans[0].arguments:
        return _fail(state, 0, WRONG_COUNT, PyLong_FromLongLong(count))
    nearest, furthest, misfit = 0, -1, 0
    for number in range(len(plans)):
        plan = plans[number]
        checks = array_at(plan.checks, plan.check_count, CHECK)
        failed, part = _fill(checks, array_at(arguments, count, np.int64), words[plan.bound_count :])
        if failed == FITS:
            if _run(plan, words):
                return _fail(state, number, RAISED, new_reference(plan.none))
            return _result(plan, words)
        if failed > furthest:
            nearest, furthest, misfit = number, failed, part
    return _fail(state, nearest, furthest, new_reference(misfit))


@exported
def fill_words(checks: int, check_count: int, arguments: int, count: int, words: int) -> int:
    """Turn arguments into words ahead of a call. Returns FITS, or the number of the check that failed."""
    objects = array_at(arguments, count, np.int64)
    return _fill(array_at(checks, check_count, CHECK), objects, array_at(words, MAX_WORDS, np.int64))[0]


@inline
def _fill(checks: Records, arguments: Int64s, words: Int64s) -> tuple[int, PyObject]:
    """Returns FITS, or the number of the check that failed and the part that failed it."""
    parts, filled = stack_array(MAX_WORDS), 0
    for number in range(len(checks)):
        check = checks[number]
        part = arguments[check.position] if check.parent < 0 else PyTuple_GetItem(parts[check.parent], check.position)
        parts[number] = part
        if check.kind == ARRAY:
            fits = _fill_array(check, part, words[filled:])
            filled += 1 + check.size
        elif check.kind == TUPLE:
            fits = type_of(part) == check.cls and PyTuple_Size(part) == check.size
        else:
            words[filled], fits = _to_word(check.kind, part)
            filled += 1
        if not fits:
            PyErr_Clear()
            return number, part
    return FITS, 0


@inline
def _fill_array(check: Any, part: PyObject, words: Int64s) -> bool:
    if type_of(part) != check.cls and not PyType_IsSubtype(type_of(part), check.cls):
        return False
    array = array_at(part, 1, _NDARRAY)[0]
    if array.dimensions != check.size or array.flags & check.flags != check.flags:
        return False
    if array.dtype != check.dtype and PyObject_RichCompareBool(array.dtype, check.dtype, _EQUAL) != 1:
        return False
    words[0] = array.data
    for axis in range(check.size):
        words[1 + axis] = word_at(array.shape + 8 * axis)
    return True


@inline
def _to_word(kind: int, part: PyObject) -> tuple[int, bool]:
    """The word, and whether the part is of this kind."""
    if kind == OBJECT:
        return part, True
    if kind == BOOL:
        truth = PyObject_IsTrue(part)
        return truth, truth >= 0
    if kind == FLOAT:
        return np.float64(PyFloat_AsDouble(part)).view(np.int64), not PyErr_Occurred()  # type: ignore[return-value]
    value = PyLong_AsLongLong(part)
    return value, value != -1 or not PyErr_Occurred()


@inline
def _run(plan: Any, words: Int64s) -> int:
    """Returns zero, unless the kernel raised."""
    bound = array_at(plan.bound, plan.bound_count, np.int64)
    for word in range(len(bound)):
        words[word] = bound[word]
    if plan.holds_gil:
        return call_at(plan.code, address_of(words, 0))
    thread = PyEval_SaveThread()
    status = call_at(plan.code, address_of(words, 0))
    PyEval_RestoreThread(thread)
    return status


@inline
def _result(plan: Any, words: Int64s) -> PyObject:
    kinds = array_at(plan.results, plan.result_count, np.int64)
    if not plan.returns_tuple:
        return _to_object(kinds[0], words[0]) if len(kinds) else new_reference(plan.none)
    result = PyTuple_New(len(kinds))
    for position in range(len(kinds) if result else 0):
        item = _to_object(kinds[position], words[position])
        if not item:
            Py_DecRef(result)
            return 0
        PyTuple_SetItem(result, position, item)
    return result


@inline
def _to_object(kind: int, word: int) -> PyObject:
    if kind == INT:
        return PyLong_FromLongLong(word)
    if kind == BOOL:
        return PyBool_FromLong(word)
    if kind == FLOAT:
        return PyFloat_FromDouble(np.int64(word).view(np.float64))
    return word


@subroutine
def _fail(state: PyObject, plan: int, outcome: int, detail: PyObject) -> PyObject:
    """Have the state's function raise. It takes over the reference to `detail`."""
    arguments = PyTuple_New(3)
    if arguments:
        PyTuple_SetItem(arguments, 0, PyLong_FromLongLong(plan))
        PyTuple_SetItem(arguments, 1, PyLong_FromLongLong(outcome))
        PyTuple_SetItem(arguments, 2, detail)
        if not PyErr_Occurred():
            PyObject_CallObject(PyTuple_GetItem(state, 1), arguments)
        Py_DecRef(arguments)
    return 0
