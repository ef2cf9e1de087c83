"""CSV and TSV, which pyarrow parses a chunk at a time.

A kernel finds where rows end, so that chunks hold whole rows of any length and errors have lines. It also checks the
quotes: after a misplaced one, pyarrow would silently join rows or drop characters.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bools, Bytes, Int64s, padded
from bpe_toolkit._runtime.intrinsics import below, bytes_within, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.opening.sources import BOM
from bpe_toolkit.corpus.parsing.arrow_fields import Columns, field_values, kept_columns, needed_columns
from bpe_toolkit.corpus.parsing.columns import csv_column, odd_cells, pyarrow
from bpe_toolkit.corpus.parsing.fields import BLANK, SHOWN_KEYS, ParsedRecords, record_block
from bpe_toolkit.corpus.parsing.places import LinePlaces
from bpe_toolkit.corpus.parsing.records import Problems, note_empty
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.corpus.scan import count_byte
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.notices import Notices

QUOTE, NEWLINE, RETURN = b'"\n\r'

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20  # titles and comments
_QUOTED_TSV_CELL = re.compile(rb'(?<![^\t\r\n])"(?:[^"]++|"")*+(?:"(?![^\t\r\n])|\Z)')
_BAD_QUOTE = 'a quoted cell is not closed, or goes on after its closing quote; write a quote in a cell as ""'

_SPACE_BEFORE_QUOTE = "a space before a quoted cell; remove the spaces after delimiters"
_REPEATED_HEADER = "the header again, as when files are joined; give the files apart"


class Dialect(NamedTuple):
    """The delimiter, header and quoting of one CSV or TSV file."""

    delimiter: str
    header: bytes  # without its line end
    cells: list[str]  # of the header
    start: int  # of the header in the file
    end: int
    has_quotes: bool = True  # else a quote is a character like any other

    @property
    def columns(self) -> list[str]:
        return [cell.strip() for cell in self.cells]

    @property
    def is_spaced(self) -> bool:
        """Whether a space follows each delimiter, as in a file that was typed by hand."""
        return len(self.cells) > 1 and all(cell.startswith(" ") for cell in self.cells[1:])

    def last_row_end(self, text: bytes) -> int:
        """Where the last whole row of this text ends, or 0."""
        return int(_rows(padded(text), self.delimiter, self.has_quotes)[0][-2])


def dialect_of(head: bytes, name: str, default: str, settings: ReadSettings) -> Dialect:
    """The header is the first row that names a field, and the delimiter is the one under which it does."""
    delimiters = dict.fromkeys(default + _DELIMITERS)
    candidates = [dialect for delimiter in delimiters for dialect in _possible_headers(head, delimiter)]
    candidates.sort(key=lambda dialect: (dialect.start, -len(dialect.cells)))
    for dialect in candidates:
        if needed_columns(dialect.columns, settings.fields, name):
            # Most TSV is written without quoting, which shows in quotes where a quoting writer would leave none.
            is_raw = dialect.delimiter == "\t" and b'"' in _QUOTED_TSV_CELL.sub(b"", head)
            return dialect._replace(has_quotes=not is_raw)
    wanted = " or ".join(map(repr, settings.fields))
    present = [column[:40] for column in candidates[0].columns[:SHOWN_KEYS]] if candidates else []
    raise CorpusError(f"{name}, line 1: no column {wanted}, only {present}; add a header row, or name one with --field")


def _possible_headers(head: bytes, delimiter: str) -> Iterator[Dialect]:
    """Those of the first rows that have more cells filled than any above them, comments aside."""
    starts, _ = _rows(padded(head), delimiter, True)
    most = 0
    for start, end in pairwise(starts[: _ROWS_ABOVE_HEADER + 2].tolist()):
        row = head[start:end].rstrip(b"\r\n")
        with suppress(csv.Error):  # a cell too long for a header
            cells = next(csv.reader([row.decode(errors="replace")], delimiter=delimiter), [])
            if (filled := sum(1 for cell in cells if cell.strip())) > most:
                yield Dialect(delimiter, row, cells, start, end)
                if not row.startswith(b"#"):
                    most = filled


def parse_csv(
    data: Bytes, lines: Int64s, dialect: Dialect, places: LinePlaces, problems: Problems, settings: ReadSettings
) -> Block:
    """A document for each row. `problems` may name any of a row's lines."""
    name = places.parts[0].name
    starts, has_bad_quote = _rows(data, dialect.delimiter, dialect.has_quotes)
    if starts[-1] == starts[-2]:
        starts, has_bad_quote = starts[:-1], has_bad_quote[:-1]
    first_lines = np.searchsorted(lines, starts, "right") - 1
    problems = {int(first_lines[np.searchsorted(first_lines, line, "right") - 1]): it for line, it in problems.items()}
    for row in np.flatnonzero(has_bad_quote):
        if first_lines[row + 1] > first_lines[row] + 1:  # there is no telling how many rows skipping it would lose
            raise CorpusError(f"{places.locate(int(first_lines[row]))}: {_BAD_QUOTE}")
        problems[int(first_lines[row])] = _BAD_QUOTE
    problems |= dict.fromkeys(first_lines[_repeated_headers(data, starts, dialect)].tolist(), _REPEATED_HEADER)

    needed = needed_columns(dialect.columns, [*settings.fields, *settings.keep], name)
    columns, ragged = _cells(data[:-PADDING], dialect, needed, name)
    is_blank = _blank_rows(data, starts, dialect)
    for row, cells in ragged.items():
        if not is_blank[row]:
            problem = f"{cells} cells where the header has {len(dialect.columns)}; repair the row, or quote its text"
            problems.setdefault(int(first_lines[row]), problem)
    rows = np.delete(np.arange(len(is_blank)), list(ragged))
    if dialect.is_spaced:
        compute = pyarrow("compute")
        for column, cells in columns.items():
            is_quoted = compute.match_substring_regex(cells, '^ +"').to_numpy(zero_copy_only=False)
            problems |= dict.fromkeys(first_lines[rows[is_quoted]].tolist(), _SPACE_BEFORE_QUOTE)
            columns[column] = compute.ascii_ltrim(cells, " ")
    fields = [field_values(columns, len(rows), field, name) for field in settings.fields]
    for field in fields:
        field.states[is_blank[rows]] = BLANK

    def typed_columns(kept: Int64s) -> Columns:
        cells = kept_columns(columns, settings.keep, kept)
        typed = {name: csv_column(cells[name], name, settings.schema) for name in cells}
        for name, column in typed.items():
            odd = first_lines[rows[kept[odd_cells(column)]]].tolist()
            notices.add(f"Cells that are not numbers, so that {name!r} is text", map(places.mention, odd), len(odd))
        return typed

    notices = Notices()
    records = ParsedRecords(fields, places, first_lines[rows], lambda _: dialect.columns, typed_columns)
    block = record_block(records, problems, settings)
    block.notices.update(notices)
    note_empty(block)  # CSV has no other way to write a null
    return block


