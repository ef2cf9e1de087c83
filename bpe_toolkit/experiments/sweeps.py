"""Many vocabularies for little more than the cost of one."""

from collections.abc import Iterable
from typing import Any, Unpack

from bpe_toolkit._runtime.options import check_count
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.api.training import train
from bpe_toolkit.corpus.table import Inputs
from bpe_toolkit.errors import OptionError
from bpe_toolkit.training.counting.inputs import Counted, TrainingInputs, count_words
from bpe_toolkit.training.counting.word_counts import WordCounter, WordCounts
from bpe_toolkit.training.pipeline import Pipeline
from bpe_toolkit.training.train_options import TrainOptions

KeptCounts = list[tuple[Pipeline, WordCounts, dict[str, Any]]]


def sweep(inputs: Inputs, vocab_sizes: Iterable[int], **options: Unpack[TrainOptions]) -> dict[int, Tokenizer]:
    """What `train` would give at each size, in ascending order, from one run at the largest."""
    sizes = list(vocab_sizes) if isinstance(vocab_sizes, Iterable) else []
    if not sizes:
        raise OptionError(f"vocab_sizes must be a list of at least one size, not {vocab_sizes!r}")
    for size in sizes:
        check_count("a vocabulary size", size)
    largest = train(inputs, max(sizes), **options)
    return {int(size): largest.truncated(size) for size in sorted(sizes)}


def count_or_reuse(
    kept: KeptCounts, keep: bool, inputs: TrainingInputs, pipeline: Pipeline, workers: Workers, vocab_size: int
) -> Counted:
    """As `count_words`, but look in `kept` before reading the text. With `keep`, leave the counts there."""
    known = next((entry for entry in kept if not pipeline.difference(entry[0])), None)
    if known is None:
        counted = count_words(inputs, pipeline, workers, vocab_size)
        if not keep:
            return counted
        kept.append(known := (pipeline, counted.counter.take(), counted.summary))
    _, words, summary = known
    counter = WordCounter()
    counter.add_counts(words)
    return Counted(counter, summary)
