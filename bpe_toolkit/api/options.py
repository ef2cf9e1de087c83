"""The options of training, checked before any work starts."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields
from numbers import Integral
from os import PathLike
from typing import Any, Protocol

from bpe_toolkit.corpus.options import ReadOptions
from bpe_toolkit.errors import OptionError
from bpe_toolkit.model import Model
from bpe_toolkit.presets import ALPHABETS, PRESETS, TEMPLATES


class HasModel(Protocol):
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
        for name in ("max_token_length", "limit_alphabet", "superword_from"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        check_count("min_frequency", self.min_frequency, least=0)
        if self.preset is not None and self.like is not None:
            raise OptionError("a preset and a tokenizer to be like both give the pipeline; choose one")
        tokens = self.special_tokens
        if tokens is not None and (isinstance(tokens, str) or not all(isinstance(token, str) for token in tokens)):
            raise OptionError(f"special_tokens must be a list of strings, not {tokens!r}")


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise OptionError(f"{name} must be a whole number from {least} up, not {value!r}")


def parse_options(options: dict[str, Any]) -> tuple[TrainOptions, ReadOptions]:
    """Keyword arguments, sorted into the options of training and those of reading."""
    training, reading = ([field.name for field in fields(kind)] for kind in (TrainOptions, ReadOptions))
    if unknown := [name for name in options if name not in training + reading]:
        raise OptionError(f"there is no option {unknown[0]!r}; the options are {', '.join(training + reading)}")
    return (
        TrainOptions(**{name: value for name, value in options.items() if name in training}),
        ReadOptions(**{name: value for name, value in options.items() if name in reading}),
    )
