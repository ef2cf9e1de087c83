"""A uniform sample of a stream of blocks.

All the text is laid end to end and divided into strata, and one window is taken at random from each. The edges of a
window slide forward to the start of a document if one is near, or else to a space, or else to a character. Both edges
slide by the same rule, so every byte has the same chance. Nothing depends on where blocks end.
"""

import random
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import offsets, padded
from bpe_toolkit.corpus.block import Block, Metadata
from bpe_toolkit.corpus.parsing.columns import pyarrow
from bpe_toolkit.notices import Notices

# Windows widen as the sample grows: a small one is still spread out, and a large one is mostly whole documents.
NARROWEST, WIDEST, GROWTH = 24, 1 << 16, 1 / 128
FRAME = 6  # text without spaces is cut at multiples of this, so that pairs and codons stay in step

_SPACE = re.compile(rb"[ \n]")
_CHARACTER = re.compile(rb"[^\x80-\xbf]")


class _SampleOrigin(NamedTuple):
    """The origin of a sampled block: one file name per document."""

    names: list[str]

    def name(self, block: Block, offset: int) -> str:
        return self.names[block.document_at(offset)]

    def locate(self, block: Block, offset: int) -> str:
        return f"the sample of {self.name(block, offset)}"


class Sampler:
    """Draws a uniform sample of a corpus. Each document, or part of one, in a window becomes a document of it."""

    def __init__(self, share: float, seed: int) -> None:
        self.taken = self.seen = 0
        self._edges = _edges(share, random.Random(seed))
        self._edge, self._reach = next(self._edges)
        self._inside = False
        self._opened = 0  # where the latest document of the earlier blocks began

    def blocks(self, blocks: Iterable[Block], block_size: int, notices: Notices) -> Iterator[Block]:
        texts: list[bytes] = []
        lengths: list[int] = []
        names: list[str] = []
        metadata: list[Metadata] = []
        emitted = 0
        for block in blocks:
            notices.update(block.notices)
            goes_on = self._inside and block.continues  # the last excerpt has more to come
            if block.metadata:
                characters = offsets(block.data[: block.size] & 0xC0 != 0x80)
            for start, end in self._windows(block):
                inner = block.starts[np.searchsorted(block.starts, start, "right") : np.searchsorted(block.starts, end)]
                sizes = np.diff(np.unique([start, *inner.tolist(), end])).tolist()
                if goes_on and start == 0 and block.starts[1] > 0:
                    lengths[-1] += sizes.pop(0)
                    first = end - sum(sizes)
                else:
                    first = start
                    if self.taken - emitted >= block_size:
                        yield _block(texts, lengths, names, metadata)
                        texts, lengths, names, metadata, emitted = [], [], [], [], self.taken
                texts.append(block.data[start:end].tobytes())
                starts = first + offsets(np.array(sizes, np.int64))[:-1]
                names += _names(block, starts.tolist())
                if block.metadata:
                    documents = np.searchsorted(block.starts[:-1], starts, "right") - 1
                    metadata.append(
                        block.metadata.take(documents, characters[starts] - characters[block.starts[documents]])
                    )
                lengths += sizes
                self.taken += end - start
            if len(block.starts) > 1 + block.continues:
                self._opened = self.seen + int(block.starts[-2])
            self.seen += block.size
        if texts:
            yield _block(texts, lengths, names, metadata)

    def _windows(self, block: Block) -> Iterator[tuple[int, int]]:
        position = 0
        while (edge := self._slide(block, position)) is not None:
            if self._inside and position < edge:
                yield position, edge
            position, self._inside = edge, not self._inside
            self._edge, self._reach = next(self._edges)
        if self._inside and position < block.size:
            yield position, block.size

    def _slide(self, block: Block, earliest: int) -> int | None:
        """The place in this block to which the next edge slides, if it lies in this block."""
        if (edge := self._edge - self.seen) >= block.size:
            return None
        starts = block.starts[int(block.continues) :]
        following = int(np.searchsorted(starts, edge))
        opened = int(starts[following - 1]) if following else self._opened - self.seen
        place, last_resort = int(starts[following]), edge + 2 * self._reach
        last_resort += (opened - last_resort) % FRAME
        for start, pattern in ((last_resort, _CHARACTER), (edge + self._reach, _SPACE)):
            if match := pattern.search(block.data.data, max(start, 0), place):
                place = match.start()
        return max(place, earliest) if place < block.size else None


def _edges(share: float, generator: random.Random) -> Iterator[tuple[int, int]]:
    """The start and the end of each window in turn, and how far each may slide to find a better place."""
    position = -generator.random() * NARROWEST / share
    while True:
        width = min(max(position * share * GROWTH, NARROWEST), WIDEST)
        start = position + generator.random() * (width / share - width)
        yield round(start), round(width)
        yield round(start + width), round(width)
        position += width / share


def _names(block: Block, starts: list[int]) -> list[str]:
    if not starts:
        return []
    first, last = block.origin.name(block, starts[0]), block.origin.name(block, starts[-1])
    return [first] * len(starts) if first == last else [block.origin.name(block, at) for at in starts]


def _block(texts: list[bytes], lengths: list[int], names: list[str], metadata: list[Metadata]) -> Block:
    joined = _concatenated(metadata) if metadata else None
    return Block(padded(*texts), offsets(np.array(lengths)), origin=_SampleOrigin(names), records=True, metadata=joined)


def _concatenated(parts: list[Metadata]) -> Metadata:
    names, positions = [name for part in parts for name in part.names], np.concatenate([it.positions for it in parts])
    columns = None if parts[0].columns is None else pyarrow().concat_tables(part.columns for part in parts)
    return Metadata(names, positions, columns)
