"""Parquet and Arrow files, a batch of rows at a time: a row group may be gigabytes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import IO, Any

import numpy as np

from bpe_toolkit.corpus.block import BLOCK_SIZE, Block
from bpe_toolkit.corpus.opening.sources import Source
from bpe_toolkit.corpus.opening.spool import spooled_source
from bpe_toolkit.corpus.parsing.arrow_fields import field_values, kept_columns, needed_columns
from bpe_toolkit.corpus.parsing.columns import pyarrow
from bpe_toolkit.corpus.parsing.fields import SHOWN_KEYS, ParsedRecords, record_block
from bpe_toolkit.corpus.parsing.places import RecordOrigin, RowPlaces
from bpe_toolkit.corpus.parsing.records import Problems
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.corpus.scan import first_invalid_byte
from bpe_toolkit.errors import CorpusError

_FIRST_BATCH = 16  # rows; the sizes in the metadata say little of a column that is coded by dictionary
_LARGEST_BATCH = 1 << 15
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"

# Each batch of rows with the index of its first, and the share of the source that is read once it is.
_Batches = Iterator[tuple[int, Any, float]]


def columnar_blocks(source: Source, format: str, block_size: int, settings: ReadSettings) -> Iterator[Block]:
    """The documents of a Parquet or Arrow file, in blocks of whole rows."""
    with _opened(source, format) as file:
        read, reported = _parquet_batches if format == "parquet" else _arrow_batches, 0
        for first_row, batch, share in read(file, source, block_size, settings):
            block = _block(batch, RowPlaces(source.name, "row", first_row), settings)
            stored = round(share * (source.stored_size or 0))
            yield replace(block, framing=stored - reported - block.size)
            reported = stored


def count_row_groups(source: Source) -> int:
    with _opened(source, "parquet") as file:
        return int(pyarrow("parquet").read_metadata(file).num_row_groups)


@contextmanager
def _opened(source: Source, format: str) -> Iterator[IO[bytes]]:
    arrow = pyarrow()
    with ExitStack() as stack:
        if not source.spool and (not source.seekable or source.suffixes[1]):  # the table of contents is at the end
            source = stack.enter_context(spooled_source(source, None))
        try:
            with source.open() as file:
                yield file
        except (arrow.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split())
            problem = f"truncated or damaged {format.title()} ({cause})"
            raise CorpusError(f"{source.name}: {problem}; fetch it again") from error


def _columns_to_read(schema: Any, name: str, settings: ReadSettings) -> list[str]:
    if not settings.skips_errors and not needed_columns(schema.names, settings.fields, name):
        wanted, present = " or ".join(map(repr, settings.fields)), schema.names[:SHOWN_KEYS]
        raise CorpusError(f"{name}: no column {wanted}, only {present}; name the right one with --field")
    return needed_columns(schema.names, [*settings.fields, *settings.keep], name)


def _parquet_batches(file: IO[bytes], source: Source, block_size: int, settings: ReadSettings) -> _Batches:
    parquet = pyarrow("parquet").ParquetFile(
        file, buffer_size=BLOCK_SIZE, pre_buffer=False, page_checksum_verification=True
    )
    columns = _columns_to_read(parquet.schema_arrow, source.name, settings)
    groups = [parquet.metadata.row_group(i) for i in range(parquet.num_row_groups)]
    if not (chosen := _groups_in_range(groups, source)):
        return
    row = first = sum(group.num_rows for group in groups[: chosen[0]])
    total = sum(groups[i].num_rows for i in chosen)
    for batch in parquet.iter_batches(_FIRST_BATCH, chosen, columns, use_threads=False):
        rows = batch.num_rows * block_size // max(batch.nbytes, 1)
        parquet.reader.set_batch_size(max(min(rows, 8 * batch.num_rows, _LARGEST_BATCH), 1))
        yield row, batch, (row + batch.num_rows - first) / max(total, 1)
        row += batch.num_rows


def _groups_in_range(groups: list[Any], source: Source) -> list[int]:
    """The row groups that start in the source's byte range, when their sizes are scaled to fill the file."""
    if source.byte_range is None or source.size is None:
        return list(range(len(groups)))
    *starts, total = accumulate((group.total_byte_size + 1 for group in groups), initial=0)
    return [i for i, start in enumerate(starts) if start * source.size // total in range(*source.byte_range)]


def _arrow_batches(file: IO[bytes], source: Source, block_size: int, settings: ReadSettings) -> _Batches:
    """Writers' batches may have any size, so they are joined and sliced."""
    row, size = 0, file.seek(0, 2)
    for schema, batches in _arrow_streams(file, size):
        for table in _joined(batches, _columns_to_read(schema, source.name, settings), block_size):
            rows = max(table.num_rows * block_size // max(table.nbytes, 1), 1)
            for batch in table.combine_chunks().to_batches(rows):
                yield row, batch, file.tell() / size
                row += batch.num_rows


def _joined(batches: Iterator[Any], columns: list[str], block_size: int) -> Iterator[Any]:
    """These columns of the batches, as tables of at least a block each."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch.select(columns))
        waiting[-1].validate(full=True)  # kernels will trust its offsets
        size += batch.nbytes
        if size >= block_size:
            yield pyarrow().Table.from_batches(waiting)
            waiting, size = [], 0
    if waiting:
        yield pyarrow().Table.from_batches(waiting)


def _arrow_streams(file: IO[bytes], size: int) -> Iterator[tuple[Any, Iterator[Any]]]:
    """The schema and the batches of a file in the file form, or of each stream in one."""
    ipc = pyarrow("ipc")
    options = ipc.IpcReadOptions(use_threads=False)
    file.seek(0)
    is_file_form = file.read(6) == b"ARROW1"
    file.seek(0)
    if is_file_form:
        reader = ipc.open_file(file, options=options)
        yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))
        return
    while True:
        reader = ipc.open_stream(file, options=options)
        yield reader.schema, reader
        # pyarrow takes a stream that was cut between two batches for a whole one.
        file.seek(file.tell() - len(_END_OF_STREAM))
        if file.read(len(_END_OF_STREAM)) != _END_OF_STREAM:
            raise OSError("the end marker is missing")
        if file.tell() == size:
            return


def _block(batch: Any, places: RowPlaces, settings: ReadSettings) -> Block:
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    fields = [field_values(columns, batch.num_rows, field, places.file) for field in settings.fields]
    keep = partial(kept_columns, columns, settings.keep)
    records = ParsedRecords(fields, places, np.arange(batch.num_rows), lambda _: _describe(batch.schema), keep)
    block = record_block(records, {}, settings)
    if problems := _invalid_text(block):
        return record_block(records, problems, settings)
    return block


def _describe(schema: Any) -> list[str]:
    """The columns with their types, which show the members that a path may name."""
    return [f"{field.name}: {field.type}" for field in schema]


def _invalid_text(block: Block) -> Problems:
    """The rows that are not UTF-8, which a binary column may hold."""
    assert isinstance(block.origin, RecordOrigin)
    problems, start = {}, 0
    found = first_invalid_byte(block.data, block.starts)
    while found is not None:
        document = block.document_at(start + found)
        problems[int(block.origin.indices[document])] = "not UTF-8; name a column of text with --field"
        start = int(block.starts[document + 1])
        found = first_invalid_byte(block.data[start:], block.starts[document + 1 :] - start)
    return problems
