"""Where each token lies in its text, counted and trimmed as Hugging Face's offsets are."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Matrix, Uint32s, Unsigned
from bpe_toolkit._runtime.collector import collection_paused
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.model import Component, Model
from bpe_toolkit.text.edges import WHITESPACE

_BLANKS = "Ġ" + "".join(sorted(WHITESPACE))  # with the character that stands for a space in a byte-level vocabulary


class Token(NamedTuple):
    """A token and its span. `text` is as in the vocabulary, such as "Ġcat"; it came from `original[start:end]`."""

    id: int
    text: str
    start: int
    end: int


def tokens_of(ids: list[int], texts: Iterable[str], starts: Iterable[int], ends: Iterable[int]) -> list[Token]:
    """A Token for each id."""
    with collection_paused():  # and Token(...) would run Python code for each
        return list(map(tuple.__new__, repeat(Token), zip(ids, texts, starts, ends, strict=False)))


def localize(spans: Matrix[Int64s], starts: Int64s, block: Block, characters: bool) -> int:
    """Change byte ranges in a block to ranges within each document. Returns the length of the last document.

    Document i has spans[starts[i] : starts[i + 1]]. In "é!", bytes 2 to 3 are characters 1 to 2.
    """
    counts = np.empty(len(block.data), np.uint32)
    return _localize(spans, starts, block.data, block.starts, characters, counts)


@kernel
def _localize(
    spans: Matrix[Int64s], starts: Int64s, data: Bytes, documents: Int64s, characters: bool, counts: Uint32s
) -> int:
    count = 0
    for document in range(len(documents) - 1):
        count = 0
        for position in range(documents[document], documents[document + 1]):
            counts[position] = count
            count += (data[position] & 0xC0 != 0x80) | (not characters)
        counts[documents[document + 1]] = count
        for token in range(starts[document], starts[document + 1]):
            spans[token, 0] = counts[spans[token, 0]]
            spans[token, 1] = counts[spans[token, 1]]
    return count


class Trimmer:
    """Moves the ends of each span past the blanks that its token starts and ends with."""

    def __init__(self, model: Model, tokens: dict[int, str], steps: list[Component]) -> None:
        self._steps = steps
        self._margins = np.zeros((2, model.id_limit), np.int32)
        self._margins[:, list(tokens)] = _margins(list(tokens.values()))
        self._swallowing = [token.id for token in model.added_tokens if token.lstrip or token.rstrip]

    def trim(self, spans: Int64s, ids: Unsigned, starts: Int64s, firsts: Int64s, texts: Sequence[str | bytes]) -> None:
        """Trim in place. Text i has the tokens from starts[i]; truncation keeps those from firsts[i]."""
        margins = self._margins.take(ids, axis=1)
        if self._swallowing and len(found := np.flatnonzero(np.isin(ids, self._swallowing, kind="table"))):
            places = zip((starts.searchsorted(found, "right") - 1).tolist(), spans[found].tolist(), strict=True)
            matches = [texts[text][start:end] for text, (start, end) in places]
            margins[:, found] = _margins([m if isinstance(m, str) else m.decode("ascii", "replace") for m in matches])
        leading, trailing = margins
        start, end = spans.T
        for step in self._steps:
            moved = leading
            if step["add_prefix_space"]:  # then a lone space before the first token may be none of the text's own
                first = start == 0
                first[firsts[firsts < len(ids)]] = True
                moved = np.where(first & (leading == 1), 0, leading)
            np.minimum(start + moved, end, out=start)
            np.maximum(end - trailing, start, out=end, where=end >= trailing)


def _margins(tokens: list[str]) -> list[list[int]]:
    """The number of blanks at the start of each token, and at the end of each."""
    return [[len(token) - len(strip(token, _BLANKS)) for token in tokens] for strip in (str.lstrip, str.rstrip)]
