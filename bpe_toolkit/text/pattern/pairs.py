"""Tables that take two symbols a step, which halves the look-ups of a split. The usual patterns have them.

In both directions a state's lowest STATE_BITS are all that the next step depends on. Above those, a backward state has
the row of the forward table that its two symbols call for, and a forward state has their marks, one in each byte.
"""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Matrix, Uint16s
from bpe_toolkit.text.pattern.behaviors import MARK_BITS
from bpe_toolkit.text.pattern.classes import distinct_rows

STATE_BITS = 6
_STATES, _ENTRIES = 1 << STATE_BITS, 1 << 16


class PairTables(NamedTuple):
    """The tables that take two symbols a step. Both are empty if the pattern has too many classes or states."""

    # [row + state]: the next state. The row for the symbols `a b` is backward[a] + backward[SYMBOLS + b]: in one array,
    # the three look-ups leave a register for each lane.
    backward: Uint16s
    forward: Uint16s


NO_PAIRS = PairTables(*np.empty((2, 0), np.uint16))


def pair_tables(backward: Matrix[Uint16s], forward: Matrix[Uint16s]) -> PairTables:
    """Compose each of the tables that take one symbol a step with itself."""
    forward = forward[:, :: 1 << MARK_BITS]  # the next state does not depend on the marks
    if forward.shape[1] > _STATES:
        return NO_PAIRS
    symbols, symbol_class = distinct_rows(backward)
    states, state_class = distinct_rows(backward.T)
    header = 2 * len(backward)
    if len(states) > _STATES or header + len(symbols) ** 2 * len(states) > _ENTRIES:
        return NO_PAIRS

    # The backward states at the two symbols, by [left symbol, right symbol, state after them].
    at_right = backward[symbols][:, states]
    at_left = backward[symbols][:, at_right]
    both = np.stack(np.broadcast_arrays(at_left, at_right), axis=-1).reshape(-1, 2)
    met, which = distinct_rows(both)

    # What the forward table does over each two that can meet, by [those two, state before them].
    first = forward[both[met, 0]]
    second = forward[both[met, 1:], first >> MARK_BITS]
    marks = (1 << MARK_BITS) - 1
    steps = (second & marks) << 8 + STATE_BITS | (first & marks) << STATE_BITS | second >> MARK_BITS
    rows, row_of = distinct_rows(steps)
    if len(rows) * _STATES > _ENTRIES:
        return NO_PAIRS

    pair_forward = np.zeros((len(rows), _STATES), np.uint16)
    pair_forward[:, : steps.shape[1]] = steps[rows]
    pair_backward = row_of[which] << STATE_BITS | state_class[at_left.ravel()]
    right = symbol_class * len(states)
    left = header + right * len(symbols)
    return PairTables(np.concatenate((left, right, pair_backward)).astype(np.uint16), pair_forward.ravel())
