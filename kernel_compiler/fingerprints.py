"""A hash of all that shapes a function's machine code: its bytecode, and whatever that refers to.

Comments, docstrings, line numbers and the rest of its module are left out, so editing those compiles nothing.
"""

import dis
import functools
import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from bpe_toolkit._runtime.compiled import Role
from bpe_toolkit._runtime.kernels import Kernel
from kernel_compiler.targets import BuildError


def digest(*parts: object) -> str:
    """A short hash of values whose `repr` is the same in every process."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@functools.cache
def fingerprint(function: FunctionType) -> str:
    """A hash of a function, and of the functions and constants that it uses."""
    marks = {name: value for name, value in vars(function).items() if name in ("role", "reach")}
    if marks.get("role") in (Role.IMPORTED, Role.INSTRUCTION):  # their types come from their annotations
        marks["types"] = repr(function.__annotations__)
    enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
    code = list(_operations(function.__code__, function.__globals__))
    return digest(function.__name__, marks, code, _described((function.__defaults__, enclosed)))


def _operations(code: CodeType, names: dict[str, Any]) -> Iterator[object]:
    yield code.co_varnames[: code.co_argcount]
    module = None  # the last operation's value, if that is a module
    for operation in dis.get_instructions(code):
        value = operation.argval
        if operation.opname == "LOAD_GLOBAL":
            value = names.get(value, value)  # a builtin goes by its name
        elif operation.opname in ("LOAD_ATTR", "LOAD_METHOD") and module is not None:
            value = getattr(module, value)
        if operation.opname != "EXTENDED_ARG":
            module = value if isinstance(value, ModuleType) else None
        yield operation.opname, list(_operations(value, names)) if isinstance(value, CodeType) else _described(value)


def _described(value: Any) -> object:
    if isinstance(value, Kernel):
        return fingerprint(value.function)
    if isinstance(value, FunctionType) and not value.__module__.startswith("numpy"):
        return fingerprint(value)
    if isinstance(value, np.ndarray):
        return value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, tuple):
        return _described(type(value)), [_described(item) for item in value]
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, type):
        return value.__name__, getattr(value, "_fields", None), _described(getattr(value, "_field_defaults", None))
    if isinstance(value, ModuleType) or callable(value):
        return value.__name__
    if " at 0x" in repr(value):
        raise BuildError(f"a kernel cannot use {value!r}: pass it as an argument")
    return repr(value)
