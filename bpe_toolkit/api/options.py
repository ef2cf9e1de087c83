"""Options, above all those of training, checked before any work starts."""

import reprlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields
from numbers import Integral
from os import PathLike
from typing import Any, Protocol

import numpy as np

from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.errors import OptionError
from bpe_toolkit.model import Model
from bpe_toolkit.presets import ALPHABETS, PRESETS, TEMPLATES


class HasModel(Protocol):
    """A Tokenizer."""

    @property
    def model(self) -> Model: ...


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The options of `bpe train`, in snake_case."""

    # How text becomes words.
    preset: str | None = None
    like: str | PathLike[str] | HasModel | None = None
    pattern: str | None = None
    special_tokens: Sequence[str] | None = None
    learn_special_text: bool = False
    template: str | None = None
    # What is learnt.
    min_frequency: int = 0
    max_token_length: int | None = None
    alphabet: str | None = None
    limit_alphabet: int | None = None
    superword_from: int | None = None
    weights: Sequence[float] | None = None  # one per input
    # How the work is done, which never changes the result.
    threads: int | None = None
    scheduler: str | None = None
    executor: Executor | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        for name, choices in (("preset", PRESETS), ("alphabet", ALPHABETS), ("template", TEMPLATES)):
            if (value := getattr(self, name)) is not None and value not in list(choices):
                raise OptionError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        for name in ("max_token_length", "limit_alphabet", "superword_from", "threads"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        check_count("min_frequency", self.min_frequency, least=0)
        if self.preset is not None and self.like is not None:
            raise OptionError("a preset and a tokenizer to be like both give the pipeline; choose one")
        if not isinstance(self.like, str | PathLike | None):
            model_in(self.like)
        if not isinstance(self.weights, Collection | None):
            raise OptionError(f"weights cannot be {self.weights!r}; give a list with one for each input")
        check_pattern(self.pattern)
        if self.special_tokens is not None:
            check_strings("special_tokens", self.special_tokens)


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise OptionError(f"{name} must be a whole number from {least} up, not {reprlib.repr(value)}")


def check_pattern(pattern: object) -> None:
    if pattern is not None and not (pattern and isinstance(pattern, str)):
        raise OptionError(f"pattern must be a string that is not empty, not {pattern!r}")


def check_strings(name: str, value: Any) -> None:
    """A set will not do, as the order decides the ids; nor a mapping, whose keys would be taken."""
    is_list = isinstance(value, Collection) and not isinstance(value, str | set | frozenset | Mapping)
    if not (is_list and all(isinstance(item, str) for item in value)):
        raise OptionError(f"{name} cannot be {value!r}; give a list of strings")


def check_names(options: Mapping[str, Any], known: Collection[str]) -> None:
    if unknown := [name for name in options if name not in known]:
        raise OptionError(f"there is no option {unknown[0]!r}; the options are {', '.join(known)}")


def model_in(tokenizer: object) -> Model:
    if not isinstance(model := getattr(tokenizer, "model", None), Model):
        kind = f"{type(tokenizer).__module__}.{type(tokenizer).__name__}".removeprefix("builtins.")
        raise OptionError(f"expected a bpe_toolkit.Tokenizer or the path of a saved tokenizer, not {kind}")
    return model


def plain(value: Any) -> Any:
    """Python's own number or list in place of NumPy's, which overflow and are not JSON, or of a one-time iterator."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return list(map(plain, value)) if isinstance(value, list | Iterator) else value


def parse_options(options: dict[str, Any]) -> tuple[TrainOptions, ReadOptions]:
    """Keyword arguments, sorted into the options of training and those of reading."""
    training, reading = ([field.name for field in fields(kind)] for kind in (TrainOptions, ReadOptions))
    check_names(options, training + reading)
    return (
        TrainOptions(**{name: plain(value) for name, value in options.items() if name in training}),
        ReadOptions(**{name: plain(value) for name, value in options.items() if name in reading}),
    )
