"""How a model uses its tokens on a corpus, and how much an edit changes that."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Int64s
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.urls import public_name
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.model import Model, with_unk_token
from bpe_toolkit.training.continuation import encoded_words
from bpe_toolkit.training.counting.counting import CountedInputs, count_words
from bpe_toolkit.training.counting.inputs import TrainingInput
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.pipeline import Pipeline


def count_checks(
    options: Mapping[str, Any], pipeline: Pipeline, workers: Workers, outputs: list[PathName]
) -> list[tuple[str, CountedInputs]]:
    """The name and the words of each text that the option `check` names."""
    checks = []
    for path in options["check"]:
        name = public_name(path)
        try:
            text = TrainingInput(name, [Corpus(path, options, outputs)])
            checks.append((name, count_words([text], pipeline, workers)))
        except CorpusError as error:
            raise CorpusError(f"cannot check {name}: {error}") from error
    return checks


def token_uses(model: Model, words: WordCounts, threads: int) -> Int64s:
    """How often the model writes each id for these words."""
    return _uses(_encoded(model, words, threads), model)


def changes(old: Model, new: Model, texts: Sequence[tuple[str, CountedInputs]], threads: int) -> list[dict[str, Any]]:
    """For each text, how many of its words the new model encodes otherwise, and in how many tokens.

    Merges keep their order, so a word has changed exactly if it holds a token that only one of the models has.
    """
    removed = [old.ids[token] for token in old.ids.keys() - new.ids.keys()]
    added = [new.ids[token] for token in new.ids.keys() - old.ids.keys()]
    rows = []
    for name, (words, scale, _) in texts:
        before, after = _encoded(old, words, threads), _encoded(new, words, threads)
        is_changed = _holds_any(before, removed, old) | _holds_any(after, added, new)
        totals = {
            "words": after.counts.sum(),
            "changed_words": after.counts[is_changed].sum(),
            "tokens_before": _uses(before, old).sum(),
            "tokens_after": _uses(after, new).sum(),
        }
        share = float(totals["changed_words"] / totals["words"])
        rows.append({"text": name} | {key: int(n) // scale for key, n in totals.items()} | {"changed_share": share})
    return rows


def _encoded(model: Model, words: WordCounts, threads: int) -> WordCounts:
    """The words as ids. A character that the model cannot encode becomes the id after its last."""
    return encoded_words(with_unk_token(model), words, threads)


def _uses(encoded: WordCounts, model: Model) -> Int64s:
    uses = np.zeros(model.id_limit + 1, np.int64)
    np.add.at(uses, encoded.data, encoded.counts.repeat(encoded.ends - encoded.starts))
    return uses[:-1]


def _holds_any(encoded: WordCounts, ids: Collection[int], model: Model) -> Bools:
    is_sought = np.zeros(model.id_limit + 1, np.bool_)
    is_sought[list(ids)] = True
    return np.logical_or.reduceat(is_sought[encoded.data], encoded.starts)
