"""Weights under which the same text costs equally many tokens in every language.

Learning from counts is quick, so it is simply repeated: learn, encode each language's parallel text, and give more
weight to the languages that cost more than the mean.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import starts_of
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import BLOCK_SIZE, no_cut
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.urls import public_name
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.model import Model, with_unk_token
from bpe_toolkit.notices import Notices
from bpe_toolkit.training.continuation import encoded_words
from bpe_toolkit.training.counting.counting import count_input
from bpe_toolkit.training.counting.inputs import TrainingInput
from bpe_toolkit.training.counting.weights import Weights, whole_weights
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.pipeline import Pipeline

Learn = Callable[[Weights], tuple[Model, dict[str, Any]]]

_MAX_TRIALS = 20
_PATIENCE, _LEAST_GAIN = 3, Fraction(997, 1000)  # the search ends unless so many trials lower the score by this factor
_EXPONENT = 7  # a language's cost goes about as the eighth root of its weight
_MAX_STEP = Fraction(8)  # the most that one trial multiplies or divides a weight by
_PRECISION = 1_000_000  # weights are whole millionths, so that no machine's rounding can change the result


class Trial(NamedTuple):
    """One model that the search has learnt, and what the parallel texts cost under it."""

    model: Model
    record: dict[str, Any]
    weights: Weights
    costs: dict[int, int]  # tokens, by the number of the input
    first_costs: dict[int, int]  # under the weights that the search began with

    @property
    def score(self) -> Fraction:
        """The highest cost of a language, plus how far a language is from the mean on average. Lower is better."""
        mean = _mean(self.costs)
        deviations = [abs(cost - mean) for cost in self.costs.values()]
        return max(self.costs.values()) + Fraction(sum(deviations), len(deviations))

    @property
    def costs_by_input(self) -> list[dict[str, int]]:
        """For training.json. An input that has no parallel text has no costs."""
        return [
            {"tokens_before": self.first_costs[at], "tokens_after": self.costs[at]} if at in self.costs else {}
            for at in range(len(self.weights.factors))
        ]


class EqualCostSearch:
    """Searches for the weights that make languages cost equally. Making one reads and checks the parallel texts."""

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
        self._names, self._threads = {at: inputs[at].name for at in paths}, workers.threads
        words = [_count_lines(public_name(paths[at]), lines[at], pipeline, workers.threads) for at in paths]
        self._words, self._first_words = _side_by_side(words), starts_of([it.counts for it in words])[:-1]

    def search(self, learn: Learn, weights: Weights, sizes: Sequence[int]) -> Trial:
        """The trial with the best score. Inputs without a parallel text keep their share."""
        for at, name in self._names.items():
            if not sizes[at]:
                raise CorpusError(f"{name}: has no text, so no weight can lower its cost; leave it out")
        model, record = learn(weights)
        costs = self._costs(model)
        best = latest = Trial(model, record, weights, costs, costs)
        exponents, scores = dict.fromkeys(costs, _EXPONENT), [best.score]
        while len(scores) < _MAX_TRIALS:
            weights = _reweighted(latest, exponents, sizes)
            model, record = learn(weights)
            previous, latest = latest, Trial(model, record, weights, self._costs(model), costs)
            for at in exponents:  # a language that overshoots takes smaller steps from now on
                if (previous.costs[at] - _mean(previous.costs)) * (latest.costs[at] - _mean(latest.costs)) < 0:
                    exponents[at] = max(exponents[at] * 2 // 3, 1)
            best = min(best, latest, key=lambda tried: tried.score)
            scores.append(best.score)
            if len(scores) > _PATIENCE and best.score > _LEAST_GAIN * scores[-1 - _PATIENCE]:
                break
        return best

    def _costs(self, model: Model) -> dict[int, int]:
        ids = encoded_words(with_unk_token(model), self._words, self._threads)
        tokens = np.add.reduceat(ids.counts * (ids.ends - ids.starts), self._first_words)
        return dict(zip(self._names, tokens.tolist(), strict=True))


def _reweighted(latest: Trial, exponents: dict[int, int], sizes: Sequence[int]) -> Weights:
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


def _count_lines(name: str, lines: list[bytes], pipeline: Pipeline, threads: int) -> WordCounts:
    try:
        words, _ = count_input(TrainingInput(name, [Corpus.of_texts(lines)]), pipeline, Workers(threads))
    except CorpusError as error:
        raise CorpusError(f"{name}: {error}") from error
    if not words.size:
        raise CorpusError(f"{name}: has no text to measure the cost of; give a parallel text")
    return words


def _side_by_side(parts: list[WordCounts]) -> WordCounts:
    """The words of each part after those of the one before, so that one encoder serves them all."""
    bases = starts_of([part.data for part in parts])
    moved = [(it.data, it.starts + base, it.ends + base, it.counts) for it, base in zip(parts, bases, strict=False)]
    return WordCounts(*map(np.concatenate, zip(*moved, strict=True)))


def _read_lines(path: PathName) -> list[bytes]:
    """The lines or records of a parallel text, without their ends, and without blank ones after the last."""
    corpus, notices, lines = Corpus(path, {"documents": "line"}), Notices(), []
    for chunk in corpus.chunks(no_cut, BLOCK_SIZE, notices):
        block = chunk.read()
        notices.update(block.notices)
        for start, end in pairwise(block.starts.tolist()):
            text = block.data[start:end].tobytes()
            lines += [text] if block.records else text.splitlines()  # which knows CR and CRLF too
    corpus.finish(notices)
    while lines and not lines[-1].strip():
        lines.pop()
    return lines
