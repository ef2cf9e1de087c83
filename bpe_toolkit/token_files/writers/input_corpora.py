"""The corpora to encode, each with the share of it to hold out."""

from typing import Any, NamedTuple

from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.table import CorpusEntry, joined
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.model import Model
from bpe_toolkit.token_files.writers.output_kinds import TokenOutput


class InputCorpus(NamedTuple):
    """A corpus, and the share of its documents to hold out."""

    corpus: Corpus
    held_out: float = 0


def input_corpora(
    entries: list[CorpusEntry], model: Model, output: TokenOutput, held_out: float | None
) -> list[InputCorpus]:
    """The corpora of a table, read as they were for training: under a DNA or protein tokenizer, as sequences."""
    outputs = [output.path] if output.kind == "folder" else output.files

    def corpus(entry: CorpusEntry, **reading: Any) -> Corpus:
        return Corpus(entry.paths, {**entry.reading, **reading}, outputs).for_vocabulary(model.vocab)

    inputs = []
    for entry in joined(entries):
        if isinstance(entry.held_out, list):
            inputs.append(InputCorpus(corpus(entry, skip_records=[*entry.reading["skip_records"], *entry.held_out])))
            inputs.append(InputCorpus(corpus(entry, records=entry.held_out), 1))
        else:
            inputs.append(InputCorpus(corpus(entry), (held_out if entry.held_out is None else entry.held_out) or 0))
    _refuse_erasing(output, entries, inputs)
    return inputs


def _refuse_erasing(output: TokenOutput, entries: list[CorpusEntry], inputs: list[InputCorpus]) -> None:
    """A disk that is not mounted looks like an empty folder, which must not replace the tokens of an earlier run."""
    if output.file is None and output.path.exists() and not any(corpus.sources for corpus, _ in inputs):
        names = ", ".join(entry.name for entry in entries)
        raise CorpusError(f"{names}: no file to read, so {output.path} is left as it is; check the path and filters")
