"""Writing model inputs as a Parquet table: a row for each document or window, with where it came from."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, starts_of
from bpe_toolkit._runtime.atomic import atomic_files
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import Block, FindCut, Metadata, NumberedOrigin, no_cut
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.parsing.columns import pyarrow
from bpe_toolkit.encoding.windows import WHOLE, Sections, WindowBatch, WindowCutter, sections_of
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.notices import Notices
from bpe_toolkit.token_files.description import Description
from bpe_toolkit.token_files.token_options import TableOptions
from bpe_toolkit.token_files.writers.encoded_blocks import BlockEncoder
from bpe_toolkit.token_files.writers.gaps import cut_outside_gaps, without_gaps
from bpe_toolkit.token_files.writers.in_order import work_in_order

_OWN_COLUMNS = ("name", "start", "end", "strand", "input_ids")
_GROUP_IDS = 1 << 21  # in a row group, which is written from memory
_IDS_PER_ROW = 16  # what a row's other columns count as


@dataclass(frozen=True)
class TokenTable:
    """A Parquet file of ids that was just written. Read it with `datasets`, pandas or pyarrow."""

    path: Path
    rows: int
    description: Description

    def __fspath__(self) -> str:
        return str(self.path)

    def __len__(self) -> int:
        return self.rows

    def __repr__(self) -> str:
        return f"<TokenTable {self.path}: {self.rows:,} rows, {self.description.tokens:,} ids>"


class _BlockSections(NamedTuple):
    """An encoded block, ready to be cut into rows, with the metadata of its documents."""

    sections: Sections
    metadata: Metadata
    reverse: Bools
    continues: bool
    unknown: int


def write_table(
    path: Path,
    corpora: Sequence[Corpus],
    encoder: BlockEncoder,
    description: Description,
    options: TableOptions,
    workers: Workers,
) -> TokenTable:
    """Encode the corpora to one Parquet file, and fill in the description."""
    window, least_gap, keep = options["window"], options["skip_gaps"], list(dict.fromkeys(options["keep"]))
    _check(options, has_files=all(corpus.sources for corpus in corpora))
    cutter = WindowCutter(window or WHOLE, options["overlap"], encoder.before, encoder.after, not (window or least_gap))
    work = partial(_encode, encoder, window is not None, least_gap)
    find_cut: FindCut = partial(cut_outside_gaps, encoder.find_cut) if least_gap else encoder.find_cut

    with ExitStack() as stack:
        (file,) = stack.enter_context(atomic_files(path))
        # The types of the kept columns take a first pass to learn.
        corpora = [(stack.enter_context(it.spooled()) if keep else it).with_metadata(keep) for it in corpora]
        schema = _schema(corpora, keep)
        rows = _RowWriter(stack.enter_context(_parquet_writer(file, schema)), cutter, description)
        for corpus in corpora:  # strings stay whole, having no metadata to say where a part of one starts
            notices = work_in_order(
                work, rows.add, corpus, find_cut if corpus.sources else no_cut, workers, path.parent
            )
            notices.update(rows.take_notices())
            description.notes += encoder.finish(corpus, notices)
        rows.write_groups(final=True)
    return TokenTable(path, rows.count, description)


def _check(options: TableOptions, has_files: bool) -> None:
    if options["overlap"] and options["window"] is None:
        raise OptionError("overlap is between windows; give a window too")
    if options["keep"] and not has_files:
        raise OptionError("keep carries columns of input files, and strings have none; leave it out")
    for column in options["keep"]:
        if column in _OWN_COLUMNS:
            raise OptionError(f"cannot keep {column!r}: the output has its own column of that name; rename the input's")


def _schema(corpora: Sequence[Corpus], keep: list[str]) -> Any:
    arrow = pyarrow()
    fields = [("name", arrow.string()), ("start", arrow.int64()), ("end", arrow.int64())]
    if any(corpus.options["both_strands"] for corpus in corpora):
        fields.append(("strand", arrow.string()))
    fields.append(("input_ids", arrow.list_(arrow.int32())))
    if keep:
        try:
            kept = arrow.unify_schemas([corpus.reader.schema for corpus in corpora], promote_options="permissive")
        except arrow.ArrowException as error:
            raise CorpusError(f"the corpora give a kept column different types ({error}); encode them apart") from None
        fields += [(field.name, field.type) for field in kept]
    return arrow.schema(fields)


def _parquet_writer(file: BinaryIO, schema: Any) -> Any:
    """Ids are stored by dictionary, in as few bits as they need. Compressing them further would only take time."""
    compression = {name: "none" if name == "input_ids" else "snappy" for name in schema.names}
    parquet = pyarrow("parquet")
    return parquet.ParquetWriter(file, schema, compression=compression, write_statistics=["name", "start", "end"])


def _encode(encoder: BlockEncoder, spans: bool, least_gap: int | None, block: Block) -> _BlockSections:
    count = len(block.starts) - 1
    metadata = block.metadata or _numbered(block)
    reverse = np.zeros(count, np.bool_) if block.reverse is None else block.reverse
    # Positions fall along a reverse strand. Negated, they rise like any others.
    positions, documents = np.where(reverse, -metadata.positions, metadata.positions), np.arange(count)
    if least_gap:
        block, documents, characters = without_gaps(block, least_gap)
        positions = positions[documents] + characters
    encoded = encoder.encode_bare(block, spans)
    sections = sections_of(block, encoded, positions, documents)
    return _BlockSections(sections, metadata, reverse, block.continues, encoded.unknown)


def _numbered(block: Block) -> Metadata:
    """Strings are named by their numbers, from 0; the excerpts of a sample of them have no name."""
    count = len(block.starts) - 1
    origin = block.origin
    names = [str(number) for number in origin.numbers[:count]] if isinstance(origin, NumberedOrigin) else [""] * count
    return Metadata(names, np.zeros(count, np.int64))


class _RowWriter:
    """Turns encoded blocks into rows, and writes those in groups that never depend on where blocks end."""

    def __init__(self, writer: Any, cutter: WindowCutter, description: Description) -> None:
        self._writer, self._cutter, self._description = writer, cutter, description
        self._tables: list[Any] = []
        self._weights = np.zeros(0, np.int64)  # of the rows that wait in those tables
        self._notices, self._has_row = Notices(), False  # the latter, of a document that goes on
        self.count = 0

    def add(self, block: _BlockSections) -> None:
        names = block.metadata.names
        if not names:
            return
        has_row = np.zeros(len(names), np.bool_)
        has_row[0] = block.continues and self._has_row
        for windows in self._cutter.cut(block.sections, names):
            has_row[windows.documents] = True
            lengths = np.diff(windows.starts)
            self._tables.append(self._table(windows, block))
            self._weights = np.append(self._weights, lengths + _IDS_PER_ROW)
            self._description.tokens += len(windows.ids)
            self.count += len(lengths)
            self.write_groups(final=False)
        without = np.flatnonzero(~has_row[: len(names) - block.sections.unfinished])
        self._notices.add("Documents with no row, being empty or all gap", (names[i] for i in without), len(without))
        self._has_row = bool(has_row[-1])
        self._description.documents += len(names) - block.continues
        self._description.unknown += block.unknown

    def take_notices(self) -> Notices:
        notices, self._notices = self._notices, Notices()
        return notices

    def write_groups(self, final: bool) -> None:
        """Write each full row group, and at the end what is left."""
        while self._weights.sum() >= (1 if final else _GROUP_IDS):
            count = int(self._weights.cumsum().searchsorted(_GROUP_IDS)) + 1
            waiting = pyarrow().concat_tables(self._tables)
            self._writer.write_table(waiting.slice(0, count).combine_chunks())
            self._tables, self._weights = [waiting.slice(min(count, len(waiting)))], self._weights[count:]

    def _table(self, windows: WindowBatch, block: _BlockSections) -> Any:
        arrow, schema, reverse = pyarrow(), self._writer.schema, block.reverse[windows.documents]
        starts, ends = np.where(reverse[:, None], -windows.ranges[:, ::-1], windows.ranges).T
        names = [block.metadata.names[document] for document in windows.documents.tolist()]
        columns = {
            "name": _strings([name.encode(errors="backslashreplace") for name in names]),
            "start": _numbers(starts),
            "end": _numbers(ends),
            "input_ids": arrow.ListArray.from_arrays(_numbers(windows.starts.astype(np.int32)), _numbers(windows.ids)),
        }
        if "strand" in schema.names:
            columns["strand"] = _strings([b"-" if is_reverse else b"+" for is_reverse in reverse.tolist()])
        if block.metadata.columns is not None:
            kept = block.metadata.columns.take(_numbers(windows.documents))
            columns |= {name: kept[name].cast(schema.field(name).type) for name in kept.schema.names}
        return arrow.Table.from_arrays([columns[name] for name in schema.names], schema=schema)


# pyarrow.array would import pandas if it is installed, which takes about as long as encoding a chromosome.
def _numbers(values: np.ndarray) -> Any:
    arrow = pyarrow()
    buffers = [None, arrow.py_buffer(np.ascontiguousarray(values))]
    return arrow.Array.from_buffers(arrow.from_numpy_dtype(values.dtype), len(values), buffers)


def _strings(values: list[bytes]) -> Any:
    arrow = pyarrow()
    starts = starts_of(values).astype(np.int32)
    return arrow.StringArray.from_buffers(len(values), arrow.py_buffer(starts), arrow.py_buffer(b"".join(values)))
