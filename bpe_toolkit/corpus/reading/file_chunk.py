"""Chunks of files: raw bytes, which a worker reads, checks and parses into documents."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.opening.sources import UndecodableError
from bpe_toolkit.corpus.parsing.places import FilePart, FileRange, LinePlaces, RecordOrigin, TextOrigin
from bpe_toolkit.corpus.parsing.records import ContinuedDocument, Problems, finish_records, metadata, note_empty, report
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.corpus.scan import first_invalid_byte, line_starts

if TYPE_CHECKING:
    from bpe_toolkit.corpus.parsing.csv_rows import Dialect
    from bpe_toolkit.corpus.parsing.json_array import JsonRecords


class FileChunk(NamedTuple):
    """A range of one file, or several small files end to end. `detection.py` lists the layouts."""

    content: FileRange | bytearray  # a bytearray is padded, and is parsed in place
    layout: str
    parts: Sequence[FilePart]
    settings: ReadSettings
    stored: int  # its share of the files' bytes as they are stored
    continued: ContinuedDocument | None = None  # if its first document began in the chunk before
    unfinished: bool = False
    dialect: "Dialect | None" = None  # of CSV
    items: "JsonRecords | None" = None  # of a JSON array, which take the place of lines

    @property
    def size(self) -> int:
        return self.content.end - self.content.start if isinstance(self.content, FileRange) else len(self.content)

    def read(self) -> Block:
        file_range = self.content if isinstance(self.content, FileRange) else None
        data = file_range.read() if file_range else np.frombuffer(self.content, np.uint8)  # type: ignore[arg-type]
        size = len(data) - PADDING
        part_starts = np.array([*(part.start for part in self.parts), size])
        if self.layout == "text" or self.items:
            lines, firsts = self.items.starts if self.items else part_starts, np.arange(len(self.parts))
        else:
            lines = line_starts(data, size)
            if self.layout == "lines" and len(self.parts) > 1:
                lines = np.sort(np.append(lines, part_starts))  # a file need not end in a line end
                lines = lines[np.diff(lines, prepend=-1) > 0]
            firsts = np.searchsorted(lines, part_starts[:-1])
        problems = self._check_utf8(data, lines, part_starts)
        block = self._parse(data, lines, LinePlaces(self.parts, firsts, file_range), problems)
        if block.metadata and block.continues and self.continued:
            block.metadata.positions[0] = self.continued.position
        return finish_records(replace(block, framing=self.stored - block.size), self.settings)

    def _check_utf8(self, data: Bytes, lines: Int64s, part_starts: Int64s) -> Problems:
        """The lines that are not UTF-8, if they may be skipped. They are left as ASCII, for the parser."""
        problems, start = {}, 0
        found = first_invalid_byte(data, part_starts)
        while found is not None:
            invalid = start + found
            if self.layout == "text" or not self.settings.skips_errors:
                part = self.parts[bisect_right(part_starts, invalid) - 1]
                raise UndecodableError.at(part.name, part.offset + invalid - part.start, can_skip=self.layout != "text")
            line = bisect_right(lines, invalid) - 1
            text, start = data[lines[line] : lines[line + 1]], int(lines[line])
            text[text >= 0x80] = ord("?")
            problems[line] = "not UTF-8"
            found = first_invalid_byte(data[start:], np.maximum(part_starts - start, 0))
        return problems

    def _parse(self, data: Bytes, lines: Int64s, places: LinePlaces, problems: Problems) -> Block:
        if self.dialect:
            from bpe_toolkit.corpus.parsing.csv_rows import parse_csv

            return parse_csv(data, lines, self.dialect, places, problems, self.settings)
        if self.items:
            from bpe_toolkit.corpus.parsing.json_array import parse_json_array

            return parse_json_array(data, self.parts[0], self.items, problems, self.settings)
        if self.layout == "jsonl":
            from bpe_toolkit.corpus.parsing.json_lines import parse_json_lines

            return parse_json_lines(data, lines, places, problems, self.settings)
        if self.layout in ("text", "lines", "sequence lines"):
            block = self._parse_text(data, lines, places, problems)
            if block.records:
                note_empty(block)
        else:
            from bpe_toolkit.corpus.parsing.sequences import parse_sequences

            block = parse_sequences(
                data, lines, self.layout, self.continued, self.unfinished, places, problems, self.settings
            )
        if self.layout != "text" and self.settings.needs_whole_records:
            return block  # it may be cut later, and its parts must not hold on to all its text
        return replace(block, origin=TextOrigin(places, data, lines, self.continued is not None))

    def _parse_text(self, data: Bytes, lines: Int64s, places: LinePlaces, problems: Problems) -> Block:
        """Whole files, or lines with or without their ends."""
        starts, kept = lines, np.arange(len(lines) - 1)
        are_records = self.layout == "sequence lines"
        if are_records or problems:
            from bpe_toolkit.corpus.parsing.sequences import keep_lines

            is_kept = np.ones(len(kept), np.bool_)
            is_kept[list(problems)] = False
            starts, kept = keep_lines(data, lines, is_kept, not are_records), kept[is_kept]
        marked = [line for line, part in zip(places.firsts.tolist(), self.parts, strict=True) if part.lost_bom]
        return Block(
            data,
            starts,
            continues=self.continued is not None,
            unfinished=self.unfinished,
            notices=report(problems, places, self.settings),
            origin=RecordOrigin(places, kept),
            records=are_records,
            boms=() if are_records else [bisect_right(kept, line) - 1 for line in marked if line not in problems],
            metadata=metadata(places.files(kept), {}, self.settings) if self.settings.metadata else None,
        )
