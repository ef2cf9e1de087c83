"""An experiment file, checked and laid out as corpora and tokenizers to train."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from bpe_toolkit._runtime.options import Option, checked
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.table import COMMAND_KEYS, CorpusEntry, parse_table, read_toml
from bpe_toolkit.corpus.urls import public_name
from bpe_toolkit.experiments.evaluate_options import MetricOptions
from bpe_toolkit.experiments.grid import Variant, check_name, grid_variants, listed, resolved
from bpe_toolkit.formats.reading import naming
from bpe_toolkit.formats.schema import brief, refuse

VERSION = 1
HELD_OUT = 0.1


class ExperimentKeys(MetricOptions, total=False):
    """The top level of an experiment file."""

    version: Annotated[int, Option("The version of this format.", default=VERSION)]
    name: Annotated[str | None, Option("Names the folder of results.", check=check_name)]
    seed: Annotated[int, Option("Decides what is held out, and any sample.", default=0, least=0)]
    held_out: Annotated[
        float | Sequence[str] | None,
        Option("The share of each corpus, or its records, to measure on.", least=0, most=1),
    ]
    compare: Annotated[str | list | dict, Option("Existing tokenizers to measure as well.", default=[])]
    report: Annotated[bool, Option("Write report.html.", default=True)]
    corpora: Annotated[dict, Option("The corpora, by name.")]
    grid: Annotated[dict | list, Option("The tokenizers to train.")]


class ExperimentPlan(NamedTuple):
    """An experiment file, checked, with its grids expanded into variants."""

    name: str
    corpora: dict[str, CorpusEntry]
    variants: list[Variant]
    compare: dict[str, str]
    seed: int
    kmer: int | None
    report: bool


def read_plan(path: Path) -> ExperimentPlan:
    """The plan of a file, whose paths are relative to its folder."""
    document = read_toml(path)
    with naming(path):
        return make_plan(document, path.parent, path.stem)


def make_plan(document: Mapping[str, Any], folder: Path, name: str) -> ExperimentPlan:
    if (version := document.get("version", VERSION)) != VERSION:
        refuse("version", f"expected the number {VERSION}, found {brief(version)}; a later one needs a later release")
    with naming("top level"):
        top = checked(ExperimentKeys, document)
    entries = parse_table(top["corpora"], checked(ReadOptions, {"seed": top["seed"]}), COMMAND_KEYS, folder)
    held_out = HELD_OUT if top["held_out"] is None else document["held_out"]
    corpora = {it.name: it._replace(held_out=held_out) if it.held_out is None else it for it in entries}
    if not (trained := [entry for entry in corpora.values() if entry.held_out != 1]):
        refuse("corpora", "there is nothing to train on; add a corpus whose held_out is below 1")
    if not any(entry.held_out for entry in corpora.values()):
        refuse("corpora", "there is nothing to measure on; add a corpus whose held_out is above 0")

    variants = []
    for index, grid in enumerate(listed(top["grid"]) or [None]):
        with naming(f"grid[{index}]" if isinstance(top["grid"], list) else "grid"):
            variants += grid_variants(grid, trained, folder)
    compare = top["compare"]
    pairs = (
        compare.items()
        if isinstance(compare, dict)
        else [(public_name(str(source)), source) for source in listed(compare)]
    )
    with naming("compare"):
        compare = {str(key): resolved(source, folder) for key, source in pairs}
    names = [variant.tokenizer(size) for variant in variants for size in variant.sizes] + list(compare)
    repeated, times = Counter(map(str.casefold, names)).most_common(1)[0]
    if times > 1:
        refuse("grid", f"{times} tokenizers would be called {repeated!r}; remove a repeat, or name each grid")
    return ExperimentPlan(top["name"] or name, corpora, variants, compare, top["seed"], top["kmer"], top["report"])
