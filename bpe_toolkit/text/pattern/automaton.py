"""A pattern as a deterministic automaton that prefers what a backtracking engine would find first."""

from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit._runtime.arrays import Int64s
from bpe_toolkit.text.pattern.classes import CharacterClasses
from bpe_toolkit.text.pattern.tree import (
    Alternation,
    Atomic,
    Capture,
    CharClass,
    Concat,
    Look,
    Node,
    Repeat,
    can_be_empty,
)

MAX_STATES = 4_000  # in each direction
MAX_CLASSES = 250
MAX_WORK = 1_000_000  # steps of construction: about half a second

Key = TypeVar("Key", bound=Hashable)


class NeedsBacktracking(Exception):
    """Raised for a pattern that no automaton matches, or only too large a one."""


class Numbering(Generic[Key]):
    """Numbers states as they are found. A loop over `found` also visits those that the loop itself finds."""

    def __init__(self) -> None:
        self.found: list[Key] = []
        self._numbers: dict[Key, int] = {}

    def __call__(self, key: Key) -> int:
        number = self._numbers.setdefault(key, len(self.found))
        if number == len(self.found):
            if number == MAX_STATES:
                raise NeedsBacktracking
            self.found.append(key)
        return number


class Automaton(NamedTuple):
    """A deterministic automaton over classes of characters. State 0 starts a match at the start of the text.

    The end of a match is known only with the next character in sight.
    """

    following: Int64s  # [class, state]: the state after reading a character
    accepts: NDArray[np.bool_]  # [class, state]: whether a match ends before it; a last row for the end of the text
    restart: Int64s  # [class]: the state that starts a match after such a character


class _Step(NamedTuple):
    """A state of the nondeterministic automaton. It reads or tests a character, or only leads on."""

    then: list[int]  # in order of preference
    classes: frozenset[int] = frozenset()
    reads: bool = False
    look: Look | None = None


_MATCH = 0


class _Nfa:
    """A pattern as a nondeterministic automaton, by Thompson's construction."""

    def __init__(self, tree: Node, classes: CharacterClasses) -> None:
        self._members = classes.members
        self.steps = [_Step([])]
        self._work = 0
        self.start = self._compile(tree, _MATCH)

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise NeedsBacktracking

    def _add(self, step: _Step) -> int:
        self.spend(50)
        self.steps.append(step)
        return len(self.steps) - 1

    def _compile(self, node: Node, then: int) -> int:
        """Add the steps that match a node and go on to `then`, and return the first."""
        match node:
            case CharClass(ranges):
                return self._add(_Step([then], self._members[ranges], reads=True))
            case Look(CharClass(ranges)):
                return self._add(_Step([then], self._members[ranges], look=node))
            case Look(Look() as inner, _, negated):
                return self._compile(inner._replace(negated=negated != inner.negated), then)
            case Look(Alternation(items), _, negated):
                looks = tuple(node._replace(item=item) for item in items)
                return self._compile(Concat(looks) if negated else Alternation(looks), then)
            case Concat(items):
                for item in reversed(items):
                    then = self._compile(item, then)
                return then
            case Alternation(items):
                return self._add(_Step([self._compile(item, then) for item in items]))
            case Capture(item):
                return self._compile(item, then)
            case Atomic(item) if then == _MATCH:
                return self._compile(item, then)
            case Atomic(Repeat(CharClass() as item, _, _, False) as repeat):
                return self._repeat(repeat, then, self._compile(Look(item, negated=True), then))
            case Repeat(item, _, most) if most == 1 or not can_be_empty(item):
                return self._repeat(node, then, then)
        raise NeedsBacktracking

    def _repeat(self, repeat: Repeat, then: int, leave_early: int) -> int:
        """As `_compile`. A repeat that stops short of its most goes on to `leave_early`."""
        item, least, most, lazy = repeat
        order = -1 if lazy else 1
        if most is None:
            then = self._add(_Step([]))
            self.steps[then].then.extend([self._compile(item, then), leave_early][::order])
        else:
            for _ in range(most - least):
                then = self._add(_Step([self._compile(item, then), leave_early][::order]))
        for _ in range(least):
            then = self._compile(item, then)
        return then

    def representative(self, behind: bool) -> Callable[[int], int]:
        """Maps each class to the first that all lookaheads, or all lookbehinds, take for the same."""
        tested = {step.classes for step in self.steps if step.look and step.look.behind == behind}
        firsts: dict[tuple[bool, ...], int] = {}
        return lambda number: firsts.setdefault(tuple(number in classes for classes in tested), number)

    def closure(self, threads: tuple[int, ...], before: int, after: int) -> tuple[list[_Step], bool]:
        """The steps that may read between these two classes, best first; and whether a match cut the list short."""
        readers, seen, pending = [], set(), list(reversed(threads))
        while pending and pending[-1] != _MATCH:
            number = pending.pop()
            if number not in seen:
                seen.add(number)
                then, classes, reads, look = step = self.steps[number]
                if reads:
                    readers.append(step)
                elif not look or ((before if look.behind else after) in classes) != look.negated:
                    pending += reversed(then)
        self.spend(len(seen))
        return readers, bool(pending)


def determinize(tree: Node, classes: CharacterClasses) -> Automaton:
    """The subset construction, with ordered subsets. A state also knows what lookbehind needs of the last character."""
    if len(classes) > MAX_CLASSES:
        raise NeedsBacktracking
    program = _Nfa(tree, classes)
    edge = len(classes)  # the class of what lies beyond the text
    behind, ahead = (list(map(program.representative(side), range(edge + 1))) for side in (True, False))
    states = Numbering[tuple[tuple[int, ...], int]]()
    states(((program.start,), behind[edge]))
    restart = [states(((program.start,), before)) for before in behind[:edge]]
    following, accepts = [], []
    for threads, before in states.found:
        closures = {after: program.closure(threads, before, after) for after in set(ahead)}
        accepts.append([closures[after][1] for after in ahead])
        for number in range(edge):
            readers = closures[ahead[number]][0]
            moved = tuple(dict.fromkeys([step.then[0] for step in readers if number in step.classes]))
            following.append(states((moved, behind[number])))
            program.spend(4 + len(readers))
    return Automaton(np.reshape(following, (-1, edge)).T.copy(), np.array(accepts).T.copy(), np.array(restart))
