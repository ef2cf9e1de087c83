"""Learning a tokenizer from files, strings or word counts."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Unpack

from bpe_toolkit._runtime.options import PathName, check_count, checked, only
from bpe_toolkit._runtime.workers import open_workers
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.table import Inputs
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.storage import checked_outputs
from bpe_toolkit.training.counting.inputs import TrainingInput, training_inputs
from bpe_toolkit.training.train_options import TrainFromCountsOptions, TrainFromIteratorOptions, TrainOptions
from bpe_toolkit.training.training import train_model


def train(
    inputs: Inputs, vocab_size: int, *, out: PathName | None = None, **options: Unpack[TrainOptions]
) -> Tokenizer:
    """Learn a tokenizer from files, folders and counts files. The size includes the alphabet and the special tokens.

    With `out`, it is also saved there. That place is checked first, and what it holds is never read as input.
    """
    options = checked(TrainOptions, options)
    if isinstance(inputs, Mapping) and all(isinstance(value, Integral) for value in inputs.values()):
        raise OptionError("train takes paths; for a mapping of words to counts, use train_from_counts")
    tokenizer = _train(training_inputs(inputs, options, checked_outputs(out)), vocab_size, options)
    if out is not None:
        tokenizer.save(out)
    return tokenizer


def train_from_iterator(
    texts: Iterable[str | bytes], vocab_size: int, **options: Unpack[TrainFromIteratorOptions]
) -> Tokenizer:
    """As `train`, with each item as one document."""
    options = checked(TrainFromIteratorOptions, options)
    part = texts if isinstance(texts, Mapping) else Corpus.of_texts(texts, options)
    return _train([TrainingInput("texts", [part])], vocab_size, options)


def train_from_counts(
    counts: Mapping[Any, int], vocab_size: int, **options: Unpack[TrainFromCountsOptions]
) -> Tokenizer:
    """As `train`, from words and how often each occurs: {"low": 5, " lower": 2}. Each is split like any text."""
    return _train([TrainingInput("counts", [counts])], vocab_size, checked(TrainFromCountsOptions, options))


def _train(inputs: list[TrainingInput], vocab_size: int, options: Mapping[str, Any]) -> Tokenizer:
    vocab_size = check_count("vocab_size", vocab_size)
    with open_workers(options) as workers:
        return Tokenizer(*train_model(inputs, vocab_size, only(TrainOptions, options), workers))
