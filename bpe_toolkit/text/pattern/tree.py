"""What a pattern means, whichever syntax it was written in. Flags and anchors are already spelled out."""

from typing import NamedTuple

from bpe_toolkit.text.unicode import Ranges


class OneOf(NamedTuple):
    """One character of a set."""

    ranges: Ranges


class Series(NamedTuple):
    items: tuple["Node", ...]


class Choice(NamedTuple):
    """The first option that leads to a match."""

    items: tuple["Node", ...]


class Repeat(NamedTuple):
    item: "Node"
    least: int
    most: int | None
    lazy: bool = False


class Atomic(NamedTuple):
    """The first way in which the item matches, never given back."""

    item: "Node"


class Look(NamedTuple):
    """Lookahead or lookbehind."""

    item: "Node"
    behind: bool = False
    negated: bool = False


class Capture(NamedTuple):
    item: "Node"


class Backreference(NamedTuple):
    number: int


Node = OneOf | Series | Choice | Repeat | Atomic | Look | Capture | Backreference


def character_sets(node: Node) -> list[Ranges]:
    """Every set of characters in a tree, in order."""
    match node:
        case OneOf(ranges):
            return [ranges]
        case Series(items) | Choice(items):
            return [ranges for item in items for ranges in character_sets(item)]
        case Backreference():
            return []
    return character_sets(node.item)


def can_be_empty(node: Node) -> bool:
    match node:
        case OneOf():
            return False
        case Series(items):
            return all(map(can_be_empty, items))
        case Choice(items):
            return any(map(can_be_empty, items))
        case Repeat(item, least):
            return least == 0 or can_be_empty(item)
        case Atomic(item) | Capture(item):
            return can_be_empty(item)
    return True


def unrolled_length(node: Node) -> int:
    """The number of nodes once counted repeats are written out: 4 for a{3}."""
    match node:
        case OneOf() | Backreference():
            return 1
        case Series(items) | Choice(items):
            return 1 + sum(map(unrolled_length, items))
        case Repeat(item, least, most):
            return 1 + unrolled_length(item) * (most or least + 1)
    return 1 + unrolled_length(node.item)
