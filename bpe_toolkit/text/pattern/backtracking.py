"""Patterns that the automaton declines are run by `regex`, on the same frozen classes and against the clock."""

import time
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import regex

from bpe_toolkit._runtime.arrays import Bytes, Uint16s, Uint32s, offsets, starts_of
from bpe_toolkit.errors import EncodingError
from bpe_toolkit.notices import notify
from bpe_toolkit.text import unicode
from bpe_toolkit.text.pattern.behaviors import ENDS, GAP, MATCH, OUTSIDE, STARTS
from bpe_toolkit.text.pattern.classes import CharacterClasses
from bpe_toolkit.text.pattern.tree import (
    Alternation,
    Atomic,
    Backreference,
    Capture,
    CharClass,
    Concat,
    Look,
    Node,
    Repeat,
)

SECONDS = 2.0  # of processor time for any text, and then
SECONDS_PER_CHARACTER = 2e-5
REMEDY = "avoid repeats within repeats, backreferences, and looking around by more than one character"


class Backtracker:
    r"""Splits text with the `regex` package.

    Characters are renumbered class by class, which makes \p{L} a range or two: `regex` tries ranges one by one.
    """

    def __init__(self, tree: Node, classes: CharacterClasses) -> None:
        notify(f"A pattern needs backtracking, which is slow: {REMEDY}.")
        class_of = classes.by_code_point()
        self._renumbered = np.empty(len(class_of), "<u4")
        self._renumbered[np.argsort(class_of, kind="stable")] = np.arange(len(class_of))
        self._class_starts = offsets(np.bincount(class_of)).tolist()
        self._members = classes.members
        self._regex = regex.compile(self._written(tree), regex.V0, cache_pattern=False)

    def _written(self, node: Node) -> str:
        """A tree in the syntax of `regex`, over renumbered characters."""
        match node:
            case CharClass(ranges):
                firsts = self._class_starts
                spans = unicode.union(
                    tuple((firsts[number], firsts[number + 1] - 1) for number in self._members[ranges])
                )
                return "[" + "".join(rf"\U{first:08X}-\U{last:08X}" for first, last in spans) + "]" if spans else "(?!)"
            case Concat(items):
                return "".join(map(self._written, items))
            case Alternation(items):
                return f"(?:{'|'.join(map(self._written, items))})"
            case Repeat(item, least, most, lazy):
                return f"(?:{self._written(item)}){{{least},{'' if most is None else most}}}{'?' if lazy else ''}"
            case Atomic(item):
                return f"(?>{self._written(item)})"
            case Look(item, behind, negated):
                return f"(?{'<' if behind else ''}{'!' if negated else '='}{self._written(item)})"
            case Capture(item):
                return f"({self._written(item)})"
            case Backreference(number):
                return rf"\g<{number}>"

    def split(self, data: Bytes, starts: Uint32s, ends: Uint32s, marks: Uint16s) -> tuple[Uint32s, Uint32s]:
        """As `Pattern.split`, with the marks of its behavior."""
        view = data.data
        segments = [str(view[start:end], "utf-8", "surrogateescape") for start, end in zip(starts, ends, strict=True)]
        points = np.frombuffer("".join(segments).encode("utf-32-le", "surrogatepass"), "<u4")
        text = self._renumbered[points].tobytes().decode("utf-32-le", "surrogatepass")
        bounds = starts_of(segments)
        deadline = time.thread_time() + SECONDS + SECONDS_PER_CHARACTER * len(text)
        try:
            regions = (
                (segment, first + at, kind)
                for segment, (first, last) in enumerate(pairwise(bounds.tolist()))
                for at, kind in self._regions(text[first:last], deadline)
            )
            owners, places, kinds = np.fromiter(regions, np.dtype((np.uint32, 3))).T
        except TimeoutError:
            raise EncodingError(f"the split pattern backtracks too much on this text: {REMEDY}") from None
        is_byte = points >> 11 == 0xD800 >> 11
        sizes = offsets(np.where(is_byte, 1, np.searchsorted([0, 0x80, 0x800, 0x10000], points, "right")))
        positions = (starts[owners] + sizes[places] - sizes[bounds[owners]]).astype(np.uint32)
        marked = marks[np.roll(kinds, 1), kinds, 0]
        return positions[marked & STARTS > 0], positions[marked & ENDS > 0]

    def _regions(self, text: str, deadline: float) -> Iterator[tuple[int, int]]:
        """Where each match and gap starts. As in Oniguruma, a search goes on one character after an empty match."""
        done = at = 0
        while at < len(text):
            found = self._regex.search(text, at, concurrent=False, timeout=max(deadline - time.thread_time(), 0))
            if not found:
                break
            start, end = found.span()
            if start > done:
                yield done, GAP
            if end > start:
                yield start, MATCH
            done, at = end, max(end, start + 1)
        if done < len(text):
            yield done, GAP
        yield len(text), OUTSIDE
