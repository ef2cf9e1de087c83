"""Token files: an array of ids that a training loop can map, with its document starts and a description beside it."""

import operator
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
from zlib_ng.zlib_ng import crc32  # four times as fast as zlib's, on the one thread that writes

from bpe_toolkit._runtime.arrays import Int64s, Unsigned
from bpe_toolkit._runtime.atomic import atomic_files
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.formats.reading import naming, parse_json, read_bytes
from bpe_toolkit.token_files.encoded_blocks import Piece

FORMAT, VERSION = "bpe_toolkit tokens", 1
SUFFIXES = (".npy", ".bin")
_DTYPES = {"uint16": "<u2", "uint32": "<u4"}
_REMEDY = "copy it again, or encode again"


@dataclass
class Description:
    """The JSON file beside the ids."""

    dtype: str
    tokenizer_sha256: str
    before: list[int]  # the ids that open every document
    after: list[int]  # and those that close it: the template's, then the separator
    tokens: int = 0
    documents: int = 0
    unknown: int = 0
    records: list[int] = field(default_factory=list)  # where runs of documents that lost a line end start and stop
    boms: list[int] = field(default_factory=list)  # the documents that lost a byte order mark
    notes: list[str] = field(default_factory=list)  # what was sampled or skipped
    tokens_crc32: int = 0
    starts_crc32: int = 0

    def add(self, piece: Piece) -> None:
        if len(piece.starts) and piece.records != len(self.records) % 2:
            self.records.append(self.documents)
        self.boms += [self.documents + document for document in piece.boms]
        self.tokens += piece.tokens
        self.documents += len(piece.starts)
        self.unknown += piece.unknown


@dataclass(frozen=True, eq=False, repr=False)
class TokenFile:
    """Document i, `tokens[i]`, is `ids[starts[i] : starts[i + 1]]`. Both arrays are mapped, and read-only."""

    path: Path
    ids: Unsigned
    starts: Int64s
    description: Description

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Unsigned:
        document = range(len(self))[operator.index(index)]
        return self.ids[self.starts[document] : self.starts[document + 1]]

    def __repr__(self) -> str:
        return f"<TokenFile {self.path}: {len(self):,} documents, {len(self.ids):,} ids>"

    def __reduce__(self) -> tuple[object, ...]:
        """A data loader's worker maps the file anew, and is not sent a copy."""
        return load_tokens, (self.path.absolute(),)

    def verify(self) -> None:
        """Read both arrays through, and refuse them if they have changed since they were written."""
        for array, expected in (
            (self.ids, self.description.tokens_crc32),
            (self.starts, self.description.starts_crc32),
        ):
            checksum = 0
            for start in range(0, len(array), 1 << 20):
                checksum = crc32(read_range(array, start, start + (1 << 20)).data, checksum)
            if checksum != expected:
                path = self.path if array is self.ids else companions(self.path)[0]
                raise FormatError(f"{path}: damaged, since its checksum is not the one recorded; {_REMEDY}")


def companions(path: PathName) -> tuple[Path, Path]:
    """The files of starts and of the description. Neither matches *.npy or *.bin, as loaders of shards would."""
    return Path(f"{os.fspath(path)}.starts"), Path(f"{os.fspath(path)}.json")


def is_token_file(path: PathName) -> bool:
    return os.fspath(path).lower().endswith(SUFFIXES)


