"""What extending and pruning share: their arguments, and a corpus as a given tokenizer sees it."""

from collections.abc import Collection
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s
from bpe_toolkit.api.options import TrainOptions, check_names, parse_options
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.model import Model
from bpe_toolkit.training.continuation import encoded_words
from bpe_toolkit.training.counting.word_counts import WordCounts

ID_MAP_HEADER = {"format": "bpe_toolkit.ids", "format_version": 1}

_COUNTING = ("weights", "threads", "scheduler", "executor", "progress", *(field.name for field in fields(ReadOptions)))
_UNKNOWN = "\0unknown\0"


def editing_options(options: dict[str, Any], extra: Collection[str] = ()) -> tuple[TrainOptions, ReadOptions]:
    """The options of reading and counting, and the extra ones. The pipeline is the tokenizer's, so it has none."""
    check_names(options, [*extra, *_COUNTING])
    return parse_options(options)


def options_record(training: TrainOptions, reading: ReadOptions, **others: Any) -> dict[str, Any]:
    """The start of training.json."""
    return {"options": others | {"weights": training.weights} | asdict(reading)}


def known_ids(model: Model, words: WordCounts, threads: int) -> WordCounts:
    """The words as ids. A character that the model cannot encode becomes the id after its last."""
    if model.unk_token not in model.vocab:
        model = replace(model, vocab=model.vocab | {_UNKNOWN: model.id_limit}, unk_token=_UNKNOWN)
    return encoded_words(model, words, threads)


def token_uses(encoded: WordCounts, id_limit: int) -> Int64s:
    """How often each id occurs in words that are ids, then how many characters had none."""
    uses = np.zeros(id_limit + 1, np.int64)
    np.add.at(uses, encoded.data, encoded.counts.repeat(encoded.ends - encoded.starts))
    return uses
