"""JSON Lines: one object on each line. A kernel reads most lines, and Python's json module reads the rest."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.parsing.columns import json_column
from bpe_toolkit.corpus.parsing.fields import (
    BLANK,
    EMPTY,
    MISSING,
    NULL,
    PARTIAL,
    TEXT,
    FieldValues,
    ParsedRecords,
    first_key,
    record_block,
    wrong_type,
)
from bpe_toolkit.corpus.parsing.json_scanner import scan_lines
from bpe_toolkit.corpus.parsing.places import LinePlaces, RowPlaces
from bpe_toolkit.corpus.parsing.records import Problems
from bpe_toolkit.corpus.parsing.settings import ReadSettings


class _BadRecordError(Exception):
    """What is wrong with one record."""


class BrokenJsonError(_BadRecordError):
    """A record that is not JSON, with the cause and its offset in the data."""

    def __init__(self, error: json.JSONDecodeError, start: int) -> None:
        self.cause = error.msg.removesuffix(" at").removesuffix(" starting")
        self.offset = start + len(error.doc[: error.pos].encode())
        remedy = "JSON Lines needs one whole object per line; repair it"
        super().__init__(f"broken JSON at column {error.colno} ({self.cause}): {remedy}")


def parse_json_lines(
    data: Bytes,
    lines: Int64s,
    places: LinePlaces | RowPlaces,
    problems: Problems,
    settings: ReadSettings,
    stops_if_broken: bool = False,
) -> Block:
    """A document for each line that holds text at the fields' paths."""

    def keys(line: int) -> list[str]:
        with suppress(_BadRecordError):
            return list(dict.fromkeys(_keys(_load(data, lines, line), settings.fields)))
        return []

    def columns(kept: Int64s) -> dict[str, Any]:
        records = [_load(data, lines, line) for line in kept.tolist()] if settings.keep else []
        found = {name: [_kept_value(record, "." + name) for record in records] for name in settings.keep}
        return {
            name: json_column([None if value is ... else value for value in values], name, settings.schema)
            for name, values in found.items()
            if any(value is not ... for value in values)
        }

    fields = [_values(data, lines, field, problems, stops_if_broken) for field in settings.fields]
    partial = [np.flatnonzero(field.states == PARTIAL).tolist() for field in fields]
    for field, concerned in zip(fields, partial, strict=True):
        field.states[concerned] = TEXT
    records = ParsedRecords(fields, places, np.arange(len(lines) - 1), keys, columns, is_joined=True)
    block = record_block(records, problems, settings)
    for name, concerned in zip(settings.fields, partial, strict=True):
        read = [line for line in concerned if line not in problems]
        block.notices.add(f"Records in which only some items have {name!r}", map(places.mention, read), len(read))
    return block


def _values(data: Bytes, lines: Int64s, field: str, problems: Problems, stops_if_broken: bool) -> FieldValues:
    """The text of one field on each line. Lines that turn out to be bad are added to `problems`."""
    path = np.frombuffer(f".{field}".encode(errors="surrogatepass"), np.uint8)
    out, starts, states = np.empty_like(data), np.zeros_like(lines), np.empty(len(lines) - 1, np.uint8)
    line = 0
    while (line := scan_lines(data, lines, line, path, out, starts, states)) < len(states):
        try:
            state, text = _text_at(_load(data, lines, line), field)
        except _BadRecordError as error:
            if stops_if_broken and isinstance(error, BrokenJsonError):
                raise
            state, text = BLANK, b""
            problems.setdefault(line, str(error))
        states[line], starts[line + 1] = state, starts[line] + len(text)
        out[starts[line] : starts[line + 1]] = np.frombuffer(text, np.uint8)
        line += 1
    return FieldValues(out, starts[:-1], starts[1:], np.arange(len(states)), states)


def _load(data: Bytes, lines: Int64s, line: int) -> dict[str, Any]:
    try:
        record = json.loads(str(data[lines[line] : lines[line + 1]].data, "utf-8-sig").rstrip("\r\n"))
    except json.JSONDecodeError as error:
        raise BrokenJsonError(error, int(lines[line])) from None
    except (RecursionError, ValueError):
        raise _BadRecordError("JSON nested too deeply, or with too long a number; remove the line") from None
    if not isinstance(record, dict):
        raise _BadRecordError("not an object with keys; repair it")
    return record


def _keys(value: Any, fields: list[str], path: str = "") -> Iterator[str]:
    """A record's keys, for an error. Where a field leads into a list or an object, the paths within that."""
    if isinstance(value, dict) and value and (not path or any(it.startswith(f"{path}.") for it in fields)):
        for key, member in value.items():
            yield from _keys(member, fields, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value and any(it.startswith(f"{path}[") for it in fields):
        for item in value:
            yield from _keys(item, fields, f"{path}[]")
    elif path:
        yield path


def _text_at(record: dict[str, Any], field: str) -> tuple[int, bytes]:
    """What the kernel would give for a record: its state, and its strings joined."""
    found = list(_follow(record, "." + field, field))
    text = "\n".join(value for value in found if isinstance(value, str))
    state = max(TEXT if isinstance(value, str) else value for value in found)
    try:
        return PARTIAL if state == TEXT and MISSING in found else state, text.encode()
    except UnicodeEncodeError as error:
        raise _BadRecordError(f"a lone surrogate at position {error.start} of the text; replace it") from None


def _follow(value: Any, path: str, field: str) -> Iterator[str | int]:
    """Each string at a path, or the state that stands in its place."""
    if value is None:
        yield EMPTY if path else NULL
    elif isinstance(value, str) and not path:
        yield value
    elif isinstance(value, dict) and path.startswith("."):
        step = first_key(value, path)
        yield from _follow(value[step[0]], step[1], field) if step else [MISSING]
    elif isinstance(value, list) and path.startswith("[]"):
        if not value:
            yield EMPTY
        for item in value:
            yield from _follow(item, path[2:], field)
    else:
        raise _BadRecordError(wrong_type(field, path, type(value).__name__))


def _kept_value(value: Any, path: str) -> Any:
    """The value at a path of keys, or ... if there is none."""
    while path and isinstance(value, dict) and (step := first_key(value, path)):
        value, path = value[step[0]], step[1]
    return ... if path else value
