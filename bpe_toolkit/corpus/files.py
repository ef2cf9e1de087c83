"""Files as chunks: big plain ones by byte range, streams piece by piece, and small ones many at a time."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING
from bpe_toolkit.corpus.block import Chunk, FindCut
from bpe_toolkit.corpus.cuts import Span, spans
from bpe_toolkit.corpus.file_chunk import FileChunk
from bpe_toolkit.corpus.kinds import SEQUENCE_FORMATS, format_by_name, layout_of, reason_to_skip
from bpe_toolkit.corpus.parquet import parquet_chunks
from bpe_toolkit.corpus.places import FileRange, Part
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.scan import count_newlines
from bpe_toolkit.corpus.sources import Source, Stream, UndecodableError, open_source, unreadable
from bpe_toolkit.notices import Notices


@dataclass(frozen=True)
class FileReader:
    """How the files of one corpus become chunks. It pickles, so that each worker can read some of them."""

    options: ReadOptions
    has_sequence_files: bool  # in folders
    sequences: bool = False  # each line of a plain file is a document, and FASTA and FASTQ are known by content too
    metadata: bool = False  # blocks come with their Metadata
    schema: Any = None  # of Metadata.columns, if there are columns to keep

    @classmethod
    def of(cls, sources: list[Source], options: ReadOptions) -> "FileReader":
        return cls(options, any(format_by_name(it, options) in SEQUENCE_FORMATS for it in sources if it.found))

    def for_vocabulary(self, tokens: Collection[str]) -> "FileReader":
        """The reader for a tokenizer with these tokens."""
        characters = {token for token in tokens if len(token) == 1}
        return replace(self, sequences={"A", "C", "G", "-", "."} <= characters <= set(ascii_uppercase + "*-."))

    def with_metadata(self, sources: list[Source], keep: Sequence[str] = ()) -> "FileReader":
        """The reader whose blocks have Metadata. Typing the columns to keep may take a pass over `sources`."""
        return replace(self, metadata=True)

    def is_plain(self, source: Source) -> bool:
        """Whether the source's text is its stored bytes, so that its size measures the work."""
        return not (self.options["encoding"] or source.suffixes[1] or format_by_name(source, self.options) == "parquet")

    def can_split(self, source: Source) -> bool:
        """Whether `chunks` can read just the documents that start in a `span` of this source."""
        return False

    def chunks(self, sources: list[Source], find_cut: FindCut, block_size: int, notices: Notices) -> Iterator[Chunk]:
        return _Pass(self, find_cut, block_size, notices).chunks(sources)

    def check_whole_pass(self, notices: Notices) -> None:
        """Raise the errors that only all the sources together can show."""


class _Pass:
    """One pass over the files, which adds what it leaves out to `notices`."""

    def __init__(self, reader: FileReader, find_cut: FindCut, block_size: int, notices: Notices) -> None:
        self._options, self._sequences, self._notices = reader.options, reader.sequences, notices
        self._among_sequences = reader.sequences and reader.has_sequence_files
        self._find_cut, self._block_size = find_cut, block_size
        self._key = "text" if reader.options["field"] is None else reader.options["field"]
        # Small files of one layout that wait to share a chunk.
        self._small, self._layout = bytearray(), ""
        self._parts: list[Part] = []

    def chunks(self, sources: list[Source]) -> Iterator[Chunk]:
        for source in sources:
            format = format_by_name(source, self._options)
            if format == "parquet":
                yield from self._flush()
                yield from parquet_chunks(source, self._key, self._find_cut, self._block_size, self._notices)
                continue
            optional = source.found and format in (None, "text")
            try:
                stream = open_source(source, self._options["encoding"])
            except UndecodableError:
                if not optional:
                    raise
                self._skip(source, f"files not in {self._options['encoding']}")
                continue
            with closing(stream.rest):
                if optional and (reason := reason_to_skip(stream, self._among_sequences)):
                    self._skip(source, reason)
                else:
                    yield from self._file_chunks(stream, layout_of(stream, format, self._options, self._sequences))
        yield from self._flush()

    def _skip(self, source: Source, reason: str) -> None:
        self._notices.add(f"Skipped {reason}", [source.name])

    def _file_chunks(self, stream: Stream, layout: str) -> Iterator[FileChunk]:
        is_small = stream.complete and len(stream.head) <= self._block_size
        if not is_small or layout != self._layout or len(self._small) + len(self._parts) >= self._block_size:
            yield from self._flush()
        if not is_small:
            yield from self._ranges(stream, layout) if stream.in_place else self._pieces(stream, layout)
        elif stream.head or layout == "text":
            self._parts.append(Part(stream.source.name, len(self._small), stream.offset))
            self._small += stream.head
            self._layout = layout
            if layout not in ("text", "lines") and not stream.head.endswith(b"\n"):
                self._small += b"\n"

    def _flush(self) -> Iterator[FileChunk]:
        if self._parts:
            self._small += bytes(PADDING)
            chunk = FileChunk(self._small, self._layout, self._parts, self._key)
            self._small, self._parts = bytearray(), []
            yield chunk

    def _ranges(self, stream: Stream, layout: str) -> Iterator[FileChunk]:
        path = os.path.realpath(stream.source.path)  # a worker may have another working folder
        try:
            with Path(path).open("rb") as file:
                size = file.seek(0, os.SEEK_END) - stream.offset

                def window_at(position: int, length: int) -> bytes:
                    file.seek(stream.offset + position)
                    return file.read(max(min(length, size - position), 0))

                for span in self._spans(stream, layout, window_at):
                    content = FileRange(path, stream.offset + span.start, stream.offset + (span.end or size))
                    yield self._chunk(stream, layout, span, content)
        except OSError as error:
            raise unreadable(stream.source.name, error) from error

    def _pieces(self, stream: Stream, layout: str) -> Iterator[FileChunk]:
        buffer, base, lines = bytearray(stream.head), 0, 0  # the buffer holds the text from `base` on

        def window_at(position: int, length: int) -> bytes:
            while base + len(buffer) < position + length and (piece := next(stream.rest, None)) is not None:
                buffer.extend(piece)
            return bytes(buffer[position - base : position - base + length])

        for span in self._spans(stream, layout, window_at):
            size = len(buffer) if span.end is None else span.end - span.start
            # Copy the shorter side: the other may be a chromosome.
            if 2 * size < len(buffer):
                content = buffer[:size]
                del buffer[:size]
            else:
                content, buffer = buffer, buffer[size:]
            content[size:] = bytes(PADDING)
            base, before = base + size, lines
            lines += count_newlines(np.frombuffer(content, np.uint8), size)
            yield self._chunk(stream, layout, span, content, before)

    def _spans(self, stream: Stream, layout: str, window_at: Callable[[int, int], bytes]) -> Iterator[Span]:
        return spans(window_at, layout, self._find_cut, self._block_size, stream.source.name)

    def _chunk(
        self, stream: Stream, layout: str, span: Span, content: FileRange | bytearray, lines: int = 0
    ) -> FileChunk:
        opens = span.start <= (stream.leading_blanks if layout == "jsonl" else 0)
        part = Part(stream.source.name, 0, stream.offset + span.start, opens)
        return FileChunk(content, layout, [part], self._key, span.continues, span.unfinished, lines)
