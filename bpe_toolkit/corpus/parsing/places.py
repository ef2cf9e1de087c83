"""Places in files: the range that a chunk reads, and the line or row that an error or a notice names."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s
from bpe_toolkit.corpus.block import BLOCK_SIZE, Block
from bpe_toolkit.corpus.opening.sources import Source
from bpe_toolkit.corpus.scan import NEWLINE, count_byte

_RELATIVE_LINE = re.compile(r"(.*), line (\d+) from byte (\d+)", re.DOTALL)


class FileRange(NamedTuple):
    """Bytes of a plain file, which the worker reads itself."""

    source: Source
    start: int
    end: int

    def read(self) -> Bytes:
        data = np.empty(self.end - self.start + PADDING, np.uint8)
        with self.source.open() as file:
            file.seek(self.start)
            file.readinto(data[:-PADDING].data)  # type: ignore[attr-defined]
        return data


class FilePart(NamedTuple):
    """The part of one file that a chunk holds."""

    name: str
    start: int  # in the chunk
    offset: int  # in the file, byte order mark included
    lines_before: int = 0  # not counted for a FileRange
    lost_bom: bool = False


class LinePlaces(NamedTuple):
    """Gives the file and line number, for messages, of each line of a chunk."""

    parts: Sequence[FilePart]
    firsts: Int64s  # the first line of each part
    range: FileRange | None

    def files(self, lines: Int64s) -> list[str]:
        return [self.parts[part].name for part in (np.searchsorted(self.firsts, lines, "right") - 1).tolist()]

    def locate(self, line: int, further: int = 0) -> str:
        """The file and the line's number, for an error. This may read all of the file before the chunk."""
        place = self.mention(line, further)
        return numbered_from_start(place, [self.range.source]) if self.range else place

    def mention(self, line: int, further: int = 0) -> str:
        """The same for a notice, at no cost: `numbered_from_start` completes the few that get shown."""
        index = bisect_right(self.firsts, line) - 1
        part = self.parts[index]
        place = f"{part.name}, line {part.lines_before + line - self.firsts[index] + further + 1}"
        return f"{place} from byte {self.range.start}" if self.range else place


def numbered_from_start(place: str, sources: Sequence[Source]) -> str:
    """A place from `LinePlaces.mention`, with its line counted from the start of the file."""
    if match := _RELATIVE_LINE.fullmatch(place):
        name, line, end = match[1], int(match[2]), int(match[3])
        if source := next((source for source in sources if source.name == name), None):
            for start in range(0, end, BLOCK_SIZE):
                data = FileRange(source, start, min(start + BLOCK_SIZE, end)).read()
                line += count_byte(data, len(data) - PADDING, NEWLINE)
            return f"{name}, line {line}"
    return place


class RowPlaces(NamedTuple):
    """Gives the file and number, for messages, of each row of a table or item of a JSON array."""

    file: str
    unit: str = "row"
    before: int = 0

    def files(self, rows: Int64s) -> list[str]:
        return [self.file] * len(rows)

    def locate(self, row: int) -> str:
        return f"{self.file}, {self.unit} {self.before + row + 1}"

    def mention(self, row: int) -> str:
        return self.locate(row)


class RecordOrigin(NamedTuple):
    """The origin of documents that were records."""

    places: LinePlaces | RowPlaces
    indices: Int64s  # each document's line or row

    def name(self, block: Block, offset: int) -> str:
        return self.places.files(self.indices[[block.document_at(offset)]])[0]

    def locate(self, block: Block, offset: int) -> str:
        document = block.document_at(offset)
        return f"{self.places.locate(int(self.indices[document]))}, byte {offset - block.starts[document]} of the text"


class TextOrigin(NamedTuple):
    """The origin of text whose every character has a line and a column."""

    places: LinePlaces
    data: Bytes
    starts: Int64s  # where the text of each line starts in the data; for whole files, that of each part
    continues: bool

    def name(self, block: Block, offset: int) -> str:
        return self.places.files(np.array([self._line_at(offset)]))[0]

    def locate(self, block: Block, offset: int) -> str:
        line = self._line_at(offset)
        text = self.data[self.starts[line] : offset].tobytes()
        further = text.count(b"\n")
        if self.continues and line == further == 0:
            return self.places.locate(line)  # the line may have begun in another block
        column = len(text.rpartition(b"\n")[2].decode(errors="ignore")) + 1
        return f"{self.places.locate(line, further)}, column {column}"

    def _line_at(self, offset: int) -> int:
        return bisect_right(self.starts[:-1], offset) - 1
