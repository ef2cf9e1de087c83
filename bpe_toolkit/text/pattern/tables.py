"""The automaton as two tables, with which splitting never has to try ahead and rewind.

An automaton alone cannot tell where a match ends until it has read past that place. So the text is read twice, by a
pair of machines that is known as a bimachine:

1. The backward table runs from the end of the text to its start. At each character it gives the *live states*: those
   of the automaton that, by reading this character and perhaps more, still reach the end of a match.
2. The forward table runs over those answers. It follows the automaton for as long as that is in a live state. Where it
   is not, the match ends, and the table marks a boundary.

For `ab|a` on `aac`, the state after an `a` is live only before a `b`. So each `a` is at once known to be a whole match.
"""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Int64s, Matrix, Uint16s
from bpe_toolkit.text.pattern.automaton import MAX_WORK, Automaton, NeedsBacktracking, Numbering
from bpe_toolkit.text.pattern.behaviors import GAP, MARK_BITS, MATCH, OUTSIDE, marks_between
from bpe_toolkit.text.pattern.classes import INVALID, CharacterClasses
from bpe_toolkit.text.pattern.pairs import pair_tables
from bpe_toolkit.text.pattern.scan import BETWEEN, CLASSES, CONTINUATION, FIRST, SYMBOLS, ScanTables

MAX_ENTRIES = 4_000_000  # in the forward table, of two bytes each
_ASCII, _BYTES = 128, 256


class _BackwardState(NamedTuple):
    """What the backward table knows on having read a symbol."""

    symbol: int
    live: bytes  # a flag for each state of the automaton


class _ForwardStates(NamedTuple):
    """The forward table's states, without their marks: outside, then those in a match, then those in a gap."""

    region: Int64s  # OUTSIDE, MATCH or GAP
    current: Int64s  # in a match, the automaton's state
    restart: Int64s  # the automaton's state if a match starts at the next character


