"""Places in files: the range that a chunk reads, and the line that an error names."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s
from bpe_toolkit.corpus.block import BLOCK_SIZE, Block
from bpe_toolkit.corpus.scan import count_newlines
from bpe_toolkit.corpus.sources import unreadable
from bpe_toolkit.errors import CorpusError


class Part(NamedTuple):
    """The stretch of one file that a chunk holds."""

    name: str
    start: int  # in the chunk
    offset: int = 0  # in the file, byte order mark included
    opens: bool = True  # it is the beginning of the file


class FileRange(NamedTuple):
    path: str
    start: int
    end: int

    def read(self) -> Bytes:
        data = np.empty(self.end - self.start + PADDING, np.uint8)
        try:
            with Path(self.path).open("rb") as file:
                file.seek(self.start)
                size = file.readinto(data[:-PADDING].data)
        except OSError as error:
            raise unreadable(self.path, error) from error
        if self.start + size < self.end:
            raise CorpusError(f"{self.path}: it shrank while being read; run again when nothing is writing to it")
        return data

    def lines_before(self) -> int:
        starts = range(0, self.start, BLOCK_SIZE)
        earlier = (FileRange(self.path, start, min(start + BLOCK_SIZE, self.start)).read() for start in starts)
        return sum(count_newlines(data, len(data) - PADDING) for data in earlier)


class LineError(Exception):
    """A parser's complaint, with the index of the line in its chunk."""

    def __init__(self, line: int, problem: str) -> None:
        self.line, self.problem = line, problem


@dataclass(frozen=True)
class Lines:
    """The origin of a chunk's block."""

    layout: str
    parts: Sequence[Part]
    firsts: Int64s  # the first line of each part
    starts: Int64s  # where the text of each line starts in the block; in the "text" layout, that of each part
    before: FileRange | int
    continues: bool

    def line(self, index: int, further: int = 0) -> str:
        part = bisect_right(self.firsts, index) - 1
        before = self.before.lines_before() if isinstance(self.before, FileRange) else self.before
        return f"{self.parts[part].name}, line {before + index - self.firsts[part] + further + 1}"

    def name(self, block: Block, offset: int) -> str:
        return self.parts[bisect_right(self.firsts, self._index(offset)) - 1].name

    def locate(self, block: Block, offset: int) -> str:
        index = self._index(offset)
        text = block.data[self.starts[index] : offset].tobytes()
        if self.layout == "jsonl":
            return f"{self.line(index)}, byte {len(text)} of the text"
        further = text.count(b"\n")
        if self.continues and index == further == 0:
            return self.line(index)  # the line may have begun in another block
        column = len(text.rpartition(b"\n")[2].decode(errors="ignore")) + 1
        return f"{self.line(index, further)}, column {column}"

    def _index(self, offset: int) -> int:
        return bisect_right(self.starts[:-1], offset) - 1
