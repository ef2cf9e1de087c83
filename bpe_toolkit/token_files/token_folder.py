"""Token folders: numbered token files, the *shards*, and a manifest that lists them."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Unsigned, offsets
from bpe_toolkit.errors import FormatError
from bpe_toolkit.token_files.description import Description, checksummed_json, read_checksummed
from bpe_toolkit.token_files.layouts import KINDS, suffix_of
from bpe_toolkit.token_files.token_file import StoredDocuments, TokenFile, open_token_file

FORMAT, VERSION = "bpe_toolkit token folder", 1
MANIFEST, HELD_OUT = "manifest.json", "held-out"

_SHARED_KEYS = ("dtype", "tokenizer_sha256", "before", "after", "layout", "tokens", "documents", "unknown", "notes")
_OPEN_SHARDS = 64  # each mapping holds a file descriptor, and a process may have as few as 256


class ShardEntry(NamedTuple):
    """What a manifest says of one shard."""

    tokens: int
    documents: int
    unknown: int
    sha256: str  # of its description, which holds the checksums of its other files

    @classmethod
    def of(cls, description: Description) -> "ShardEntry":
        digest = sha256(description.to_json()).hexdigest()
        return cls(description.tokens, description.documents, description.unknown, digest)


class Manifest(NamedTuple):
    """The contents of a folder: its totals, its shards in order, and whether it has a held-out part."""

    description: Description
    shards: list[ShardEntry]
    held_out: bool

    @classmethod
    def of(cls, blank: Description, shards: list[ShardEntry], held_out: bool) -> "Manifest":
        totals: dict[str, Any] = {
            key: sum(getattr(shard, key) for shard in shards) for key in ("tokens", "documents", "unknown")
        }
        return cls(replace(blank, **totals), shards, held_out)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        fields = read_checksummed(folder / MANIFEST, FORMAT, VERSION)
        shards = [ShardEntry(*(shard[key] for key in ShardEntry._fields)) for shard in fields["shards"]]
        return cls(Description(**{key: fields[key] for key in _SHARED_KEYS}), shards, fields["held_out"])

    def to_json(self) -> bytes:
        fields = {key: getattr(self.description, key) for key in _SHARED_KEYS}
        shards = [{"file": shard_name(i, self.description)} | shard._asdict() for i, shard in enumerate(self.shards)]
        return checksummed_json(FORMAT, VERSION, fields | {"held_out": self.held_out, "shards": shards})


def shard_name(number: int, description: Description) -> str:
    return f"{number:05}{suffix_of(description.layout)}"


class TokenFolder(StoredDocuments):
    """The documents of a token folder, numbered through all its shards.

    shards: each one as a TokenFile, mapped when it is asked for.
    ids: the ids of all shards end to end, to take slices of.
    """

    def __init__(self, path: Path) -> None:
        if not (path / MANIFEST).is_file():
            raise FormatError(
                f"{path}: has no {MANIFEST}, so it is unfinished or holds no tokens; run its `bpe encode` again"
            )
        self.path, self._manifest = path, Manifest.read(path)
        self.description = self._manifest.description
        self.shards: Sequence[TokenFile] = _Shards(path.absolute(), self._manifest)
        self.ids = JoinedIds(self.shards, self._manifest)
        self._first_documents = _offsets([shard.documents for shard in self._manifest.shards])

    @property
    def held_out(self) -> "TokenFolder | None":
        """The documents that were held out, if that was asked for."""
        return open_token_folder(self.path / HELD_OUT) if self._manifest.held_out else None

    def verify(self) -> None:
        """Read all the shards through, and refuse them if they have changed since they were written."""
        for shard in self.shards:
            shard.verify()

    def __len__(self) -> int:
        return self.description.documents

    def _document(self, index: int) -> Unsigned:
        number = _part_at(self._first_documents, index)
        return self.shards[number][index - self._first_documents[number]]

    def __iter__(self) -> Iterator[Unsigned]:
        return chain.from_iterable(self.shards)

    def __repr__(self) -> str:
        sizes = f"{len(self.shards):,} shards, {len(self):,} documents, {len(self.ids):,} ids"
        return f"<TokenFolder {self.path}: {sizes}>"

    def __reduce__(self) -> tuple[object, ...]:
        """A data loader's worker maps the shards anew, and is not sent a copy."""
        return TokenFolder, (self.path.absolute(),)


def open_tokens(path: Path) -> TokenFile | TokenFolder:
    """Open a token file or a token folder, whichever is there."""
    if path.is_dir():
        return open_token_folder(path)
    if KINDS.get(path.suffix.lower()) == "table":
        raise FormatError(f"{path}: is a table, not a token file; read it with datasets, pandas or pyarrow")
    return open_token_file(path)


def open_token_folder(path: Path) -> TokenFolder:
    """Open a folder, having checked that every shard is there, has its size, and is the one that the manifest lists."""
    folder = TokenFolder(path)
    for _ in folder.shards:
        pass
    return folder


class JoinedIds:
    """The ids of a folder as if in one array. A slice is a copy, and may span shards."""

    def __init__(self, shards: Sequence[TokenFile], manifest: Manifest) -> None:
        self._shards, self._starts = shards, _offsets([shard.tokens for shard in manifest.shards])
        self.dtype = np.dtype(manifest.description.dtype)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """Without this, NumPy would ask for one id at a time."""
        return np.asarray(self[:], dtype)

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        if not isinstance(index, slice):
            position = range(len(self))[operator.index(index)]
            return self[position : position + 1][0]
        wanted = range(len(self))[index]
        if not wanted:
            return np.empty(0, self.dtype)
        first, last = sorted((wanted[0], wanted[-1]))
        ids = np.empty(last + 1 - first, self.dtype)
        for number in range(_part_at(self._starts, first), _part_at(self._starts, last) + 1):
            start = self._starts[number]  # each shard is copied at once, since a view would keep its file open
            part = self._shards[number].ids[max(first - start, 0) : last + 1 - start]
            ids[max(start - first, 0) :][: len(part)] = part
        return ids[:: wanted.step]


class _Shards(Sequence[TokenFile]):
    """A folder's token files. Only those that were used last stay mapped."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._manifest = folder, manifest
        self._opened = lru_cache(_OPEN_SHARDS)(self._open)

    def __len__(self) -> int:
        return len(self._manifest.shards)

    def __getitem__(self, index: Any) -> Any:
        numbers = range(len(self))[index]
        return list(map(self._opened, numbers)) if isinstance(index, slice) else self._opened(numbers)

    def __reduce__(self) -> tuple[object, ...]:
        return _Shards, (self._folder, self._manifest)

    def _open(self, number: int) -> TokenFile:
        shard = open_token_file(self._folder / shard_name(number, self._manifest.description))
        if ShardEntry.of(shard.description) != self._manifest.shards[number]:
            raise FormatError(f"{shard.path}: is not the shard that {MANIFEST} lists; run `bpe encode` again")
        return shard


def _offsets(lengths: list[int]) -> Int64s:
    return offsets(np.array(lengths, np.int64))


def _part_at(starts: Int64s, position: int) -> int:
    return int(starts.searchsorted(position, "right")) - 1
