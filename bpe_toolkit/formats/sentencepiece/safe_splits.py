"""Splits for a vocabulary that has none, at places that no token spans.

They change no id. They let a long document be cut into blocks, and make words short, so that the cache knows most.
"""

import string
from collections.abc import Iterable
from itertools import pairwise

from bpe_toolkit.formats.component_builders import split_on
from bpe_toolkit.model import Component
from bpe_toolkit.text import unicode

_SIGNS = frozenset(string.punctuation + string.digits + "\t\n\r")  # all else but the space counts as a letter here

Pair = tuple[str, str]


class SafeSplits:
    """Finds the places in a text that no token spans. `space` is the character that stands for a space."""

    def __init__(self, tokens: Iterable[str], space: str, byte_fallback: bool) -> None:
        self._tokens, self._space, self._byte_fallback = set(tokens), space, byte_fallback
        self._joined = {pair for token in self._tokens for pair in pairwise(token)}

    def separates(self, pair: Pair) -> bool:
        """Whether no token spans the two characters."""
        return pair not in self._joined and any(map(self._is_known, pair))

    def usual_places(self) -> list[str]:
        """Patterns for the character after each split: at spaces, and between letters and signs."""
        space, signs = self._space, set(filter(self._is_known, _SIGNS))
        letter = f"[^{class_of({*_SIGNS, space})[1:]}"
        after_letter = {b for a, b in self._joined if a not in _SIGNS and a != space}
        before_letter = {a for a, b in self._joined if b not in _SIGNS and b != space}
        alone = signs.difference(*self._joined)
        patterns = []
        if self._is_known(space) and not any(b == space != a for a, b in self._joined):
            patterns.append(f"(?<!{space}){space}")
        elif self._is_known(space) and not any(a == space != b for a, b in self._joined):
            patterns.append(f"(?<={space})[^{space}]")
        if starting := signs - after_letter - alone:
            patterns.append(f"(?<={letter}){class_of(starting)}")
        if ending := signs - before_letter:
            patterns.append(f"(?<={class_of(ending)}){letter}")
        if alone:  # a run of these stays one word, which is quicker than a word for each
            patterns.append(f"(?<!{class_of(alone)}){class_of(alone)}")
        return patterns

    def _is_known(self, character: str) -> bool:
        """A run of unknown characters is one unk token."""
        return self._byte_fallback or character in self._tokens


def place_between(pair: Pair) -> str:
    """A pattern for the second character, after the first."""
    return f"(?<={class_of(pair[0])}){class_of(pair[1])}"


def splits_before(patterns: list[str]) -> list[Component]:
    """The pre-tokenizer, if any, that starts a word at each match."""
    return [split_on({"Regex": "|".join(patterns)}, "MergedWithNext")] if patterns else []


def class_of(characters: Iterable[str]) -> str:
    """A pattern for any one of these characters."""
    return unicode.as_class(unicode.of("".join(characters)))
