"""Many vocabularies for little more than the cost of one."""

from collections.abc import Iterable
from typing import Any

from bpe_toolkit._runtime.atomic import PathName
from bpe_toolkit.api.counting import Material, Part
from bpe_toolkit.api.options import TrainOptions, check_count
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.api.training import train
from bpe_toolkit.errors import OptionError
from bpe_toolkit.training.counting.word_counts import WordCounter, WordCounts
from bpe_toolkit.training.pipeline import Pipeline

Counted = list[tuple[Pipeline, WordCounts, dict[str, Any]]]


def sweep(inputs: PathName | Iterable[PathName], vocab_sizes: Iterable[int], **options: Any) -> dict[int, Tokenizer]:
    """What `train` would give at each size, in ascending order, from one run at the largest."""
    sizes = list(vocab_sizes) if isinstance(vocab_sizes, Iterable) else []
    if not sizes:
        raise OptionError(f"vocab_sizes must be a list of at least one size, not {vocab_sizes!r}")
    for size in sizes:
        check_count("a vocabulary size", size)
    largest = train(inputs, max(sizes), **options)
    return {int(size): largest.truncated(size) for size in sorted(sizes)}


class SharedMaterial(Material):
    """Looks in `counted` before it reads the text. With `keep`, it leaves its counts there for the next."""

    def __init__(self, parts: list[Part], options: TrainOptions, counted: Counted, keep: bool) -> None:
        super().__init__(parts, options)
        self._counted, self._keep = counted, keep

    def count(self, pipeline: Pipeline, vocab_size: int | None = None) -> WordCounter:
        known = next((entry for entry in self._counted if not pipeline.difference(entry[0])), None)
        if known is None:
            counter = super().count(pipeline, vocab_size)
            if not self._keep:
                return counter
            self._counted.append(known := (pipeline, counter.take(), self.summary))
        _, words, self.summary = known
        counter = WordCounter()
        counter.add_counts(words)
        return counter
