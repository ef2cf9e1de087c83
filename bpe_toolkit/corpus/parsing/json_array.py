"""JSON that is not one record to a line: an array of records, or objects over several lines each.

A kernel finds where records end, and each is then read as a line of JSON Lines is. orjson holds the GIL: with it,
training on an array of short records took 2.5 times as long as on the same records as lines.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s
from bpe_toolkit._runtime.intrinsics import bytes_within, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.cuts import MAX_BLOCK, too_long
from bpe_toolkit.corpus.opening.sources import Stream
from bpe_toolkit.corpus.parsing.json_lines import BrokenJsonError, parse_json_lines
from bpe_toolkit.corpus.parsing.places import FilePart, RowPlaces
from bpe_toolkit.corpus.parsing.records import Problems
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.corpus.scan import NEWLINE, count_byte
from bpe_toolkit.errors import CorpusError

QUOTE, BACKSLASH, COMMA, SPACE, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b'"\\, {}[]'

_SHORT_RECORD = 16  # bytes; a chunk ends early if its records are shorter still


class JsonRecords(NamedTuple):
    """Where the records of one chunk of JSON lie."""

    starts: Int64s  # and then the end of the last
    before: int  # how many the earlier chunks had


def array_parts(stream: Stream, block_size: int) -> Iterator[tuple[bytearray, FilePart, JsonRecords]]:
    """The file as padded buffers of whole records. The array's own brackets and commas have become spaces."""
    name, buffer = stream.source.name, bytearray(stream.head)
    offset, lines, before, in_array, wanted = stream.offset, 0, 0, False, block_size
    while buffer:
        while len(buffer) <= wanted and (more := next(stream.rest, None)) is not None:
            buffer += more
        size, starts = min(len(buffer), wanted), np.zeros(block_size // _SHORT_RECORD + 2, np.int64)
        content = buffer[:size] + bytes(PADDING)
        data = np.frombuffer(content, np.uint8)
        count, is_open = _find_records(data, size, in_array, starts)
        if not count and size < len(buffer):
            if (wanted := 2 * wanted) > MAX_BLOCK:
                raise too_long(name, offset)
            continue
        if not count:  # nothing but white space should be left
            count, starts[1] = 1, size
        end = int(starts[count])
        yield content[:end] + bytes(PADDING), FilePart(name, 0, offset, lines), JsonRecords(starts[: count + 1], before)
        offset, lines, before = offset + end, lines + count_byte(data, end, NEWLINE), before + count
        buffer[:size], in_array, wanted = content[end:size], is_open, block_size
    if in_array:
        raise _broken(name, lines, offset, "the array is not closed")


def parse_json_array(
    data: Bytes, part: FilePart, items: JsonRecords, problems: Problems, settings: ReadSettings
) -> Block:
    """A document for each record. Broken syntax is never skipped, since it may have joined any number of records."""
    places = RowPlaces(part.name, "record", items.before)
    try:
        return parse_json_lines(data, items.starts, places, problems, settings, stops_if_broken=True)
    except BrokenJsonError as error:
        lines = part.lines_before + count_byte(data, error.offset, NEWLINE)
        raise _broken(part.name, lines, part.offset + error.offset, error.cause) from None


def _broken(name: str, lines_before: int, offset: int, cause: str) -> CorpusError:
    place = f"{name}, line {lines_before + 1}, byte offset {offset}"
    return CorpusError(f"{place}: broken JSON ({cause}); repair it, or fetch the file again")


@kernel
def _find_records(data: Bytes, size: int, in_array: bool, starts: Int64s) -> tuple[int, bool]:
    """Store where each whole record ends, while there is room. Return their number, and whether an array is open."""
    i = count = depth = 0  # the depth is that within a record
    while i < size and count + 1 < len(starts):
        byte, ends = data[i], False
        if byte == QUOTE:
            i = _closing_quote(data, i + 1, size)
        elif byte == OPEN_ARRAY and depth == 0 and not in_array:
            data[i], in_array = SPACE, True
        elif (byte == OPEN_OBJECT) | (byte == OPEN_ARRAY):
            depth += 1
        elif depth > 0 and (byte == CLOSE_OBJECT) | (byte == CLOSE_ARRAY):
            depth -= 1
            ends = depth == 0 and not in_array
        elif depth == 0 and in_array and (byte == COMMA) | (byte == CLOSE_ARRAY):
            data[i], in_array, ends = SPACE, byte == COMMA, True
        i += 1
        if ends:
            count += 1
            starts[count] = i
    return count, in_array


@inline
def _closing_quote(data: Bytes, i: int, size: int) -> int:
    while i < size:
        stops = bytes_within(data, i, QUOTE, QUOTE) | bytes_within(data, i, BACKSLASH, BACKSLASH)
        i += trailing_zeros(stops)
        if stops != 0:
            if data[i] == QUOTE:
                break
            i += 2
    return i
