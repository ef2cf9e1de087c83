"""What a pattern means, whichever syntax it was written in. Flags and anchors are already resolved."""

from typing import NamedTuple

from bpe_toolkit.text.unicode import Ranges


class CharClass(NamedTuple):
    """One character of a set."""

    ranges: Ranges


class Concat(NamedTuple):
    """The items, one after another."""

    items: tuple["Node", ...]


class Alternation(NamedTuple):
    """The first option that leads to a match."""

    items: tuple["Node", ...]


class Repeat(NamedTuple):
    """The item from `least` to `most` times: as often as possible, or if lazy as seldom."""

    item: "Node"
    least: int
    most: int | None
    lazy: bool = False


class Atomic(NamedTuple):
    """An atomic group: the first way in which the item matches, with no backtracking into it."""

    item: "Node"


class Look(NamedTuple):
    """Lookahead or lookbehind."""

    item: "Node"
    behind: bool = False
    negated: bool = False


class Capture(NamedTuple):
    """A numbered group."""

    item: "Node"


class Backreference(NamedTuple):
    """The text that a numbered group matched."""

    number: int


Node = CharClass | Concat | Alternation | Repeat | Atomic | Look | Capture | Backreference


def character_sets(node: Node) -> list[Ranges]:
    """Every set of characters in a tree, in order."""
    match node:
        case CharClass(ranges):
            return [ranges]
        case Concat(items) | Alternation(items):
            return [ranges for item in items for ranges in character_sets(item)]
        case Backreference():
            return []
    return character_sets(node.item)


def can_be_empty(node: Node) -> bool:
    """Whether a match may hold no character."""
    match node:
        case CharClass():
            return False
        case Concat(items):
            return all(map(can_be_empty, items))
        case Alternation(items):
            return any(map(can_be_empty, items))
        case Repeat(item, least):
            return least == 0 or can_be_empty(item)
        case Atomic(item) | Capture(item):
            return can_be_empty(item)
    return True


def unrolled_length(node: Node) -> int:
    """The number of nodes once counted repeats are written out: 4 for a{3}."""
    match node:
        case CharClass() | Backreference():
            return 1
        case Concat(items) | Alternation(items):
            return 1 + sum(map(unrolled_length, items))
        case Repeat(item, least, most):
            return 1 + unrolled_length(item) * (most or least + 1)
    return 1 + unrolled_length(node.item)
