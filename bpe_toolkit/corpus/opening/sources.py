"""One file, pipe or URL, opened as UTF-8 whatever its compression and encoding."""

import codecs
import os
import stat
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from itertools import chain
from typing import IO, TYPE_CHECKING, NamedTuple

from bpe_toolkit.corpus.opening.archives import SUFFIXES, compression_of, decompressed
from bpe_toolkit.errors import CorpusError

if TYPE_CHECKING:
    from bpe_toolkit.corpus.opening.remote import RemoteFile

HEAD_SIZE = 1 << 20  # a file's kind is judged from this much of it
BOM = codecs.BOM_UTF8

_PROCESS = os.urandom(8)  # inode numbers are compared only where they were read, as mounts elsewhere may have others


class Source(NamedTuple):
    """One input file, as it was when it was listed. It pickles, so that a worker can open it."""

    path: str  # as it is shown and saved: for a URL, without credentials
    size: int | None  # None for a pipe, or if a server does not tell
    found: bool = False  # in a folder, so that it may be anything
    spool: str | None = None  # a copy of its bytes, decompressed and in UTF-8
    byte_range: tuple[int, int] | None = None  # only the documents that start in this range of its bytes
    location: "str | RemoteFile" = ""  # a local path is absolute, since a worker may have another working folder
    date: int | str = ""  # changes when the file does: nanoseconds, or a server's version tag; empty if unknown
    inode: tuple[bytes, int] | None = None

    @classmethod
    def of_file(cls, path: str, location: str, status: os.stat_result, found: bool) -> "Source":
        if not stat.S_ISREG(status.st_mode):
            return cls(path, None, location=path, inode=(_PROCESS, status.st_ino))
        return cls(path, status.st_size, found, None, None, location, status.st_mtime_ns, (_PROCESS, status.st_ino))

    @property
    def name(self) -> str:
        return "standard input" if self.path == "-" else self.path

    @property
    def suffixes(self) -> tuple[str, str | None]:
        """What the name says of format and compression: "x.FA.GZ" gives ("fa", "gz")."""
        _, *suffixes = self.path.replace(os.sep, "/").rpartition("/")[2].lower().rsplit(".", 2)
        compression = SUFFIXES[suffixes.pop()] if suffixes and suffixes[-1] in SUFFIXES else None
        return suffixes[-1] if suffixes else "", compression

    @property
    def stored_size(self) -> int | None:
        return self.byte_range[1] - self.byte_range[0] if self.byte_range else self.size

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once."""
        return self.size is None and isinstance(self.location, str)

    @property
    def local_path(self) -> str | None:
        """The file on this machine that holds its bytes, if there is one."""
        return self.spool or (self.location if isinstance(self.location, str) and not self.is_pipe else None)

    @property
    def seekable(self) -> bool:
        """Whether `open` can be used. If not, `spooled_source` makes a copy that can."""
        return self.local_path is not None or (not isinstance(self.location, str) and self.location.seekable)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The stored bytes, to read at any place. All who open a source see the same file, or get an error."""
        if self.local_path is None:
            assert not isinstance(self.location, str)
            with self.location.open(self.name, self.size, streamed=False) as file:
                yield file
            return
        with _reading(self.name), open(self.local_path, "rb") as file:  # noqa: PTH123 (a Path costs as much again)
            self._check_unchanged(file)
            yield file
            self._check_unchanged(file)

    def _check_unchanged(self, file: IO[bytes]) -> None:
        if self.spool:
            return
        status = os.fstat(file.fileno())
        is_replaced = self.inode is not None and self.inode[0] == _PROCESS and self.inode[1] != status.st_ino
        if is_replaced or (status.st_size, status.st_mtime_ns) != (self.size, self.date):
            raise _changed(self.name)


class Stream:
    """An open source, as UTF-8: `head`, without any byte order mark, and then the buffers of `rest`."""

    def __init__(self, source: Source, encoding: str | None) -> None:
        self.source = source
        self.in_place = bool(source.local_path) and not source.spool  # byte ranges of the file are ranges of the text
        self._stored = 0
        self.rest = self._buffers()
        if encoding and not source.spool and codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            self.in_place, self.rest = False, _transcoded(self.rest, encoding, source.name)
        head = b""
        while len(head) < HEAD_SIZE and (data := next(self.rest, None)) is not None:
            head += data
        self.complete = len(head) < HEAD_SIZE
        self.head = head.removeprefix(BOM)
        self.offset = len(head) - len(self.head)  # where the text begins

    def take_stored(self) -> int:
        """How many stored bytes were read since the last call."""
        stored, self._stored = self._stored, 0
        return stored

    def _counted(self, data: bytes) -> bytes:
        self._stored += len(data)
        return data

    def _buffers(self) -> Generator[bytes, None, None]:
        source = self.source
        with closing(stored_bytes(source)) as stored:
            buffers = map(self._counted, stored)
            first = next(buffers, b"")
            compression = (None if source.found else compression_of(first)) or source.suffixes[1]
            if compression and not source.spool:
                self.in_place = False
                yield from decompressed(chain([first], buffers), compression, source.name)
            else:
                yield first
                yield from buffers


