"""Kernels: Python functions that are compiled when the package is built, and that Python calls as machine code.

Compiled code never allocates, checks no bounds and has no negative indices: Python validates and allocates.
docs/architecture.md says what a kernel may take, return and do.
"""

import ctypes
import functools
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NoReturn, cast

import numpy as np

from bpe_toolkit._runtime import calling, library
from bpe_toolkit._runtime.compiled import Function, PyObject, inline, signed, subroutine
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit._runtime.signatures import ArrayType, Part, Signature, TupleType, Type, signatures

__all__ = ["PyObject", "bound", "inline", "kernel", "kernel_with_gil", "signed", "subroutine"]

_KINDS: dict[Any, int] = {int: calling.INT, bool: calling.BOOL, float: calling.FLOAT, object: calling.OBJECT}


def kernel(function: Function) -> Function:
    """Mark a function that Python calls, by position only. It runs without the GIL."""
    return cast(Function, Kernel(function, holds_gil=False))


def kernel_with_gil(function: Function) -> Function:
    """Mark a kernel that keeps the GIL, and so may use the functions in `cpython.py`.

    A PyObject that it returns is a new reference, or zero if an exception is set.
    """
    return cast(Function, Kernel(function, holds_gil=True))


def bound(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """Like `functools.partial` for a kernel, but these arguments are checked and unpacked only once.

    The result is a builtin function. It keeps the arrays alive, and they must not be resized in place.
    """
    return cast(Kernel, function).bind(arguments)


class Kernel:
    """A function's machine code, which is looked up at the first call."""

    def __init__(self, function: Callable[..., Any], holds_gil: bool) -> None:
        functools.update_wrapper(self, function)
        self.function, self.holds_gil = cast(FunctionType, function), holds_gil

    def __call__(self, *arguments: Any) -> Any:
        return self._builtin(*arguments)

    def __reduce__(self) -> str:
        return self.function.__name__

    def bind(self, arguments: Sequence[Any]) -> Callable[..., Any]:
        plans = [_CallPlan(variant, arguments) for variant in self._variants]
        fitting = [plan for plan in plans if plan.failed == calling.FITS]
        if not fitting:
            nearest = max(plans, key=lambda plan: plan.failed)
            nearest.variant.refuse(nearest.failed, nearest.variant.pick(nearest.failed, arguments))
        return _new_builtin(fitting)

    @cached_property
    def _variants(self) -> list["_Variant"]:
        return [_Variant(self, signature) for signature in signatures(self.function)]

    @cached_property
    def _builtin(self) -> Callable[..., Any]:
        return self.bind(())


class _Variant:
    """A kernel's code for one signature, and the checks of its arguments."""

    def __init__(self, kernel: Kernel, signature: Signature) -> None:
        self.name, self.holds_gil = kernel.function.__name__, kernel.holds_gil
        self.code, access = library.find(signature.symbol(kernel.function))
        self.parts, writes = signature.parts(), (letter == ord("w") for letter in access)
        self.checks = np.array(
            [_check(part, isinstance(part.type, ArrayType) and next(writes)) for part in self.parts], calling.CHECK
        )
        # Where each argument's parts start, and then where they all end.
        self.starts = [number for number, part in enumerate(self.parts) if part.parent < 0] + [len(self.parts)]
        result = signature.result
        self.returns_tuple = isinstance(result, TupleType)
        results = result.items.values() if isinstance(result, TupleType) else [result] if result else []
        self.results = np.array([_KINDS[type_] for type_ in results], np.int64)

    def pick(self, number: int, arguments: Sequence[Any]) -> Any:
        """The part of these arguments that has this number."""
        part = self.parts[number]
        return (arguments if part.parent < 0 else self.pick(part.parent, arguments))[part.position]

    def refuse(self, number: int, given: Any) -> NoReturn:
        part, is_written = self.parts[number], bool(self.checks[number]["flags"] & calling.WRITABLE)
        wanted = _describe_type(part.type, is_written)
        raise TypeError(f"{self.name}() needs {part.name} to be {wanted}, not {_describe_value(given)}")


class _CallPlan:
    """How to call a variant whose first arguments are bound. It keeps alive all that the call reads."""

    def __init__(self, variant: _Variant, arguments: Sequence[Any]) -> None:
        if len(arguments) >= len(variant.starts):
            raise TypeError(f"{variant.name}() takes {len(variant.starts) - 1} arguments, not {len(arguments)}")
        self.variant, self._arguments, self._first = variant, arguments, variant.starts[len(arguments)]
        self._checks, self._words, self.failed = variant.checks, np.empty(0, np.int64), calling.FITS
        if arguments:
            self._fill_words()

    def _fill_words(self) -> None:
        done, self._checks = self._checks[: self._first], self._checks[self._first :].copy()
        is_argument = self._checks["parent"] < 0
        self._checks["position"][is_argument] -= len(self._arguments)
        self._checks["parent"][~is_argument] -= self._first

        objects, words = np.array(list(map(id, self._arguments)), np.int64), np.empty(calling.MAX_WORDS, np.int64)
        fill = ctypes.PYFUNCTYPE(*[ctypes.c_int64] * 6)(("fill_words", library.load()))
        self.failed = fill(done.ctypes.data, len(done), objects.ctypes.data, len(objects), words.ctypes.data)
        self._words = words[: sum(part.words for part in self.variant.parts[: self._first])]

    def row(self) -> tuple[int, ...]:
        """Its fields, in the order of PLAN."""
        variant = self.variant
        arrays = self._checks, self._words, variant.results
        located = (number for array in arrays for number in (array.ctypes.data, len(array)))
        return variant.code, variant.holds_gil, self._remaining, *located, variant.returns_tuple, id(None)

    def fail(self, outcome: int, detail: Any) -> NoReturn:
        if outcome == calling.WRONG_COUNT:
            raise TypeError(f"{self.variant.name}() takes {self._remaining} arguments, not {detail}")
        if outcome == calling.RAISED:
            raise IndexError(f"{self.variant.name}() failed a bounds check or an assertion")
        self.variant.refuse(self._first + outcome, detail)

    @property
    def _remaining(self) -> int:
        return len(self.variant.starts) - 1 - len(self._arguments)


class _MethodDefinition(ctypes.Structure):
    """CPython's PyMethodDef."""

    FAST_CALL = 0x80
    _fields_ = (("name", ctypes.c_char_p), ("body", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p))


@functools.cache
def _method_definition() -> int:
    """The address of the definition that all kernels' builtins share. It is never freed, since they point at it."""
    body = ctypes.cast(library.load().call_kernel, ctypes.c_void_p)
    definition = _MethodDefinition(b"kernel", body, _MethodDefinition.FAST_CALL, None)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(definition))
    return ctypes.addressof(definition)