def save_tokens(path: PathName, pieces: Iterable[Piece], description: Description) -> None:
    """Write the three files, or none. The description is read last, so it may grow while the pieces come."""
    if not is_token_file(path):
        raise OptionError(f"{path}: the name of a token file must end in .npy or .bin")
    with atomic_files(path, *companions(path)) as (ids_file, starts_file, description_file):
        ids, starts = _Array(ids_file, _DTYPES[description.dtype], _has_header(path)), _Array(starts_file, "<i8", True)
        for piece in pieces:
            starts.extend(piece.starts + ids.length)
            ids.extend(piece.data)
        starts.extend(np.array([ids.length]))
        description.tokens_crc32, description.starts_crc32 = ids.finish(), starts.finish()
        document = {"format": FORMAT, "version": VERSION} | asdict(description)
        document["crc32"] = _checksum(document)
        description_file.write(orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def load_tokens(path: PathName, verify: bool = False) -> TokenFile:
    """Map a token file. Sizes are always checked; `verify` reads everything, and checks every byte."""
    path = Path(path)
    starts_path, description_path = companions(path)
    for part in (path, description_path, starts_path):
        if not part.is_file():
            raise FormatError(f"{part}: no such file; a token file needs the .json and .starts written beside it")
    content = read_bytes(description_path)
    with naming(description_path):
        description = _parse_description(content)
    ids = _mapped(path, _DTYPES[description.dtype], description.tokens, _has_header(path))
    tokens = TokenFile(path, ids, _mapped(starts_path, "<i8", description.documents + 1, True), description)
    if verify:
        tokens.verify()
    return tokens


def read_range(array: np.ndarray, start: int, stop: int) -> np.ndarray:
    """A copy of part of a mapped array, read without the mapping, whose pages would stay in our memory."""
    count = min(stop, len(array)) - start
    if not isinstance(array, np.memmap):
        return array[start:stop].copy()
    return np.fromfile(str(array.filename), array.dtype, count, offset=array.offset + start * array.itemsize)


class _Array:
    """An array written as it grows. NumPy leaves room in a header for any length."""

    def __init__(self, file: BinaryIO, dtype: str, header: bool) -> None:
        self._file, self._dtype, self._header = file, dtype, header
        self.length = self._checksum = 0
        self.finish()

    def extend(self, values: np.ndarray) -> None:
        data = values.astype(self._dtype, copy=False).data
        self._file.write(data)
        self.length, self._checksum = self.length + len(values), crc32(data, self._checksum)

    def finish(self) -> int:
        if self._header:
            self._file.seek(0)
            header = {"descr": self._dtype, "fortran_order": False, "shape": (self.length,)}
            np.lib.format.write_array_header_1_0(self._file, header)
        return self._checksum


def _has_header(path: PathName) -> bool:
    return os.fspath(path).lower().endswith(".npy")


def _checksum(document: dict[str, object]) -> int:
    return crc32(orjson.dumps(document, option=orjson.OPT_SORT_KEYS))


def _parse_description(content: bytes) -> Description:
    document = parse_json(content)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FormatError(f"not the description of a token file; {_REMEDY}")
    if document.get("version") != VERSION:
        raise FormatError(f"has format version {document.get('version')}, and we know {VERSION}; upgrade bpe_toolkit")
    known: dict[str, Any] = {
        name: document.get(name) for name in ("format", "version", *(f.name for f in fields(Description)))
    }
    if document.get("crc32") != _checksum(known) or str(known["dtype"]) not in _DTYPES:
        raise FormatError(f"damaged or edited, since its checksum is not the one recorded; {_REMEDY}")
    return Description(*list(known.values())[2:])


def _mapped(path: Path, dtype: str, length: int, header: bool) -> np.ndarray:
    try:
        with path.open("rb") as file:
            if header:
                np.lib.format.read_magic(file)
                if np.lib.format.read_array_header_1_0(file) != ((length,), False, np.dtype(dtype)):
                    raise ValueError(f"it is not an array of {length:,} {np.dtype(dtype)}")
            offset, size = file.tell(), os.fstat(file.fileno()).st_size
        if size != (expected := offset + length * np.dtype(dtype).itemsize):
            raise ValueError(f"it has {size:,} bytes, not {expected:,}")
        return np.memmap(path, dtype, "r", offset, (length,)) if length else np.empty(0, dtype)
    except OSError as error:
        raise FormatError(f"{path}: cannot read: {error.strerror}; check its permissions") from error
    except Exception as error:  # NumPy evaluates a header, so a damaged one can raise anything
        raise FormatError(f"{path}: truncated or damaged ({str(error)[:100]!s}); {_REMEDY}") from error
