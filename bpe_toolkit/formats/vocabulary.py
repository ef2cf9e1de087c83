"""Checking a vocabulary, its merges and its added tokens. Checks run in bulk; only a failure is traced to its entry."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain, islice, repeat
from typing import Any, NoReturn

import numpy as np

from bpe_toolkit._runtime.arrays import Int32s
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.formats.byte_level import is_misread, with_escape_steps
from bpe_toolkit.formats.merge_ids import ABSENT, merge_ids
from bpe_toolkit.formats.schema import brief, refuse, token_id
from bpe_toolkit.model import BYTE_CHARACTERS, FALLBACK_TOKENS, MAX_IDS, MAX_MERGES, AddedToken, Model
from bpe_toolkit.notices import Notices, notify

VERSION_LINE = "#version"  # heads a merges.txt; Hugging Face skips every "a b" merge that starts so
UTF8_BYTES = frozenset([*range(0xC0), *range(0xC2, 0xF5)])  # the other 13 occur in no text


def read_vocab(vocab: dict[str, Any], path: str) -> dict[str, int]:
    """The same tokens in id order, once every id is known to be in range and used once."""
    values = list(vocab.values())
    ids = np.array(values if set(map(type, values)) <= {int} else [-1])
    if ((ids < 0) | (ids >= MAX_IDS)).any():
        for token, value in vocab.items():
            token_id(value, f"{path}[{brief(token)}]")
    if (ids[1:] > ids[:-1]).all():
        return vocab
    order = ids.argsort()
    tokens = np.array(list(vocab), object)[order]
    if (is_shared := np.diff(ids[order]) == 0).any():
        index = is_shared.argmax()
        _refuse_shared_id(path, tokens[index], tokens[index + 1], vocab[tokens[index]])
    return dict(zip(tokens.tolist(), ids[order].tolist(), strict=True))


def read_merges(merges: list[Any], vocab: dict[str, int], prefix: str, place: Callable[[int], str]) -> Int32s:
    """Rows of ids for merges written as "a b" or as ["a", "b"]. `place` says where the merge with an index is."""
    if len(merges) > MAX_MERGES:
        refuse(place(MAX_MERGES), f"there are more merges than the limit of {MAX_MERGES:,}")
    kinds = set(map(type, merges))
    if kinds == {str} and any(map(str.startswith, merges, repeat(VERSION_LINE))):
        kept = [index for index, merge in enumerate(merges) if not merge.startswith(VERSION_LINE)]
        return read_merges([merges[index] for index in kept], vocab, prefix, lambda rank: place(kept[rank]))
    if not _are_well_formed(merges, kinds):
        rank = [_are_well_formed([merge], {type(merges[0]), type(merge)}) for merge in merges].index(False)
        shape = "two tokens with one space between them" if type(merges[0]) is str else "a pair of tokens"
        refuse(place(rank), f"expected {shape}, found {brief(merges[rank])}")

    def refuse_merge(rank: int, problem: str) -> NoReturn:
        left, right = _parts(merges[rank])
        refuse(place(rank), f"the merge of {brief(left)} and {brief(right)} {problem}")

    for rank, merge in enumerate(merges if prefix else ()):
        if not _parts(merge)[1].startswith(prefix):
            refuse_merge(rank, f"lacks the prefix {brief(prefix)} on its right part; remove the merge")
    table = merge_ids(merges, vocab, prefix)
    if len(absent := np.argwhere(table == ABSENT)):
        rank, column = absent[0]
        left, right = _parts(merges[rank])
        token = (left, right, left + right.removeprefix(prefix))[column]
        refuse_merge(rank, f"needs {brief(token)}, which is not in the vocabulary; add it")
    if (has_empty_part := (table[:, 0] == table[:, 2]) | (table[:, 1] == table[:, 2])).any():
        refuse_merge(int(has_empty_part.argmax()), "has an empty part; remove the merge")
    return _without_repeats(table)


def merge_rows(pairs: Iterable[tuple[str, str]], vocab: Mapping[str, int]) -> Int32s:
    """Rows of ids for merges that were derived from the vocabulary, and so need no checks."""
    rows = [(vocab[left], vocab[right], vocab[left + right]) for left, right in islice(pairs, MAX_MERGES + 1)]
    if len(rows) > MAX_MERGES:
        raise FormatError(f"its tokens make more merges than the limit of {MAX_MERGES:,}; keep fewer of them")
    return np.array(rows, np.int32).reshape(-1, 3)


def _are_well_formed(merges: list[Any], kinds: set[type]) -> bool:
    if kinds == {str}:
        return set(map(str.count, merges, repeat(" "))) == {1}
    return kinds <= {list} and set(map(len, merges)) <= {2} and set(map(type, chain.from_iterable(merges))) <= {str}


def _parts(merge: str | list[str]) -> list[str]:
    return merge.split(" ") if isinstance(merge, str) else merge


def _without_repeats(table: Int32s) -> Int32s:
    """The merges with each pair once: at its last rank, as in Hugging Face."""
    pairs = table[:, 0].astype(np.int64) * MAX_IDS + table[:, 1]
    if np.diff(np.sort(pairs)).all():
        return table
    _, from_end = np.unique(pairs[::-1], return_index=True)
    return table[np.sort(len(table) - 1 - from_end)]


def number_added_tokens(tokens: Iterable[AddedToken], vocab: dict[str, int]) -> tuple[AddedToken, ...]:
    """The tokens, sorted, with the ids that Hugging Face gives them: it disregards the ids that a file states.

    A token in the vocabulary has its id there, and the others count on from the vocabulary's size.
    """
    numbered = []
    next_id = len(vocab)
    for content, token in {token.content: token for token in tokens if token.content}.items():
        number = vocab.get(content, next_id)
        next_id += content not in vocab
        numbered.append(token if token.id == number else replace(token, id=number))
    return tuple(sorted(numbered, key=lambda token: token.id))


def notify_of_moved_ids(place: str, stated: Mapping[str, int], ids: Mapping[str, int]) -> None:
    """Tell of the added tokens whose ids are not those that a file states."""
    moved = [
        f"{brief(token)} has {ids[token]}, not {old}" for token, old in stated.items() if ids.get(token, old) != old
    ]
    notices = Notices()
    notices.add(f"{place}: added tokens that get another id than it states, as in Hugging Face", moved, len(moved))
    notify(*notices.lines())


def with_added_tokens(model: Model, tokens: Iterable[AddedToken]) -> Model:
    """The model with these added tokens at the ids that they state. They join the vocabulary, which pins those ids."""
    added = tuple(sorted(tokens, key=lambda token: token.id))
    vocab = dict(model.vocab)
    for token in added:
        if not token.content:
            refuse("special tokens", "one is empty; remove it")
        if (number := vocab.setdefault(token.content, token.id)) != token.id:
            refuse("special tokens", f"{brief(token.content)} has id {number} already, not {token.id}; use that id")
    return replace(model, vocab=read_vocab(vocab, "special tokens"), added_tokens=added)


def with_new_tokens(model: Model, contents: Iterable[str], *, special: bool) -> Model:
    """The model with these as added tokens. One that has an id keeps it, and the others follow the highest."""
    added, next_id = {token.content: token for token in model.added_tokens}, model.id_limit
    for content in contents:
        if content in added:
            added[content] = replace(added[content], special=special or added[content].special)
            continue
        check_token_text(content, model.byte_level and content in model.vocab)
        added[content] = AddedToken(model.vocab.get(content, next_id), content, special=special)
        if content not in model.vocab:
            next_id += 1
    if next_id > MAX_IDS:
        raise OptionError(f"that makes more ids than the limit of {MAX_IDS:,}; add fewer tokens")
    model = with_escape_steps(model, list(added)[len(model.added_tokens) :])
    return replace(model, added_tokens=tuple(sorted(added.values(), key=lambda token: token.id)))


def check_token_text(content: str, may_be_learnt: bool) -> None:
    """Refuse a text that cannot be an added token. `may_be_learnt`: a byte-level token may have the same text."""
    if not content or any("\ud800" <= character <= "\udfff" for character in content):
        raise OptionError(f"the token {content!r} is empty or is not valid Unicode")
    if may_be_learnt and is_misread(content):
        raise OptionError(
            f"the token {content!r} is how a byte-level vocabulary spells other bytes, and could be decoded as those; "
            "choose another text, or spell it in ASCII"
        )


def check_added_tokens(model: Model, path: str) -> None:
    """Refuse an added token whose id is taken, as counting on from the size of a vocabulary with gaps can make it."""
    outside = {token.id: token.content for token in model.added_tokens if token.content not in model.vocab}
    if outside and min(outside) <= max(model.vocab.values(), default=-1):
        for token, number in model.vocab.items():
            if number in outside:
                _refuse_shared_id(path, token, outside[number], number)
    token_id(max(outside, default=0), path)


def _refuse_shared_id(path: str, first: str, second: str, number: int) -> None:
    refuse(path, f"{brief(first)} and {brief(second)} both get id {number}; give each its own id in the vocabulary")


def missing_bytes(model: Model) -> list[int] | None:
    """The bytes that have no token, in some place of a word. None if the model does not work with bytes."""
    vocab = model.vocab
    if model.byte_level:
        prefixes, suffixes = {"", model.continuing_subword_prefix or ""}, {"", model.end_of_word_suffix or ""}
        return [
            byte
            for byte, character in enumerate(BYTE_CHARACTERS)
            if any(prefix + character + suffix not in vocab for prefix in prefixes for suffix in suffixes)
        ]
    return [byte for byte, token in enumerate(FALLBACK_TOKENS) if token not in vocab] if model.byte_fallback else None


def covers_all_text(model: Model) -> bool:
    """Whether no character can be unknown."""
    missing = missing_bytes(model)
    return missing is not None and UTF8_BYTES.isdisjoint(missing)
