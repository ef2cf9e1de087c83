"""Teaching a tokenizer new text while every old id stays."""

import logging
import os
from typing import Unpack, cast

import numpy as np

from bpe_toolkit._runtime.options import PathName, check_count, checked
from bpe_toolkit._runtime.workers import Workers, open_workers
from bpe_toolkit.api.editing import ID_MAP_HEADER, known_ids, options_record, token_uses
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.table import Inputs
from bpe_toolkit.editing.edit_options import ExtendOptions
from bpe_toolkit.editing.scripts import runs_of, script_pattern
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.model import FALLBACK_TOKENS, Model
from bpe_toolkit.text.alphabet import UNKNOWN, affixes, alphabet_of, form_mask
from bpe_toolkit.training.continuation import continue_learning
from bpe_toolkit.training.counting.inputs import TrainingInputs, count_words
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.first_tokens import characters_in, with_tokens
from bpe_toolkit.training.merges.learner import StopCriteria
from bpe_toolkit.training.pipeline import Pipeline

_log = logging.getLogger("bpe_toolkit")


def extend(tokenizer: TokenizerLike, inputs: Inputs, add: int, **options: Unpack[ExtendOptions]) -> Tokenizer:
    """Continue BPE on the inputs for `add` more tokens, the first of them for characters that have none.

    In the result, `training["changes"]` tells how much of the inputs, and of each path in `check`, changes its ids;
    `id_map["new_to_old"]` has each new token's old ids.
    """
    add, options = check_count("add", add), checked(ExtendOptions, options)
    with open_workers(options) as workers:
        return _extend(as_tokenizer(tokenizer)._model, TrainingInputs.of_paths(inputs, options), add, options, workers)


def _extend(old: Model, inputs: TrainingInputs, add: int, options: ExtendOptions, workers: Workers) -> Tokenizer:
    scripts, threads = list(options["scripts"] or ()), workers.threads
    pattern = script_pattern(scripts) if scripts else None
    pipeline, size = Pipeline(old), old.id_limit + int(add)
    raw_bytes = pipeline.splitter().raw_bytes
    if pattern and old.byte_level and not raw_bytes:
        raise OptionError("this tokenizer goes on splitting after its ByteLevel step, so scripts cannot be told apart")
    paths = cast(list[PathName], options["check"])
    checks = {os.fspath(path): _words_to_check(path, pipeline, options, workers) for path in paths}

    counter, summary = count_words(inputs, pipeline, workers, size)
    words = counter.take()
    lesson = runs_of(pattern, words) if pattern else words
    if not lesson.size:
        raise CorpusError(f"the inputs have no {' or '.join(scripts)} text to learn from; check the scripts")
    least = options["min_frequency"] * inputs.scale
    characters = _missing_characters(old, lesson, raw_bytes, least)
    model = with_tokens(old, characters[:add])
    if len(characters) > add:
        _log.warning(f"{len(characters) - add:,} of the rarer characters still have no token: add more to cover them.")
    if model.id_limit < size:
        goal = StopCriteria(size - model.id_limit, least, options["max_token_length"])
        model = continue_learning(model, lesson, goal, workers)
    if model.id_limit < size:
        _log.warning(f"Stopped at {model.id_limit - old.id_limit:,} new tokens of {add:,}: no pair is left to merge.")

    old_ids = _old_ids(old, model)
    changes = [{"text": "inputs"} | _changes(model, old_ids, words, inputs.scale, threads)]
    changes += [{"text": path} | _changes(model, old_ids, other, 1, threads) for path, other in checks.items()]
    record = options_record(options, add=add) | summary
    record |= {"added": len(old_ids), "added_characters": len(characters[:add]), "changes": changes}
    return Tokenizer(model, record, ID_MAP_HEADER | {"new_to_old": old_ids})


def _words_to_check(path: PathName, pipeline: Pipeline, options: ExtendOptions, workers: Workers) -> WordCounts:
    try:
        return count_words(TrainingInputs([Corpus(path, options)]), pipeline, workers).counter.take()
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
