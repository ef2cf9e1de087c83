"""Exporting a vocabulary file for llama.cpp, which runs either byte-level merges or SentencePiece's scores."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit.conversion.obstacles import (
    Obstacle,
    added_token_obstacles,
    byte_level_obstacles,
    example_of_difference,
    notify_of_losses,
    refuse_export,
    token_texts,
    unlisted_merge_obstacles,
)
from bpe_toolkit.encoding.reachability import unmergeable_tokens
from bpe_toolkit.encoding.template import Template
from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.chat_templates import templates_in
from bpe_toolkit.formats.component_builders import split_on
from bpe_toolkit.formats.gguf.file import BYTE_LEVEL_KIND, ROLE_ID_KEYS, SCORED_KIND, gguf_bytes
from bpe_toolkit.formats.llama_cpp import pre_tokenizer_name, with_same_patterns
from bpe_toolkit.formats.roles import role_id
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.sentencepiece.scores import (
    SPACE_MARK,
    TokenType,
    merges_by_score,
    plain_normalizers,
    word_splits,
)
from bpe_toolkit.model import FALLBACK_TOKENS, AddedToken, Model, steps
from bpe_toolkit.notices import notify

_SCORED_PRE = "default"  # what files with scores hold; llama.cpp splits nothing for them
_SPLIT_WITHOUT_EFFECT = split_on({"String": " "}, "MergedWithPrevious")  # Gemma's: no space is left by then


class LlamaCppSupport(NamedTuple):
    """Either the `tokenizer.ggml.pre` value with which llama.cpp gives a model's ids, or why there is none."""

    pre: str | None
    obstacle: str | None


def llama_cpp_support(model: Model) -> LlamaCppSupport:
    pre = _pre(model)
    obstacle = next(_obstacles(model, pre), None)
    return LlamaCppSupport(None, obstacle.reason) if obstacle else LlamaCppSupport(pre, None)


def gguf_file(model: Model) -> bytes:
    """A GGUF file with the tokenizer and no tensors. Raises FormatError unless llama.cpp would give the model's ids."""
    pre = _pre(model)
    refuse_export(model, _obstacles(model, pre), "llama.cpp", lambda: _as_read(model))
    ids = range(model.id_limit)
    types = _types(model)
    settings: dict[str, Any] = {
        "model": BYTE_LEVEL_KIND if model.byte_level else SCORED_KIND,
        "pre": pre,
        "tokens": [model.tokens[number] if model.tokens.get(number) else f"[PAD{number}]" for number in ids],
        "token_type": [int(types.get(number, TokenType.UNUSED)) for number in ids],
    }
    if model.byte_level:
        settings["merges"] = [f"{model.tokens[a]} {model.tokens[b]}" for a, b, _ in model.merges.tolist()]
    else:
        scores = _scores(model)
        settings["scores"] = [scores.get(token, 0.0) for token in settings["tokens"]]
        settings["add_space_prefix"] = _adds_prefix(model)
    return gguf_bytes(settings | _role_settings(model), templates_in(model.config))


def _types(model: Model) -> dict[int, TokenType]:
    types = {number: TokenType.NORMAL for token, number in model.vocab.items() if token}
    types |= {t.id: TokenType.CONTROL if t.special else TokenType.USER_DEFINED for t in model.added_tokens}
    if not model.byte_level:
        types |= {model.vocab[token]: TokenType.BYTE for token in FALLBACK_TOKENS if token in model.vocab}
        types |= {token.id: TokenType.UNKNOWN for token in model.added_tokens if token.content == model.unk_token}
    return types


def _role_settings(model: Model) -> dict[str, Any]:
    """The ids of the roles, and whether to add BOS and EOS, which are all the template that llama.cpp has."""
    template = Template(model)
    ids = {role: role_id(model, role) for role in ROLE_ID_KEYS}
    if len(template.before) == 1:
        ids["bos"] = template.before[0]
    if len(template.after) == 1 and ids["eos"] is None:
        ids["eos"] = template.after[0]
    adds_bos, adds_eos = len(template.before) == 1, template.after == (ids["eos"],)
    keeps_template = adds_bos == bool(template.before) and adds_eos == bool(template.after)
    notify_of_losses(model, "llama.cpp", keeps_template)
    if ids["eos"] is None:
        notify(
            "There is no EOS token, so llama.cpp will take an ordinary one for it: choose one with `bpe edit --eos`."
        )
    elif ids["bos"] is None:  # or llama.cpp would take an ordinary token for it
        ids["bos"] = ids["eos"]
    settings = {ROLE_ID_KEYS[role]: number for role, number in ids.items() if number is not None}
    return settings | {"add_bos_token": adds_bos, "add_eos_token": adds_eos}


def _pre(model: Model) -> str | None:
    if not model.byte_level:
        return _SCORED_PRE
    if pre_tokenizer_name(model) is None:
        return None
    unmade = [number for number, ids in unmergeable_tokens(model).items() if ids]
    other = replace(model, ignore_merges=not model.ignore_merges)
    matters = unmade and example_of_difference(model, other, list(token_texts(model, unmade)))
    return pre_tokenizer_name(model, ignore_merges_matters=bool(matters))


