"""Word counts on disk: a NumPy .npz archive, whose checksums reveal damage."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from bpe_toolkit._runtime.arrays import PADDING, padded
from bpe_toolkit._runtime.atomic import atomic_files
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.corpus.finding.listing import find_sources
from bpe_toolkit.corpus.opening.sources import Source, stored_bytes
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.urls import public_name
from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.tokenizer_json import dump, parse
from bpe_toolkit.notices import Notices
from bpe_toolkit.training.counting.word_counts import MAX_TEXT_SIZE, WordCounts
from bpe_toolkit.training.pipeline import Pipeline

SUFFIX = ".counts"
_VERSION = 1
_COLUMNS = ("starts", "ends", "counts")
_SEQUENCE_TOTALS: tuple[set[str], ...] = (set(), {"records", "bases", "n"}, {"records", "residues"})
_FLAGS = ("learn_special_text", "cut_at_spaces")


class CountsFile:
    """A counts file to read, here or at a URL."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def pipeline(self) -> Pipeline:
        """The pipeline that the words were found with."""
        header, (tokenizer,) = self._read("tokenizer")
        flags: dict[str, Any] = {flag: bool(header.get(flag)) for flag in _FLAGS}
        return Pipeline(parse(tokenizer.tobytes(), self.source.name), **flags)

    def load(self) -> tuple[WordCounts, int, dict[str, int]]:
        """The words, the bytes of text that they were counted in, and the totals of any sequences."""
        header, (data, starts, ends, counts) = self._read("data", *_COLUMNS)
        stated_size, sequences = header.get("bytes", 0), header.get("sequences", {})  # older files do not say
        if not (
            (data.dtype, data.ndim, type(sequences)) == (np.uint8, 1, dict)
            and all(type(total) is int and total >= 0 for total in (stated_size, *sequences.values()))
            and sequences.keys() in _SEQUENCE_TOTALS
            and all(column.dtype == np.int64 and column.shape == (counts.size,) for column in (starts, ends, counts))
            and ((starts >= 0) & (starts < ends) & (ends <= len(data)) & (counts > 0)).all()
            and (size := WordCounts(data, starts, ends, counts).text_size) <= MAX_TEXT_SIZE
        ):
            raise FormatError(f"{self.source.name}: its words and counts do not agree; make it again with bpe count")
        return WordCounts(padded(data.data), starts, ends, counts), stated_size or int(size), sequences

    @cached_property
    def _download(self) -> bytes:
        """An archive is read from its end, so a remote one is fetched whole."""
        return b"".join(stored_bytes(self.source))

    def _read(self, *names: str) -> tuple[dict[str, Any], list[np.ndarray]]:
        """The header, and the arrays of these names."""
        from zipfile import BadZipFile

        name, path = self.source.name, self.source.local_path
        try:
            file = Path(path).open("rb") if path else io.BytesIO(self._download)  # noqa: SIM115 (closed below)
            with file, np.lib.npyio.NpzFile(file) as npz:
                header = orjson.loads(npz["header"].data)
                if (version := header["version"]) != _VERSION:
                    raise FormatError(f"{name}: counts format {version!r} is not known; upgrade bpe_toolkit")
                return header, [npz[array] for array in names]
        except OSError as error:
            raise FormatError(f"{name}: cannot be read: {error.strerror or error}") from error
        except (BadZipFile, KeyError, TypeError, ValueError, EOFError, RuntimeError, SyntaxError) as error:
            raise FormatError(
                f"{name}: damaged, or not a counts file ({error}); make it again with bpe count"
            ) from error


def is_counts_file(path: PathName) -> bool:
    return public_name(path).lower().endswith(SUFFIX)


def find_counts_files(paths: Sequence[PathName], options: ReadOptions) -> list[CountsFile]:
    return [CountsFile(source) for source in find_sources(paths, options, Notices())]


def save_counts(path: Path, pipeline: Pipeline, words: WordCounts, size: int, sequences: dict[str, int]) -> None:
    """Write words that were counted in `size` bytes of text, with the totals of any sequences."""
    header = {"format": "bpe_toolkit.counts", "version": _VERSION, "bytes": size, "sequences": sequences}
    header |= {flag: getattr(pipeline, flag) for flag in _FLAGS}
    with atomic_files(path) as (file,):
        np.savez(
            file,
            header=np.frombuffer(orjson.dumps(header), np.uint8),
            tokenizer=np.frombuffer(dump(pipeline.model), np.uint8),
            data=words.data[:-PADDING],
            **{name: getattr(words, name) for name in _COLUMNS},
        )
