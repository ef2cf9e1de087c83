"""A grid of options in an experiment file, laid out as the tokenizers to train."""

import re
from collections.abc import Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from bpe_toolkit._runtime.options import Option, checked, declarations
from bpe_toolkit.corpus.read_options import SampleOptions
from bpe_toolkit.corpus.table import CorpusEntry
from bpe_toolkit.corpus.urls import is_url
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.folders import HUB_PREFIX
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.training.train_options import MixtureOptions, ModelOptions

MAX_TOKENIZERS = 10_000

_FOLDER_NAME = re.compile(r'(?![. ])[^\x00-\x1f/\\:*?"<>|]{1,60}(?<![. ])')
_BY_CORPUS = ("weights", "shares", "sample")
PATH_OPTIONS = ("like", "chat_template")
_NUMBERED_OPTIONS = (*PATH_OPTIONS, "pattern", "special_tokens")  # their values are too long for a tokenizer's name


def check_name(name: str) -> None:
    if not _FOLDER_NAME.fullmatch(name):
        raise OptionError(f"name must be one that a folder can have, of up to 60 characters, not {brief(name)}")


class GridOptions(ModelOptions, MixtureOptions, SampleOptions, total=False):
    """What a grid can vary. In the file, each option may have several values."""


class GridKeys(GridOptions, total=False):
    """All the keys of a grid."""

    name: Annotated[str | None, Option("Starts the names of its tokenizers.", check=check_name)]
    vocab_size: Annotated[int | Sequence[int], Option("The sizes, all cut from one run.", least=1)]


class Variant(NamedTuple):
    """One combination of a grid's options, which is trained at each of its vocabulary sizes."""

    name: str
    options: dict[str, Any]  # as the grid gives them
    corpora: list[CorpusEntry]  # to train on, with the weights or shares of this point
    samples: dict[str, str | int]  # by corpus: how much of its training text to read
    sizes: list[int]  # ascending

    @property
    def seed(self) -> int | None:
        return self.options.get("seed")

    def tokenizer(self, size: int) -> str:
        return f"{self.name}-{size}"


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def resolved(source: object, folder: Path) -> str:
    """A path of the file as one that can be opened from anywhere."""
    if not isinstance(source, str) or not source or "\0" in source:
        raise OptionError(f"expected a path, found {brief(source)}")
    return source if source.startswith(HUB_PREFIX) or is_url(source) else str(folder / Path(source).expanduser())


def grid_variants(grid: object, trained: list[CorpusEntry], folder: Path) -> list[Variant]:
    """Every combination of a grid's values, given the corpora that are trained on."""
    if not isinstance(grid, dict):
        raise OptionError("expected a [grid] table, with a line such as vocab_size = [1000, 2000]")
    checked(GridKeys, dict.fromkeys(grid))  # only the keys: their values are checked point by point
    fixed = checked(GridKeys, {key: grid.get(key) for key in ("name", "vocab_size")})
    if not (sizes := sorted(set(listed(fixed["vocab_size"] or [])))):
        raise OptionError("vocab_size needs at least one value")
    names = [entry.name for entry in trained]
    axes = {key: _choices(key, grid[key], names) for key in declarations(GridOptions) if grid.get(key) is not None}
    if (number := len(sizes) * prod(map(len, axes.values()))) > MAX_TOKENIZERS:
        raise OptionError(f"makes {number:,} tokenizers, over the limit of {MAX_TOKENIZERS:,}; make it smaller")
    in_name = [key for key in axes if len(axes[key]) > 1 or _has_labels(key, grid[key], names)]
    if "preset" in axes and "preset" not in in_name and not fixed["name"]:
        in_name.insert(0, "preset")
    variants = []
    for point in product(*axes.values()):
        chosen = dict(zip(axes, point, strict=True))
        options = {key: value for key, (_, value) in chosen.items() if value is not False}
        checked(GridOptions, {key: value for key, value in options.items() if key not in _BY_CORPUS})
        options |= {key: resolved(options[key], folder) for key in PATH_OPTIONS if key in options}
        if (options.get("superword_from") or 0) >= sizes[0]:
            raise OptionError(f"superword_from must be below every vocab_size; move {sizes[0]} to another [[grid]]")
        labels = [fixed["name"], *(chosen[key][0] for key in in_name)]
        name = "-".join(filter(None, labels)) or "default"
        variants.append(Variant(name, options, *_mixture(options, trained), sizes))
    return variants


def _mixture(options: dict[str, Any], trained: list[CorpusEntry]) -> tuple[list[CorpusEntry], dict[str, str | int]]:
    """The corpora with a point's weights or shares in place of their own, and its samples."""
    if "weights" in options and "shares" in options:
        raise OptionError("weights and shares both say how much a corpus counts; give one or the other")
    names = [entry.name for entry in trained]
    weights, shares, samples = (_by_corpus(key, options.get(key, {}), names) for key in _BY_CORPUS)
    corpora = []
    for entry in trained:
        if entry.name in samples and entry.reading["sample"] is not None:
            raise OptionError(f"{entry.name!r} has a sample of its own; give the sample there or here, not both")
        if entry.name in weights or entry.name in shares:
            entry = entry._replace(weight=weights.get(entry.name), share=shares.get(entry.name), parallel=None)
        corpora.append(entry)
    return corpora, samples


def _by_corpus(key: str, given: Any, names: list[str]) -> dict[str, Any]:
    """An option's value for each corpus: from a table, from a list in their order, or from one sample for all."""
    if key == "sample" and not isinstance(given, dict):
        given = dict.fromkeys(names, given)
    if isinstance(given, list) and len(given) == len(names):
        given = dict(zip(names, given, strict=True))
    if not isinstance(given, dict) or not given.keys() <= set(names):
        raise OptionError(
            f"{key} needs a value for each corpus that is trained on ({', '.join(names)}), not {brief(given)}"
        )
    for value in given.values():
        checked(GridOptions, {key: value if key == "sample" else [value]})
    return given


def _has_labels(key: str, given: Any, corpora: list[str]) -> bool:
    """Whether this is a table that names several values, and not one value that names corpora."""
    return isinstance(given, dict) and bool(given) and (key not in _BY_CORPUS or given.keys().isdisjoint(corpora))


def _choices(key: str, given: Any, corpora: list[str]) -> list[tuple[str, Any]]:
    """Each value of an option, with its part of a tokenizer's name. TOML has no null, so false leaves it unset."""
    if _has_labels(key, given, corpora):
        for label in given:
            check_name(label)
        return list(given.items())
    values = listed(given)
    if declarations(GridOptions)[key].repeats and not any(isinstance(value, list | dict) for value in values):
        values = [given]
    if not values:
        raise OptionError(f"{key} needs at least one value")
    return [(_label(key, value, number), value) for number, value in enumerate(values, 1)]


def _label(key: str, value: Any, number: int) -> str:
    if isinstance(value, bool):
        return key if value else ""
    parts = [f"{name}={part}" for name, part in value.items()] if isinstance(value, dict) else map(str, listed(value))
    label = str(value) if key == "preset" else f"{key}={','.join(parts)}"
    return label if key not in _NUMBERED_OPTIONS and _FOLDER_NAME.fullmatch(label) else f"{key}{number}"
