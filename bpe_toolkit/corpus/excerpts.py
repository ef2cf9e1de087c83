"""New blocks from ranges of the text of others."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, offsets
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.corpus.block import Block, FindCut
from bpe_toolkit.corpus.cuts import chunk_extents
from bpe_toolkit.corpus.scan import count_characters
from bpe_toolkit.corpus.texts import groups


class ExcerptOrigin(NamedTuple):
    """The origin of text that was copied from another block."""

    source: Block  # only its starts and its origin are used
    starts: Int64s  # where each document was in it

    def name(self, block: Block, offset: int) -> str:
        return self.source.origin.name(self.source, self._offset_in_source(block, offset))

    def locate(self, block: Block, offset: int) -> str:
        return self.source.locate(self._offset_in_source(block, offset))

    def _offset_in_source(self, block: Block, offset: int) -> int:
        document = block.document_at(offset)
        return int(self.starts[document] + offset - block.starts[document])


def gather(data: Bytes, starts: Int64s, ends: Int64s) -> tuple[Bytes, Int64s]:
    """These ranges of the data end to end, padded, and where each starts."""
    places = offsets(ends - starts)
    out = np.empty(places[-1] + PADDING, np.uint8)
    _copy_ranges(data, starts, ends, out)
    return out, places


def excerpts(block: Block, documents: Int64s, starts: Int64s, ends: Int64s, moved: Int64s | int = 0) -> Block:
    """A block of these ranges, one from each of these documents. `moved` is added to their positions in the source."""
    source = Block(np.empty(0, np.uint8), block.starts, origin=block.origin)  # its text may be a chromosome
    return Block(
        *gather(block.data, starts, ends),
        origin=ExcerptOrigin(source, starts),
        records=block.records,
        headers=None if block.headers is None else [block.headers[i] for i in documents.tolist()],
        reverse=None if block.reverse is None else block.reverse[documents],
        metadata=block.metadata and block.metadata.take(documents, moved),
    )


def split_block(block: Block, find_cut: FindCut, block_size: int) -> Iterator[Block]:
    """A block of whole documents as blocks of about block_size, if it is far larger."""
    if block.size <= 2 * block_size:
        yield block
        return
    parts = _parts(block, find_cut, block_size)
    yield replace(next(parts), notices=block.notices, framing=block.framing, boms=block.boms)
    yield from parts


def _parts(block: Block, find_cut: FindCut, block_size: int) -> Iterator[Block]:
    starts = block.starts
    is_reverse = np.zeros(len(starts), np.bool_) if block.reverse is None else np.append(block.reverse, False)
    is_long = np.diff(starts) > 2 * block_size
    # The two strands of a record stay in one block, unless they are long enough to be cut.
    units = np.flatnonzero(~(is_reverse & np.append(~is_long, False)))
    for low, high in (units[[low, high]] for low, high in groups(starts[units], block_size)):
        if is_long[low]:
            yield from _long_document(block, int(low), find_cut, block_size)
        else:
            yield excerpts(block, np.arange(low, high), starts[low:high], starts[low + 1 : high + 1])


def _long_document(block: Block, document: int, find_cut: FindCut, block_size: int) -> Iterator[Block]:
    first, last = block.starts[document : document + 2].tolist()
    text, name = block.data[first:last], block.origin.name(block, first)
    direction = -1 if block.reverse is not None and block.reverse[document] else 1
    characters = 0
    for extent in chunk_extents(lambda at, size: text[at : at + size].tobytes(), "text", find_cut, block_size, name):
        start, end = first + extent.start, last if extent.end is None else first + extent.end
        part = excerpts(block, np.array([document]), np.array([start]), np.array([end]), direction * characters)
        yield replace(part, continues=extent.continues, unfinished=extent.unfinished)
        if block.metadata:
            characters += count_characters(block.data, start, end)


@kernel
def _copy_ranges(data: Bytes, starts: Int64s, ends: Int64s, out: Bytes) -> None:
    place = 0
    for k in range(len(starts)):
        place = copy_range(data, starts[k], ends[k], out, place)


@inline
def copy_range(data: Bytes, start: int, end: int, out: Bytes, place: int) -> int:
    """Copy data[start:end] to this place in `out`, and return the place after it."""
    for i in range(end - start):
        out[place + i] = data[start + i]
    return place + end - start
