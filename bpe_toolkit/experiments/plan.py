"""An experiment file, checked and laid out as corpora and tokenizers to train."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from bpe_toolkit._runtime.options import Option, checked, declarations
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.table import Entry, parse_table, read_toml
from bpe_toolkit.errors import OptionError
from bpe_toolkit.experiments.evaluate_options import MetricOptions
from bpe_toolkit.formats.reading import naming
from bpe_toolkit.formats.schema import brief, refuse
from bpe_toolkit.formats.storage import HUB_PREFIX
from bpe_toolkit.training.train_options import ModelOptions

VERSION = 1
MAX_TOKENIZERS = 10_000

_FOLDER_NAME = re.compile(r'(?![. ])[^\x00-\x1f/\\:*?"<>|]{1,60}(?<![. ])')
_PATH_OPTIONS = ("like", "chat_template")
_NUMBERED_OPTIONS = (*_PATH_OPTIONS, "pattern", "special_tokens")  # their values are too long for a tokenizer's name


def _check_name(name: str) -> None:
    if not _FOLDER_NAME.fullmatch(name):
        raise OptionError(f"name must be one that a folder can have, of up to 60 characters, not {brief(name)}")


class ExperimentKeys(MetricOptions, total=False):
    """The top level of an experiment file."""

    version: Annotated[int, Option("The version of this format.", default=VERSION)]
    name: Annotated[str | None, Option("Names the folder of results.", check=_check_name)]
    seed: Annotated[int, Option("Decides what is held out, and any sample.", default=0, least=0)]
    held_out: Annotated[float, Option("The share of each corpus to measure on.", default=0.1, least=0, most=1)]
    compare: Annotated[str | list | dict, Option("Existing tokenizers to measure as well.", default=[])]
    report: Annotated[bool, Option("Write report.html.", default=True)]
    corpora: Annotated[dict, Option("The corpora, by name.")]
    grid: Annotated[dict | list, Option("The tokenizers to train.")]


class GridKeys(ModelOptions, total=False):
    """One point of a grid. In the file, each option may have several values."""

    name: Annotated[str | None, Option("Starts the names of its tokenizers.", check=_check_name)]
    vocab_size: Annotated[int | Sequence[int], Option("The sizes, all cut from one run.", least=1)]


class Variant(NamedTuple):
    """One point of a grid, at all of its sizes."""

    name: str
    options: dict[str, Any]
    sizes: list[int]  # ascending

    def tokenizer(self, size: int) -> str:
        return f"{self.name}-{size}"


class Plan(NamedTuple):
    """All that an experiment file says."""

    name: str
    corpora: dict[str, Entry]
    variants: list[Variant]
    compare: dict[str, str]
    seed: int
    kmer: int | None
    report: bool


def read_plan(path: Path) -> Plan:
    """The plan of a file, whose paths are relative to its folder."""
    document = read_toml(path)
    with naming(path):
        return make_plan(document, path.parent, path.stem)


def make_plan(document: Mapping[str, Any], folder: Path, name: str) -> Plan:
    if (version := document.get("version", VERSION)) != VERSION:
        refuse("version", f"expected the number {VERSION}, found {brief(version)}; a later one needs a later release")
    with naming("top level"):
        top = checked(ExperimentKeys, document)
    entries = parse_table(top["corpora"], checked(ReadOptions, {"seed": top["seed"]}), ["weight", "held_out"], folder)
    corpora = {it.name: it._replace(held_out=top["held_out"]) if it.held_out is None else it for it in entries}
    if all(entry.held_out == 1 for entry in corpora.values()):
        refuse("corpora", "there is nothing to train on; add a corpus whose held_out is below 1")
    if not any(entry.held_out for entry in corpora.values()):
        refuse("corpora", "there is nothing to measure on; add a corpus whose held_out is above 0")

    variants = []
    for index, grid in enumerate(_listed(top["grid"]) or [None]):
        with naming(f"grid[{index}]" if isinstance(top["grid"], list) else "grid"):
            variants += _variants(grid, folder)
    compare = top["compare"]
    pairs = compare.items() if isinstance(compare, dict) else [(source, source) for source in _listed(compare)]
    with naming("compare"):
        compare = {str(key): _resolved(source, folder) for key, source in pairs}
    names = [variant.tokenizer(size) for variant in variants for size in variant.sizes] + list(compare)
    repeated, times = Counter(map(str.casefold, names)).most_common(1)[0]
    if times > 1:
        refuse("grid", f"{times} tokenizers would be called {repeated!r}; remove a repeat, or name each grid")
    return Plan(top["name"] or name, corpora, variants, compare, top["seed"], top["kmer"], top["report"])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _resolved(source: object, folder: Path) -> str:
    if not isinstance(source, str) or not source or "\0" in source:
        raise OptionError(f"expected a path, found {brief(source)}")
    return source if source.startswith(HUB_PREFIX) else str(folder / Path(source).expanduser())


def _variants(grid: object, folder: Path) -> list[Variant]:
    if not isinstance(grid, dict):
        raise OptionError("expected a [grid] table, with a line such as vocab_size = [1000, 2000]")
    checked(GridKeys, dict.fromkeys(grid))  # only the keys: their values are checked point by point
    fixed = checked(GridKeys, {key: grid.get(key) for key in ("name", "vocab_size")})
    if not (sizes := sorted(set(_listed(fixed["vocab_size"] or [])))):
        raise OptionError("vocab_size needs at least one value")
    axes = {key: _choices(key, grid[key]) for key in declarations(ModelOptions) if grid.get(key) is not None}
    if (number := len(sizes) * prod(map(len, axes.values()))) > MAX_TOKENIZERS:
        raise OptionError(f"makes {number:,} tokenizers, over the limit of {MAX_TOKENIZERS:,}; make it smaller")
    in_name = [k for k in axes if len(axes[k]) > 1 or type(grid[k]) is dict or (k == "preset" and not fixed["name"])]
    variants = []
    for point in product(*axes.values()):
        chosen = dict(zip(axes, point, strict=True))
        options = {key: value for key, (_, value) in chosen.items() if value is not False}
        checked(GridKeys, options)
        options |= {key: _resolved(options[key], folder) for key in _PATH_OPTIONS if key in options}
        if (options.get("superword_from") or 0) >= sizes[0]:
            raise OptionError(f"superword_from must be below every vocab_size; move {sizes[0]} to another [[grid]]")
        labels = [fixed["name"], *(chosen[key][0] for key in in_name)]
        variants.append(Variant("-".join(filter(None, labels)) or "default", options, sizes))
    return variants


def _choices(key: str, given: Any) -> list[tuple[str, Any]]:
    """Each value of an option, with its part of a tokenizer's name. TOML has no null, so false leaves it unset."""
    if isinstance(given, dict) and given:
        for label in given:
            _check_name(label)
        return list(given.items())
    is_one_list = declarations(GridKeys)[key].repeats and not any(isinstance(item, list) for item in _listed(given))
    if not (values := [given] if is_one_list else _listed(given)):
        raise OptionError(f"{key} needs at least one value")
    return [(_label(key, value, number), value) for number, value in enumerate(values, 1)]


def _label(key: str, value: Any, number: int) -> str:
    if isinstance(value, bool):
        return key if value else ""
    label = str(value) if key == "preset" else f"{key}={value}"
    return label if key not in _NUMBERED_OPTIONS and _FOLDER_NAME.fullmatch(label) else f"{key}{number}"