def _new_builtin(plans: list[_CallPlan]) -> Callable[..., Any]:
    rows = np.array([plan.row() for plan in plans], calling.PLAN)
    state = rows, lambda number, outcome, detail: plans[number].fail(outcome, detail)
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    return prototype(("PyCFunction_NewEx", ctypes.pythonapi))(_method_definition(), state, None)


def _check(part: Part, is_written: bool) -> tuple[int, ...]:
    """A row of CHECK."""
    type_, place = part.type, (part.parent, part.position)
    if isinstance(type_, ArrayType):
        flags = calling.CONTIGUOUS | (calling.WRITABLE if is_written else 0)
        return calling.ARRAY, *place, id(np.ndarray), type_.dimensions, id(type_.dtype), flags
    if isinstance(type_, TupleType):
        return calling.TUPLE, *place, id(type_.cls), len(type_.items), 0, 0
    return _KINDS[type_], *place, 0, 0, 0, 0


def _describe_type(type_: Type, is_written: bool) -> str:
    if isinstance(type_, ArrayType):
        return f"a {'writable ' if is_written else ''}contiguous {type_.dimensions}-d array of {type_.dtype}"
    if isinstance(type_, TupleType):
        return f"a {type_.cls.__name__} of {len(type_.items)}"
    return "an int of 64 bits" if type_ is int else f"a {type_.__name__}"


def _describe_value(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return type(value).__name__
    access, layout = "" if value.flags.writeable else "read-only ", "" if value.flags.c_contiguous else "strided "
    return f"a {access}{layout}{value.ndim}-d array of {value.dtype}"