def _cells(text: Bytes, dialect: Dialect, needed: list[str], name: str) -> tuple[Columns, dict[int, int]]:
    """These columns as strings; and the number of cells in each ragged row, which they leave out."""
    arrow, arrow_csv = pyarrow(), pyarrow("csv")
    numbers = [str(dialect.columns.index(column)) for column in needed]  # other columns may share a name
    ragged = {}

    def note_ragged(row: Any) -> str:
        ragged[row.number - 1] = row.actual_columns
        return "skip"

    try:
        table = arrow_csv.read_csv(
            arrow.BufferReader(arrow.py_buffer(text)),
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=min(len(text) + 1, 2**31 - 1),
                column_names=list(map(str, range(len(dialect.columns)))),
            ),
            arrow_csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char='"' if dialect.has_quotes else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=note_ragged,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(numbers, arrow.string()), include_columns=numbers
            ),
        )
    except arrow.ArrowException as error:
        raise CorpusError(f"{name}: cannot be read as CSV ({' '.join(str(error).split())[:200]}); repair it") from None
    arrays = (cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks() for cells in table.columns)
    return dict(zip(needed, arrays, strict=True)), ragged


def _repeated_headers(data: Bytes, starts: Int64s, dialect: Dialect) -> list[int]:
    if len(dialect.cells) == 1:
        return []  # such a row may well be a text
    extra = np.diff(starts) - len(dialect.header)
    alike = np.flatnonzero((extra >= 0) & (extra <= len(BOM + b"\r\n")))
    first = data[starts[alike]]
    alike = alike[(first == dialect.header[0]) | (first == BOM[0])]
    texts = ((row, data[starts[row] : starts[row + 1]].tobytes()) for row in alike.tolist())
    return [row for row, text in texts if text.removeprefix(BOM).rstrip(b"\r\n") == dialect.header]


def _blank_rows(data: Bytes, starts: Int64s, dialect: Dialect) -> Bools:
    """The rows of nothing but delimiters and white space, which spreadsheets leave behind."""
    blanks = b" \t\r\n" + dialect.delimiter.encode()
    is_among = np.bincount(list(blanks), minlength=256) > 0
    is_blank = is_among[data[starts[:-1]]] & is_among[data[np.maximum(starts[1:] - 2, starts[:-1])]]
    for row in np.flatnonzero(is_blank):
        is_blank[row] = not data[starts[row] : starts[row + 1]].tobytes().strip(blanks)
    return is_blank


def _rows(data: Bytes, delimiter: str, has_quotes: bool) -> tuple[Int64s, Bools]:
    """Where each row starts, then the size; and which have a bad quote. The last row has no line end, or is empty."""
    size = len(data) - PADDING
    most = count_byte(data, size, NEWLINE) + count_byte(data, size, RETURN) + 1
    starts, has_bad_quote = np.zeros(most + 1, np.int64), np.zeros(most, np.bool_)
    count = _find_rows(data, size, ord(delimiter), has_quotes, starts, has_bad_quote)
    return starts[: count + 1], has_bad_quote[:count]


@kernel
def _find_rows(data: Bytes, size: int, delimiter: int, has_quotes: bool, starts: Int64s, has_bad_quote: Bools) -> int:
    """Fill in what `_rows` returns, and return the number of rows."""
    row, is_quoted, escaped = 0, False, -1
    for base in range(0, size, 64):
        stops = bytes_within(data, base, NEWLINE, NEWLINE) | bytes_within(data, base, RETURN, RETURN)
        quotes = bytes_within(data, base, QUOTE, QUOTE)
        stops = below(stops | quotes, size - base) if quotes or not is_quoted else 0
        while stops:
            i, stops = base + trailing_zeros(stops), stops & stops - 1
            following = data[i + 1] if i + 1 < size else delimiter
            if data[i] != QUOTE:
                starts[row + 1] = i + 1
                row += (not is_quoted) & ((data[i] == NEWLINE) | (following != NEWLINE))
            elif not is_quoted:
                is_quoted = has_quotes and (i == 0 or _ends_cell(data[i - 1], delimiter))
            elif i != escaped and following == QUOTE:
                escaped = i + 1
            elif i != escaped:
                is_quoted = False
                has_bad_quote[row] |= not _ends_cell(following, delimiter)
    has_bad_quote[row] |= is_quoted
    starts[row + 1] = size
    return row + 1


@inline
def _ends_cell(byte: int, delimiter: int) -> bool:
    return (byte == delimiter) | (byte == NEWLINE) | (byte == RETURN)
