"""Training from start to end: choose the pipeline, count the words, learn the merges."""

import os
from collections.abc import Callable
from typing import Any

from bpe_toolkit._runtime.options import declarations
from bpe_toolkit._runtime.workers import Workers, WorkOptions
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import OptionError
from bpe_toolkit.model import Model
from bpe_toolkit.notices import notify
from bpe_toolkit.training.counting.inputs import Counted, TrainingInputs, choose_pipeline, count_words
from bpe_toolkit.training.merges.learner import StopCriteria
from bpe_toolkit.training.pipeline import Pipeline, by_lines
from bpe_toolkit.training.train_options import TrainOptions
from bpe_toolkit.training.trainer import Trainer

Count = Callable[[TrainingInputs, Pipeline, Workers, int], Counted]


def train_model(
    inputs: TrainingInputs, vocab_size: int, options: TrainOptions, workers: Workers, count: Count = count_words
) -> tuple[Model, dict[str, Any]]:
    """The model, and the record of its training. A caller that keeps counts for reuse passes its own `count`."""
    pipeline, preset = choose_pipeline(inputs, options)
    trainer = Trainer(
        pipeline,
        vocab_size=options["superword_from"] or vocab_size,
        min_frequency=options["min_frequency"] * inputs.scale,
        max_token_length=options["max_token_length"],
        alphabet=options["alphabet"],
        limit_alphabet=options["limit_alphabet"],
    )
    if options["superword_from"] is None:
        counter, summary = count(inputs, pipeline, workers, vocab_size)
        model = trainer.learn(counter, workers)
    else:
        model, summary = _learn_superwords(inputs, trainer, vocab_size, workers, count)
    if model.id_limit < vocab_size:
        frequent = f" that occurs {options['min_frequency']} times" if options["min_frequency"] > 1 else ""
        notify(f"Stopped at {model.id_limit:,} tokens of {vocab_size:,}: no pair{frequent} is left to merge.")

    recorded = {name: value for name, value in options.items() if name not in declarations(WorkOptions)}
    if (like := options["like"]) is not None:
        recorded["like"] = os.fspath(like) if isinstance(like, str | os.PathLike) else repr(like)
    return model, {"options": {"vocab_size": vocab_size} | recorded | {"preset": preset}} | summary


def _learn_superwords(
    inputs: TrainingInputs, trainer: Trainer, vocab_size: int, workers: Workers, count: Count
) -> tuple[Model, dict[str, Any]]:
    """Learn words as usual, then go on with whole lines as the words (SuperBPE, arXiv 2503.13423)."""
    from bpe_toolkit.training.continuation import continue_learning  # plain training never needs the encoder

    if trainer.vocab_size >= vocab_size:
        raise OptionError(f"superwords must start below the vocabulary size, {vocab_size}, not at {trainer.vocab_size}")
    if not all(isinstance(part, Corpus) for part in inputs.parts):
        raise OptionError("superwords are learnt from the text itself, which word counts no longer hold")
    if trainer.limit_alphabet is not None:
        raise OptionError("superwords need a token for every byte of the text, so the alphabet cannot be limited")
    words = trainer.pipeline
    lines = Pipeline(by_lines(words.model), words.learn_special_text)
    with inputs.spooled() as twice:
        first = trainer.learn(count(twice, words, workers, vocab_size).counter, workers)
        goal = StopCriteria(vocab_size - first.id_limit, trainer.min_frequency, trainer.max_token_length)
        counter, summary = count(twice, lines, workers, vocab_size)
        model = continue_learning(by_lines(first), counter.take(), goal, workers)
        return model, summary | {"first_stage_size": first.id_limit}
