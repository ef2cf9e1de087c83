"""Extending: continuing BPE on new text, while every old id stays."""

from collections.abc import Sequence

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.editing.edit_options import ExtendOptions
from bpe_toolkit.editing.history import Edited, History
from bpe_toolkit.editing.id_map import new_id_map
from bpe_toolkit.editing.scripts import runs_of, script_pattern
from bpe_toolkit.editing.usage import changes, count_checks
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.model import FALLBACK_TOKENS, Model
from bpe_toolkit.notices import notify
from bpe_toolkit.text.alphabet import UNKNOWN, affixes, alphabet_of, form_mask
from bpe_toolkit.training.continuation import continue_learning
from bpe_toolkit.training.counting.counting import count_words
from bpe_toolkit.training.counting.inputs import TrainingInput
from bpe_toolkit.training.counting.summary import recorded_options
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.first_tokens import characters_in, with_tokens
from bpe_toolkit.training.merges.learner import StopCriteria
from bpe_toolkit.training.pipeline import Pipeline


def extend_model(
    old: Model,
    history: History,
    inputs: Sequence[TrainingInput],
    add: int,
    options: ExtendOptions,
    workers: Workers,
    outputs: list[PathName],
) -> Edited:
    """The model with `add` more tokens: first for characters that have none, then from new merges."""
    scripts = list(options["scripts"] or ())
    pattern = script_pattern(scripts) if scripts else None
    pipeline, size = Pipeline.of(old), old.id_limit + add
    raw_bytes = pipeline.splitter().raw_bytes
    if pattern and old.byte_level and not raw_bytes:
        raise OptionError("this tokenizer goes on splitting after its ByteLevel step, so scripts cannot be told apart")
    checks = count_checks(options, pipeline, workers, outputs)

    counted = count_words(inputs, pipeline, workers, size)
    words = runs_of(pattern, counted.words) if pattern else counted.words
    if not words.size:
        raise CorpusError(f"the inputs have no {' or '.join(scripts)} text to learn from; check the scripts")
    least = options["min_frequency"] * counted.scale
    characters = _missing_characters(old, words, raw_bytes, least)
    model = with_tokens(old, characters[:add])
    if len(characters) > add:
        notify(f"{len(characters) - add:,} of the rarer characters still have no token: add more to cover them.")
    if model.id_limit < size:
        criteria = StopCriteria(size - model.id_limit, least, options["max_token_length"])
        model = continue_learning(model, words, criteria, workers)
    if model.id_limit < size:
        notify(f"Stopped at {model.id_limit - old.id_limit:,} new tokens of {add:,}: no pair is left to merge.")

    record = {"options": {"add": add} | recorded_options(options)} | counted.summary
    record |= {"added": model.id_limit - old.id_limit, "added_characters": len(characters[:add])}
    record["changes"] = changes(old, model, [("inputs", counted), *checks], workers.threads)
    id_map = new_id_map(old, new_to_old=_old_ids(old, model))
    return Edited(model, record, id_map, History(history, id_map))


def _missing_characters(model: Model, words: WordCounts, raw_bytes: bool, least: int) -> list[str]:
    """The tokens that the words' characters lack, commonest first. Rare ones are left out if they have a fallback."""
    if raw_bytes and (alphabet_of(model, model.vocab, True).ids[: form_mask(model) + 1, :256] != UNKNOWN).all():
        return []
    seen = characters_in(words, model, raw_bytes)
    counts = {character.join(affixes(model, form)): count for (character, form), count in seen.items()}
    missing = [token for token in counts if token not in model.ids]
    needed = [token for token in missing if counts[token] >= least or not _fallback_ids(model, token)]
    return sorted(needed, key=lambda token: (-counts[token], token))


def _fallback_ids(model: Model, character: str) -> list[int]:
    """What the model writes for a character that has no token: its bytes, the unknown token, or nothing."""
    byte_tokens = [FALLBACK_TOKENS[byte] for byte in character.encode()]
    if model.byte_fallback and all(token in model.vocab for token in byte_tokens):
        return [model.vocab[token] for token in byte_tokens]
    return [model.vocab[model.unk_token]] if model.unk_token in model.vocab else []


def _old_ids(old: Model, new: Model) -> dict[int, list[int]]:
    """For each new token, the ids that the old model gives its text."""
    merges = new.merges[len(old.merges) :].tolist()
    old_ids = {id_: _fallback_ids(old, new.tokens[id_]) for id_ in range(old.id_limit, new.id_limit - len(merges))}
    for left, right, merged in merges:
        old_ids[merged] = old_ids.get(left, [left]) + old_ids.get(right, [right])
    return old_ids
