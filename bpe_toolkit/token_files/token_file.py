"""Token files: an array of ids that a training loop can map, with its document starts and a description beside it."""

import operator
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, SupportsIndex, overload

import numpy as np
from zlib_ng.zlib_ng import crc32

from bpe_toolkit._runtime.arrays import Int64s, Unsigned
from bpe_toolkit.errors import FormatError
from bpe_toolkit.token_files.description import (
    REMEDY,
    Description,
    description_path,
    headers_path,
    index_path,
    starts_path,
)
from bpe_toolkit.token_files.layouts import DTYPES, header_of
from bpe_toolkit.token_files.token_options import Layout

_READ_SIZE = 1 << 20


class StoredDocuments:
    """The base of TokenFile and TokenFolder: `[i]` is a document's ids, and a slice gives a list of documents."""

    path: Path

    def __len__(self) -> int:
        raise NotImplementedError

    def verify(self) -> None:
        raise NotImplementedError

    def _document(self, index: int) -> Unsigned:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: SupportsIndex) -> Unsigned: ...
    @overload
    def __getitem__(self, index: slice) -> list[Unsigned]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Unsigned | list[Unsigned]:
        if isinstance(index, slice):
            return [self._document(document) for document in range(len(self))[index]]
        return self._document(range(len(self))[operator.index(index)])

    def __iter__(self) -> Iterator[Unsigned]:
        return map(self._document, range(len(self)))

    def __fspath__(self) -> str:
        return os.fspath(self.path)


@dataclass(frozen=True, eq=False, repr=False)
class TokenFile(StoredDocuments):
    """The documents of a token file. `tokens[i]` is `ids[starts[i] : starts[i + 1]]`; both are mapped, read-only."""

    path: Path
    ids: Unsigned
    starts: Int64s
    description: Description

    @property
    def shards(self) -> Sequence["TokenFile"]:
        """Only itself, so that the same code serves a file and a folder."""
        return [self]

    @property
    def held_out(self) -> StoredDocuments | None:
        """None: only a folder has a held-out part."""
        return None

    def verify(self) -> None:
        """Read all the files through, and refuse them if they have changed since they were written."""
        path, description = self.path, self.description
        _check_crc32(path, description.tokens_crc32, len(header_of(description.layout, description.dtype, 0)))
        _check_crc32(starts_path(path), description.starts_crc32, len(header_of("npy", "int64", 0)))
        if description.index_crc32 is not None:
            _check_crc32(index_path(path), description.index_crc32)
        if description.headers_crc32 is not None:
            _check_crc32(headers_path(path), description.headers_crc32)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def _document(self, index: int) -> Unsigned:
        return self.ids[self.starts[index] : self.starts[index + 1]]

    def __repr__(self) -> str:
        return f"<TokenFile {self.path}: {len(self):,} documents, {len(self.ids):,} ids>"

    def __reduce__(self) -> tuple[object, ...]:
        """A data loader's worker maps the file anew, and is not sent a copy."""
        return open_token_file, (self.path.absolute(),)


def open_token_file(path: Path) -> TokenFile:
    """Map a token file, having checked its headers and sizes."""
    _check_present([path, description_path(path)])
    description = Description.read(path)
    _check_present(description.files(path))
    ids = _mapped(path, description.layout, description.dtype, description.tokens)
    return TokenFile(path, ids, _mapped(starts_path(path), "npy", "int64", description.documents + 1), description)


def read_range(array: np.ndarray, start: int, stop: int) -> np.ndarray:
    """A copy of part of a mapped array, read without the mapping, whose pages would stay in our memory."""
    count = min(stop, len(array)) - start
    if not isinstance(array, np.memmap):
        return array[start:stop].copy()
    return np.fromfile(str(array.filename), array.dtype, count, offset=array.offset + start * array.itemsize)


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """One of a token file's parts, open. A failure to read it is our own error."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise FormatError(f"{path}: cannot read: {error.strerror}; check its permissions") from error


def _check_present(paths: list[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise FormatError(f"{path}: no such file; a token file needs all the files that were written beside it")


def _mapped(path: Path, layout: Layout, dtype: str, length: int) -> np.ndarray:
    header = header_of(layout, dtype, length)
    with reading(path) as file:
        size, expected = os.fstat(file.fileno()).st_size, len(header) + length * np.dtype(dtype).itemsize
        if size != expected:
            raise FormatError(f"{path}: truncated or damaged (it has {size:,} bytes, not {expected:,}); {REMEDY}")
        if file.read(len(header)) != header:
            raise FormatError(f"{path}: damaged (its header is not that of {length:,} {dtype} values); {REMEDY}")
        return np.memmap(file, DTYPES[dtype], "r", len(header), (length,)) if length else np.empty(0, dtype)


def _check_crc32(path: Path, expected: int, start: int = 0) -> None:
    checksum = 0
    with reading(path) as file:
        file.seek(start)
        for data in iter(partial(file.read, _READ_SIZE), b""):
            checksum = crc32(data, checksum)
    if checksum != expected:
        raise FormatError(f"{path}: damaged, since its checksum is not the one recorded; {REMEDY}")
