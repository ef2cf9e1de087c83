"""Truncating: the start of a vocabulary, which is what training would have given had it stopped sooner."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from bpe_toolkit.editing.history import Edited, History
from bpe_toolkit.editing.id_map import truncated_id_map
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.byte_level import from_byte_level
from bpe_toolkit.model import Model, steps
from bpe_toolkit.presets import CODE_LINE_PATTERN, LINE_PATTERN
from bpe_toolkit.training.renumbering import pipeline_ids

# By the split of a superword vocabulary: text that no token of its first stage can hold.
_SUPERWORDS = {LINE_PATTERN: r"\S ", CODE_LINE_PATTERN: r"\w[^\w\s.(]*[\s.(]\W*\w"}


def truncated(source: Edited, size: int) -> Edited:
    """The tokenizer that training would have given at this smaller size, with its records."""
    record = source.training or {}
    options = record.get("options", {})
    is_trained = "superword_from" in options  # and so has the record of its training, not of an edit
    if size > max(len(source.model.ids), options.get("vocab_size", 0)):  # training may have run out of pairs
        raise OptionError(f"cannot truncate {len(source.model.ids):,} tokens to {size:,}; train or extend instead")
    model = _first_tokens(source.model, size)
    first_stage = (options["superword_from"] or 0) if is_trained else _first_stage_bound(source.model)
    if size <= first_stage:
        raise OptionError(
            f"{size:,} is within the first stage of this superword vocabulary, which had another split; "
            f"choose a size over {first_stage:,}, or train without superwords"
        )
    training = record | {"options": options | {"vocab_size": size}} if is_trained else None
    id_map = source.id_map and truncated_id_map(source.id_map, model.id_limit)
    return Edited(model, training, id_map, History(source.history, model.id_limit))


def _first_tokens(model: Model, size: int) -> Model:
    """The first `size` tokens, and the merges up to the one that made the last of them."""
    reserved = [model.ids.get(model.unk_token or "", -1), *(token.id for token in model.added_tokens)]
    creating = np.flatnonzero(~np.isin(model.merges[:, 2], reserved))  # the others make a reserved token again
    merges, first = model.merges[creating], model.id_limit - len(creating)
    if not (
        len(model.vocab) == model.id_limit
        and max(reserved + pipeline_ids(model)) < first
        and np.array_equal(merges[:, 2], np.arange(first, model.id_limit))
        and (model.merges[:, :2] < first + creating.searchsorted(np.arange(len(model.merges)))[:, None]).all()
    ):
        raise OptionError(
            "the vocabulary is not in training order (special tokens, alphabet, then one token per merge), "
            "so its start is no vocabulary; use prune, which renumbers"
        )
    if size < first:
        raise OptionError(f"a vocabulary of {size} is too small: the alphabet and the special tokens need {first}")
    if size > model.id_limit:
        return model
    kept = creating[size - first - 1] + 1 if size > first else 0
    return replace(model, vocab=dict(islice(model.vocab.items(), size)), merges=model.merges[:kept])


def _first_stage_bound(model: Model) -> int:
    """A size that the first stage of a superword vocabulary cannot exceed; 0 for any other vocabulary.

    A tokenizer.json does not say where that stage ends, but the first token that spans words comes after it.
    """
    pattern = next(steps(model.pre_tokenizer), {}).get("pattern", {}).get("Regex")
    if pattern not in _SUPERWORDS:
        return 0
    texts = ((id_, from_byte_level(model.tokens[id_]) or b"") for id_ in model.merges[:, 2].tolist())
    spans_words, added = re.compile(_SUPERWORDS[pattern]).search, {token.id for token in model.added_tokens}
    superwords = (id_ for id_, text in texts if id_ not in added and spans_words(text.decode(errors="ignore")))
    return next(superwords, model.id_limit)
