"""A file that is one JSON array of records, or one record. orjson parses it, and it is read as lines from there."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from bpe_toolkit._runtime.arrays import offsets, padded
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.opening.sources import Stream, UndecodableError
from bpe_toolkit.corpus.parsing.json_lines import parse_json_lines
from bpe_toolkit.corpus.parsing.places import Rows
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.errors import CorpusError


def json_array_blocks(stream: Stream, block_size: int, settings: ReadSettings) -> Iterator[Block]:
    """The documents of such a file, in blocks of whole records."""
    before = 0
    for lines, size in _parts(stream, block_size):
        starts = offsets(np.fromiter(map(len, lines), np.int64, len(lines)))
        block = parse_json_lines(padded(*lines), starts, Rows(stream.source.name, "record", before), {}, settings)
        yield replace(block, framing=size - block.size)
        before += len(lines)


def _parts(stream: Stream, block_size: int) -> Iterator[tuple[list[bytes], int]]:
    """The records of each part of the array, and the bytes that they took, so that memory need not hold it whole.

    A part ends before something that starts as the first record does. If it then parses, that was a record too.
    """
    opening = re.match(rb'\s*\[\s*\{\s*("[^"]*")', stream.head)
    between = re.compile(rb"\}\s*(,)\s*\{\s*" + re.escape(opening[1]) if opening else rb"\A(?!)")
    text, offset, lines_before, wanted = bytearray(stream.head), stream.offset, 0, block_size
    while True:
        if match := between.search(text, wanted):
            comma = match.start(1)
            try:
                records = _records(text[:comma] + b"]")
            except (ValueError, RecursionError):
                wanted = 2 * comma
                continue
            yield records, comma
            offset, lines_before, wanted = offset + comma, lines_before + text.count(b"\n", 0, comma), block_size
            text[: comma + 1] = b"["
        elif (piece := next(stream.rest, None)) is not None:
            wanted = max(wanted, len(text))
            text += piece
        else:
            break
    name = stream.source.name
    try:
        records = _records(text)
    except UnicodeDecodeError as error:
        raise UndecodableError.at(name, offset + error.start) from None
    except json.JSONDecodeError as error:
        place = f"line {lines_before + error.lineno}, byte offset {offset + len(error.doc[: error.pos].encode())}"
        raise CorpusError(f"{name}, {place}: broken JSON ({error.msg}); repair it, or fetch the file again") from None
    except (ValueError, RecursionError):
        raise CorpusError(f"{name}: JSON nested too deeply, or with too long a number; remove that record") from None
    yield records, len(text)


def _records(text: bytearray) -> list[bytes]:
    """The JSON of each record."""
    try:
        return list(map(orjson.dumps, _as_list(orjson.loads(text))))
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):  # Python writes NaN and lone surrogates, which it refuses
        return [json.dumps(record).encode() for record in _as_list(json.loads(text.decode()))]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
