"""Steps that run a pattern: splitting at its matches, and replacing them."""

from itertools import product
from typing import NamedTuple

from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.errors import FormatError
from bpe_toolkit.model import Component
from bpe_toolkit.text.match_finder import MATCHES, MatchFinder
from bpe_toolkit.text.pattern.compiled import Pattern, compile_pattern, literal_pattern
from bpe_toolkit.text.pattern.tree import character_sets
from bpe_toolkit.text.pretokenized import PreTokenizedText, Replacements, Sides
from bpe_toolkit.text.unicode import Ranges, contains, union


def pattern_of(component: Component) -> Pattern:
    source = component["pattern"]
    return compile_pattern(source["Regex"]) if "Regex" in source else literal_pattern(source["String"])


class Split(NamedTuple):
    """Split each segment at a pattern's matches."""

    pattern: Pattern
    behavior: str = "Isolated"
    invert: bool = False

    def apply(self, text: PreTokenizedText) -> None:
        text.starts, text.ends = self.pattern.split(text.data, text.starts, text.ends, self.behavior, self.invert)

    def cut(self, before: str, after: str) -> list[Sides] | None:
        if self.pattern.always_splits(before, after, self.behavior, self.invert):
            return []
        # If the matches stay, the cut at worst halves a segment, which a later split may do anyway.
        same_matches = not self.pattern.can_be_empty and self.pattern.always_splits(before, after, *MATCHES)
        return [(before, after)] if same_matches else None


class Insert:
    """Put a string before each character of a class, unless it begins a segment."""

    def __init__(self, character_class: str, content: str) -> None:
        pattern = compile_pattern(rf"(?<=[\s\S]){character_class}")
        self._finder, self._characters = MatchFinder(pattern), character_sets(pattern.tree)[-1]
        self._strings = Replacements.of([content.encode()], anchors=0)

    def apply(self, text: PreTokenizedText) -> None:
        starts, _ = self._finder.find(text)
        text.replace(starts, starts, self._strings)

    def cut(self, before: str, after: str) -> list[Sides] | None:
        return None if contains(self._characters, ord(after)) else [(before, after)]


class Replace:
    """Replace each match of a pattern by a string."""

    def __init__(self, pattern: Pattern, content: str) -> None:
        if content and pattern.can_be_empty:
            raise FormatError(
                f"the Replace normalizer's pattern {pattern.source!r} can match no text at all, which is not "
                "supported: make it match at least one character, or use Prepend"
            )
        self._pattern, self._content, self._strings = pattern, content, Replacements.of([content.encode()])
        self._finder = MatchFinder(pattern)

    def apply(self, text: PreTokenizedText) -> None:
        text.replace(*self._finder.find(text), self._strings)

    def cut(self, before: str, after: str) -> list[Sides] | None:
        befores = {before, self._content[-1:]} if contains(self._matchable, ord(before)) else {before}
        afters = {after, self._content[:1]} if contains(self._matchable, ord(after)) else {after}
        if "" in befores | afters or not self._pattern.always_splits(before, after, *MATCHES):
            return None
        return list(product(befores, afters))

    @cached_property
    def _matchable(self) -> Ranges:
        return characters_in(self._pattern)


def characters_in(pattern: Pattern) -> Ranges:
    """Every character that a pattern names."""
    return union(*character_sets(pattern.tree))
