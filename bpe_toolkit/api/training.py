"""Learning a tokenizer from files, strings or word counts."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, replace
from typing import Any

from bpe_toolkit._runtime.atomic import PathName
from bpe_toolkit._runtime.pool import thread_count
from bpe_toolkit.api.counting import Material
from bpe_toolkit.api.options import check_count, parse_options
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.errors import OptionError
from bpe_toolkit.model import Model
from bpe_toolkit.training.merges.learner import StopCriteria
from bpe_toolkit.training.pipeline import Pipeline, by_lines
from bpe_toolkit.training.trainer import Trainer

_log = logging.getLogger("bpe_toolkit")
_UNRECORDED = ("threads", "scheduler", "executor", "progress")  # they never change the result


def train(inputs: PathName | Iterable[PathName], vocab_size: int, **options: Any) -> Tokenizer:
    """Learn from files, folders and counts files. The size includes the alphabet and the special tokens.

    The options are those of `bpe train` in snake_case, with `special_tokens=[...]` and `weights=[...]`; `executor` is
    any concurrent.futures.Executor to count on, and `progress=True` shows bars on a terminal.
    """
    if isinstance(inputs, Mapping):
        raise OptionError("train takes paths; for a mapping of words to counts, use train_from_counts")
    training, reading = parse_options(options)
    return train_on(Material.of_paths(inputs, training, reading), vocab_size, reading)


def train_from_iterator(texts: Iterable[str | bytes], vocab_size: int, **options: Any) -> Tokenizer:
    """As `train`, with each item as one document."""
    if isinstance(texts, Mapping):
        return train_from_counts(texts, vocab_size, **options)
    training, reading = parse_options(options)
    if replace(reading, sample=None, seed=0, documents=None) != ReadOptions() or reading.documents == "line":
        raise OptionError("each item is one document as it stands: of the options for reading, only sample applies")
    return train_on(Material([Corpus.of_texts(texts, reading.sample, reading.seed)], training), vocab_size, reading)


def train_from_counts(counts: Mapping[Any, int], vocab_size: int, **options: Any) -> Tokenizer:
    """As `train`, from words and how often each occurs: {"low": 5, " lower": 2}. Each is split like any text."""
    training, reading = parse_options(options)
    if reading != ReadOptions():
        raise OptionError("the options for reading do not apply to a mapping of words to counts")
    return train_on(Material([counts], training), vocab_size, reading)


def train_on(material: Material, vocab_size: int, reading: ReadOptions) -> Tokenizer:
    check_count("vocab_size", vocab_size)
    vocab_size = int(vocab_size)
    options, pipeline = material.options, material.pipeline()
    threads = thread_count(options.threads)
    trainer = Trainer(
        pipeline,
        vocab_size=int(options.superword_from or vocab_size),
        min_frequency=int(options.min_frequency) * material.scale,
        max_token_length=options.max_token_length,
        alphabet=options.alphabet,
        limit_alphabet=options.limit_alphabet,
    )
    if options.superword_from is None:
        model = trainer.learn(material.count(pipeline, vocab_size), threads, options.progress)
        record = material.summary
    else:
        model, record = _learn_superwords(material, trainer, vocab_size, threads)
    if model.id_limit < vocab_size:
        frequent = f" that occurs {options.min_frequency} times" * (options.min_frequency > 1)
        _log.warning(f"Stopped at {model.id_limit:,} tokens of {vocab_size:,}: no pair{frequent} is left to merge.")

    chosen = {field.name: getattr(options, field.name) for field in fields(options) if field.name not in _UNRECORDED}
    chosen["preset"] = material.preset
    if options.like is not None:
        chosen["like"] = os.fspath(options.like) if isinstance(options.like, str | os.PathLike) else repr(options.like)
    return Tokenizer(model, {"options": {"vocab_size": vocab_size} | chosen | asdict(reading)} | record)


def _learn_superwords(material: Material, trainer: Trainer, vocab_size: int, threads: int) -> tuple[Model, dict]:
    """Learn words as usual, then go on with whole lines as the words (SuperBPE, arXiv 2503.13423)."""
    from bpe_toolkit.training.continuation import (
        continue_learning,  # brings the encoder, which plain training never needs
    )

    if trainer.vocab_size >= vocab_size:
        raise OptionError(f"superwords must start below the vocabulary size, {vocab_size}, not at {trainer.vocab_size}")
    if not all(isinstance(part, Corpus) for part in material.parts):
        raise OptionError("superwords are learnt from the text itself, which word counts no longer hold")
    if trainer.limit_alphabet is not None:
        raise OptionError("superwords need a token for every byte of the text, so the alphabet cannot be limited")
    pipeline, progress = trainer.pipeline, material.options.progress
    lines = Pipeline(by_lines(pipeline.model), pipeline.learn_special_text)
    with material.spooled() as twice:
        first = trainer.learn(twice.count(pipeline, vocab_size), threads, progress)
        goal = StopCriteria(vocab_size - first.id_limit, trainer.min_frequency, trainer.max_token_length)
        model = continue_learning(by_lines(first), twice.count(lines, vocab_size).take(), goal, threads, progress)
        return model, twice.summary | {"first_stage_size": first.id_limit}
