"""One pass over some files: big plain ones by byte range, streams in sequence, and small ones many at a time."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING
from bpe_toolkit.corpus.block import Block, Chunk, FindCut
from bpe_toolkit.corpus.cuts import COMMENT_MARKS, Extent, WindowAt, chunk_extents, next_document, scanned_extents
from bpe_toolkit.corpus.opening.sources import Source, Stream, UndecodableError, open_source, small_file
from bpe_toolkit.corpus.parsing.places import FilePart, FileRange
from bpe_toolkit.corpus.parsing.records import FILES, ContinuedDocument, finish_records
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.corpus.reading.detection import (
    COLUMNAR_FORMATS,
    FORMATS_WITH_FIELD,
    WITHOUT_FIELD,
    format_by_name,
    has_mac_line_ends,
    is_surely_text,
    layout_of,
    reason_to_skip,
)
from bpe_toolkit.corpus.reading.file_chunk import FileChunk
from bpe_toolkit.corpus.scan import NEWLINE, count_byte, count_characters
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.notices import Notices

if TYPE_CHECKING:
    from bpe_toolkit.corpus.parsing.csv_rows import Dialect

_KEEP_LINE_ENDS = ("text", "lines")  # layouts


class _OpenFile(NamedTuple):
    """An open file, with the layout that its head shows."""

    stream: Stream
    layout: str
    start: int = 0  # of its first record in the head, after any comments or row of names
    dialect: "Dialect | None" = None

    def part(self, start_in_chunk: int, position: int, lines_before: int) -> FilePart:
        """The part of this file from a position, counted from its first record."""
        offset = self.start + position
        lost_bom = self.stream.offset > 0 and offset == 0
        return FilePart(self.stream.source.name, start_in_chunk, self.stream.offset + offset, lines_before, lost_bom)

    @property
    def lines_above(self) -> int:
        return self.stream.head.count(b"\n", 0, self.start)


class FilePass:
    """One pass over some files, which cuts them into chunks in order. Those that it skips are added to `notices`."""

    def __init__(self, settings: ReadSettings, find_cut: FindCut, block_size: int, notices: Notices) -> None:
        self._settings, self._find_cut, self._block_size, self._notices = settings, find_cut, block_size, notices
        # Small files of one layout that wait to share a chunk.
        self._small, self._layout, self._stored = bytearray(), "", 0
        self._parts: list[FilePart] = []

    def chunks(self, sources: Iterable[Source]) -> Iterator[Chunk]:
        for source in sources:
            if (format := format_by_name(source, self._settings.options)) in COLUMNAR_FORMATS:
                from bpe_toolkit.corpus.parsing.columnar import columnar_blocks

                self._count_file()
                yield from self._flush()
                for block in columnar_blocks(source, format, self._block_size, self._settings):
                    yield from self._split(finish_records(block, self._settings))
            elif format in (None, "text") and (text := self._small_text(source)):
                self._count_file()
                layout = "lines" if self._settings.options["documents"] == "line" else "text"
                yield from self._make_room(layout)
                self._pack(text, FilePart(source.name, len(self._small), 0), len(text))
            else:
                with self.opened(source) as file:
                    if file:
                        self._count_file()
                        yield from self._file_chunks(file)
        yield from self._flush()

    def _small_text(self, source: Source) -> bytes | None:
        """A folder's small file of plain text. `opened` gives the same, but takes three times as long for each."""
        options, is_small = self._settings.options, source.size is not None and source.size <= self._block_size
        needs_parsing = self._settings.sequences or options["field"] or source.byte_range
        if needs_parsing or options["encoding"] or source.suffixes[1]:
            return None
        text = small_file(source) if source.found and is_small and isinstance(source.location, str) else None
        return text if text and is_surely_text(text) else None

    @contextmanager
    def opened(self, source: Source) -> Iterator[_OpenFile | None]:
        """A file of text with its layout, or None if it is skipped."""
        options = self._settings.options
        format = format_by_name(source, options)
        is_optional = source.found and format in (None, "text")
        try:
            stream = open_source(source, options["encoding"])
        except UndecodableError:
            if not is_optional:
                raise
            self._notices.add(f"Skipped files not in {options['encoding']}", [source.name])
            yield None
            return
        with closing(stream.rest):
            if is_optional and (reason := reason_to_skip(stream, self._settings)):
                self._notices.add(f"Skipped {reason}", [source.name])
                yield None
            else:
                yield self._with_layout(stream, format)

    def _with_layout(self, stream: Stream, format: str | None) -> _OpenFile:
        source, layout = stream.source, layout_of(stream, format, self._settings)
        if layout in _KEEP_LINE_ENDS:
            if not format and self._settings.options["field"]:
                self._notice_once("Read as plain text, although there is a --field (see --format)", source)
            elif not format and not source.found and source.suffixes[0] in FORMATS_WITH_FIELD:
                self._notice_once(WITHOUT_FIELD, source)
            return _OpenFile(stream, layout)
        if has_mac_line_ends(stream.head):
            stream.head, stream.in_place = stream.head.replace(b"\r", b"\n"), False
            stream.rest = (more.replace(b"\r", b"\n") for more in stream.rest)
        if layout == "fasta":
            return _OpenFile(stream, layout, self._first_header(stream))
        if layout in ("csv", "tsv") and stream.head.strip():
            from bpe_toolkit.corpus.parsing.csv_rows import dialect_of

            dialect = dialect_of(stream.head, source.name, "," if layout == "csv" else "\t", self._settings)
            if stream.head[: dialect.start].strip():
                self._notice_once("Skipped the rows above the header", source)
            return _OpenFile(stream, "csv", dialect.end, dialect)
        return _OpenFile(stream, "jsonl" if layout in ("csv", "tsv") else layout)

    def _first_header(self, stream: Stream) -> int:
        """Where FASTA's first record starts. Comments and remarks may come before it, but no sequence."""
        head = stream.head
        start = 0 if head.startswith(b">") else head.find(b"\n>") + 1 or len(head)
        for number, line in enumerate(map(bytes.strip, head[:start].split(b"\n")), 1):
            if line and line[0] not in COMMENT_MARKS:
                is_remark = b" " in line and not line.isupper() and not line.islower()
                if start == len(head) or not is_remark:
                    remedy = "add a header, or pass --format text"
                    raise CorpusError(f"{stream.source.name}, line {number}: FASTA must start with >; {remedy}")
                self._notice_once("Skipped lines before the first FASTA record", stream.source, f", line {number}")
        if start == len(head) and not stream.complete:
            raise CorpusError(f"{stream.source.name}: no FASTA header in its first MiB; remove the comments above it")
        return start

    def _notice_once(self, what: str, source: Source, place: str = "") -> None:
        if source.byte_range is None or source.byte_range[0] == 0:  # every shard of a file reads its head
            self._notices.add(what, [source.name + place])

    def _count_file(self) -> None:
        self._notices.found[FILES] = self._notices.found.get(FILES, 0) + 1

    def _file_chunks(self, file: _OpenFile) -> Iterator[Chunk]:
        stream = file.stream
        is_small = stream.complete and len(stream.head) <= self._block_size and stream.source.byte_range is None
        if is_small and file.layout not in ("csv", "json", "wrapped fastq"):
            yield from self._make_room(file.layout)
            if (text := stream.head[file.start :]) or file.layout == "text":
                self._pack(text, file.part(len(self._small), 0, file.lines_above), stream.take_stored())
            return
        yield from self._flush()
        if file.layout == "json":
            chunks = self._json_chunks(stream)
        elif stream.source.byte_range or (stream.in_place and not stream.complete):
            chunks = self._ranges(file)
        else:
            chunks = self._streamed(file)
        with closing(chunks):
            yield from self._with_long_documents(chunks)

    def _make_room(self, layout: str) -> Iterator[FileChunk]:
        """Yield the chunk of the small files packed so far, unless one more of this layout can join them."""
        if layout != self._layout or len(self._small) + len(self._parts) >= self._block_size:
            yield from self._flush()
        self._layout = layout

    def _pack(self, text: bytes, part: FilePart, stored: int) -> None:
        self._parts.append(part)
        self._small += text
        self._stored += stored
        if self._layout not in _KEEP_LINE_ENDS and not text.endswith(b"\n"):
            self._small += b"\n"

    def _flush(self) -> Iterator[FileChunk]:
        if self._parts:
            self._small += bytes(PADDING)
            chunk = FileChunk(self._small, self._layout, self._parts, self._settings, self._stored)
            self._small, self._parts, self._stored = bytearray(), [], 0
            yield chunk

    def _json_chunks(self, stream: Stream) -> Generator[FileChunk, None, None]:
        from bpe_toolkit.corpus.parsing.json_array import array_parts

        for content, part, items in array_parts(stream, self._block_size):
            yield FileChunk(content, "json", [part], self._settings, stream.take_stored(), items=items)

    def _ranges(self, file: _OpenFile) -> Generator[FileChunk, None, None]:
        """Chunks that name a range of the file, which the workers read."""
        source, first = file.stream.source, file.stream.offset + file.start
        with source.open() as handle:

            def read(start: int, end: int, position: int, length: int) -> bytes:
                handle.seek(start + position)
                return handle.read(max(min(length, end - start - position), 0))

            start, end = first, handle.seek(0, 2)
            if source.byte_range:
                boundary = partial(next_document, partial(read, 0, end), file.layout)
                low, high = source.byte_range
                start = first if low <= first else boundary(low, high)
                if start >= high:
                    return
                end = boundary(high, end)
            for extent in self._extents(file, partial(read, start, end)) if start < end else ():
                content = FileRange(source, start + extent.start, start + extent.end if extent.end else end)
                yield self._chunk(file, extent, content, file.part(0, content.start - first, 0))

    def _streamed(self, file: _OpenFile) -> Generator[FileChunk, None, None]:
        """Chunks that hold their bytes, from a file that can be read only in sequence."""
        rest, lines = file.stream.rest, file.lines_above
        buffer, base = bytearray(file.stream.head[file.start :]), 0  # the buffer holds the text from `base` on

        def window_at(position: int, length: int) -> bytes:
            while base + len(buffer) < position + length and (more := next(rest, None)) is not None:
                buffer.extend(more)
            return bytes(memoryview(buffer)[position - base : position - base + length])

        for extent in self._extents(file, window_at):
            size = len(buffer) if extent.end is None else extent.end - extent.start
            # Copy the shorter side: the other may be a chromosome.
            if 2 * size < len(buffer):
                content = buffer[:size]
                del buffer[:size]
            else:
                content, buffer = buffer, buffer[size:]
            content[size:] = bytes(PADDING)
            part = file.part(0, extent.start, lines)
            base, lines = base + size, lines + count_byte(np.frombuffer(content, np.uint8), size, NEWLINE)
            yield self._chunk(file, extent, content, part)

    def _extents(self, file: _OpenFile, window_at: WindowAt) -> Iterator[Extent]:
        name = file.stream.source.name
        if file.dialect:
            return scanned_extents(window_at, file.dialect.last_row_end, self._block_size, name)
        if file.layout == "wrapped fastq":
            from bpe_toolkit.corpus.parsing.sequences import last_read_start

            return scanned_extents(window_at, last_read_start, self._block_size, name)
        is_whole = self._settings.needs_whole_records and file.layout != "text"
        return chunk_extents(window_at, file.layout, None if is_whole else self._find_cut, self._block_size, name)

    def _chunk(self, file: _OpenFile, extent: Extent, content: FileRange | bytearray, part: FilePart) -> FileChunk:
        continued = ContinuedDocument() if extent.continues else None
        stored = content.end - content.start if isinstance(content, FileRange) else file.stream.take_stored()
        return FileChunk(
            content, file.layout, [part], self._settings, stored, continued, extent.unfinished, file.dialect
        )

    def _with_long_documents(self, chunks: Iterable[FileChunk]) -> Iterator[Chunk]:
        """The chunks, or their blocks if those must be cut once parsed, or if the next chunk depends on them."""
        settings, continued = self._settings, ContinuedDocument()
        for chunk in chunks:
            needs_context = settings.metadata or (settings.chooses_records and chunk.layout == "fasta")
            if needs_context and chunk.continued:
                chunk = chunk._replace(continued=continued)
            if needs_context and chunk.unfinished:
                continued = _what_continues(block := chunk.read())
                yield block
            elif settings.needs_whole_records and chunk.layout != "text" and chunk.size > 2 * self._block_size:
                yield from self._split(chunk.read())
            else:
                yield chunk

    def _split(self, block: Block) -> Iterator[Block]:
        from bpe_toolkit.corpus.excerpts import split_block

        return split_block(block, self._find_cut, self._block_size)


def _what_continues(block: Block) -> ContinuedDocument:
    """What the next chunk must know of a chunk's last document."""
    if not block.unfinished:
        return ContinuedDocument(is_chosen=False)
    characters = count_characters(block.data, int(block.starts[-2]), block.size)
    position = int(block.metadata.positions[-1]) + characters if block.metadata else 0
    return ContinuedDocument(block.headers[-1] if block.headers else "", position)
