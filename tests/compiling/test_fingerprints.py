"""An edit changes a kernel's fingerprint exactly if it may change the machine code."""

import pytest

from kernel_compiler.fingerprints import fingerprint

SOURCE = '''
import types
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.compiled import inline, instruction, llvm, subroutine

STEP, UNUSED = 3, 100
TABLE = np.arange(5000)
RECORD = np.dtype([("a", "i8"), ("b", "i4")])
other = types.ModuleType("other")
other.LIMIT = 9


class Point(NamedTuple):
    x: int
    y: int


@instruction(size=8)
def raw(value: int) -> int:
    return llvm("ret i64 %value")


@inline
def step(value, scale=2):
    return value * scale + STEP + TABLE[value] + other.LIMIT + raw(value)


def plain():
    return "python"


def kernel(value):
    """Says what it does."""
    return Point(step(value), np.int64(1)).x, RECORD
'''


def fingerprint_of(source):
    names = {"__name__": "toy"}
    exec(source, names)
    return fingerprint(names["kernel"])


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("Says what it does.", "Says more.\n\n", False),
        ("    return value * scale", '    """A new docstring."""  # and a comment\n    return value * scale', False),
        ('"python"', '"other"', False),
        ("3, 100", "3, 101", False),
        ("3, 100", "4, 100", True),
        ("3, 100", "3.0, 100", True),
        ("value * scale", "value + scale", True),
        ("scale=2", "scale=3", True),
        ("np.arange(5000)", "np.arange(5000); TABLE[2500] = 0", True),
        ('"i4"', '"u4"', True),
        ("LIMIT = 9", "LIMIT = 8", True),
        ("    x: int\n    y: int", "    y: int\n    x: int", True),
        ("np.int64", "np.uint64", True),
        ("ret i64 %value", "ret i64 0", True),
        ("size=8", "size=4", True),
        ("@inline", "@subroutine", True),
    ],
)
def test_edits(old, new, matters):
    assert old in SOURCE
    assert (fingerprint_of(SOURCE.replace(old, new)) != fingerprint_of(SOURCE)) == matters