def _as_read(model: Model) -> Model:
    """Roughly what llama.cpp would run, for finding an example."""
    added = tuple(AddedToken(token.id, token.content) for token in model.added_tokens)
    if model.byte_level:
        return Model(model.vocab, model.merges, added, pre_tokenizer=model.pre_tokenizer)
    normalizer = {"type": "Sequence", "normalizers": plain_normalizers(_adds_prefix(model))}
    return replace(model, added_tokens=added, normalizer=normalizer, pre_tokenizer=None, ignore_merges=False)


def _obstacles(model: Model, pre: str | None) -> Iterator[Obstacle]:
    if model.byte_level:
        yield from byte_level_obstacles(model)
        if not (candidates := with_same_patterns(model)):
            yield Obstacle("it runs only the splits built into it, such as those of the text, llama3 and gpt2 presets")
        for name in (name for name, candidate in candidates.items() if not candidate.exact):
            yield Obstacle(f"its {name!r} only approximates this split, and knows the case of ASCII letters alone")
        if pre is None:
            yield Obstacle("with this split it does not take a word that is a token whole")
        if not len(model.merges):
            yield Obstacle("it needs at least one merge")
        for number in np.unique(model.merges[:, 2]).tolist():
            if " " in model.tokens[number]:
                yield Obstacle(f"its merges cannot hold the space in {brief(model.tokens[number])}")
    else:
        yield from _scored_obstacles(model)
    yield from added_token_obstacles(model)
    yield from _overlap_obstacles(model)


def _overlap_obstacles(model: Model) -> Iterator[Obstacle]:
    """Of added tokens that overlap in a text, we take the first, and llama.cpp the longest."""
    tokens = sorted((token.content for token in model.added_tokens), key=len)
    longest_with_start = {token[:cut]: token for token in tokens for cut in range(1, len(token))}
    for first in tokens:
        for cut in range(1, len(first)):
            second = longest_with_start.get(first[cut:], "")
            if len(second) >= len(first) and second != first and len(set(first + second)) > 1:
                yield Obstacle(f"it may find {brief(second)} in {brief(first[:cut] + second)}, and we {brief(first)}")


def _adds_prefix(model: Model) -> bool:
    pipeline = *steps(model.normalizer), *steps(model.pre_tokenizer)
    return any(step["type"] == "Prepend" or step.get("prepend_scheme", "never") != "never" for step in pipeline)


def _scored_obstacles(model: Model) -> Iterator[Obstacle]:
    if not (model.byte_fallback and all(token in model.vocab for token in FALLBACK_TOKENS)):
        yield Obstacle("it needs a tokenizer that is byte-level, or has byte fallback")
    if model.continuing_subword_prefix or model.end_of_word_suffix:
        yield Obstacle("the prefix or suffix of tokens would be lost")
    adds_prefix, scores = _adds_prefix(model), _scores(model)
    if list(steps(model.normalizer)) != plain_normalizers(adds_prefix):
        yield Obstacle(f"it only turns spaces into {SPACE_MARK}, and may put one before each text")
    if model.ignore_merges:
        yield Obstacle("it finds user-defined symbols only as added tokens, and puts a space after each")
    if list(steps(model.pre_tokenizer)) not in ([], [_SPLIT_WITHOUT_EFFECT], word_splits(scores, byte_fallback=True)):
        yield Obstacle("it does not split text that has byte fallback")
    for token in model.added_tokens:
        if token.normalized and (adds_prefix or {" ", SPACE_MARK}.intersection(token.content)):
            probe = token.content.replace(SPACE_MARK, " ")
            yield Obstacle(f"it would look for {brief(token.content)} before normalizing", [f"a{probe}b"])

    unmergeable = {number: ids for number, ids in unmergeable_tokens(model).items() if model.tokens[number] in scores}
    yield from unlisted_merge_obstacles(model, unmergeable)
    if not _ranks_alike(model, scores):
        yield Obstacle("it has a score for each token, and no scores give the order of these merges")


def _scores(model: Model) -> dict[str, float]:
    """A score for each normal token, falling in the order of the merges. Tokens whose merges alternate share one."""
    results = model.merges[:, 2]
    last_ranks = np.zeros(model.id_limit, np.int64)
    np.maximum.at(last_ranks, results, np.arange(len(results)))
    ends_group = np.maximum.accumulate(last_ranks[results]) == np.arange(len(results))
    groups = np.cumsum(ends_group) - ends_group
    by_id = dict(zip(results.tolist(), groups.tolist(), strict=True))
    normal = (number for number, token_type in _types(model).items() if token_type == TokenType.NORMAL)
    return {model.tokens[number]: -float(by_id.get(number, len(results) + number)) for number in normal}


def _ranks_alike(model: Model, scores: dict[str, float]) -> bool:
    """Whether the merges of tokens that share a score are in the order that llama.cpp takes them in."""
    try:
        theirs = merges_by_score(scores, model.vocab)
    except FormatError:
        return False
    values, counts = np.unique(list(scores.values()), return_counts=True)
    shared = set(values[counts > 1].tolist())
    tied = [model.vocab[token] for token, score in scores.items() if score in shared]
    return np.array_equal(theirs[np.isin(theirs[:, 2], tied)], model.merges[np.isin(model.merges[:, 2], tied)])
