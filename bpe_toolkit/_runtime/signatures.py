"""A kernel's signatures, read from its annotations. The compiler and the caller both go by these."""

import functools
import inspect
import itertools
import zlib
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import numpy as np

from bpe_toolkit._runtime.arrays import OneOf
from bpe_toolkit._runtime.compiled import PyObject

_SCALARS = {np.dtype(code).type for code in "?bBhHiIlLqQfd"}


class ArrayType(NamedTuple):
    """The type of an array that a kernel takes."""

    dtype: Any  # a np.dtype; or a OneOf, until a variant is chosen
    dimensions: int


class TupleType(NamedTuple):
    """The type of a tuple that a kernel takes or returns."""

    cls: type  # tuple, or a named tuple
    items: dict[str, "Type"]


Type = ArrayType | TupleType | type  # the last is int, bool, float or object


class Part(NamedTuple):
    """One value that a kernel is passed: an argument, or an item at any depth of a tuple that is one."""

    name: str  # such as "table.slots"
    type: Type
    parent: int  # its tuple's number among the parts, or -1 for an argument
    position: int  # in that tuple, or among the arguments

    @property
    def words(self) -> int:
        """How many 64-bit words pass it: for an array, its address and its shape."""
        if isinstance(self.type, ArrayType):
            return 1 + self.type.dimensions
        return 0 if isinstance(self.type, TupleType) else 1


class Signature(NamedTuple):
    """One variant of a kernel."""

    parameters: dict[str, Type]
    result: Type | None

    def parts(self) -> list[Part]:
        """The arguments, each tuple followed by its items."""
        parts: list[Part] = []

        def add(items: dict[str, Type], prefix: str, parent: int) -> None:
            for position, (name, type_) in enumerate(items.items()):
                parts.append(Part(prefix + name, type_, parent, position))
                if isinstance(type_, TupleType):
                    add(type_.items, f"{prefix}{name}.", len(parts) - 1)

        add(self.parameters, "", -1)
        return parts

    def symbol(self, function: Callable[..., Any]) -> str:
        """The name of its machine code. That holds a checksum of the types, so code for other types is never found."""
        types = [(part.name, _layout(part.type)) for part in self.parts()], repr(self.result)
        name = f"{function.__module__}.{function.__name__}".replace(".", "_")
        return f"{name}_{zlib.crc32(repr(types).encode()):08x}"


def signatures(function: Callable[..., Any]) -> list[Signature]:
    """A signature for each choice of dtypes that the annotations allow."""
    hints = inspect.get_annotations(function, eval_str=True)
    result = hints.pop("return")
    if len(hints) != function.__code__.co_argcount or function.__defaults__:
        raise TypeError(f"each parameter of {function.__name__} needs an annotation, and none may have a default")
    parameters = {name: _read(hint) for name, hint in hints.items()}
    open_choices = list(dict.fromkeys(_choices(parameters)))
    return [
        Signature(
            _chosen(parameters, dict(zip(open_choices, dtypes, strict=True))),
            None if result is None else _read(result),
        )
        for dtypes in itertools.product(*(choice.dtypes for choice in open_choices))
    ]


@functools.cache
def _read(hint: Any) -> Type:
    if hint in (int, bool, float):
        return hint
    if hint == PyObject:
        return object
    if get_origin(hint) is tuple:
        return TupleType(tuple, {str(position): _read(item) for position, item in enumerate(get_args(hint))})
    if hasattr(hint, "_fields"):
        return TupleType(hint, {name: _read(hint.__annotations__[name]) for name in hint._fields})
    return _read_array(hint)


def _read_array(hint: Any) -> ArrayType:
    array, *notes = get_args(hint) if get_origin(hint) is Annotated else [hint]
    dimensions = next((note for note in notes if isinstance(note, int)), 1)
    if dtypes := [note for note in notes if isinstance(note, OneOf | np.dtype)]:
        return ArrayType(dtypes[-1], dimensions)
    scalar = array
    while get_args(scalar):  # NDArray[np.uint8] may stand for np.ndarray[shape, np.dtype[np.uint8]]
        scalar = get_args(scalar)[-1]
    if scalar is array or scalar not in _SCALARS:
        raise TypeError(f"a kernel cannot take {hint}: see _runtime/arrays.py for exact array types")
    return ArrayType(np.dtype(scalar), dimensions)


def _choices(items: dict[str, Type]) -> Iterator[OneOf]:
    for type_ in items.values():
        if isinstance(type_, TupleType):
            yield from _choices(type_.items)
        elif isinstance(type_, ArrayType) and isinstance(type_.dtype, OneOf):
            yield type_.dtype


def _chosen(items: dict[str, Type], dtypes: dict[OneOf, type[np.generic]]) -> dict[str, Type]:
    chosen = dict(items)
    for name, type_ in items.items():
        if isinstance(type_, TupleType):
            chosen[name] = TupleType(type_.cls, _chosen(type_.items, dtypes))
        elif isinstance(type_, ArrayType) and isinstance(type_.dtype, OneOf):
            chosen[name] = ArrayType(np.dtype(dtypes[type_.dtype]), type_.dimensions)
    return chosen


def _layout(type_: Type) -> object:
    """A type in words that are the same for every release of NumPy."""
    if isinstance(type_, ArrayType):
        return _described(type_.dtype), type_.dimensions
    return "tuple" if isinstance(type_, TupleType) else type_.__name__


@functools.cache
def _described(dtype: np.dtype) -> str:
    return str(dtype.descr)
