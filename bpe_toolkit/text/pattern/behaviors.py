"""What Hugging Face's Split makes of a pattern's matches and the gaps between them."""

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit.errors import FormatError

# The region that a character lies in. An empty match is no region, but the gap after it is a new gap.
GAP, MATCH, OUTSIDE = range(3)
# What happens before a character: a word starts, or one ends, or both.
STARTS, ENDS = 1, 2
MARK_BITS = 2  # they are the lowest bits of a forward state


def marks_between(behavior: str, invert: bool) -> NDArray[np.uint16]:
    """[left, right, apart]: the marks where one region meets the next; `apart` if they lie in different segments."""
    delimiter, content = (GAP, MATCH) if invert else (MATCH, GAP)
    joins = {
        "Isolated": [],
        "Removed": [],
        "Contiguous": [(MATCH, MATCH)],
        "MergedWithPrevious": [(content, delimiter)],
        "MergedWithNext": [(delimiter, content)],
    }
    if behavior not in joins:
        raise FormatError(f"the split behavior {behavior!r} is unknown: use one of {', '.join(joins)}")
    kept = [content] if behavior == "Removed" else [GAP, MATCH]
    marks = np.zeros((3, 3, 2), np.uint16)
    marks[kept] |= ENDS
    marks[:, kept] |= STARTS
    for left, right in joins[behavior]:
        marks[left, right, 0] = 0
    return marks
