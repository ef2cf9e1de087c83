"""Strings in memory, as chunks. The GIL is held throughout, so loops over items are left to C wherever they can be."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, offsets, padded
from bpe_toolkit.corpus.block import Block, Chunk, FindCut, Numbered
from bpe_toolkit.corpus.cuts import spans
from bpe_toolkit.corpus.scan import characters_to_bytes
from bpe_toolkit.errors import CorpusError, OptionError

_LIST_SLICE = 1 << 17
_SHORT = 200  # texts below this mean length are cheaper to join first and encode once
_REMEDIES = {
    "dict": "give one column, as in data['text']",
    "list": "give strings, one per document; itertools.chain.from_iterable joins batches",
    "StringScalar": "give an Arrow column as column.to_pylist()",
}


@dataclass(frozen=True)
class TextChunk:
    """A chunk of whole strings."""

    items: Sequence[Any]
    starts: Int64s  # in the items' own units, characters or bytes
    first: int

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    def read(self) -> Block:
        try:
            block = pack(self.items, self.starts)
        except (TypeError, UnicodeEncodeError):
            parts = [_as_bytes(item, number) for number, item in enumerate(self.items, self.first)]
            block = Block(padded(*parts), starts_of(parts))
        return replace(block, origin=Numbered(numbers=range(self.first, self.first + len(self.items))), records=True)


def check_texts(texts: object) -> None:
    """Refuse what would be iterated as something other than its documents."""
    kind = type(texts).__name__
    if isinstance(texts, str | bytes | bytearray) or not (isinstance(texts, Iterable) or hasattr(texts, "__getitem__")):
        raise OptionError(f"expected a list or iterator of texts, not {kind}: write [text] for one")
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):  # iterating would give the columns' names
        raise OptionError(f"expected texts, not a whole {kind}: give one column, as in data['text']")


def pack(texts: Sequence[str], starts: Int64s) -> Block:
    """Strings as a block, given starts_of(texts)."""
    if starts[-1] > _SHORT * len(texts):
        parts = list(map(str.encode, texts))
        return Block(padded(*parts), starts_of(parts))
    encoded = "".join(texts).encode()
    data = padded(encoded)
    if len(encoded) != starts[-1]:
        starts = starts.copy()
        characters_to_bytes(data, len(encoded), starts)
    return Block(data, starts)


def starts_of(items: Sequence[Any]) -> Int64s:
    return offsets(np.fromiter(map(len, items), np.int64, len(items)))


def text_chunks(texts: Iterable[Any], find_cut: FindCut, block_size: int) -> Iterator[Chunk]:
    first = 0
    for items in batches(texts, block_size):
        try:
            starts = starts_of(items)
        except TypeError:
            starts = starts_of([_as_bytes(item, number) for number, item in enumerate(items, first)])
        for low, high in groups(starts, block_size):
            if starts[high] - starts[low] > 2 * block_size:
                document = _as_bytes(items[low], first + low)
                yield from long_document(
                    document, Numbered(numbers=range(first + low, first + high)), find_cut, block_size
                )
            else:
                yield TextChunk(items[low:high], starts[low : high + 1] - starts[low], first + low)
        first += len(items)


def batches(texts: Iterable[Any], block_size: int) -> Iterator[Sequence[Any]]:
    """Slices of a list, which is in memory already; from anything else, no more than a block's worth at a time."""
    if isinstance(texts, list | tuple):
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


def long_document(text: bytes | memoryview, origin: Numbered, find_cut: FindCut, block_size: int) -> Iterator[Block]:
    view = memoryview(text)
    name = f"{origin.file}, {origin.unit} {origin.numbers[0]}".removeprefix(", ")
    for span in spans(lambda at, size: bytes(view[at : at + size]), "text", find_cut, block_size, name):
        part = view[span.start : span.end]
        place = replace(origin, earlier=span.start)
        yield Block(padded(part), np.array([0, len(part)]), span.continues, span.unfinished, origin=place, records=True)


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
