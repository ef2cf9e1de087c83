"""Training from start to end: choose the pipeline, count the words, weigh the inputs, learn the merges."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.llama_cpp import pre_tokenizer_name
from bpe_toolkit.model import Model
from bpe_toolkit.notices import notify
from bpe_toolkit.training.counting.counting import CountInput, count_each, count_input, mix
from bpe_toolkit.training.counting.inputs import TrainingInput, parts_of, spooled
from bpe_toolkit.training.counting.summary import recorded_options, summarize
from bpe_toolkit.training.counting.weights import Weights, check_mixture, chosen_weights
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.merges.learner import StopCriteria
from bpe_toolkit.training.pipeline import Pipeline, by_lines
from bpe_toolkit.training.pipeline_choice import choose_pipeline
from bpe_toolkit.training.train_options import TrainOptions
from bpe_toolkit.training.trainer import Trainer


def train_model(
    inputs: Sequence[TrainingInput],
    vocab_size: int,
    options: TrainOptions,
    workers: Workers,
    count: CountInput = count_input,
) -> tuple[Model, dict[str, Any]]:
    """The model, and the record of its training. A caller that keeps counts for reuse passes its own `count`."""
    plan = _TrainingPlan.checked(inputs, vocab_size, options)
    equal_cost = None
    if any(each.parallel is not None for each in inputs):
        from bpe_toolkit.training.equal_cost import EqualCostSearch  # plain training never needs the encoder

        equal_cost = EqualCostSearch(inputs, plan.stages[-1], workers)

    words_by_stage = []
    with spooled(inputs) if len(plan.stages) > 1 else nullcontext(inputs) as readable:
        for pipeline in plan.stages:
            words_by_input, summaries = count_each(readable, pipeline, workers, vocab_size, count)
            words_by_stage.append(words_by_input)
    sizes = [summary.size for summary in summaries]
    weights = chosen_weights(inputs, sizes)

    if equal_cost is None:
        summary = summarize(inputs, summaries, weights, vocab_size)
        model, record = plan.learn(words_by_stage, weights, workers)
    else:
        best = equal_cost.search(partial(plan.learn_again, words_by_stage, workers), weights, sizes)
        model, record = best.model, best.record
        summary = summarize(inputs, summaries, best.weights, vocab_size)
        for row, costs in zip(summary["mixture"], best.costs_by_input, strict=True):
            row |= costs

    if model.id_limit < vocab_size:
        frequent = f" that occurs {options['min_frequency']} times" if options["min_frequency"] > 1 else ""
        notify(f"Stopped at {model.id_limit:,} tokens of {vocab_size:,}: no pair{frequent} is left to merge.")
    recorded = {"vocab_size": vocab_size} | recorded_options(options) | {"preset": plan.preset}
    return model, {"options": recorded} | summary | record | {"llama_cpp": pre_tokenizer_name(model)}


def check_options(inputs: Sequence[TrainingInput], vocab_size: int, options: TrainOptions) -> Pipeline:
    """Raise what `train_model` would before it reads any text. Returns the pipeline that it would start from."""
    return _TrainingPlan.checked(inputs, vocab_size, options).stages[0]


class _TrainingPlan(NamedTuple):
    """The checked settings of one training run.

    Superwords take two stages: words as usual, then whole lines (SuperBPE, arXiv 2503.13423).
    """

    stages: list[Pipeline]
    preset: str | None
    trainer: Trainer  # of the first stage
    vocab_size: int
    min_frequency: int

    @classmethod
    def checked(cls, inputs: Sequence[TrainingInput], vocab_size: int, options: TrainOptions) -> "_TrainingPlan":
        check_mixture(inputs)
        pipeline, preset = choose_pipeline(inputs, options)
        first_size, limit = options["superword_from"] or vocab_size, options["limit_alphabet"]
        trainer = Trainer(pipeline, first_size, options["max_token_length"], options["alphabet"], limit)
        trainer.check()
        stages = [pipeline]
        if options["superword_from"] is not None:
            if first_size >= vocab_size:
                raise OptionError(f"superwords must start below the vocabulary size, {vocab_size}, not at {first_size}")
            if not all(isinstance(part, Corpus) for part in parts_of(inputs)):
                raise OptionError("superwords are learnt from the text itself, which word counts no longer hold")
            if limit is not None:
                raise OptionError("superwords need a token for every byte, so the alphabet cannot be limited")
            stages.append(replace(pipeline, model=by_lines(pipeline.model)))
        return cls(stages, preset, trainer, vocab_size, options["min_frequency"])

    def learn(
        self, words_by_stage: list[list[WordCounts]], weights: Weights, workers: Workers
    ) -> tuple[Model, dict[str, Any]]:
        """The model, and what training.json says of learning it. Each stage's list of words is emptied."""
        record: dict[str, Any] = {}
        min_count = self.min_frequency * weights.scale

        def words_of(stage: int) -> WordCounts:
            words = mix(words_by_stage[stage], weights, workers, self.vocab_size)
            record.setdefault("distinct_words", len(words.counts))  # the second stage has lines
            return words

        model = self.trainer.learn(words_of(0), min_count, workers)
        if len(self.stages) == 1:
            return model, record
        from bpe_toolkit.training.continuation import continue_learning  # plain training never needs the encoder

        stop = StopCriteria(self.vocab_size - model.id_limit, min_count, self.trainer.max_token_length)
        record["first_stage_size"] = model.id_limit
        return continue_learning(by_lines(model), words_of(1), stop, workers), record

    def learn_again(
        self, words_by_stage: list[list[WordCounts]], workers: Workers, weights: Weights
    ) -> tuple[Model, dict[str, Any]]:
        """As `learn`, but the lists keep their words."""
        return self.learn([list(words) for words in words_by_stage], weights, workers)
