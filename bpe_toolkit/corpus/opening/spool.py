"""Temporary copies of what can be read only once."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bpe_toolkit.corpus.block import BLOCK_SIZE
from bpe_toolkit.corpus.opening.sources import BOM, Source, open_source
from bpe_toolkit.corpus.texts import batches
from bpe_toolkit.errors import OutputError


@contextmanager
def spooled_source(source: Source, encoding: str | None) -> Iterator[Source]:
    """The source as a temporary file, decompressed and in UTF-8."""
    stream = open_source(source, encoding)
    with _temporary_file(chain([BOM[: stream.offset], stream.head], stream.rest)) as path:
        yield source._replace(size=path.stat().st_size, spool=str(path))


@contextmanager
def spooled_texts(texts: Iterable[Any]) -> Iterator[Iterable[Any]]:
    """The texts in a form that can be iterated again."""
    if isinstance(texts, list | tuple | _SpooledTexts):
        yield texts
        return
    with _temporary_file(map(pickle.dumps, batches(texts, BLOCK_SIZE))) as path:
        yield _SpooledTexts(path)


@dataclass(frozen=True)
class _SpooledTexts:
    """The texts in a temporary file, to iterate any number of times."""

    path: Path

    def __iter__(self) -> Iterator[Any]:
        with self.path.open("rb") as file:
            while file.peek(1):
                yield from pickle.load(file)


@contextmanager
def _temporary_file(buffers: Iterable[bytes]) -> Iterator[Path]:
    with TemporaryDirectory(prefix="bpe-") as folder:
        path = Path(folder, "spool")
        with path.open("wb", buffering=0) as file:
            for data in buffers:
                try:
                    while data:
                        data = data[file.write(data) :]
                except OSError as error:
                    raise OutputError(f"{folder}: {error.strerror}; set TMPDIR to a folder with more room") from error
        yield path
