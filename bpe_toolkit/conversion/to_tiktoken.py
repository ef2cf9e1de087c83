"""Exporting to tiktoken, which has no merges: it joins the neighbours that make the token with the lowest id.

If every token is what its own text encodes to, tiktoken has the same choices as we do at every step. If the merges
are also in the order of their ids, it makes the same choice.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from bpe_toolkit.conversion.obstacles import (
    Obstacle,
    added_token_obstacles,
    among_neighbours,
    byte_level_obstacles,
    drops_unmatched,
    notify_of_losses,
    refuse_export,
    single_pattern,
    token_texts,
    unlisted_merge_obstacles,
)
from bpe_toolkit.encoding.reachability import unmergeable_tokens
from bpe_toolkit.errors import import_extra
from bpe_toolkit.formats.byte_level import from_byte_level
from bpe_toolkit.formats.rank_file import RankFile, ranked_model
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.model import Model
from bpe_toolkit.notices import notify
from bpe_toolkit.presets import GPT2_PATTERN
from bpe_toolkit.text.pattern import translate
from bpe_toolkit.text.pattern.compiled import compile_pattern

if TYPE_CHECKING:
    import tiktoken


def as_rank_file(model: Model) -> RankFile:
    """What tiktoken needs to give the model's ids. Raises FormatError if nothing would do."""
    merged = set(model.merges.ravel().tolist())
    special = {token.content: token.id for token in model.added_tokens}
    as_bytes = from_byte_level if model.byte_level else str.encode
    ordinary = {t: n for t, n in model.vocab.items() if t not in special or n in merged or len(t) == 1}
    ranks = {data: number for token, number in ordinary.items() if (data := as_bytes(token)) is not None}
    pattern = single_pattern(model)

    def obstacles() -> Iterator[Obstacle]:
        yield from byte_level_obstacles(model)
        if not ranks:
            yield Obstacle("it needs at least one ordinary token")
        if pattern is None:
            yield Obstacle("it splits text by one pattern and nothing else", token_texts(model, ranks.values()))
        elif compile_pattern(pattern).can_be_empty:
            yield Obstacle("it fails where the pattern matches an empty string")
        elif not drops_unmatched(model) and (lost := compile_pattern(pattern).unmatched_example()) is not None:
            yield Obstacle("it would drop the text that the pattern does not match", [lost])
        for short, long in pairwise(sorted(special)):
            if long.startswith(short):
                yield Obstacle(f"it may find {brief(short)} in the text {brief(long)}, where we take the longer token")
        yield from added_token_obstacles(model)
        yield from _merge_obstacles(model, set(ranks.values()) - set(special.values()))

    refuse_export(model, obstacles(), "tiktoken", lambda: ranked_model(ranks, pattern or GPT2_PATTERN, special))
    if lost_tokens := [token for token in ordinary if as_bytes(token) is None and token not in special]:
        notify(f"Left out {len(lost_tokens):,} tokens that stand for no bytes, such as {brief(lost_tokens[0])}.")
    notify_of_losses(model, "tiktoken")
    return RankFile(ranks, translate.to_tiktoken(pattern or ""), special)


def to_tiktoken(model: Model) -> "tiktoken.Encoding":
    """An Encoding whose `encode(text, allowed_special="all")` gives the model's ids, without template tokens."""
    library: Any = import_extra("tiktoken", "tiktoken")
    file = as_rank_file(model)
    return library.Encoding(
        "bpe_toolkit", pat_str=file.pattern, mergeable_ranks=file.ranks, special_tokens=file.special_tokens
    )


def _merge_obstacles(model: Model, ranked: set[int]) -> Iterator[Obstacle]:
    """What breaks the argument at the top of this file."""
    unmergeable = unmergeable_tokens(model)
    unmade = [number for number, ids in unmergeable.items() if number in ranked and ids]
    if not model.ignore_merges:
        reason = "it takes a word that is a token whole, even if no merges lead to it"
        yield Obstacle(reason, token_texts(model, unmade), certain=False)
    yield from unlisted_merge_obstacles(model, {number: unmergeable[number] for number in unmade})
    results = model.merges[~np.isin(model.merges[:, 2], list(unmergeable)), 2]
    if len(falls := np.flatnonzero(results[1:] < results[:-1])):
        first, second = (brief(model.tokens[number]) for number in results[falls[0] : falls[0] + 2].tolist())
        reason = f"it merges in the order of ids, but {first} is made before {second} and has a higher id"
        yield Obstacle(reason, among_neighbours(model, results[np.stack([falls, falls + 1], 1).ravel()].tolist()))
