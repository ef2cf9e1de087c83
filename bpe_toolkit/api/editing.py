"""What extending and pruning share: their arguments, and a corpus as a given tokenizer sees it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s
from bpe_toolkit._runtime.options import declarations
from bpe_toolkit._runtime.workers import WorkOptions
from bpe_toolkit.model import Model, with_unk_token
from bpe_toolkit.training.continuation import encoded_words
from bpe_toolkit.training.counting.word_counts import WordCounts

ID_MAP_HEADER = {"format": "bpe_toolkit.ids", "format_version": 2, "base_sha256": None}


def options_record(options: Mapping[str, Any], **others: Any) -> dict[str, Any]:
    """The start of training.json."""
    return {"options": others | {name: options[name] for name in options if name not in declarations(WorkOptions)}}


def known_ids(model: Model, words: WordCounts, threads: int) -> WordCounts:
    """The words as ids. A character that the model cannot encode becomes the id after its last."""
    return encoded_words(with_unk_token(model), words, threads)


def token_uses(encoded: WordCounts, id_limit: int) -> Int64s:
    """How often each id occurs in words that are ids, then how many characters had none."""
    uses = np.zeros(id_limit + 1, np.int64)
    np.add.at(uses, encoded.data, encoded.counts.repeat(encoded.ends - encoded.starts))
    return uses
