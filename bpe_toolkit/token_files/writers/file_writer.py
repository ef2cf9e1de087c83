"""Writing one token file from encoded blocks, in any layout."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from zlib_ng.zlib_ng import crc32  # four times as fast as zlib's

from bpe_toolkit._runtime.atomic import atomic_files
from bpe_toolkit.errors import FormatError, OutputError
from bpe_toolkit.token_files.description import Description, headers_path
from bpe_toolkit.token_files.layouts import DTYPES, MAX_COUNT, header_of, megatron_index
from bpe_toolkit.token_files.token_options import Layout
from bpe_toolkit.token_files.writers.encoded_blocks import EncodedBlock


@contextmanager
def writing_token_file(path: Path, description: Description, folder: Path | None = None) -> Iterator["TokenWriter"]:
    """Write all the files of a token file, or none. The description is filled in on the way, and is saved last.

    If it is a shard, errors name its `folder`.
    """
    old_files = []
    with suppress(FormatError):
        old_files = Description.read(path).files(path)
    with ExitStack() as stack:
        opened = atomic_files(*description.files(path), tidy=not folder, name=folder or path)
        description_file, *files = stack.enter_context(opened)
        writer = TokenWriter(path, folder or path, description, files, stack)
        yield writer
        writer.finish()
        description_file.write(description.to_json())
        for file in (description_file, *files):  # a full disk must show before the headers take their name
            file.flush()
    for file_path in set(old_files) - set(description.files(path)):
        file_path.unlink(missing_ok=True)


class TokenWriter:
    """Appends documents to the open files of a token file."""

    def __init__(self, path: Path, name: Path, description: Description, files: list[BinaryIO], stack: ExitStack):
        self._path, self._name, self._description, self._stack = path, name, description, stack
        self._ids = _GrowingArray(files[0], description.layout, description.dtype)
        self._starts = _GrowingArray(files[1], "npy", "int64")
        self._index = _ChecksummedFile(files[2]) if description.layout == "megatron" else None
        self._headers: _ChecksummedFile | None = None
        self._last_start = 0

    def add(self, block: EncodedBlock) -> None:
        description, first = self._description, int(block.continues)
        starts = block.starts[first:-1] + description.tokens  # of the documents that begin here
        self._check_counts(starts, description.tokens + len(block.ids))
        self._starts.extend(starts)
        self._ids.extend(block.ids)
        self._add_headers(block.headers and block.headers[first:], len(starts))
        if len(starts) and block.records != len(description.records) % 2:
            description.records.append(description.documents)
        description.boms += [description.documents - first + document for document in block.boms]
        description.tokens += len(block.ids)
        description.documents += len(starts)
        description.unknown += int(block.unknown.sum())

    def finish(self) -> None:
        description = self._description
        self._starts.extend(np.array([description.tokens]))
        description.tokens_crc32, description.starts_crc32 = self._ids.finish(), self._starts.finish()
        if self._index:
            for data in megatron_index(self._starts.mapped(), description.dtype):
                self._index.write(data)
            description.index_crc32 = self._index.crc32
        if self._headers:
            description.headers_crc32 = self._headers.crc32

    def _check_counts(self, starts: np.ndarray, tokens: int) -> None:
        """Refuse what a layout's signed 32-bit counts cannot hold."""
        if self._description.layout == "llmc" and tokens > MAX_COUNT:
            raise OutputError(
                f"{self._name}: a file for llm.c holds at most {MAX_COUNT:,} ids; "
                "write a folder, with a smaller --shard-size or shorter documents"
            )
        if self._index:
            bounds = np.concatenate(([self._last_start], starts, [tokens]))
            if np.diff(bounds).max() > MAX_COUNT:
                raise OutputError(
                    f"{self._name}: a document for Megatron holds at most {MAX_COUNT:,} ids; "
                    "make shorter ones, as with --documents line"
                )
            self._last_start = int(bounds[-2])

    def _add_headers(self, headers: list[str] | None, count: int) -> None:
        """From the first FASTA record on, there is a file with a line for each document: its header, or nothing."""
        if headers and not self._headers:
            (file,) = self._stack.enter_context(atomic_files(headers_path(self._path), tidy=False, name=self._name))
            self._headers = _ChecksummedFile(file)
            self._headers.write(b"\n" * self._description.documents)
        if self._headers:
            lines = ">" + "\n>".join(headers) + "\n" if headers else "\n" * count
            self._headers.write(lines.encode(errors="surrogateescape"))


class _ChecksummedFile:
    """An open file, with the CRC-32 of what has been written to it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.crc32 = file, 0

    def write(self, data: bytes | memoryview) -> None:
        self._file.write(data)
        self.crc32 = crc32(data, self.crc32)


class _GrowingArray(_ChecksummedFile):
    """An array that is written as it grows. Its header comes last, and is no part of the checksum."""

    def __init__(self, file: BinaryIO, layout: Layout, dtype: str) -> None:
        super().__init__(file)
        self._layout, self._dtype, self._length = layout, dtype, 0
        self._header_size = file.write(header_of(layout, dtype, 0))

    def extend(self, values: np.ndarray) -> None:
        self.write(values.astype(DTYPES[self._dtype], copy=False).data)
        self._length += len(values)

    def finish(self) -> int:
        """Write the header, and return the checksum."""
        self._file.seek(0)
        self._file.write(header_of(self._layout, self._dtype, self._length))
        self._file.flush()
        return self.crc32

    def mapped(self) -> np.ndarray:
        return np.memmap(self._file, DTYPES[self._dtype], "r", self._header_size, (self._length,))
