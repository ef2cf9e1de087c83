"""The inputs of training: what each one holds, and how much the user wants it to count."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.read_options import parse_size
from bpe_toolkit.corpus.table import CorpusEntry, Inputs, corpus_table, joined
from bpe_toolkit.errors import OptionError
from bpe_toolkit.training.counting.counts_file import CountsFile, find_counts_files, is_counts_file

Part = Corpus | CountsFile | Mapping[Any, int]  # the last is words with their counts

# The options that have a value for each input, by the key of a corpus that means the same.
_PER_INPUT = {"weight": "weights", "share": "shares", "parallel": "parallel"}


class TrainingInput(NamedTuple):
    """Text that is counted as one, with at most one of a weight, a share and a parallel text."""

    name: str  # safe to show and to save
    parts: Sequence[Part]
    weight: float | None = None
    share: float | None = None
    parallel: PathName | None = None


def training_inputs(
    inputs: Inputs | None, options: Mapping[str, Any], outputs: Sequence[PathName] = ()
) -> list[TrainingInput]:
    """The inputs of a public call, given its checked options. `outputs` will be written, and are never read.

    A corpus may have a `weight`, `share` or `parallel` key if the call has the option of that name.
    """
    keys = [key for key, option in _PER_INPUT.items() if option in options]
    inputs = list(inputs) if isinstance(inputs, Iterator) else inputs
    entries = corpus_table(inputs, options, keys)
    for key in keys:
        if (values := options[_PER_INPUT[key]]) is not None:
            entries = _with_key(entries, key, values, options["sample"])
    if (
        isinstance(inputs, Iterable)
        and not any(isinstance(item, Mapping) for item in inputs)
        and not options["corpora"]
    ):
        entries = joined(entries)  # plain paths are one corpus
    return [TrainingInput(it.name, _parts(it, outputs), it.weight, it.share, it.parallel) for it in entries]


def parts_of(inputs: Sequence[TrainingInput]) -> list[Part]:
    return [part for each in inputs for part in each.parts]


@contextmanager
def spooled(inputs: Sequence[TrainingInput]) -> Iterator[list[TrainingInput]]:
    """The same inputs, readable more than once."""
    with ExitStack() as stack:

        def spool(part: Part) -> Part:
            return stack.enter_context(part.spooled()) if isinstance(part, Corpus) else part

        yield [each._replace(parts=list(map(spool, each.parts))) for each in inputs]


def _with_key(
    entries: list[CorpusEntry], key: str, values: Sequence[Any], sample: str | int | None
) -> list[CorpusEntry]:
    noun = "parallel text" if key == "parallel" else key
    if len(values) != len(entries):
        raise OptionError(f"give one {noun} for each input, in order: {len(entries)}, not {len(values)}")
    if own := [entry.name for entry in entries if getattr(entry, key) is not None]:
        raise OptionError(f"{own[0]}: has a {noun} of its own; give those in the corpora or as an option, not both")
    if sample is not None and isinstance(parse_size(sample), int):
        raise OptionError(f"with {noun}s, give the sample as a share of each input, such as 10%")
    return [entry._replace(**{key: value}) for entry, value in zip(entries, values, strict=True)]


def _parts(entry: CorpusEntry, outputs: Sequence[PathName]) -> list[Part]:
    counts_files = find_counts_files([path for path in entry.paths if is_counts_file(path)], entry.reading)
    if counts_files and entry.reading["sample"] is not None:
        raise OptionError(f"{counts_files[0].source.name}: counts cannot be sampled; give --sample to bpe count")
    parts: list[Part] = [*counts_files]
    if texts := [path for path in entry.paths if not is_counts_file(path)]:
        parts.append(Corpus(texts, entry.reading, outputs))
    return parts
