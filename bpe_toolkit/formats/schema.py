"""A small language for describing JSON. A reader takes a value and its JSON path, and returns its canonical form."""

import re
import reprlib
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from bpe_toolkit.errors import FormatError
from bpe_toolkit.model import MAX_IDS

Reader = Callable[[Any, str], Any]

MAX_DEPTH = 32  # of Sequences within Sequences

_BRIEF = reprlib.Repr()
_BRIEF.maxstring, _BRIEF.maxlevel = 60, 2
brief = _BRIEF.repr  # any value, short enough for a message


class Default(NamedTuple):
    """The reader of a key that may be absent, and the value that the key then has."""

    read: Reader
    value: Any


def refuse(path: str, problem: str) -> NoReturn:
    """Raise the FormatError for a problem at a JSON path."""
    raise FormatError(f"{path.lstrip('.') or 'top level'}: {problem}")


def satisfying(expected: str, test: Callable[[Any], bool]) -> Reader:
    """A reader of the values that pass a test. `expected` describes them."""

    def read(value: Any, path: str) -> Any:
        if not test(value):
            refuse(path, f"expected {expected}, found {brief(value)}")
        return value

    return read


def integer_below(limit: int) -> Reader:
    return satisfying(f"an integer from 0 to {limit - 1:,}", lambda value: type(value) is int and 0 <= value < limit)


def one_of(*choices: str) -> Reader:
    return satisfying(" or ".join(map(repr, choices)), lambda value: value in choices)


anything = satisfying("a value", lambda value: True)
flag = satisfying("true or false", lambda value: type(value) is bool)
string = satisfying("a string", lambda value: type(value) is str)
token_string = satisfying("valid text", lambda value: type(value) is str and not re.search("[\ud800-\udfff]", value))
character = satisfying("one character", lambda value: type(value) is str and len(value) == 1)
any_list = satisfying("a list", lambda value: type(value) is list)
any_object = satisfying("an object", lambda value: type(value) is dict)
token_id = integer_below(MAX_IDS)


def id_key(key: str, path: str) -> int:
    """The id that a key of an object stands for."""
    return int(token_id(int(key) if key.isdecimal() and len(key) < 20 else key, path))


def optional(read: Reader) -> Default:
    """Null, which is also the default, or what `read` accepts."""
    return Default(lambda value, path: None if value is None else read(value, path), None)


def list_of(read: Reader) -> Reader:
    return lambda value, path: [read(item, f"{path}[{index}]") for index, item in enumerate(any_list(value, path))]


def map_of(read: Reader) -> Reader:
    """An object with any keys, which come back sorted."""
    return lambda value, path: {key: read(value[key], f"{path}[{key!r}]") for key in sorted(any_object(value, path))}


def record(**fields: Reader | Default) -> Reader:
    """An object with these keys, which come back in this order. Other keys are dropped, as Hugging Face drops them."""

    def read(value: Any, path: str) -> dict[str, Any]:
        any_object(value, path)
        result = {}
        for key, field in fields.items():
            if isinstance(field, Default):
                result[key] = field.read(value.get(key, field.value), f"{path}.{key}")
            elif key in value:
                result[key] = field(value[key], f"{path}.{key}")
            else:
                refuse(path, f"the key {key!r} is missing")
        return result

    return read


def keyed(**variants: Reader) -> Reader:
    """An object whose only key says what it is: {"String": "a"} or {"Regex": "a+"}."""
    shape = satisfying(
        f"an object with the one key {' or '.join(map(repr, variants))}",
        lambda value: type(value) is dict and len(value) == 1 and value.keys() <= variants.keys(),
    )
    return lambda value, path: {key: variants[key](value[key], f"{path}.{key}") for key in shape(value, path)}


def stage(members: str, kind_of: Callable[[dict[str, Any]], str | None], **variants: Reader) -> Reader:
    """An object that is one of the variants, or a Sequence of them under the key `members`.

    Its "type" says which, unless `kind_of` tells from its other keys.
    """

    def read(value: Any, path: str) -> dict[str, Any]:
        kind = kind_of(any_object(value, path)) or record(type=string)(value, path)["type"]
        if kind not in variants:
            refuse(path, f"the type {brief(kind)} is not supported; use {', '.join(variants)}")
        if path.count(".") > MAX_DEPTH:
            refuse(path[: path.index("[")], f"nested deeper than the limit of {MAX_DEPTH}; flatten the Sequences")
        return {"type": kind} | variants[kind](value, path)

    variants["Sequence"] = record(**{members: list_of(read)})
    return read
