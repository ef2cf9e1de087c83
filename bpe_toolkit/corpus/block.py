"""The unit of work: about a megabyte of documents in one buffer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Int64s, padded, starts_of
from bpe_toolkit.notices import Notices

BLOCK_SIZE = 1 << 20
_BUNDLE_SIZE = 16 * BLOCK_SIZE

# Keys of Notices.found: the sequences read, their letters, and the N among those. On forward strands only.
RECORDS, BASES, GAPS = "records", "bases", "gaps"
REVERSED = "reversed"  # the bases that got a reverse complement

# Given a window from the middle of a document: an index where it may be cut without changing its words, if any.
FindCut = Callable[[bytes], int | None]


class Origin(Protocol):
    """Where a block's text came from. Only errors ask, so answering may be slow."""

    def name(self, block: "Block", offset: int) -> str:
        """The file that block.data[offset] came from."""

    def locate(self, block: "Block", offset: int) -> str:
        """The file, and the place in it."""


class NumberedOrigin(NamedTuple):
    """The origin of strings in memory, which are known by their numbers."""

    numbers: range = range(1 << 62)  # one per document of the block
    earlier: int = 0  # how many bytes of its first document lie in earlier blocks

    def name(self, block: "Block", offset: int) -> str:
        return f"document {self.numbers[block.document_at(offset)]}"

    def locate(self, block: "Block", offset: int) -> str:
        document = block.document_at(offset)
        byte = offset - block.starts[document] + (0 if document else self.earlier)
        return f"{self.name(block, offset)}, byte {byte}"


class Metadata(NamedTuple):
    """What the source says of each document of a block, a continued one included.

    Character p of document i is at positions[i] + p in its source. On a reverse strand, positions fall instead:
    characters p to q are the reverse complement of positions[i] - q to positions[i] - p.
    """

    names: list[str]  # of a FASTA or FASTQ record, or else of the file
    positions: Int64s
    columns: Any = None  # the columns to keep, as a pyarrow Table with the reader's schema

    def take(self, documents: Int64s, moved: Int64s | int = 0) -> "Metadata":
        """The metadata of these documents, with `moved` added to their positions."""
        columns = None if self.columns is None else self.columns.take(documents)
        return Metadata([self.names[i] for i in documents.tolist()], self.positions[documents] + moved, columns)


@dataclass(frozen=True, eq=False, repr=False)
class Block:
    """A buffer of documents, of which number i is data[starts[i] : starts[i + 1]].

    The data is writable, and ends in PADDING spare bytes.
    """

    data: Bytes
    starts: Int64s = field(default_factory=lambda: np.zeros(1, np.int64))
    continues: bool = False  # the first document began in the block before
    unfinished: bool = False  # the last document goes on in the block after
    notices: Notices = field(default_factory=Notices)  # what the reader left out
    origin: Origin = field(default_factory=NumberedOrigin)
    framing: int = 0  # stored bytes less those of text: headers, line ends, JSON; negative for an archive
    records: bool = False  # the documents were records or lines, and have lost the line ends between them
    boms: Sequence[int] = ()  # the documents that have lost a byte order mark
    headers: list[str] | None = None  # of FASTA records, without the >; a continued one's comes only with metadata
    reverse: Bools | None = None  # the documents that are the reverse complement of the one before
    metadata: Metadata | None = None  # only from FileReader.with_metadata

    @classmethod
    def of(cls, *documents: bytes) -> "Block":
        return cls(padded(*documents), starts_of(documents))

    @property
    def size(self) -> int:
        """Bytes of text."""
        return int(self.starts[-1])

    @property
    def consumed(self) -> int:
        """This block's share of Corpus.stored_size, for a progress bar."""
        return self.size + self.framing

    def document_at(self, offset: int) -> int:
        return int(np.searchsorted(self.starts[:-1], offset, "right")) - 1

    def locate(self, offset: int) -> str:
        """Where data[offset] came from, in words for an error message."""
        return self.origin.locate(self, int(offset))

    def read(self) -> "Block":
        """A block is its own chunk."""
        return self


class Chunk(Protocol):
    """What a worker needs to read one block, such as a range of a file. It pickles, and is read once."""

    @property
    def size(self) -> int:
        """Roughly the bytes that it will read."""

    def read(self) -> Block: ...


def no_cut(_window: bytes) -> None:
    """The FindCut that keeps every document whole."""


def block_size_for(workers: int) -> int:
    """The block size for so many workers. Small blocks stay in a core's cache, but each costs time under the GIL."""
    return min(max(workers, 2) << 18, BLOCK_SIZE)


def bundles(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    """Group chunks into lists of about _BUNDLE_SIZE bytes, each sent to a cluster as one task."""
    bundle, total = [], 0
    for chunk in chunks:
        bundle.append(chunk)
        total += chunk.size + 1
        if total >= _BUNDLE_SIZE:
            yield bundle
            bundle, total = [], 0
    if bundle:
        yield bundle
