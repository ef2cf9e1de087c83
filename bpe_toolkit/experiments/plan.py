"""An experiment file, checked and laid out as corpora and tokenizers to train."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from bpe_toolkit._runtime.options import checked
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.errors import FormatError
from bpe_toolkit.experiments.kmers import LONGEST
from bpe_toolkit.formats.reading import naming, read_bytes
from bpe_toolkit.formats.schema import (
    Default,
    Reader,
    anything,
    brief,
    flag,
    list_of,
    optional,
    record,
    refuse,
    satisfying,
    string,
)
from bpe_toolkit.formats.storage import HUB_PREFIX
from bpe_toolkit.training.train_options import ModelOptions

VERSION = 1
MAX_TOKENIZERS = 10_000

_FOLDER_NAME = re.compile(r'(?![. ])[^\x00-\x1f/\\:*?"<>|]{1,60}(?<![. ])')


class Source(NamedTuple):
    inputs: list[str]
    reading: ReadOptions
    held_out: float
    weight: float


class Variant(NamedTuple):
    """One point of a grid, at all of its sizes."""

    name: str
    options: dict[str, Any]
    sizes: list[int]  # ascending

    def tokenizer(self, size: int) -> str:
        return f"{self.name}-{size}"


class Plan(NamedTuple):
    name: str
    corpora: dict[str, Source]
    variants: list[Variant]
    compare: dict[str, str]
    seed: int
    kmer: int | None
    report: bool


def _table(**fields: Reader | Default) -> Reader:
    """A record that refuses the keys it does not know."""

    def read(value: Any, path: str) -> dict[str, Any]:
        for key in _any_table(value, path):
            if key not in fields:
                close = get_close_matches(str(key), fields, 1, 0.7)
                hint = f"did you mean {close[0]!r}?" if close else f"the keys here are {', '.join(fields)}"
                refuse(path, f"the key {brief(key)} is unknown; {hint}")
        return record(**fields)(value, path)

    return read


def _one_or_more(read: Reader) -> Reader:
    some = satisfying("at least one value", bool)
    return lambda value, path: list_of(read)(some(value, path), path) if type(value) is list else [read(value, path)]


_any_table = satisfying("a table", lambda value: type(value) is dict)
_whole = satisfying("a whole number", lambda value: type(value) is int and value >= 0)
_size = satisfying("a whole number from 1 up", lambda value: type(value) is int and value > 0)
_share = satisfying("a share from 0 to 1, such as 0.1", lambda value: type(value) in (int, float) and 0 <= value <= 1)
_weight = satisfying(
    "a number from 0.001 to 1000000", lambda value: type(value) in (int, float) and 1e-3 <= value <= 1e6
)
_path = satisfying("a path", lambda value: type(value) is str and value != "" and "\0" not in value)
_name = satisfying(
    "a name that a folder can have, of up to 60 characters",
    lambda value: type(value) is str and bool(_FOLDER_NAME.fullmatch(value)),
)

_AXES = {
    "preset": string,
    "like": _path,
    "pattern": string,
    "special_tokens": list_of(string),
    "learn_special_text": flag,
    "template": string,
    "min_frequency": _whole,
    "max_token_length": _size,
    "alphabet": string,
    "limit_alphabet": _size,
    "superword_from": _size,
}
_GRID = _table(name=optional(_name), vocab_size=_one_or_more(_size), **dict.fromkeys(_AXES, optional(anything)))
_CORPUS = _table(
    inputs=_one_or_more(_path),
    held_out=optional(_share),
    weight=Default(_weight, 1),
    **dict.fromkeys(("format", "field", "documents", "encoding"), optional(string)),
    **dict.fromkeys(("include", "exclude"), optional(_one_or_more(string))),
    sample=optional(anything),
)
_EXPERIMENT = _table(
    version=Default(anything, VERSION),
    name=optional(_name),
    seed=Default(_whole, 0),
    held_out=Default(_share, 0.1),
    compare=Default(anything, []),
    kmer=optional(satisfying(f"a length from 1 to {LONGEST}", lambda k: type(k) is int and 1 <= k <= LONGEST)),
    report=Default(flag, True),
    corpora=_any_table,
    grid=anything,
)


def read_plan(path: Path) -> Plan:
    """Paths in the file are relative to its folder."""
    data = read_bytes(path)
    with naming(path):
        try:
            document = tomllib.loads(data.decode())
        except UnicodeDecodeError as error:
            raise FormatError(f"byte {error.start}: not UTF-8, which TOML must be; save the file as UTF-8") from None
        except (ValueError, RecursionError) as error:
            is_escape = re.search("Unescaped|hex value", str(error))
            remedy = "put patterns and Windows paths in 'single quotes'" if is_escape else "correct it there"
            raise FormatError(f"not valid TOML: {error}; {remedy}") from None
        return make_plan(document, path.parent, path.stem)


def make_plan(document: Mapping[str, Any], folder: Path, name: str) -> Plan:
    if (version := document.get("version", VERSION)) != VERSION:
        refuse(
            "version", f"expected the number {VERSION}, found {brief(version)}; a later format needs a later release"
        )
    top = _EXPERIMENT(dict(document), "")
    corpora = {key: _source(value, f"corpora.{key}", folder, top) for key, value in top["corpora"].items()}
    if all(source.held_out == 1 for source in corpora.values()):
        refuse("corpora", "there is nothing to train on; add a corpus whose held_out is below 1")
    if all(source.held_out == 0 for source in corpora.values()):
        refuse("corpora", "there is nothing to measure on; add a corpus whose held_out is above 0")

    grids = _one_or_more(lambda grid, path: _variants(_GRID(grid, path), path, folder))(top["grid"], "grid")
    variants = [variant for grid in grids for variant in grid]
    compare = top["compare"]
    if type(compare) is not dict:
        compare = {source: source for source in (_one_or_more(_path)(compare, "compare") if compare != [] else [])}
    compare = {key: _resolved(_path(source, f"compare.{key}"), folder) for key, source in compare.items()}
    names = [variant.tokenizer(size) for variant in variants for size in variant.sizes] + list(compare)
    for repeated, times in Counter(map(str.casefold, names)).most_common(1):
        if times > 1:
            refuse("grid", f"{times} tokenizers would be called {repeated!r}; remove a repeat, or name each grid")
    return Plan(top["name"] or name, corpora, variants, compare, top["seed"], top["kmer"], top["report"])


def _source(value: Any, path: str, folder: Path, top: dict[str, Any]) -> Source:
    fields = _CORPUS(value if type(value) is dict else {"inputs": value}, path)
    inputs, held_out, weight = (fields.pop(key) for key in ("inputs", "held_out", "weight"))
    with naming(path):
        reading = checked(ReadOptions, fields | {"seed": top["seed"]})
    share = top["held_out"] if held_out is None else held_out
    return Source([str(folder / Path(name).expanduser()) for name in inputs], reading, share, weight)


def _resolved(tokenizer: str, folder: Path) -> str:
    return tokenizer if tokenizer.startswith(HUB_PREFIX) else str(folder / Path(tokenizer).expanduser())


def _variants(grid: dict[str, Any], path: str, folder: Path) -> list[Variant]:
    sizes = sorted(set(grid["vocab_size"]))
    axes = {key: list(_choices(key, grid[key], f"{path}.{key}")) for key in _AXES if grid[key] is not None}
    if (number := len(sizes) * prod(map(len, axes.values()))) > MAX_TOKENIZERS:
        refuse(path, f"makes {number:,} tokenizers, over the limit of {MAX_TOKENIZERS:,}; make it smaller")
    telling = [k for k in axes if len(axes[k]) > 1 or type(grid[k]) is dict or (k == "preset" and not grid["name"])]
    variants = []
    for point in product(*axes.values()):
        chosen = dict(zip(axes, point, strict=True))
        options = {key: value for key, (_, value) in chosen.items() if value is not False}
        if "like" in options:
            options["like"] = _resolved(options["like"], folder)
        with naming(path):
            checked(ModelOptions, options)
        if options.get("superword_from", 0) >= sizes[0]:
            refuse(path, f"superword_from must be below every vocab_size; move {sizes[0]} to a [[grid]] of its own")
        labels = [grid["name"], *(chosen[key][0] for key in telling)]
        variants.append(Variant("-".join(filter(None, labels)) or "default", options, sizes))
    return variants


def _choices(key: str, given: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each value of an option, with its part of a tokenizer's name. TOML has no null, so false leaves it unset."""

    def read(value: Any, place: str) -> Any:
        return value if value is False else _AXES[key](value, place)

    if type(given) is dict and given:
        yield from ((_name(label, path), read(value, f"{path}.{label}")) for label, value in given.items())
        return
    is_one_list = key == "special_tokens" and type(given) is list and all(type(item) is str for item in given)
    for number, value in enumerate([given] if is_one_list else _one_or_more(read)(given, path), 1):
        if key in ("like", "pattern", "special_tokens"):
            label = f"{key}{number}"
        else:
            label = value if key == "preset" else key if value is True else f"{key}={value}"
        yield "" if value is False else label, value
