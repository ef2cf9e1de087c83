"""The automaton as two tables, with which splitting never has to try ahead and rewind.

The first is run from the end of the text to its start. At each character it knows the outlook: the states of the
automaton from which a match can still end beyond that character. The second is run forwards over those answers.
It stays in a match exactly while the outlook holds its state, so it marks each boundary on reaching it.
"""

import numpy as np

from bpe_toolkit._runtime.arrays import Uint16s
from bpe_toolkit.text.pattern.alphabet import INVALID, Alphabet
from bpe_toolkit.text.pattern.automaton import MAX_WORK, Automaton, Declined, Numbering
from bpe_toolkit.text.pattern.behaviors import GAP, MATCH, OUTSIDE, marks_between
from bpe_toolkit.text.pattern.scan import BETWEEN, CLASSES, CONTINUATION, FIRST, MARK_BITS, Tables

MAX_ENTRIES = 4_000_000  # in the forward table, of two bytes each


class Bimachine:
    """In both directions, state 0 is that of a place outside every piece."""

    def __init__(self, automaton: Automaton, alphabet: Alphabet) -> None:
        self._automaton = automaton
        self._examples = alphabet.examples
        self._symbols = alphabet.class_table()
        self._symbols += CLASSES
        self.looks_behind = bool(automaton.restart.any())
        self._build_backward()

    def _build_backward(self) -> None:
        following, accepts, _ = self._automaton
        classes, size = following.shape
        # A state is a symbol and an outlook. To the character before, it shows the states that lead to some match.
        states, shown = Numbering[tuple[int, bytes]](), Numbering[bytes]()
        at_end = accepts[-1].tobytes()
        states((BETWEEN, at_end))
        self.texts = [""]  # for each set shown, a text that shows it
        shows, rows = [shown(at_end)], []
        for number, hopeful in enumerate(shown.found):
            outlooks = np.frombuffer(hopeful, bool)[following]
            row = np.zeros(2 * FIRST, np.uint16)
            row[CONTINUATION] = states((CONTINUATION, hopeful))
            shows += [number] * (len(states.found) - len(shows))
            for symbol, outlook, onward in zip(range(CLASSES, FIRST), outlooks, outlooks | accepts[:-1], strict=False):
                row[symbol] = states((symbol, outlook.tobytes()))
                row[symbol | FIRST] = states((symbol | FIRST, outlook.tobytes()))
                if len(states.found) > len(shows):
                    shows += shown(onward.tobytes()), 0
                    if len(shown.found) > len(self.texts):
                        self.texts.append(self._examples[symbol - CLASSES] + self.texts[number])
            rows.append(row)
            if len(rows) * classes > MAX_WORK // 4 or len(shows) * size << MARK_BITS > MAX_ENTRIES:
                raise Declined
        table = np.array(rows).T
        for first in (0, FIRST):  # plain bytes are symbols too, which saves a look-up for ASCII
            table[first : first + 128] = table[self._symbols[:128] + first]
            table[first + 128 : first + 256] = table[self._symbols[INVALID] + first]
        self._backward = np.ascontiguousarray(table[:, shows])
        self._symbol_of = np.array([symbol for symbol, _ in states.found])
        self._outlooks = np.array([np.frombuffer(outlook, bool) for _, outlook in states.found])

    def tables(self, behavior: str, invert: bool) -> Tables:
        return Tables(self._symbols, self._backward, self._forward(marks_between(behavior, invert)))

    def _forward(self, marks: Uint16s) -> Uint16s:
        """A state is a part of the text (outside, in a match, in a gap) with what that needs, then its marks."""
        following, accepts, restart = self._automaton
        size = following.shape[1]
        starts = np.arange(restart.max() + 1)
        # Parts: outside; a match in each state; a gap, by the state in which the next match would start.
        kinds = np.repeat([OUTSIDE, MATCH, GAP], [1, size, len(starts)])
        state = np.concatenate([[0], np.arange(size), starts])
        fresh = np.zeros(size, np.int64)
        fresh[following] = restart[:, None]

        symbols = self._symbol_of[:, None]
        here, first = np.maximum(symbols % FIRST - CLASSES, 0), symbols >= FIRST
        start = np.where(first, 0, np.concatenate([[0], fresh, starts]))
        goes_on = (kinds == MATCH) & ~first & self._outlooks[:, state]
        matches = np.take_along_axis(self._outlooks, start, axis=1)
        stays_gap = (kinds == GAP) & ~first & ~matches & ~accepts[here, start]
        in_match = 1 + following[here, np.where(goes_on, state, start)]
        part = np.where(goes_on | matches, in_match, 1 + size + restart[here])
        mark = np.where(goes_on | stays_gap, 0, marks[kinds, np.where(matches, MATCH, GAP), first.astype(int)])

        table = (part << MARK_BITS | mark).astype(np.uint16)
        table[self._symbol_of == CONTINUATION] = np.arange(len(kinds)) << MARK_BITS
        table[0] = marks[kinds, OUTSIDE, 1]
        return np.repeat(table, 1 << MARK_BITS, axis=1)


def always_splits(tables: Tables, before: int, after: int) -> bool:
    """Whether both machines do the same between these symbols if a new piece starts there, whatever surrounds them."""
    _, backward, forward = tables
    # This runs for every candidate cut that is new, and np.unique would triple its time.
    joined, parted = np.array(list(set(zip(*backward[[after, after | FIRST]].tolist(), strict=True)))).T
    left = backward[[before, before | FIRST]]
    if (left[:, joined] != left[:, parted]).any():
        return False
    states = _distinct(forward[_distinct(left[:, joined])])
    return bool((forward[joined][:, states] == forward[parted][:, states]).all())


def _distinct(states: Uint16s) -> np.ndarray:
    return np.bincount(states.ravel()).nonzero()[0]
