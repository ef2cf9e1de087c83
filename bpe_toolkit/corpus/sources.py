"""One file or pipe, opened as UTF-8 whatever its compression and encoding."""

import codecs
import io
import os
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import nullcontext
from functools import cached_property, partial
from typing import IO, Any, NamedTuple

from bpe_toolkit.errors import CorpusError

HEAD_SIZE = 1 << 20  # a file's kind is judged from this much of it
BOM = codecs.BOM_UTF8

_COMPRESSIONS = {"gz": "gz", "bgz": "gz", "bz2": "bz2", "xz": "xz", "zst": "zst", "zstd": "zst"}
_MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)|(?P<zst>\x28\xb5\x2f\xfd|P\*M\x18)"
)


class Source(NamedTuple):
    path: str
    size: int | None  # None for a pipe
    found: bool = False  # in a folder, so that it may be anything
    spool: str | None = None  # a copy of a pipe's bytes, decompressed and in UTF-8
    span: tuple[int, int] | None = None  # only the documents that start in this range of its bytes

    @property
    def stored_size(self) -> int | None:
        return self.span[1] - self.span[0] if self.span else self.size

    @property
    def local_path(self) -> str | None:
        """The file on this machine that holds its bytes, if there is one."""
        return self.spool or (None if self.size is None else self.path)

    @property
    def name(self) -> str:
        return "standard input" if self.path == "-" else self.path

    @property
    def suffixes(self) -> tuple[str, str | None]:
        """What the name says of format and compression: "x.FA.GZ" gives ("fa", "gz")."""
        _, *suffixes = self.path.rpartition(os.sep)[2].lower().rsplit(".", 2)
        compression = _COMPRESSIONS[suffixes.pop()] if suffixes and suffixes[-1] in _COMPRESSIONS else None
        return suffixes[-1] if suffixes else "", compression


class Stream:
    """A source's text: `head`, without any byte order mark, then the pieces of `rest`."""

    def __init__(self, source: Source, encoding: str | None) -> None:
        self.source = source
        self.in_place = source.size is not None and not source.spool  # byte ranges of the file are ranges of the text
        self.rest = self._pieces()
        if encoding and not source.spool and codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            self.in_place, self.rest = False, _transcoded(self.rest, encoding, source.name)
        head = b""
        while len(head) < HEAD_SIZE and (piece := next(self.rest, None)) is not None:
            head += piece
        self.complete = len(head) < HEAD_SIZE
        self.head = head.removeprefix(BOM)
        self.offset = len(head) - len(self.head)  # where the text begins

    @cached_property
    def leading_blanks(self) -> int:
        return len(self.head) - len(self.head.lstrip())

    def _pieces(self) -> Generator[bytes, None, None]:
        path, size, found, spool, _ = self.source
        try:
            with nullcontext(sys.stdin.buffer) if path == "-" and not spool else open(spool or path, "rb") as file:  # noqa: PTH123
                # Asking for a megabyte would cost a small file more than reading it does.
                wanted = HEAD_SIZE if size is None else min(size + 8, HEAD_SIZE)
                first = file.read(wanted)
                magic = None if found else _MAGIC.match(first)
                if not spool and (compression := magic.lastgroup if magic else self.source.suffixes[1]):
                    self.in_place = False
                    yield from _decompressed(first, file, compression, self.source.name)
                    return
                yield first
                if len(first) == wanted:
                    # Unlike read, read1 never goes back to wait on a pipe once Ctrl-C is pending.
                    yield from iter(partial(file.read1, HEAD_SIZE), b"")  # type: ignore[union-attr]
        except OSError as error:
            raise unreadable(self.source.name, error) from error


# Pipes that were looked into, and wait to be read from their first byte.
_peeked: dict[object, Stream] = {}


def open_source(source: Source, encoding: str | None) -> Stream:
    waiting = _peeked.pop(_pipe_key(source), None) if source.size is None else None
    return waiting or Stream(source, encoding)


def peek(source: Source, encoding: str | None) -> bytes:
    """The head of a source, which stays unread."""
    stream = open_source(source, encoding)
    if source.size is None:
        _peeked[_pipe_key(source)] = stream
    else:
        stream.rest.close()
    return stream.head


def _pipe_key(source: Source) -> object:
    return sys.stdin if source.path == "-" else (source.path, os.stat(source.path).st_ino)  # noqa: PTH116


def unreadable(name: str, error: OSError) -> CorpusError:
    return CorpusError(f"{name}: cannot be read ({error.strerror or error}); check the path and its permissions")


class _Rejoined(io.RawIOBase):
    """A file with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, first: bytes, rest: IO[bytes]) -> None:
        self._first, self._rest = io.BytesIO(first), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._first.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]


def _decompressed(first: bytes, rest: IO[bytes], compression: str, name: str) -> Iterator[bytes]:
    from xopen import xopen

    try:
        if not first:
            raise EOFError("it is empty")
        with xopen(io.BufferedReader(_Rejoined(first, rest)), "rb", threads=0, format=compression) as file:
            yield from iter(partial(file.read, HEAD_SIZE), b"")
    except Exception as error:  # each decompressor has errors of its own
        raise CorpusError(f"{name}: truncated or damaged {compression} archive ({error}); fetch it again") from error


class UndecodableError(CorpusError):
    """Bytes are not text in the encoding that they were read with."""

    @classmethod
    def at(cls, name: str, offset: int, encoding: str = "UTF-8") -> "UndecodableError":
        return cls(
            f"{name}, byte offset {offset}: not {encoding}; name its encoding, as in --encoding latin-1 or utf-16"
        )


def _transcoded(pieces: Iterator[bytes], encoding: str, name: str) -> Generator[bytes, None, None]:
    decoder, fed = codecs.getincrementaldecoder(encoding)(), 0
    try:
        for piece in pieces:
            fed += len(piece)
            yield decoder.decode(piece).encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        offset = fed - len(error.object) + error.start if isinstance(error, UnicodeDecodeError) else 0
        raise UndecodableError.at(name, offset, encoding) from None
