"""One chunk of a corpus encoded, by the same function on threads or on any executor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Unsigned
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.encoding.compiled_model import CompiledModel
from bpe_toolkit.encoding.encoder import Encoder
from bpe_toolkit.token_files.decimals import write_decimals


class Piece(NamedTuple):
    """What became of one block."""

    data: Unsigned  # the ids, or their decimal text
    tokens: int
    starts: Int64s  # of the documents that begin here
    unknown: int
    records: bool
    boms: Sequence[int]


@dataclass(frozen=True)
class ChunkEncoder:
    """Picklable. Every document gets the ids `before` and `after` it."""

    compiled: CompiledModel
    unknown: str
    split_special_tokens: bool
    before: list[int]
    after: list[int]
    decimals: bool
    threads: int = 1  # for a word that is a chromosome

    @property
    def encoder(self) -> Encoder:
        return self.compiled.encoder(self.unknown == "drop", self.split_special_tokens)

    def encode(self, block: Block) -> Piece:
        ids, starts, unknown, _ = self.encoder.encode(block, threads=self.threads)
        if self.before or self.after:
            ids, starts = self._surround(ids, starts, block)
        data = write_decimals(ids, starts, block.unfinished) if self.decimals else ids
        opened = starts[int(block.continues) : -1]
        return Piece(data, len(ids), opened, unknown, block.records, block.boms)

    def _surround(self, ids: Unsigned, starts: Int64s, block: Block) -> tuple[Unsigned, Int64s]:
        documents, before, after = len(starts) - 1, len(self.before), len(self.after)
        places = np.repeat(np.stack((starts[:-1], starts[1:]), axis=1), (before, after), axis=1).ravel()
        values = np.tile(np.array(self.before + self.after, ids.dtype), documents)
        # A document that is cut over blocks is opened by the first of them, and closed by the last.
        first, last = before * block.continues, len(values) - after * block.unfinished
        added = np.clip(np.arange(documents + 1) * (before + after), first, last) - first
        return np.insert(ids, places[first:last], values[first:last]), starts + added
