"""Files as shards: big plain ones by byte range, streams piece by piece, and small ones many at a time."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING
from bpe_toolkit.corpus.block import FindCut, Shard
from bpe_toolkit.corpus.chunks import Chunk
from bpe_toolkit.corpus.cuts import spans
from bpe_toolkit.corpus.options import ReadOptions
from bpe_toolkit.corpus.places import FileRange, Part
from bpe_toolkit.corpus.scan import count_newlines
from bpe_toolkit.corpus.sources import BOM, Source, Stream, UndecodableError, open_source, unreadable
from bpe_toolkit.errors import CorpusError

_FORMATS = {
    **dict.fromkeys(("fa", "fasta", "fna", "faa", "ffn", "frn", "fas", "fsa", "mfa"), "fasta"),
    **dict.fromkeys(("fq", "fastq"), "fastq"),
    **dict.fromkeys(("jsonl", "ndjson", "jsonlines"), "jsonl"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
}
_NO_RESIDUE = re.compile(rb"[^A-Za-z*.\r\n-]")
_UTF16_ASCII = re.compile(rb"(?:[\t-~]\0){4}|(?:\0[\t-~]){4}")


def format_by_name(source: Source, options: ReadOptions) -> str | None:
    suffix, compression = source.suffixes
    if format := options.format or _FORMATS.get(suffix):
        return format
    # Data sets often call their JSON Lines shards .json.gz, whereas a .json in a source tree is text.
    if (suffix == "json" and (compression or options.field)) or (options.field and not source.found):
        return "jsonl" if suffix != "txt" else None
    return None


def format_by_content(head: bytes) -> str | None:
    """Only for inputs that are known to be sequences."""
    return {b">": "fasta", b"@": "fastq"}.get(head.lstrip()[:1])


@dataclass
class FileReader:
    options: ReadOptions
    sequences: bool
    find_cut: FindCut
    block_size: int
    skipped: Counter[str]
    _small: list[bytes] = field(default_factory=list)  # files waiting to share a shard, all of one layout
    _parts: list[Part] = field(default_factory=list)
    _size: int = 0
    _layout: str = ""
    _examples: dict[str, str] = field(default_factory=dict)  # the first file skipped for each reason
    _among_sequences: bool = False

    def shards(self, sources: list[Source]) -> Iterator[Shard]:
        named = (format_by_name(source, self.options) for source in sources if source.found)
        self._among_sequences = self.sequences and any(format in ("fasta", "fastq") for format in named)
        for source in sources:
            format = format_by_name(source, self.options)
            if format == "parquet":
                from bpe_toolkit.corpus.parquet import parquet_shards

                yield from self._flush()
                yield from parquet_shards(source, self._key, self.find_cut, self.block_size, self.skipped)
            elif stream := self._open(source, format):
                layout = self._layout_of(stream, format)
                if stream.complete and len(stream.head) <= self.block_size:
                    if layout != self._layout or self._size >= self.block_size:
                        yield from self._flush()
                    self._gather(stream, layout)
                else:
                    yield from self._flush()
                    with closing(stream.rest):
                        yield from self._ranges(stream, layout) if stream.in_place else self._pieces(stream, layout)
        yield from self._flush()

    @property
    def _key(self) -> str:
        return "text" if self.options.field is None else self.options.field

    def _open(self, source: Source, format: str | None) -> Stream | None:
        """None for a file that turned up in a folder and is not text."""
        optional = source.found and format in (None, "text")
        try:
            stream = open_source(source, self.options.encoding)
        except UndecodableError:
            if not optional:
                raise
            self._skip(source, f"files not in {self.options.encoding}")
            return None
        if optional and (reason := _not_text(stream) or (self._among_sequences and _not_sequences(stream.head))):
            stream.rest.close()
            self._skip(source, reason)
            return None
        if self.options.encoding is None and _UTF16_ASCII.match(stream.head):
            stream.rest.close()
            order = "le" if stream.head[0] else "be"
            raise CorpusError(f"{source.name}, byte offset 0: this looks like UTF-16; pass --encoding utf-16-{order}")
        return stream

    def _skip(self, source: Source, reason: str) -> None:
        self.skipped[f"{reason}, such as {self._examples.setdefault(reason, source.name)}"] += 1

    def _layout_of(self, stream: Stream, format: str | None) -> str:
        if format is None and self.sequences:
            format = format_by_content(stream.head)
        if format == "fasta" and not stream.head.startswith(b">"):
            blanks = _leading_blanks(stream)
            if blanks < len(stream.head) and stream.head[blanks - 1 : blanks + 1] != b"\n>":
                _check_utf8(stream)
                line = stream.head.count(b"\n", 0, blanks) + 1
                raise CorpusError(f"{stream.source.name}, line {line}: FASTA must start with >; or pass --format text")
        if format not in (None, "text"):
            return format
        if self.options.documents == "file":
            return "text"
        return "sequences" if self.sequences else "lines" if self.options.documents else "text"

    def _gather(self, stream: Stream, layout: str) -> None:
        text = stream.head
        if not text and layout != "text":
            return
        if layout not in ("text", "lines") and not text.endswith(b"\n"):
            text += b"\n"
        self._parts.append(Part(stream.source.name, self._size, len(BOM) * stream.bom))
        self._small.append(text)
        self._size, self._layout = self._size + len(text), layout

    def _flush(self) -> Iterator[Chunk]:
        if self._parts:
            chunk = Chunk(bytearray().join([*self._small, bytes(PADDING)]), self._layout, self._parts, self._key)
            self._small, self._parts, self._size = [], [], 0
            yield chunk

    def _ranges(self, stream: Stream, layout: str) -> Iterator[Chunk]:
        name, skip = stream.source.name, len(BOM) * stream.bom
        path = os.path.realpath(name)  # a worker may have another working folder
        blanks = _leading_blanks(stream)
        try:
            with Path(path).open("rb", buffering=0) as file:
                size = file.seek(0, os.SEEK_END) - skip

                def window_at(position: int, length: int) -> bytes:
                    file.seek(skip + position)
                    return file.read(max(min(length, size - position), 0))

                for start, end, continues, unfinished in spans(window_at, layout, self.find_cut, self.block_size, name):
                    content = FileRange(path, skip + start, skip + (end or size))
                    yield Chunk(
                        content, layout, [_part(stream, layout, start, blanks)], self._key, continues, unfinished
                    )
        except OSError as error:
            raise unreadable(name, error) from error

    def _pieces(self, stream: Stream, layout: str) -> Iterator[Chunk]:
        buffer, base, lines = bytearray(stream.head), 0, 0  # the buffer holds the text from `base` on
        blanks = _leading_blanks(stream)

        def window_at(position: int, length: int) -> bytes:
            while base + len(buffer) < position + length and (piece := next(stream.rest, None)) is not None:
                buffer.extend(piece)
            return bytes(buffer[position - base : position - base + length])

        for start, end, continues, unfinished in spans(
            window_at, layout, self.find_cut, self.block_size, stream.source.name
        ):
            size = len(buffer) if end is None else end - start
            # Copy the shorter side: the other may be a chromosome.
            if 2 * size < len(buffer):
                content = buffer[:size]
                del buffer[:size]
            else:
                content, buffer = buffer, buffer[size:]
            content[size:] = bytes(PADDING)
            base, before = base + size, lines
            lines += count_newlines(np.frombuffer(content, np.uint8), size)
            yield Chunk(
                content, layout, [_part(stream, layout, start, blanks)], self._key, continues, unfinished, before
            )


def _part(stream: Stream, layout: str, start: int, blanks: int) -> Part:
    opens = start <= blanks if layout == "jsonl" else start == 0
    return Part(stream.source.name, 0, len(BOM) * stream.bom + start, opens)


def _leading_blanks(stream: Stream) -> int:
    return len(stream.head) - len(stream.head.lstrip())


def _check_utf8(stream: Stream) -> None:
    try:
        codecs.utf_8_decode(stream.head, "strict", stream.complete)
    except UnicodeDecodeError as error:
        raise UndecodableError.at(stream.source.name, len(BOM) * stream.bom + error.start) from None


def _not_sequences(head: bytes) -> str | None:
    """A folder of FASTA files often holds a README, an index and checksums too."""
    return "files that hold no sequences" if not format_by_content(head) and _NO_RESIDUE.search(head) else None


def _not_text(stream: Stream) -> str | None:
    head = stream.head
    if head.find(b"\0", 0, 8000) >= 0 and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "binary files"  # git's rule
    try:
        if not head.isascii():
            _check_utf8(stream)
    except UndecodableError:
        return "files not in UTF-8 (see --encoding)"
    return None
