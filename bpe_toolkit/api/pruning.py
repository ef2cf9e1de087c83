"""Shrinking a tokenizer to the tokens that a corpus needs most."""

from itertools import islice
from typing import Unpack

from bpe_toolkit._runtime.options import check_count, checked, chosen
from bpe_toolkit._runtime.workers import open_workers
from bpe_toolkit.api.editing import ID_MAP_HEADER, known_ids, options_record, token_uses
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.table import Inputs
from bpe_toolkit.editing.edit_options import PruneOptions
from bpe_toolkit.editing.pruning import removals, without
from bpe_toolkit.errors import OptionError
from bpe_toolkit.training.counting.inputs import TrainingInputs, count_words
from bpe_toolkit.training.pipeline import Pipeline


def prune(
    tokenizer: TokenizerLike,
    inputs: Inputs | None = None,
    vocab_size: int | None = None,
    **options: Unpack[PruneOptions],
) -> Tokenizer:
    """Remove the tokens that the inputs use least, or without inputs the last merges, until `vocab_size` are left.

    The alphabet, the added tokens and the parts of every remaining token stay. The options are those of `train` for
    reading and counting. In the result, `id_map["old_to_new"]` has the new id of each token that stays.
    """
    if vocab_size is None:
        raise OptionError("prune needs the vocab_size to shrink to")
    check_count("vocab_size", vocab_size)
    options = checked(PruneOptions, options)
    old = as_tokenizer(tokenizer)._model
    if (excess := len(old.tokens) - int(vocab_size)) < 0:
        raise OptionError(f"cannot prune {len(old.tokens):,} tokens to {vocab_size:,}; to add tokens, use extend")

    uses, record = [0] * old.id_limit, options_record(options, vocab_size=int(vocab_size))
    if inputs is not None or options["corpora"] is not None:
        with open_workers(options) as workers:
            counter, summary = count_words(TrainingInputs.of_paths(inputs or (), options), Pipeline(old), workers)
            encoded = known_ids(old, counter.take(), workers.threads)
        uses, record = token_uses(encoded, old.id_limit).tolist(), record | summary
    elif chosen(ReadOptions, options) or options["weights"]:
        raise OptionError("the options for reading need an input; without one, the last merges are dropped")

    removed = list(islice(removals(old, uses), excess))
    if len(removed) < excess:
        least = len(old.tokens) - len(removed)
        raise OptionError(f"a vocabulary of {vocab_size} is too small: the alphabet and the added tokens need {least}")
    model, new_ids = without(old, removed)
    return Tokenizer(model, record | {"removed": excess}, ID_MAP_HEADER | {"old_to_new": new_ids})
