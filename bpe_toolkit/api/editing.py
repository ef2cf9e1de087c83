"""Changing a trained tokenizer: its added tokens and roles, more merges, or fewer."""

from typing import Unpack

from bpe_toolkit._runtime.options import PathName, check_count, checked, chosen
from bpe_toolkit._runtime.workers import open_workers
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.table import Inputs
from bpe_toolkit.editing.added_tokens import edit_model
from bpe_toolkit.editing.edit_options import EditOptions, ExtendOptions, PruneOptions
from bpe_toolkit.editing.extension import extend_model
from bpe_toolkit.editing.history import Edited
from bpe_toolkit.editing.pruning import prune_model
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.storage import checked_outputs
from bpe_toolkit.training.counting.inputs import training_inputs
from bpe_toolkit.training.train_options import MixtureOptions


def edit(tokenizer: TokenizerLike, *, out: PathName | None = None, **options: Unpack[EditOptions]) -> Tokenizer:
    """Add or rename added tokens, and set roles and a chat template. Old ids stay, and new ones follow the highest.

    >>> chat = edit("hf:openai-community/gpt2", add_special=["<|user|>"], eos="<|end|>")
    >>> chat.encode("<|user|>Hello<|end|>")
    [50257, 15496, 50258]

    With `out`, the result is also saved there.
    """
    options = checked(EditOptions, options)
    old = as_tokenizer(tokenizer)

    def old_ids(text: str) -> list[int]:  # `encode` would give a notice of unknown text, though the caller encodes none
        return old._compiled.encoder(drop_unknown=True).encode(Block.of(text.encode())).ids.tolist()

    return _result(edit_model(old._model, old._history, options, old_ids), out)


def extend(
    tokenizer: TokenizerLike, inputs: Inputs, add: int, *, out: PathName | None = None, **options: Unpack[ExtendOptions]
) -> Tokenizer:
    """Continue BPE on the inputs for `add` more tokens, the first of them for characters that have none.

    In the result, `training["changes"]` tells how much of the inputs, and of each path in `check`, changes its ids;
    `id_map["new_to_old"]` has each new token's old ids. With `out`, it is also saved there: that place is checked
    before the work starts, and is never read as an input.
    """
    add, options = check_count("add", add), checked(ExtendOptions, options)
    outputs, old = checked_outputs(out, with_id_map=True), as_tokenizer(tokenizer)
    sources = training_inputs(inputs, options, outputs)
    with open_workers(options) as workers:
        return _result(extend_model(old._model, old._history, sources, add, options, workers, outputs), out)


def prune(
    tokenizer: TokenizerLike,
    inputs: Inputs | None = None,
    vocab_size: int | None = None,
    *,
    out: PathName | None = None,
    **options: Unpack[PruneOptions],
) -> Tokenizer:
    """Remove the tokens that the inputs use least, or without inputs the last merges, until `vocab_size` are left.

    The alphabet, the added tokens and the parts of every remaining token stay. In the result, `id_map["old_to_new"]`
    has the new id of each token that stays. `check`, `out` and `training["changes"]` are as for `extend`.
    """
    if vocab_size is None:
        raise OptionError("prune needs the vocab_size to shrink to")
    size, options = check_count("vocab_size", vocab_size), checked(PruneOptions, options)
    outputs, old = checked_outputs(out, with_id_map=True), as_tokenizer(tokenizer)
    has_inputs = inputs is not None or options["corpora"] is not None
    if not has_inputs and (chosen(MixtureOptions, options) or (chosen(ReadOptions, options) and not options["check"])):
        raise OptionError("the options for reading need an input; without one, the last merges are dropped")
    sources = training_inputs(inputs, options, outputs) if has_inputs else []
    with open_workers(options) as workers:
        return _result(prune_model(old._model, old._history, sources, size, options, workers, outputs), out)


def _result(edited: Edited, out: PathName | None) -> Tokenizer:
    tokenizer = Tokenizer(*edited)
    if out is not None:
        tokenizer.save(out)
    return tokenizer
