"""Sets of characters, and the classes of Unicode 16 as `tokenizers` 0.23 sees them.

They are frozen in unicode.txt (by scripts/freeze_unicode.py), so that ids never change with the version of Python.
"""

import functools
from bisect import bisect_left
from itertools import chain
from pathlib import Path

Ranges = tuple[tuple[int, int], ...]  # (first, last) code points: ascending, and never touching

LAST_CODE_POINT = 0x10FFFF
ANY: Ranges = ((0, LAST_CODE_POINT),)


@functools.cache
def _entries() -> dict[str, bytes]:
    lines = (line.partition(b": ") for line in Path(__file__).with_suffix(".txt").read_bytes().split(b"\n"))
    return {name: value for names, _, value in lines for name in names.decode().split()}


def _items(name: str) -> list[str]:
    return _entries()[name].decode().split()


@functools.lru_cache(maxsize=256)
def ranges(name: str) -> Ranges:
    r"""A general category, script or property, named as in \p{...}; KeyError if unknown.

    ranges("Zl") is ((0x2028, 0x2028),). Besides, "@word" is \w in a pattern ("Word" is \w within brackets), and
    other names that start with @, such as "@digits" and "@accents", are the sets of Hugging Face's pipeline steps.
    """
    spans = (span.split("-") for span in _items(_loose(name)))
    return tuple((int(span[0], 16), int(span[-1], 16)) for span in spans)


def _loose(name: str) -> str:
    return name if name.startswith("@") else name.lower().replace("_", "").replace("-", "").replace(" ", "")


def of(characters: str) -> Ranges:
    """of("abd") is ((97, 98), (100, 100))."""
    return union(tuple((point, point) for point in map(ord, characters)))


def members(spans: Ranges) -> str:
    """The reverse of `of`."""
    return "".join(chr(point) for first, last in spans for point in range(first, last + 1))


def union(*sets: Ranges) -> Ranges:
    merged: list[tuple[int, int]] = []
    for first, last in sorted(chain(*sets)):
        if not merged or first > merged[-1][1] + 1:
            merged.append((first, last))
        elif last > merged[-1][1]:
            merged[-1] = merged[-1][0], last
    return tuple(merged)


def complement(spans: Ranges) -> Ranges:
    firsts = [0, *(last + 1 for _, last in spans)]
    lasts = [*(first - 1 for first, _ in spans), LAST_CODE_POINT]
    return tuple((first, last) for first, last in zip(firsts, lasts, strict=True) if first <= last)


def intersection(*sets: Ranges) -> Ranges:
    return complement(union(*map(complement, sets))) if len(sets) > 1 else sets[0]


def contains(spans: Ranges, point: int) -> bool:
    index = bisect_left(spans, (point + 1,))
    return index > 0 and point <= spans[index - 1][1]


def is_in(name: str, character: str) -> bool:
    return contains(ranges(name), ord(character))


def ignoring_case(spans: Ranges) -> Ranges:
    """The set with every other case of its letters, by simple case folding: k brings K and the Kelvin sign."""
    letters, groups = _cases()
    found = (groups[bisect_left(letters, chr(first)) : bisect_left(letters, chr(last) + "\0")] for first, last in spans)
    return union(spans, of("".join(group for some in found for group in some)))


@functools.cache
def _cases() -> tuple[list[str], list[str]]:
    """Every letter that has another case, in order; and for each, all of its cases."""
    groups = {letter: group for group in _items("@cases") for letter in group}
    return (letters := sorted(groups)), [groups[letter] for letter in letters]


def lowercase(character: str) -> str:
    return _lowercase().get(character, character)


@functools.cache
def _lowercase() -> dict[str, str]:
    return {group[0]: group[1:] for group in _items("@lowercase")}


def as_class(spans: Ranges) -> str:
    """The set in the syntax of a pattern."""
    members = (rf"\x{{{first:X}}}" + (rf"-\x{{{last:X}}}" if last > first else "") for first, last in spans)
    return f"[{''.join(members)}]"
