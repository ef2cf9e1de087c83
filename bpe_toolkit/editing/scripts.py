"""Cutting words down to their runs of chosen Unicode scripts, for `extend --script`."""

from collections.abc import Sequence

from bpe_toolkit.errors import OptionError
from bpe_toolkit.text import unicode
from bpe_toolkit.text.pattern.compiled import Pattern, compile_pattern
from bpe_toolkit.training.counting.word_counter import WordCounter
from bpe_toolkit.training.counting.word_counts import WordCounts

_BATCH_SIZE = 1 << 24  # bytes of words split at a time, since a pattern's positions have 32 bits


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
    runs = WordCounter()
    for data, starts, ends, counts in words.batches(_BATCH_SIZE):
        found = pattern.split(data, starts, ends, "Removed", invert=True)
        runs.add(data, *found, counts[starts.searchsorted(found[0], "right") - 1])
    return runs.take()
