"""Options that are declared once, for Python, the command line and experiment files.

A group of options is a TypedDict whose every field is annotated with an `Option`:

>>> from typing import Annotated, TypedDict
>>> class Limits(TypedDict, total=False):
...     width: Annotated[int, Option("The widest line.", default=80, least=1)]
>>> checked(Limits, {})
{'width': 80}
"""

import os
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from bpe_toolkit.errors import OptionError

Group = TypeVar("Group")
PathName = str | os.PathLike[str]

_NOUNS = {bool: "True or False", int: "a whole number", float: "a number", str: "a string", os.PathLike: "a path"}
_PLURALS = {int: "whole numbers", float: "numbers", str: "strings"}


class Option(NamedTuple):
    """What an option means, and what its type does not say of its values."""

    help: str
    metavar: str | None = None
    default: Any = None
    flag: str | None = None  # on the command line, if not the name with hyphens; "" if only Python has it
    least: float | None = None
    most: float | None = None
    check: Callable[[Any], object] | None = None  # raises OptionError


class Declaration(NamedTuple):
    """An option, with the types that it may have besides None."""

    option: Option
    types: tuple[Any, ...]

    @property
    def repeats(self) -> bool:
        return any(get_origin(kind) is Sequence for kind in self.types)


@cache
def declarations(group: Any) -> dict[str, Declaration]:
    """The options of a group, by name."""
    pairs = {name: get_args(hint) for name, hint in get_type_hints(group, include_extras=True).items()}
    return {name: Declaration(option, alternatives(hint)) for name, (hint, option) in pairs.items()}


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The members of a union, without None."""
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    return tuple(member for member in members if member is not NoneType)


def checked(group: type[Group], given: Mapping[str, Any]) -> Group:
    """Every option of the group, with its default if it is absent or None. A wrong name or value is an OptionError."""
    known = declarations(cast(Any, group))
    for name in given:
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(str(name), known, 1, 0.7)
            hint = f"did you mean {close[0]!r}?" if close else f"the options are {', '.join(known)}"
            raise OptionError(f"there is no option {name!r}; {hint}")
    return cast(Group, {name: _checked_value(name, plain(given.get(name)), known[name]) for name in known})


def only(group: type[Group], options: Mapping[str, Any]) -> Group:
    """As `checked`, from options of which some belong to other groups."""
    known = declarations(cast(Any, group))
    return checked(group, {name: value for name, value in options.items() if name in known})


def chosen(group: type, options: Mapping[str, Any]) -> list[str]:
    """The names of the group's options that do not have their default."""
    known = declarations(group).items()
    return [name for name, (option, _) in known if options.get(name) not in (None, option.default)]


def check_count(name: str, value: object, least: int = 1) -> int:
    """An argument that must be a whole number, as a plain int."""
    if not _has_type(value, int) or cast(int, value) < least:
        raise OptionError(f"{name} must be a whole number from {least} up, not {reprlib.repr(value)}")
    return int(cast(int, value))


def plain(value: Any) -> Any:
    """Python's own number or list in place of NumPy's, which overflow and are not JSON, or of a one-time iterator."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(map(plain, value)) if isinstance(value, list | tuple | range | Iterator) else value


def _checked_value(name: str, value: Any, declaration: Declaration) -> Any:
    option, types = declaration
    if value is None:
        return option.default
    items = value if isinstance(value, list) else [value]
    if not (any(_has_type(value, kind) for kind in types) and all(_in_range(item, option) for item in items)):
        expected = " or ".join(dict.fromkeys(map(_describe, types)))
        raise OptionError(f"{name} must be {expected}{_describe_range(option)}, not {_describe_value(value)}")
    if option.check:
        option.check(value)
    return items if declaration.repeats else value


def _has_type(value: object, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin is Sequence:  # a set will not do, as the order matters
        kinds = alternatives(arguments[0])
        return isinstance(value, list) and all(any(_has_type(item, kind) for kind in kinds) for item in value)
    if kind in (int, float):
        return isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
    if kind is bool:
        return isinstance(value, int) and value in (0, 1)
    return isinstance(value, origin or kind)


def _in_range(value: Any, option: Option) -> bool:
    if not isinstance(value, int | float):
        return True
    return (option.least is None or value >= option.least) and (option.most is None or value <= option.most)


def _describe(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return f"one of {', '.join(map(str, arguments))}"
    if origin is Sequence:
        return f"a list of {_PLURALS.get(arguments[0], 'paths')}"
    return _NOUNS.get(origin or kind) or f"an instance of {(origin or kind).__name__}"


def _describe_range(option: Option) -> str:
    if option.least is None:
        return ""
    return f" from {option.least:,} " + ("up" if option.most is None else f"to {option.most:,}")


def _describe_value(value: object) -> str:
    kind = type(value)
    return reprlib.repr(value) if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__name__}"
