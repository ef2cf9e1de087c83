"""Shrinking a tokenizer to the tokens that a corpus needs most."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from bpe_toolkit._runtime.atomic import PathName
from bpe_toolkit._runtime.pool import thread_count
from bpe_toolkit.api.counting import Material
from bpe_toolkit.api.editing import ID_MAP_HEADER, editing_options, known_ids, options_record, token_uses
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.api.options import check_count
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.editing.pruning import removals, without
from bpe_toolkit.errors import OptionError
from bpe_toolkit.training.pipeline import Pipeline


def prune(
    tokenizer: TokenizerLike,
    inputs: PathName | Iterable[PathName] | None = None,
    vocab_size: int | None = None,
    **options: Any,
) -> Tokenizer:
    """Remove the tokens that the inputs use least, or without inputs the last merges, until `vocab_size` are left.

    The alphabet, the added tokens and the parts of every remaining token stay. The options are those of `train` for
    reading and counting. In the result, `id_map["old_to_new"]` has the new id of each token that stays.
    """
    if vocab_size is None:
        raise OptionError("prune needs the vocab_size to shrink to")
    check_count("vocab_size", vocab_size)
    training, reading = editing_options(options)
    old = as_tokenizer(tokenizer).model
    if (excess := len(old.tokens) - int(vocab_size)) < 0:
        raise OptionError(f"cannot prune {len(old.tokens):,} tokens to {vocab_size:,}; to add tokens, use extend")

    uses, record = [0] * old.id_limit, options_record(training, reading, vocab_size=int(vocab_size))
    if inputs is not None:
        material = Material.of_paths(inputs, training, reading)
        encoded = known_ids(old, material.count(Pipeline(old)).take(), thread_count(training.threads))
        uses, record = token_uses(encoded, old.id_limit).tolist(), record | material.summary
    elif reading != ReadOptions() or training.weights:
        raise OptionError("the options for reading need an input; without one, the last merges are dropped")

    removed = list(islice(removals(old, uses), excess))
    if len(removed) < excess:
        least = len(old.tokens) - len(removed)
        raise OptionError(f"a vocabulary of {vocab_size} is too small: the alphabet and the added tokens need {least}")
    model, new_ids = without(old, removed)
    return Tokenizer(model, record | {"removed": excess}, ID_MAP_HEADER | {"old_to_new": new_ids})
