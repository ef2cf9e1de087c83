"""Chunks of files: raw bytes, which a worker reads, checks and parses into documents."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.json_lines import parse_json_lines
from bpe_toolkit.corpus.places import FileRange, LineError, Lines, Part
from bpe_toolkit.corpus.scan import first_invalid_byte, line_starts
from bpe_toolkit.corpus.sequences import parse_sequences
from bpe_toolkit.corpus.sources import UndecodableError
from bpe_toolkit.errors import CorpusError


@dataclass(frozen=True)
class FileChunk:
    """A stretch of one file, or several small files end to end.

    The layout says what a document is: "text" (a file), "lines", "sequences" (lines without their ends),
    "fasta", "fastq" or "jsonl".
    """

    content: FileRange | bytearray  # a bytearray is padded, and is parsed in place
    layout: str
    parts: Sequence[Part]
    key: str = "text"
    continues: bool = False
    unfinished: bool = False
    lines_before: int = 0  # for a bytearray: a range can count them if they are ever needed

    @property
    def size(self) -> int:
        return self.content.end - self.content.start if isinstance(self.content, FileRange) else len(self.content)

    def read(self) -> Block:
        data = self.content.read() if isinstance(self.content, FileRange) else np.frombuffer(self.content, np.uint8)
        size = len(data) - PADDING
        part_starts = np.array([*(part.start for part in self.parts), size])
        if (invalid := first_invalid_byte(data, part_starts)) is not None:
            part = self.parts[bisect_right(part_starts, invalid) - 1]
            raise UndecodableError.at(part.name, part.offset + invalid - part.start)

        lines = part_starts if self.layout == "text" else line_starts(data, size)
        if self.layout == "lines" and len(self.parts) > 1:
            lines = np.union1d(lines, part_starts)  # a file need not end in a line end
        firsts = np.arange(len(self.parts)) if self.layout == "text" else np.searchsorted(lines, part_starts[:-1])
        before = self.content if isinstance(self.content, FileRange) else self.lines_before
        origin = Lines(self.layout, self.parts, firsts, lines, before, self.continues)
        try:
            block = self._parse(
                data, lines, [int(first) for first, part in zip(firsts, self.parts, strict=True) if part.opens]
            )
        except LineError as error:
            raise CorpusError(f"{origin.line(error.line)}: {error.problem}") from None
        records = self.layout not in ("text", "lines")
        marked = [int(first) for first, part in zip(firsts, self.parts, strict=True) if part.opens and part.offset]
        return replace(
            block,
            continues=self.continues,
            unfinished=self.unfinished,
            origin=origin,
            framing=size - block.size,
            records=records,
            boms=() if records else marked,
        )

    def _parse(self, data: Bytes, lines: Int64s, openings: list[int]) -> Block:
        """Parsers leave in `lines` where the text of each line went."""
        if self.layout in ("text", "lines"):
            return Block(data, lines)
        if self.layout == "jsonl":
            return parse_json_lines(data, lines, self.key, openings)
        return parse_sequences(data, lines, self.layout, self.continues)
