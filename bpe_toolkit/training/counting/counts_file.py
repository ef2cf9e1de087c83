"""Word counts on disk: a NumPy .npz archive, whose checksums reveal damage."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from bpe_toolkit._runtime.arrays import PADDING, padded
from bpe_toolkit._runtime.atomic import atomic_files
from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.tokenizer_json import dump, parse
from bpe_toolkit.training.counting.word_counts import MAX_TEXT_SIZE, WordCounts
from bpe_toolkit.training.pipeline import Pipeline

SUFFIX = ".counts"
_VERSION = 1
_COLUMNS = ("starts", "ends", "counts")
_FLAGS = ("learn_special_text", "cut_at_spaces")


def is_counts_file(path: object) -> bool:
    return str(path).lower().endswith(SUFFIX)


def save_counts(path: Path, pipeline: Pipeline, words: WordCounts, size: int) -> None:
    """Write words that were counted in `size` bytes of text."""
    header = {"format": "bpe_toolkit.counts", "version": _VERSION, "bytes": size}
    header |= {flag: getattr(pipeline, flag) for flag in _FLAGS}
    with atomic_files(path) as (file,):
        np.savez(
            file,
            header=np.frombuffer(orjson.dumps(header), np.uint8),
            tokenizer=np.frombuffer(dump(pipeline.model), np.uint8),
            data=words.data[:-PADDING],
            **{name: getattr(words, name) for name in _COLUMNS},
        )


def load_pipeline(path: Path) -> Pipeline:
    """The pipeline that the words were found with."""
    header, (tokenizer,) = _read(path, "tokenizer")
    return Pipeline(parse(tokenizer.tobytes(), str(path)), *(bool(header.get(flag)) for flag in _FLAGS))


def load_counts(path: Path) -> tuple[WordCounts, int]:
    """The words, and the bytes of text that they were counted in."""
    header, (data, starts, ends, counts) = _read(path, "data", *_COLUMNS)
    well_typed = data.dtype == np.uint8 and data.ndim == 1 and type(header.get("bytes", 0)) is int
    well_typed &= all(column.dtype == np.int64 and column.shape == (counts.size,) for column in (starts, ends, counts))
    if not (well_typed and ((starts >= 0) & (starts < ends) & (ends <= len(data)) & (counts > 0)).all()):
        raise FormatError(f"{path}: its words and counts do not agree; make it again with bpe count")
    words = WordCounts(padded(data.data), starts, ends, counts)
    if (size := words.text_size) > MAX_TEXT_SIZE:
        raise FormatError(f"{path}: its counts are too large to be true; make it again with bpe count")
    return words, max(header.get("bytes", 0), 0) or int(size)  # older files do not say


def _read(path: Path, *names: str) -> tuple[dict[str, Any], list[np.ndarray]]:
    """The header, and the arrays of these names."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = orjson.loads(archive["header"].data)
            if (version := header["version"]) != _VERSION:
                raise FormatError(
                    f"{path}: counts format {version!r} is not known to this release; upgrade bpe_toolkit"
                )
            return header, [archive[name] for name in names]
    except OSError as error:
        raise FormatError(f"{path}: cannot be read: {error.strerror or error}") from error
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError, RuntimeError, SyntaxError) as error:
        raise FormatError(f"{path}: damaged, or not a counts file ({error}); make it again with bpe count") from error
