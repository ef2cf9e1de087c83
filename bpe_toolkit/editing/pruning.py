"""Pruning: removing tokens from the top of the merges down, so that every token that stays keeps its parts."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

import numpy as np

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.editing.edit_options import PruneOptions
from bpe_toolkit.editing.history import Edited, History
from bpe_toolkit.editing.id_map import new_id_map
from bpe_toolkit.editing.usage import changes, count_checks, token_uses
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.model import FALLBACK_TOKENS, Model
from bpe_toolkit.text.alphabet import FORMS, affixes
from bpe_toolkit.training.counting.counting import count_words
from bpe_toolkit.training.counting.inputs import TrainingInput
from bpe_toolkit.training.counting.summary import recorded_options
from bpe_toolkit.training.pipeline import Pipeline
from bpe_toolkit.training.renumbering import pipeline_ids, with_pipeline_ids


def prune_model(
    old: Model,
    history: History,
    inputs: Sequence[TrainingInput],
    size: int,
    options: PruneOptions,
    workers: Workers,
    outputs: list[PathName],
) -> Edited:
    """The model with only `size` tokens: those that the inputs use most, or without inputs the earliest."""
    if (excess := len(old.tokens) - size) < 0:
        raise OptionError(f"cannot prune {len(old.tokens):,} tokens to {size:,}; to add tokens, use extend")
    pipeline = Pipeline.of(old)
    texts = count_checks(options, pipeline, workers, outputs)
    uses = [0] * old.id_limit
    record: dict[str, Any] = {"options": {"vocab_size": size} | recorded_options(options)}
    if inputs:
        counted = count_words(inputs, pipeline, workers)
        uses = token_uses(old, counted.words, workers.threads).tolist()
        texts.insert(0, ("inputs", counted))
        record |= counted.summary

    removed = list(islice(_removals(old, uses), excess))
    if len(removed) < excess:
        least = len(old.tokens) - len(removed)
        raise OptionError(f"a vocabulary of {size} is too small: the alphabet and the added tokens need {least}")
    model, new_ids = _without(old, removed)
    record |= {"removed": excess, "changes": changes(old, model, texts, workers.threads)}
    id_map = new_id_map(old, old_to_new=new_ids)
    return Edited(model, record, id_map, History(history, id_map))


def _removals(model: Model, uses: list[int]) -> Iterator[int]:
    """Ids in the order in which they go: always the least used that nothing is built from, or else the latest.

    A token's uses pass to its parts. A token that no merge makes may be a control token, so it goes last.
    """
    merges, kept = model.merges.tolist(), _indispensable(model)
    ranks = {(left, right): (rank, merged) for rank, (left, right, merged) in enumerate(merges)}
    dependants = Counter(part for pair in ranks for part in pair)
    makers = defaultdict(list)
    for left, right, merged in merges:
        makers[merged].append((left, right))

    def priority(id_: int) -> tuple[bool, int, int, int]:
        pairs = makers[id_]
        return not pairs, uses[id_], -ranks[pairs[-1]][0] if pairs else -id_, id_

    heap = sorted(priority(id_) for id_ in model.tokens if id_ not in kept and not dependants[id_])
    while heap:
        *_, id_ = entry = heapq.heappop(heap)
        if entry != priority(id_):
            heapq.heappush(heap, priority(id_))
            continue
        yield id_
        pairs = makers[id_]
        for pair in pairs:
            del ranks[pair]
        if uses[id_] and pairs:
            for part in pairs[0] if len(pairs) == 1 else _parts(model, model.tokens[id_], ranks):
                uses[part] += uses[id_]
        for part in (part for pair in pairs for part in pair):
            dependants[part] -= 1
            if not dependants[part] and part not in kept:
                heapq.heappush(heap, priority(part))


def _without(model: Model, removed: Collection[int]) -> tuple[Model, dict[int, int]]:
    """The model with the other tokens numbered from zero in their old order, and the new id of each old one."""
    old_ids = sorted(model.tokens.keys() - set(removed))
    new_ids = {old: new for new, old in enumerate(old_ids)}
    table = np.full(model.id_limit, -1, np.int32)
    table[old_ids] = range(len(old_ids))
    merges = table[model.merges]
    return replace(
        with_pipeline_ids(model, new_ids),
        # Added tokens join the vocabulary: outside it, Hugging Face would choose their ids.
        vocab={model.tokens[old]: new for old, new in new_ids.items()},
        merges=merges[merges[:, 2] >= 0],
        added_tokens=tuple(replace(token, id=new_ids[token.id]) for token in model.added_tokens),
    ), new_ids


def _indispensable(model: Model) -> set[int]:
    """The alphabet, the added tokens, and whatever else the pipeline writes."""
    if unknown := [id_ for id_ in pipeline_ids(model) if id_ not in model.tokens]:
        raise FormatError(f"the post-processor or padding writes the id {unknown[0]}, which has no token; correct it")
    tokens = [model.unk_token, *(token.content for token in model.added_tokens)]
    if model.byte_fallback:
        tokens += FALLBACK_TOKENS
    for prefix, suffix in {affixes(model, form) for form in range(FORMS)}:
        length = len(prefix) + 1 + len(suffix)
        tokens += [t for t in model.vocab if len(t) == length and t.startswith(prefix) and t.endswith(suffix)]
    return {model.ids[token] for token in tokens if token in model.ids} | set(pipeline_ids(model))


def _parts(model: Model, token: str, ranks: dict[tuple[int, int], tuple[int, int]]) -> list[int]:
    """What the remaining merges make of a token's characters, which tells which of its several merges was in use."""
    prefix, suffix = affixes(model, FORMS - 1)
    head = prefix if token.startswith(prefix) else ""
    tail = suffix if token.endswith(suffix) else ""
    body = token.removeprefix(head).removesuffix(tail)
    texts = [(prefix if at else head) + character for at, character in enumerate(body)]
    if texts:
        texts[-1] += tail
    parts = [model.vocab[text] for text in texts if text in model.vocab]
    while candidates := [(ranks[pair], at) for at, pair in enumerate(pairwise(parts)) if pair in ranks]:
        (_, merged), at = min(candidates)
        parts[at : at + 2] = [merged]
    return parts
