"""What training.json and the commands say of the inputs."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from bpe_toolkit._runtime.options import declarations
from bpe_toolkit._runtime.workers import WorkOptions
from bpe_toolkit.corpus.block import BASES, GAPS, RECORDS
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.opening.sources import Source
from bpe_toolkit.corpus.urls import public_name
from bpe_toolkit.notices import Notices, notify
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.training.counting.inputs import TrainingInput
from bpe_toolkit.training.counting.weights import Weights
from bpe_toolkit.training.train_options import Tokenizer

# An input is memorised if it is repeated this often, and has fewer bytes than this for each token of its share.
_MANY_REPEATS, _FEW_BYTES_PER_TOKEN = 10, 1000
_PATH_OPTIONS = ("like", "corpora", "parallel", "chat_template", "check")


class InputSummary:
    """What was read of one input."""

    def __init__(self) -> None:
        self.size = 0  # bytes of text
        self.files: list[dict[str, Any]] = []
        self.notes: list[str] = []
        self.sequences: Counter[str] = Counter()  # records, bases and N, if it has sequences

    def add_corpus(self, corpus: Corpus, size: int, notices: Notices, letters: str) -> None:
        """End a pass over a corpus, which tells the user of its notices. `letters` are the pipeline's."""
        self.add_files(corpus.sources, size)
        self.notes += corpus.finish(notices)
        if RECORDS in notices.found:
            is_protein = letters == PRESETS["protein"].letters  # where N is an amino acid like any other
            names = {"records": RECORDS} | ({"residues": BASES} if is_protein else {"bases": BASES, "n": GAPS})
            self.sequences.update({name: notices.found.get(key, 0) for name, key in names.items()})

    def add_files(self, sources: Sequence[Source], size: int) -> None:
        self.size += size
        self.files += [{"path": source.name, "size": source.size} for source in sources]


def summarize(
    inputs: Sequence[TrainingInput], summaries: Sequence[InputSummary], weights: Weights, vocab_size: int | None
) -> dict[str, Any]:
    """The files and bytes that were read and, of several inputs, each one's share. Warns if one will be memorised."""
    total = sum(summary.size for summary in summaries)
    record: dict[str, Any] = {
        "inputs": [file for summary in summaries for file in summary.files],
        "bytes": total,
        "notes": [note for summary in summaries for note in summary.notes],
    }
    if all(summary.sequences for summary in summaries):
        record["sequences"] = {name: sum(it.sequences[name] for it in summaries) for name in summaries[0].sequences}
    if len(inputs) > 1:
        weighted = sum(summary.size * factor for summary, factor in zip(summaries, weights.factors, strict=True))
        record["mixture"] = [
            {
                "name": each.name,
                "bytes": it.size,
                "weight": factor / weights.scale,
                "share": it.size * factor / weighted,
            }
            for each, it, factor in zip(inputs, summaries, weights.factors, strict=True)
        ]
        warnings = [_memorising(row, total, vocab_size) for row in record["mixture"] if vocab_size]
        notify(*filter(None, warnings))
        record["notes"] += filter(None, warnings)
    return record


def recorded_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that decide the result, as JSON can hold them and without the credentials in any URL."""
    kept = {name: value for name, value in options.items() if name not in declarations(WorkOptions)}
    return kept | {name: _recorded_path(kept[name]) for name in _PATH_OPTIONS if kept.get(name) is not None}


def _recorded_path(value: object) -> object:
    if isinstance(value, list):
        return list(map(_recorded_path, value))
    if isinstance(value, str | os.PathLike):
        return public_name(value)
    return repr(value) if isinstance(value, Tokenizer) else type(value).__name__


def _memorising(row: Mapping[str, Any], total: int, vocab_size: int) -> str | None:
    """A warning if the input's share is so large for its size that words which it has only once get tokens."""
    size, share = row["bytes"], row["share"]
    if not size or share * total < _MANY_REPEATS * size or size >= _FEW_BYTES_PER_TOKEN * share * vocab_size:
        return None
    return (
        f"{row['name']}: a share of {share:.0%} repeats its {size:,} bytes {share * total / size:,.0f} times, "
        "so its rare words will be memorised as tokens; lower its share, or add text."
    )
