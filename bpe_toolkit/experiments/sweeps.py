"""Many vocabularies for little more than the cost of one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Unpack

from bpe_toolkit._runtime.options import check_count, checked
from bpe_toolkit._runtime.workers import Workers, open_workers
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.table import Inputs
from bpe_toolkit.errors import OptionError
from bpe_toolkit.training.counting.counting import CountInput, count_input
from bpe_toolkit.training.counting.inputs import TrainingInput, spooled, training_inputs
from bpe_toolkit.training.counting.summary import InputSummary
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.pipeline import Pipeline
from bpe_toolkit.training.train_options import TrainOptions
from bpe_toolkit.training.training import check_options, train_model


def sweep(inputs: Inputs | None, vocab_sizes: Iterable[int], **options: Unpack[TrainOptions]) -> dict[int, Tokenizer]:
    """What `train` would give at each size, in ascending order, from one run at the largest."""
    options = checked(TrainOptions, options)
    given = list(vocab_sizes) if isinstance(vocab_sizes, Iterable) else []
    if not given:
        raise OptionError(f"vocab_sizes must be a list of at least one size, not {vocab_sizes!r}")
    sizes = sorted({check_count("a vocabulary size", size) for size in given})
    sources = training_inputs(inputs, options)
    check_options(sources, sizes[0], options)
    with open_workers(options) as workers:
        return dict(train_sizes(sources, sizes, options, workers, None))


class CountCache:
    """Counts an input's words as `count_input` does, but once for each pipeline."""

    def __init__(self) -> None:
        self._counted: list[tuple[Any, Pipeline, tuple[WordCounts, InputSummary]]] = []

    def __call__(
        self, source: TrainingInput, pipeline: Pipeline, workers: Workers, vocab_size: int | None
    ) -> tuple[WordCounts, InputSummary]:
        text = [(part.sources, part.options) if isinstance(part, Corpus) else part for part in source.parts]
        for known_text, known_pipeline, counts in self._counted:
            if known_text == text and not pipeline.difference(known_pipeline):
                return counts
        counts = count_input(source, pipeline, workers, vocab_size)
        self._counted.append((text, pipeline, counts))
        return counts


def is_truncatable(inputs: Sequence[TrainingInput]) -> bool:
    """Whether a smaller vocabulary is the start of a larger one. Parallel texts choose other weights for each size."""
    return all(each.parallel is None for each in inputs)


def train_sizes(
    inputs: Sequence[TrainingInput], sizes: list[int], options: TrainOptions, workers: Workers, count: CountInput | None
) -> Iterator[tuple[int, Tokenizer]]:
    """The tokenizer of each of these ascending sizes. A caller that keeps counts for other runs passes `count`."""
    if is_truncatable(inputs):
        largest = Tokenizer(*train_model(inputs, sizes[-1], options, workers, count or count_input))
        yield from ((size, largest.truncated(size)) for size in sizes)
        return
    count = count or CountCache()
    with spooled(inputs) as readable:
        for size in sizes:
            yield size, Tokenizer(*train_model(readable, size, options, workers, count))
