"""Cutting words down to their runs of chosen Unicode scripts, for `extend --script`."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bpe_toolkit.errors import OptionError
from bpe_toolkit.text import unicode
from bpe_toolkit.text.pattern.compiled import Pattern, compile_pattern
from bpe_toolkit.training.counting.word_counter import WordCounter
from bpe_toolkit.training.counting.word_counts import WordCounts

_WINDOW = 1 << 24  # bytes of words split at a time, since a pattern's positions have 32 bits


def script_pattern(scripts: Sequence[str]) -> Pattern:
    """A run of the scripts, with the space before it and the marks and modifiers, such as ー, that scripts share."""
    for name in scripts:
        try:
            unicode.ranges(str(name).replace("@", "?"))  # names with an @ are not Unicode's
        except KeyError:
            raise OptionError(f"{name!r} is not a Unicode script; give a name such as Cyrillic, Han or Thai") from None
    letters = "".join(rf"\p{{{name}}}" for name in scripts)
    return compile_pattern(rf"[ ▁]?[{letters}][{letters}\p{{M}}\p{{Lm}}]*")


def runs_of(pattern: Pattern, words: WordCounts) -> WordCounts:
    """The pattern's matches in the words, as words."""
    order, runs = np.argsort(words.starts), WordCounter()
    starts, ends, counts = words.starts[order], words.ends[order], words.counts[order]
    cuts = np.union1d(starts.searchsorted(range(0, len(words.data), _WINDOW)), [len(starts)])
    for first, last in pairwise(cuts.tolist()):
        base = starts[first]
        data = words.data[base:]
        low, high = ((edges[first:last] - base).astype(np.uint32) for edges in (starts, ends))
        found = pattern.split(data, low, high, "Removed", invert=True)
        runs.add(data, *found, counts[first + low.searchsorted(found[0], "right") - 1])
    return runs.take()
