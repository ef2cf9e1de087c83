"""One column of a Parquet file, a batch of rows at a time: a row group may be gigabytes."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import padded
from bpe_toolkit.corpus.block import BLOCK_SIZE, Block, FindCut, Numbered
from bpe_toolkit.corpus.scan import first_invalid_byte
from bpe_toolkit.corpus.sources import Source
from bpe_toolkit.corpus.spool import spooled_source
from bpe_toolkit.corpus.texts import groups, long_document
from bpe_toolkit.errors import CorpusError, import_extra
from bpe_toolkit.notices import Notices

_FIRST_BATCH = 16  # rows; the sizes in the metadata say little of a column that is coded by dictionary
_LARGEST_BATCH = 1 << 15


def parquet_chunks(
    source: Source, column: str, find_cut: FindCut, block_size: int, notices: Notices
) -> Iterator[Block]:
    arrow = import_extra("pyarrow", "parquet")
    row = 1
    for batch in _batches(source, column):
        rows = np.arange(row, row + len(batch))
        row += len(batch)
        if batch.type != arrow.string():  # casting costs the import of Arrow's compute functions
            batch = batch.cast(arrow.large_binary())
        if batch.null_count:
            notices.add(f"Skipped records with no {column!r}", [source.name], batch.null_count)
            rows, batch = rows[batch.is_valid().to_numpy(zero_copy_only=False)], batch.drop_null()
        if not len(batch):
            continue
        _, positions, characters = batch.buffers()
        width = np.int32 if batch.type == arrow.string() else np.int64
        starts = np.frombuffer(positions, width)[batch.offset : batch.offset + len(batch) + 1].astype(np.int64)
        text = memoryview(characters or b"").cast("B")
        for low, high in groups(starts, block_size):
            part, origin = text[starts[low] : starts[high]], Numbered(source.name, "row", rows[low:high])
            if len(part) > 2 * block_size:
                yield from map(_checked, long_document(part, origin, find_cut, block_size))
            else:
                yield _checked(Block(padded(part), starts[low : high + 1] - starts[low], origin=origin, records=True))


def _checked(block: Block) -> Block:
    if (invalid := first_invalid_byte(block.data, block.starts)) is not None:
        raise CorpusError(f"{block.locate(invalid)}: not UTF-8; name a column of text with --field")
    return block


def _batches(source: Source, column: str) -> Iterator[Any]:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    with ExitStack() as stack:
        if source.size is None or source.suffixes[1]:  # the table of contents is at the end
            source = stack.enter_context(spooled_source(source, None))
        try:
            handle = stack.enter_context(Path(source.spool or source.path).open("rb"))
            file = parquet.ParquetFile(
                handle, buffer_size=BLOCK_SIZE, pre_buffer=False, page_checksum_verification=True
            )
            _check_column(arrow, file.schema_arrow, column, source.name)
            for batch in file.iter_batches(_FIRST_BATCH, columns=[column], use_threads=False):
                rows = batch.num_rows * 2 * BLOCK_SIZE // max(batch.nbytes, 1)
                file.reader.set_batch_size(max(min(rows, 8 * batch.num_rows, _LARGEST_BATCH), 1))
                yield batch.column(0)
        except (arrow.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split())
            raise CorpusError(f"{source.name}: truncated or damaged Parquet ({cause}); fetch it again") from error


def _check_column(arrow: Any, schema: Any, column: str, name: str) -> None:
    if schema.names.count(column) != 1:
        raise CorpusError(f"{name}: no column {column!r}, only {schema.names[:30]}; name the right one with --field")
    kind = schema.field(column).type
    stored = kind.value_type if arrow.types.is_dictionary(kind) else kind
    if str(stored).removeprefix("large_").removesuffix("_view") not in ("string", "binary", "null"):
        raise CorpusError(f"{name}: column {column!r} holds {kind}, not text; name another with --field")