def stored_bytes(source: Source) -> Generator[bytes, None, None]:
    """The bytes of a file, a pipe or a URL as they are stored, in buffers."""
    return _local_bytes(source) if source.local_path or source.is_pipe else _remote_bytes(source)


def small_file(source: Source) -> bytes | None:
    """The bytes of a local file in one read, or None if its size has changed."""
    assert isinstance(source.location, str) and source.size is not None
    try:
        descriptor = os.open(source.location, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            data = os.read(descriptor, source.size + 1)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise unreadable(source.name, error) from error
    return data if len(data) == source.size else None


def _local_bytes(source: Source) -> Generator[bytes, None, None]:
    is_stdin = source.path == "-" and not source.spool
    path = source.local_path or source.path
    with _reading(source.name), nullcontext(sys.stdin.buffer) if is_stdin else open(path, "rb") as file:  # noqa: PTH123
        # Asking for a megabyte would cost a small file more than reading it does.
        wanted = HEAD_SIZE if source.size is None else min(source.size + 8, HEAD_SIZE)
        yield (first := file.read(wanted))
        if len(first) == wanted:
            # Unlike read, read1 never goes back to wait on a pipe once Ctrl-C is pending.
            yield from iter(partial(file.read1, HEAD_SIZE), b"")  # type: ignore[union-attr]
            if source.size is not None and source.size >= HEAD_SIZE:  # it took several reads
                source._check_unchanged(file)


def _remote_bytes(source: Source) -> Generator[bytes, None, None]:
    assert not isinstance(source.location, str)
    received, parts, gathered = 0, [], 0
    with source.location.open(source.name, source.size, streamed=True) as file:
        while part := file.read(HEAD_SIZE - gathered):  # a read gives only what has arrived
            parts.append(part)
            received, gathered = received + len(part), gathered + len(part)
            if gathered == HEAD_SIZE:
                yield b"".join(parts)
                parts, gathered = [], 0
    if source.size not in (None, received):
        raise CorpusError(f"{source.name}: the download has {received:,} bytes, not {source.size:,}; run again")
    yield b"".join(parts)


# Pipes that were looked into, and wait to be read from their first byte.
_peeked: dict[object, Stream] = {}


def open_source(source: Source, encoding: str | None) -> Stream:
    waiting = _peeked.pop(_pipe_key(source), None) if source.is_pipe else None
    return waiting or Stream(source, encoding)


def peek(source: Source, encoding: str | None) -> bytes:
    """The head of a source, which stays unread."""
    stream = open_source(source, encoding)
    if source.is_pipe:
        _peeked[_pipe_key(source)] = stream
    else:
        stream.rest.close()
    return stream.head


def _pipe_key(source: Source) -> object:
    return sys.stdin if source.path == "-" else (source.path, source.inode)


def unreadable(name: str, error: OSError) -> CorpusError:
    return CorpusError(f"{name}: cannot be read ({error.strerror or error}); check the path and its permissions")


def _changed(name: str) -> CorpusError:
    return CorpusError(f"{name}: it changed while being read; run again when nothing is writing to it")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno is None:  # not the system's, but a parser's complaint about the content
            raise
        raise unreadable(name, error) from error


class UndecodableError(CorpusError):
    """Bytes are not text in the encoding that they were read with."""

    @classmethod
    def at(cls, name: str, offset: int, encoding: str = "UTF-8", can_skip: bool = False) -> "UndecodableError":
        remedy = "name its encoding, as in --encoding latin-1 or utf-16"
        if can_skip:
            remedy += ", or pass --on-error skip"
        return cls(f"{name}, byte offset {offset}: not {encoding}; {remedy}")


def _transcoded(buffers: Iterator[bytes], encoding: str, name: str) -> Generator[bytes, None, None]:
    decoder, fed = codecs.getincrementaldecoder(encoding)(), 0
    try:
        for data in buffers:
            fed += len(data)
            yield decoder.decode(data).encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        offset = fed - len(error.object) + error.start if isinstance(error, UnicodeDecodeError) else 0
        raise UndecodableError.at(name, offset, encoding) from None
