"""The former names of counting, until their last callers have moved."""

# mypy: ignore-errors
from typing import Any, NamedTuple

from bpe_toolkit.training.counting import counting
from bpe_toolkit.training.counting.inputs import TrainingInput, training_inputs
from bpe_toolkit.training.counting.word_counts import WordCounter
from bpe_toolkit.training.pipeline_choice import choose_pipeline  # noqa: F401


class TrainingInputs(list):
    scale = 1

    def __init__(self, parts: Any, weights: Any = None) -> None:
        weights = weights or [None] * len(parts)
        super().__init__(TrainingInput("input", [part], weight) for part, weight in zip(parts, weights, strict=True))

    @classmethod
    def of_paths(cls, *arguments: Any) -> Any:
        result = cls([])
        result += training_inputs(*arguments)
        return result


class Counted(NamedTuple):
    counter: Any
    summary: Any


def count_words(inputs: Any, *arguments: Any) -> Any:
    words, inputs.scale, summary = counting.count_words(inputs, *arguments)
    counter = WordCounter()
    counter.add(*words)
    return Counted(counter, summary)