class Bimachine:
    """Builds the two tables of a pattern. In both, state 0 is that of a place outside every segment."""

    def __init__(self, automaton: Automaton, classes: CharacterClasses) -> None:
        self._automaton = automaton
        self._symbols = classes.by_code_point(first=CLASSES)
        self.looks_behind = bool(automaton.restart.any())
        self.endings = [""]  # short texts that between them cover every way in which a text can go on
        self._backward, states = self._backward_table(classes.examples)
        self._symbol_read = np.array([state.symbol for state in states])
        self._live: Matrix[Bools] = np.array([np.frombuffer(state.live, bool) for state in states])

    def tables(self, behavior: str, invert: bool) -> ScanTables:
        """What the `scan` kernel needs for this behavior of Split."""
        forward = self._forward_table(marks_between(behavior, invert))
        return ScanTables(self._symbols, self._backward, forward, pair_tables(self._backward, forward))

    def _backward_table(self, examples: list[str]) -> tuple[Matrix[Uint16s], list[_BackwardState]]:
        """The table, by [symbol, state], and its states.

        All that a character needs to know of the text after it is a set of *viable* states: those in which a match
        ends right there, and those that are live there. So the search goes through these sets, which are few.
        """
        following, accepts, _ = self._automaton
        states, viable_sets = Numbering[_BackwardState](), Numbering[bytes]()
        at_end = accepts[-1].tobytes()
        viable_at = {states(_BackwardState(BETWEEN, at_end)): viable_sets(at_end)}  # by state, in order
        columns = []
        for number, viable in enumerate(viable_sets.found):
            column = np.zeros(SYMBOLS, np.uint16)
            column[CONTINUATION] = state = states(_BackwardState(CONTINUATION, viable))
            viable_at[state] = number
            live_by_class = np.frombuffer(viable, bool)[following]
            for class_, live in enumerate(live_by_class):
                symbol = CLASSES + class_
                column[symbol] = state = states(_BackwardState(symbol, live.tobytes()))
                column[symbol | FIRST] = at_start = states(_BackwardState(symbol | FIRST, live.tobytes()))
                if state not in viable_at:
                    viable_at[state] = viable_sets((live | accepts[class_]).tobytes())
                    viable_at[at_start] = viable_sets(at_end)  # the segment before this one ends here
                    if len(viable_sets.found) > len(self.endings):
                        self.endings.append(examples[class_] + self.endings[number])
            columns.append(column)
            forward_entries = len(viable_at) * following.shape[1] << MARK_BITS
            if len(columns) * len(following) > MAX_WORK // 4 or forward_entries > MAX_ENTRIES:
                raise NeedsBacktracking
        table = np.array(columns).T
        for flag in 0, FIRST:  # plain bytes are symbols too, which saves a look-up for ASCII
            table[flag : flag + _ASCII] = table[self._symbols[:_ASCII] + flag]
            table[flag + _ASCII : flag + _BYTES] = table[self._symbols[INVALID] + flag]
        return np.ascontiguousarray(table[:, list(viable_at.values())]), states.found

    def _forward_table(self, marks: Uint16s) -> Matrix[Uint16s]:
        """The table, by [backward state, state]. Each array below has a value for every such pair."""
        following, accepts, restart = self._automaton
        before = _forward_states(self._automaton)
        symbol = self._symbol_read[:, None]
        class_, opens_segment = np.maximum(symbol % FIRST - CLASSES, 0), symbol >= FIRST
        start = np.where(opens_segment, 0, before.restart)

        # The character continues a match, starts one, continues a gap, or else starts a gap.
        continues_match = (before.region == MATCH) & ~opens_segment & self._live[:, before.current]
        starts_match = np.take_along_axis(self._live, start, axis=1)
        follows_empty_match = accepts[class_, start]
        continues_gap = (before.region == GAP) & ~opens_segment & ~starts_match & ~follows_empty_match

        in_match = 1 + following[class_, np.where(continues_match, before.current, start)]
        in_gap = 1 + following.shape[1] + restart[class_]
        after = np.where(continues_match | starts_match, in_match, in_gap)
        boundary = marks[before.region, np.where(starts_match, MATCH, GAP), opens_segment.astype(int)]
        table = (after << MARK_BITS | np.where(continues_match | continues_gap, 0, boundary)).astype(np.uint16)

        table[self._symbol_read == CONTINUATION] = np.arange(len(before.region)) << MARK_BITS  # nothing changes
        table[self._symbol_read == BETWEEN] = marks[before.region, OUTSIDE, 1]
        return np.repeat(table, 1 << MARK_BITS, axis=1)  # a state's marks make no difference to the next


def _forward_states(automaton: Automaton) -> _ForwardStates:
    following, _, restart = automaton
    in_match, in_gap = np.arange(following.shape[1]), np.arange(restart.max() + 1)
    restart_after = np.zeros(len(in_match), np.int64)
    restart_after[following] = restart[:, None]  # a state knows all that lookbehind needs of the last character
    return _ForwardStates(
        region=np.repeat([OUTSIDE, MATCH, GAP], [1, len(in_match), len(in_gap)]),
        current=np.concatenate([[0], in_match, np.zeros_like(in_gap)]),
        restart=np.concatenate([[0], restart_after, in_gap]),
    )


def always_splits(tables: ScanTables, before: int, after: int) -> bool:
    """Whether both tables do the same between these symbols if a new segment starts there, whatever surrounds them."""
    backward, forward = tables.backward, tables.forward
    # The backward states at `after`, without and with a segment starting there. np.unique would take thrice as long.
    joined, parted = np.array(list(set(zip(*backward[[after, after | FIRST]].tolist(), strict=True)))).T
    at_before = backward[[before, before | FIRST]]
    if (at_before[:, joined] != at_before[:, parted]).any():
        return False
    states = _distinct(forward[_distinct(at_before[:, joined])])
    return bool((forward[joined][:, states] == forward[parted][:, states]).all())


def _distinct(states: Uint16s) -> Int64s:
    return np.bincount(states.ravel()).nonzero()[0]
