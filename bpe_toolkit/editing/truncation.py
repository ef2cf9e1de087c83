"""A smaller vocabulary as the start of a larger one: what training would have given had it stopped sooner."""

import re
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.byte_level import from_byte_level
from bpe_toolkit.model import Model, steps
from bpe_toolkit.presets import CODE_LINE_PATTERN, LINE_PATTERN
from bpe_toolkit.training.renumbering import pipeline_ids

# By the split of a superword vocabulary: text that no token of its first stage can hold.
_SUPERWORDS = {LINE_PATTERN: r"\S ", CODE_LINE_PATTERN: r"\w[^\w\s.(]*[\s.(]\W*\w"}


def truncate(model: Model, size: int) -> Model:
    """The first `size` tokens, and the merges up to the one that made the last of them."""
    reserved = [model.ids.get(model.unk_token or "", -1), *(token.id for token in model.added_tokens)]
    creating = np.flatnonzero(~np.isin(model.merges[:, 2], reserved))  # the others spell a reserved token again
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


def truncate_id_map(id_map: dict[str, Any], size: int) -> dict[str, Any]:
    """The id map of an extended or pruned tokenizer, for its first `size` tokens."""
    if "new_to_old" in id_map:
        return id_map | {"new_to_old": {new: old for new, old in id_map["new_to_old"].items() if new < size}}
    return id_map | {"old_to_new": {old: new for old, new in id_map["old_to_new"].items() if new < size}}


def first_stage_bound(model: Model) -> int:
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
