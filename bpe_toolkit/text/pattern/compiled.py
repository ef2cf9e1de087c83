"""A pattern, ready to split text."""

import functools
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Uint32s, padded, starts_of
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.text.pattern import windows
from bpe_toolkit.text.pattern.automaton import NeedsBacktracking, determinize
from bpe_toolkit.text.pattern.behaviors import marks_between
from bpe_toolkit.text.pattern.classes import CharacterClasses
from bpe_toolkit.text.pattern.cursor import escape
from bpe_toolkit.text.pattern.parser import Parser
from bpe_toolkit.text.pattern.scan import ScanTables
from bpe_toolkit.text.pattern.tables import Bimachine, always_splits
from bpe_toolkit.text.pattern.tree import can_be_empty

if TYPE_CHECKING:
    from bpe_toolkit.text.pattern.backtracking import Backtracker

_MAX_GUESSES = 50_000  # texts tried in search of one that a backtracking pattern leaves unmatched


@functools.lru_cache(maxsize=64)
def compile_pattern(source: str) -> "Pattern":
    """A pattern in Oniguruma's syntax, as files hold it. Raises FormatError, naming the construct."""
    return Pattern(source)


def literal_pattern(text: str) -> "Pattern":
    """The pattern that matches exactly this text."""
    return compile_pattern(escape(text))


class Pattern:
    """A compiled split pattern: tables for the `scan` kernel, or else a Backtracker. Safe to share between threads."""

    def __init__(self, source: str) -> None:
        self.source = source
        parsed = Parser(source, oniguruma=True)
        self.tree = parsed.tree
        self.can_be_empty = can_be_empty(self.tree)  # whether a match may hold no character
        self._classes = CharacterClasses(parsed.sets)
        self._tables: dict[tuple[str, bool], ScanTables] = {}
        self._always_splits: dict[tuple[int, int, str, bool], bool] = {}
        self._machine: Bimachine | None = None
        with suppress(NeedsBacktracking):
            self._machine = Bimachine(determinize(self.tree, self._classes), self._classes)

    def __reduce__(self) -> tuple[object, ...]:
        return compile_pattern, (self.source,)

    def tables(self, behavior: str = "Isolated", invert: bool = False) -> ScanTables | None:
        """What the `scan` kernel needs, or None if the pattern has no automaton and runs by backtracking."""
        if self._machine and (behavior, invert) not in self._tables:
            self._tables[behavior, invert] = self._machine.tables(behavior, invert)
        return self._tables.get((behavior, invert))

    def split(
        self, data: Bytes, starts: Uint32s, ends: Uint32s, behavior: str = "Isolated", invert: bool = False
    ) -> tuple[Uint32s, Uint32s]:
        """Split each segment data[starts[i] : ends[i]] on its own into words, as Hugging Face's Split would.

        Segments and words are ascending and never empty. The two arrays returned may overlap: do not change them.
        """
        if not len(starts):
            return starts, ends
        tables = self.tables(behavior, invert)
        if tables is None:
            return self._backtracker.split(data, starts, ends, marks_between(behavior, invert))
        if len(data) < ends.item(-1) + PADDING:
            data = padded(data.data)
        contiguous = behavior != "Removed" and (len(starts) == 1 or bool((starts[1:] == ends[:-1]).all()))
        return windows.split(tables, data, starts, ends, contiguous)

    def always_splits(self, before: str, after: str, behavior: str = "Isolated", invert: bool = False) -> bool:
        """True only if any text may be cut between these two characters without changing its words."""
        tables = self.tables(behavior, invert)
        if tables is None:
            return False
        key = tables.symbols.item(ord(before)), tables.symbols.item(ord(after)), behavior, invert
        if key not in self._always_splits:
            self._always_splits[key] = always_splits(tables, *key[:2])
        return self._always_splits[key]

    def unmatched_example(self) -> str | None:
        """A short text of which something is left unmatched. Without an automaton, only short texts are tried."""
        examples = self._classes.examples
        if self._machine:
            befores, endings = ["", *examples] if self._machine.looks_behind else [""], self._machine.endings
        else:
            lengths = [length for length in range(8) if len(examples) ** (length + 1) <= _MAX_GUESSES]
            befores, endings = [""], ["".join(end) for length in lengths for end in product(examples, repeat=length)]
        for before in befores:
            texts = [(before + first + ending).encode() for ending in endings for first in examples]
            bounds = starts_of(texts).astype(np.uint32)
            gaps, _ = self.split(padded(*texts), bounds[:-1], bounds[1:], "Removed")
            if len(gaps):
                return texts[bounds.searchsorted(gaps[0], "right") - 1].decode()
        return None

    @cached_property
    def _backtracker(self) -> "Backtracker":
        from bpe_toolkit.text.pattern.backtracking import Backtracker  # imports regex

        return Backtracker(self.tree, self._classes)
