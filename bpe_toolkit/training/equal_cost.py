"""Weights under which the same text costs equally many tokens in every language.

Learning from counts is quick, so it is simply repeated: learn, encode each language's parallel text, and give more
weight to the languages that cost more than the mean.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import BLOCK_SIZE
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.urls import public_name
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.model import Model, with_unk_token
from bpe_toolkit.notices import Notices
from bpe_toolkit.training.continuation import encoded_words
from bpe_toolkit.training.counting.counting import count_input
from bpe_toolkit.training.counting.inputs import TrainingInput
from bpe_toolkit.training.counting.weights import Weights, whole_weights
from bpe_toolkit.training.pipeline import Pipeline

Learn = Callable[[Weights], tuple[Model, dict[str, Any]]]

_MAX_ROUNDS = 12
_CLOSE_ENOUGH = Fraction(201, 200)  # the dearest language's cost over the mean
_EXPONENT = 4
_MAX_STEP = Fraction(8)  # the most that one round multiplies or divides a weight by
_PRECISION = 1_000_000  # weights are whole millionths, so that no machine's rounding can change the result


class Round(NamedTuple):
    """One model, and what the parallel texts cost under it."""

    model: Model
    record: dict[str, Any]
    weights: Weights
    costs: dict[int, int]  # tokens, by the number of the input
    first_costs: dict[int, int]  # under the weights that the search began with

    @property
    def costs_by_input(self) -> list[dict[str, int]]:
        """For training.json. An input that has no parallel text has no costs."""
        return [
            {"tokens_before": self.first_costs[at], "tokens_after": self.costs[at]} if at in self.costs else {}
            for at in range(len(self.weights.factors))
        ]


class EqualCost:
    """The search for the weights. Making one reads and checks the parallel texts."""

    def __init__(self, inputs: Sequence[TrainingInput], pipeline: Pipeline, workers: Workers) -> None:
        paths = {at: each.parallel for at, each in enumerate(inputs) if each.parallel is not None}
        lines = {at: _read_lines(path) for at, path in paths.items()}
        first, *others = paths
        for at in others:
            if len(lines[at]) != len(lines[first]):
                raise CorpusError(
                    f"{public_name(paths[at])}: has {len(lines[at]):,} lines, but {public_name(paths[first])} has "
                    f"{len(lines[first]):,}; parallel texts must match line by line"
                )
        self._names, self._threads, self._words = [each.name for each in inputs], workers.threads, {}
        for at, path in paths.items():
            text = TrainingInput(public_name(path), [Corpus.of_texts(lines[at])])
            try:
                self._words[at], _ = count_input(text, pipeline, Workers(workers.threads))
            except CorpusError as error:
                raise CorpusError(f"{text.name}: {error}") from error
            if not self._words[at].size:
                raise CorpusError(f"{text.name}: has no text to measure the cost of; give a parallel text")

    def search(self, learn: Learn, weights: Weights, sizes: Sequence[int]) -> Round:
        """The round whose dearest language costs least. Inputs without a parallel text keep their share."""
        for at in self._words:
            if not sizes[at]:
                raise CorpusError(f"{self._names[at]}: has no text, so no weight can lower its cost; leave it out")
        model, record = learn(weights)
        costs = self._costs(model)
        best = latest = Round(model, record, weights, costs, costs)
        exponents = dict.fromkeys(costs, _EXPONENT)
        for _ in range(_MAX_ROUNDS - 1):
            if max(latest.costs.values()) <= _CLOSE_ENOUGH * _mean(latest.costs):
                break
            weights = _reweighted(latest, exponents, sizes)
            model, record = learn(weights)
            previous, latest = latest, Round(model, record, weights, self._costs(model), costs)
            for at in exponents:  # a language that overshoots takes smaller steps from now on
                if (previous.costs[at] - _mean(previous.costs)) * (latest.costs[at] - _mean(latest.costs)) < 0:
                    exponents[at] = max(exponents[at] - 1, 1)
            best = min(best, latest, key=lambda tried: sorted(tried.costs.values(), reverse=True))
        return best

    def _costs(self, model: Model) -> dict[int, int]:
        model = with_unk_token(model)
        encoded = {at: encoded_words(model, words, self._threads) for at, words in self._words.items()}
        return {at: int(ids.text_size) for at, ids in encoded.items()}


def _reweighted(latest: Round, exponents: dict[int, int], sizes: Sequence[int]) -> Weights:
    """Multiply each language's weight by a power of its cost over the mean, and keep the languages' total bytes."""
    weights = [Fraction(factor, latest.weights.scale) for factor in latest.weights.factors]
    total, mean = sum(weights[at] * sizes[at] for at in latest.costs), _mean(latest.costs)
    for at, cost in latest.costs.items():
        weights[at] *= min(max((cost / mean) ** exponents[at], 1 / _MAX_STEP), _MAX_STEP)
    correction = total / sum(weights[at] * sizes[at] for at in latest.costs)
    for at in latest.costs:
        weights[at] = Fraction(max(round(weights[at] * correction * _PRECISION), 1), _PRECISION)
    return whole_weights(weights, sizes)


def _mean(costs: dict[int, int]) -> Fraction:
    return Fraction(sum(costs.values()), len(costs))


def _read_lines(path: PathName) -> list[bytes]:
    """The lines or records of a parallel text, without their ends, and without blank ones after the last."""
    corpus, notices, lines = Corpus(path, {"documents": "line"}), Notices(), []
    for chunk in corpus.chunks(lambda _: None, BLOCK_SIZE, notices):
        block = chunk.read()
        notices.update(block.notices)
        lines += [block.data[start:end].tobytes().rstrip(b"\r\n") for start, end in pairwise(block.starts.tolist())]
    corpus.finish(notices)
    while lines and not lines[-1].strip():
        lines.pop()
    return lines
