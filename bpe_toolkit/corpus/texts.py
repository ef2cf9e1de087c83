"""Strings in memory, as chunks. Kernels read the strings in place, so the GIL is held only to slice the list."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, padded, starts_of
from bpe_toolkit._runtime.cpython import object_layout
from bpe_toolkit._runtime.strings import UNREADABLE, measure_strings, write_strings
from bpe_toolkit.corpus.block import Block, Chunk, FindCut, NumberedOrigin
from bpe_toolkit.corpus.cuts import chunk_extents
from bpe_toolkit.errors import CorpusError, OptionError

_LIST_SLICE = 1 << 17
_REMEDIES = {
    "dict": "give one column, as in data['text']",
    "list": "give strings, one per document; itertools.chain.from_iterable joins batches",
    "StringScalar": "give an Arrow column as column.to_pylist()",
}


class TextChunk(NamedTuple):
    """A chunk of whole strings."""

    items: list[Any]  # its own, since a kernel reads it without the GIL
    size: int  # in the items' own units, characters or bytes
    first: int  # the number of the first

    def read(self) -> Block:
        origin = NumberedOrigin(range(self.first, self.first + len(self.items)))
        return Block(*self._joined(), origin=origin, records=True)

    def _joined(self) -> tuple[Bytes, Int64s]:
        layout, starts = object_layout(), np.empty(len(self.items) + 1, np.int64)
        if (most := measure_strings(layout, self.items, starts)) != UNREADABLE:
            data = np.empty(most + PADDING, np.uint8)
            if (size := write_strings(layout, self.items, data, starts)) != UNREADABLE:
                return data[: size + PADDING], starts
        parts = [_as_bytes(item, number) for number, item in enumerate(self.items, self.first)]
        return padded(*parts), starts_of(parts)


def check_texts(texts: object) -> None:
    """Refuse what would be iterated as something other than its documents."""
    kind = type(texts).__name__
    if isinstance(texts, str | bytes | bytearray) or not (isinstance(texts, Iterable) or hasattr(texts, "__getitem__")):
        raise OptionError(f"expected a list or iterator of texts, not {kind}: write [text] for one")
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):  # iterating would give the columns' names
        raise OptionError(f"expected texts, not a whole {kind}: give one column, as in data['text']")


def text_chunks(texts: Iterable[Any], find_cut: FindCut, block_size: int) -> Iterator[Chunk]:
    """Chunks of about block_size, with each text as a document. Only a very long one is cut."""
    first = 0
    for items in batches(texts, block_size):
        starts = np.empty(len(items) + 1, np.int64)
        if measure_strings(object_layout(), items, starts) == UNREADABLE:
            items = [_as_bytes(item, number) for number, item in enumerate(items, first)]
            starts = starts_of(items)
        for low, high in groups(starts, block_size):
            if starts[high] - starts[low] > 2 * block_size:
                yield from _long_document(_as_bytes(items[low], first + low), first + low, find_cut, block_size)
            else:
                yield TextChunk(items[low:high], starts.item(high) - starts.item(low), first + low)
        first += len(items)


def batches(texts: Iterable[Any], block_size: int) -> Iterator[list[Any]]:
    """Slices of a list, which is in memory already; from anything else, no more than a block's worth at a time."""
    if type(texts) is list:
        yield from (texts[start : start + _LIST_SLICE] for start in range(0, len(texts), _LIST_SLICE))
        return
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1 if isinstance(text, (str, bytes, bytearray)) else block_size
        if size >= block_size:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def groups(starts: Int64s, block_size: int) -> Iterator[tuple[int, int]]:
    """Ranges of documents that fit in block_size. A document that does not is alone in its range."""
    low = 0
    while low < len(starts) - 1:
        high = max(int(np.searchsorted(starts, starts[low] + block_size, "right")) - 1, low + 1)
        yield low, high
        low = high


def _long_document(text: bytes, number: int, find_cut: FindCut, block_size: int) -> Iterator[Block]:
    """One document as several blocks."""
    for extent in chunk_extents(
        lambda at, size: text[at : at + size], "text", find_cut, block_size, f"document {number}"
    ):
        part, origin = (
            memoryview(text)[extent.start : extent.end],
            NumberedOrigin(range(number, number + 1), extent.start),
        )
        starts = np.array([0, len(part)])
        yield Block(padded(part), starts, extent.continues, extent.unfinished, origin=origin, records=True)


def _as_bytes(item: object, number: int) -> bytes:
    if isinstance(item, bytes | bytearray):
        return bytes(item)
    if not isinstance(item, str):
        remedy = _REMEDIES.get(type(item).__name__.removeprefix("Large"), "give strings, one per document")
        raise CorpusError(f"document {number} is {type(item).__name__}, not text: {remedy}")
    try:
        return item.encode()
    except UnicodeEncodeError as error:
        raise CorpusError(
            f"document {number}, position {error.start}: U+{ord(item[error.start]):04X} is a lone surrogate, "
            "which UTF-8 cannot hold; remove or replace it"
        ) from None
