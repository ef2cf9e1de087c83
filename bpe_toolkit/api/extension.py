"""Teaching a tokenizer new text while every old id stays."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bpe_toolkit._runtime.atomic import PathName
from bpe_toolkit._runtime.pool import thread_count
from bpe_toolkit.api.counting import Material
from bpe_toolkit.api.editing import ID_MAP_HEADER, editing_options, known_ids, options_record, token_uses
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.api.options import TrainOptions, check_count
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.editing.scripts import runs_of, script_pattern
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.model import FALLBACK_TOKENS, Model
from bpe_toolkit.text.alphabet import UNKNOWN, affixes, alphabet_of, form_mask
from bpe_toolkit.training.continuation import continue_learning
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.first_tokens import characters_in, with_tokens
from bpe_toolkit.training.merges.learner import StopCriteria
from bpe_toolkit.training.pipeline import Pipeline

_log = logging.getLogger("bpe_toolkit")


def extend(
    tokenizer: TokenizerLike,
    inputs: PathName | Iterable[PathName],
    add: int,
    *,
    scripts: str | Sequence[str] | None = None,
    check: PathName | Iterable[PathName] = (),
    **options: Any,
) -> Tokenizer:
    """Continue BPE on the inputs for `add` more tokens, the first of them for characters that have none.

    `scripts`, such as ["Cyrillic"], keeps the new tokens to those Unicode scripts. The other options are
    `min_frequency`, `max_token_length`, and those of `train` for reading and counting.

    In the result, `training["changes"]` tells how much of the inputs, and of each path in `check`, changes its ids;
    `id_map["new_to_old"]` has each new token's old ids.
    """
    check_count("add", add)
    training, reading = editing_options(options, ["min_frequency", "max_token_length"])
    scripts = [scripts] if isinstance(scripts, str) else list(scripts or ())
    pattern = script_pattern(scripts) if scripts else None
    old, threads = as_tokenizer(tokenizer).model, thread_count(training.threads)
    pipeline, size = Pipeline(old), old.id_limit + int(add)
    raw_bytes = pipeline.splitter().raw_bytes
    if pattern and old.byte_level and not raw_bytes:
        raise OptionError("this tokenizer goes on splitting after its ByteLevel step, so scripts cannot be told apart")
    material = Material.of_paths(inputs, training, reading)
    paths = [check] if isinstance(check, str | os.PathLike) else check
    checks = {os.fspath(path): _words_to_check(path, pipeline, training, reading) for path in paths}

    words = material.count(pipeline, size).take()
    lesson = runs_of(pattern, words) if pattern else words
    if not lesson.size:
        raise CorpusError(f"the inputs have no {' or '.join(scripts)} text to learn from; check the scripts")
    least = int(training.min_frequency) * material.scale
    characters = _missing_characters(old, lesson, raw_bytes, least)
    model = with_tokens(old, characters[:add])
    if len(characters) > add:
        _log.warning(f"{len(characters) - add:,} of the rarer characters still have no token: add more to cover them.")
    if model.id_limit < size:
        goal = StopCriteria(size - model.id_limit, least, training.max_token_length)
        model = continue_learning(model, lesson, goal, threads, training.progress)
    if model.id_limit < size:
        _log.warning(f"Stopped at {model.id_limit - old.id_limit:,} new tokens of {add:,}: no pair is left to merge.")

    old_ids = _old_ids(old, model)
    changes = [{"text": "inputs"} | _changes(model, old_ids, words, material.scale, threads)]
    changes += [{"text": path} | _changes(model, old_ids, other, 1, threads) for path, other in checks.items()]
    limits = {"min_frequency": training.min_frequency, "max_token_length": training.max_token_length}
    record = options_record(training, reading, add=int(add), scripts=scripts, **limits) | material.summary
    record |= {"added": len(old_ids), "added_characters": len(characters[:add]), "changes": changes}
    return Tokenizer(model, record, ID_MAP_HEADER | {"new_to_old": old_ids})


def _words_to_check(path: PathName, pipeline: Pipeline, training: TrainOptions, reading: ReadOptions) -> WordCounts:
    try:
        return Material.of_paths(path, replace(training, weights=None), reading).count(pipeline).take()
    except CorpusError as error:
        raise CorpusError(f"cannot check {os.fspath(path)}: {error}") from error


def _missing_characters(model: Model, words: WordCounts, raw_bytes: bool, least: int) -> list[str]:
    """The tokens that the words' characters lack, commonest first. Rare ones are left out if something stands in."""
    if raw_bytes and (alphabet_of(model, model.vocab, True).ids[: form_mask(model) + 1, :256] != UNKNOWN).all():
        return []
    seen = characters_in(words, model, raw_bytes)
    counts = {character.join(affixes(model, form)): count for (character, form), count in seen.items()}
    missing = [token for token in counts if token not in model.ids]
    needed = [token for token in missing if counts[token] >= least or not _stand_ins(model, token)]
    return sorted(needed, key=lambda token: (-counts[token], token))


def _stand_ins(model: Model, character: str) -> list[int]:
    """What the model writes for a character that has no token: its bytes, the unknown token, or nothing."""
    spelt = [FALLBACK_TOKENS[byte] for byte in character.encode()]
    if model.byte_fallback and all(token in model.vocab for token in spelt):
        return [model.vocab[token] for token in spelt]
    return [model.vocab[model.unk_token]] if model.unk_token in model.vocab else []


def _old_ids(old: Model, new: Model) -> dict[int, list[int]]:
    """For each new token, the ids that the old model gives its text."""
    merges = new.merges[len(old.merges) :].tolist()
    old_ids = {id_: _stand_ins(old, new.tokens[id_]) for id_ in range(old.id_limit, new.id_limit - len(merges))}
    for left, right, merged in merges:
        old_ids[merged] = old_ids.get(left, [left]) + old_ids.get(right, [right])
    return old_ids


def _changes(model: Model, old_ids: dict[int, list[int]], words: WordCounts, scale: int, threads: int) -> dict:
    """New merges rank last, so a word has changed exactly if it holds a new id, and need not be encoded twice."""
    encoded = known_ids(model, words, threads)
    uses = token_uses(encoded, model.id_limit)[:-1]
    is_new, old_lengths = np.zeros(model.id_limit + 1, np.bool_), np.ones(model.id_limit, np.int64)
    is_new[list(old_ids)], old_lengths[list(old_ids)] = True, list(map(len, old_ids.values()))
    changed = np.logical_or.reduceat(is_new[encoded.data], encoded.starts)
    totals = {
        "words": encoded.counts.sum(),
        "changed_words": encoded.counts[changed].sum(),
        "tokens_before": uses @ old_lengths,
        "tokens_after": uses.sum(),
    }
    share = float(totals["changed_words"] / totals["words"])
    return {name: int(total) // scale for name, total in totals.items()} | {"changed_share": share}
