"""Marks for the functions that `kernel_compiler` turns into machine code. A mark changes nothing for Python."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Annotated, Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

PyObject = Annotated[Any, "PyObject *"]  # any object to Python, and its address to compiled code
CInt = Annotated[int, "int"]  # a C function's result of 32 bits

signed = cast(Callable[[Any], int], np.int64)  # in a kernel, int() would leave an unsigned number unsigned


class Role(Enum):
    """How the compiler treats a marked function."""

    INLINE = auto()
    SUBROUTINE = auto()
    INSTRUCTION = auto()
    IMPORTED = auto()
    EXPORTED = auto()


def inline(function: Function) -> Function:
    """Mark a step that is folded into the kernels that call it. Python may call it too."""
    return _mark(function, role=Role.INLINE)


def subroutine(function: Function) -> Function:
    """Mark a function that only kernels call, and that is too large or too rare to fold into them."""
    return _mark(function, role=Role.SUBROUTINE)


def instruction(*, items: int = 0, size: int = 0) -> Callable[[Function], Function]:
    """Mark a function that is written in LLVM's language, as `return llvm("...")`. Only kernels can call it.

    In that text `%name` is a parameter: an i64, or for an array a ptr. If the first is an array, `$item` is the type of
    its items and `$item_size` their size; and if an index follows it, `%address` points at that item. Bounds checks
    take the instruction to touch so many `items` there, or else `size` bytes.
    """
    return lambda function: _mark(function, role=Role.INSTRUCTION, reach=(items, size))


def llvm(body: str) -> Any:
    """The body of an `instruction`."""
    return body


def imported(function: Function) -> Function:
    """Mark a declaration of one of CPython's C functions, which must be in the stable ABI of 3.11."""
    return _mark(function, role=Role.IMPORTED)


def exported(function: Function) -> Function:
    """Mark a function from integers to an integer that the library offers to C callers, under its own name."""
    return _mark(function, role=Role.EXPORTED)


def _mark(function: Function, **marks: object) -> Function:
    vars(function).update(marks)
    return function
