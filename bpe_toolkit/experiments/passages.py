"""A corpus as passages: its documents, with the long ones cut up, each known by a hash of its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Int64s
from bpe_toolkit._runtime.intrinsics import load64, mix
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.corpus.block import BASES, GAPS, RECORDS, Block, Chunk
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.excerpts import excerpts
from bpe_toolkit.corpus.strands import with_reverse_strands
from bpe_toolkit.notices import Notices

# Best first: between two lines of text, before a space, between any two characters.
_CUTS = [re.compile(cut) for cut in (rb"(?<=\n)[^\s]", rb"(?<=\n)[^\r\n]", rb"(?<!\s) ", rb"[^\x80-\xbf]")]
_BLOCK_SIZE = 1 << 20  # a block's end ends a passage, so tuning this would change what a seed holds out
_LARGE = 4 * _BLOCK_SIZE  # all corpora from this size up are cut alike


def chunks_of(corpus: Corpus, notices: Notices | None = None) -> Iterator[Chunk]:
    """A corpus in chunks that depend on no tokenizer and no number of threads."""
    return corpus.chunks(_find_cut, _BLOCK_SIZE, notices or Notices())


def _find_cut(text: bytes | memoryview, start: int = 1, end: int = 1 << 62) -> int | None:
    return next((match.start() for cut in _CUTS if (match := cut.search(text, start, end))), None)


@dataclass(frozen=True)
class PassageFinder:
    """Cuts blocks into passages, the units that are held out.

    A passage is a document; but one of over `longest` bytes is cut into passages of `length` bytes to twice that.
    """

    longest: int
    length: int
    seed: int

    @classmethod
    def of(cls, corpus: Corpus, seed: int) -> "PassageFinder":
        size = 0
        for chunk in chunks_of(corpus):
            if (size := size + chunk.read().size) >= _LARGE:
                break
        size = min(size, _LARGE)
        return cls(size // 4, max(size // 256, 16), seed % 2**63)

    def find(self, block: Block) -> tuple[Int64s, Int64s]:
        """Where the block's passages start, then its size; and their hashes."""
        long = np.diff(block.starts) > self.longest
        long[:1] |= block.continues
        long[-1:] |= block.unfinished
        cuts = [cut for index in np.flatnonzero(long).tolist() for cut in self._cuts(block, index)]
        starts = np.insert(block.starts, block.starts.searchsorted(cuts), cuts)
        return starts, self.hashes(block.data, starts)

    def hashes(self, data: Bytes, starts: Int64s) -> Int64s:
        hashes = np.empty(len(starts) - 1, np.int64)
        _hash(data, starts, self.seed, hashes)
        return hashes

    def _cuts(self, block: Block, document: int) -> Iterator[int]:
        at, end = block.starts[document : document + 2].tolist()
        while end - at > 2 * self.length:
            at = _find_cut(block.data.data, at + self.length, at + 2 * self.length) or at + self.length
            yield at


def select(block: Block, starts: Int64s, chosen: Bools, both_strands: bool) -> Block:
    """The chosen passages, each as a whole document, and on request followed by its reverse complement."""
    firsts, ends = starts[:-1][chosen], starts[1:][chosen]
    selected = excerpts(block, block.starts[:-1].searchsorted(firsts, "right") - 1, firsts, ends)
    # The block's counts of records and bases do not describe a part of it.
    found = {key: count for key, count in block.notices.found.items() if key not in (RECORDS, BASES, GAPS)}
    notices = replace(block.notices, found=found)
    selected = replace(selected, notices=notices, framing=block.consumed - selected.size, records=True)
    return with_reverse_strands(selected) if both_strands else selected


@kernel
def _hash(data: Bytes, starts: Int64s, seed: int, hashes: Int64s) -> None:
    """Never negative. Saved experiments are repeatable only as long as this stays as it is."""
    for passage in range(len(hashes)):
        start, end = starts[passage], starts[passage + 1]
        state = mix(seed ^ 0x4B33A62ED433D4A3, 0x2D358DCCAA6C78A5) + end - start
        for at in range(start, end, 8):
            word = load64(data, at) << 8 * max(at + 8 - end, 0)
            state = mix(state ^ word, 0x2D358DCCAA6C78A5) + state
        hashes[passage] = mix(state, 0x4B33A62ED433D4A3) & 0x7FFFFFFFFFFFFFFF
