"""The unit of work: about a megabyte of documents in one buffer."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s

BLOCK_SIZE = 1 << 20

# Given a window from the middle of a document: an index where it may be cut without changing its words, if any.
FindCut = Callable[[bytes], int | None]


@dataclass(frozen=True)
class Block:
    """Document i is data[starts[i] : starts[i + 1]]. The data is writable and ends in PADDING spare bytes."""

    data: Bytes
    starts: Int64s = field(default_factory=lambda: np.zeros(1, np.int64))
    continues: bool = False  # the first document began in the block before
    unfinished: bool = False  # the last document goes on in the block after
    skipped: Counter[str] = field(default_factory=Counter)  # what the reader left out, by reason

    def locate(self, offset: int) -> str:
        """Where data[offset] came from, in words for an error message."""
        document = int(np.searchsorted(self.starts, offset, "right")) - 1
        return f"document {document}, byte {offset - self.starts[document]}"


class Shard(Protocol):
    """A picklable recipe for one block, so that workers do the reading."""

    def read(self) -> Block: ...
