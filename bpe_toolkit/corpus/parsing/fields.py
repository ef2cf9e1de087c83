"""Records of any format as documents: the values of their fields are joined, and bad records are dealt with.

A field is found by its *path*, which is written here with a leading dot: ".messages[].content".
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bools, Bytes, Int64s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.excerpts import copy_range
from bpe_toolkit.corpus.parsing.places import LinePlaces, RecordOrigin, RowPlaces
from bpe_toolkit.corpus.parsing.records import HAVE_FIELD, WITH_FIELDS, Problems, metadata, report
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.corpus.scan import NEWLINE

# What a record has at a path. Where a list gives several answers, the highest counts.
BLANK = 0  # it is no record at all
MISSING = 1  # a key is absent
EMPTY = 2  # a null or an empty list is in the way
NULL = 3
TEXT = 4
PARTIAL = 5  # in JSON: text, but an item of a list lacks its key. Only the parser sees this.

SHOWN_KEYS = 30  # how many keys or columns an error lists


class FieldValues(NamedTuple):
    """The strings that one field has in some records, in order. Only those of records whose state is TEXT count."""

    data: Bytes
    starts: Int64s
    ends: Int64s
    records: Int64s  # of each string
    states: Bytes  # of each record: BLANK to TEXT


class ParsedRecords(NamedTuple):
    """Some records of a file, parsed as far as their fields."""

    fields: list[FieldValues]
    places: LinePlaces | RowPlaces
    indices: Int64s  # each record's line or row
    keys: Callable[[int], list[str]]  # of a record, for an error
    columns: Callable[[Int64s], dict[str, Any]]  # the columns to keep, for these records, as Arrow arrays
    is_joined: bool = False  # each field has one string to a record, end to end, in a buffer that a block may own


def first_key(keys: Iterable[str], path: str) -> tuple[str, str] | None:
    """The longest of these keys that a path starts with, and the rest of the path.

    >>> first_key(["a", "a.b"], ".a.b[].c")
    ('a.b', '[].c')
    """
    for key in sorted((key for key in keys if path.startswith("." + key)), key=len, reverse=True):
        rest = path[1 + len(key) :]
        if not rest or rest.startswith((".", "[]")):
            return key, rest
    return None


def wrong_type(field: str, rest: str, found: str) -> str:
    """The problem with a value of another type than the rest of the field's path calls for."""
    reached = field.removesuffix(rest)
    wanted = "a list" if rest.startswith("[") else "an object" if rest else "text"
    example = f", as in {reached + '[]'!r}" if found.removeprefix("large_").startswith("list") else ""
    return f"{reached!r} holds {found}, not {wanted}; name a path to text with --field{example}"


def record_block(records: ParsedRecords, problems: Problems, settings: ReadSettings) -> Block:
    """A document for each record that has some text and no problem."""
    fields, places, indices = records.fields, records.places, records.indices
    states = fields[0].states if len(fields) == 1 else np.max([field.states for field in fields], axis=0)
    names = " or ".join(map(repr, settings.fields))
    if _count(states, MISSING, MISSING):
        lacking = np.flatnonzero(states == MISSING)
        keys = records.keys(int(lacking[0]))[:SHOWN_KEYS]
        problem = f"no key {names}, only {keys}; name one with --field" if keys else "an empty record; remove it"
        problems = dict.fromkeys(indices[lacking].tolist(), problem) | problems
    notices = report(problems, places, settings)
    if problems:
        states = np.where(np.isin(indices, list(problems)), BLANK, states)

    def note(what: str, which: Bools) -> None:
        concerned = indices[which]
        notices.add(what, map(places.mention, map(int, concerned)), len(concerned))

    if records.is_joined and len(fields) == 1 and len(states) and not problems:
        kept = np.flatnonzero(states == TEXT)
        data, starts = fields[0].data, np.append(fields[0].starts[kept], fields[0].ends[-1])
    else:
        data, starts, kept = _joined(fields, states)
    if without_text := _count(states, EMPTY, NULL):
        note(f"Skipped records with no {names}", (states == EMPTY) | (states == NULL))
    notices.found[WITH_FIELDS] = len(kept) + without_text + len(problems)
    for name, field in zip(settings.fields, fields, strict=True):
        notices.found[HAVE_FIELD.format(name)] = _count(field.states, NULL, TEXT)
        if len(fields) > 1:
            note(f"Records with no {name!r}", (states == TEXT) & (field.states != TEXT))

    origin = RecordOrigin(places, indices[kept])
    about = metadata(places.files(origin.indices), records.columns(kept), settings) if settings.metadata else None
    return Block(data, starts, notices=notices, origin=origin, records=True, metadata=about)


def _joined(fields: Sequence[FieldValues], states: Bytes) -> tuple[Bytes, Int64s, Int64s]:
    """The strings of each record with text, joined by newlines; where each record starts; and which they are."""
    ends, cursors = np.zeros(len(states), np.int64), np.empty(len(states), np.int64)
    starts, kept = np.zeros(len(states) + 1, np.int64), np.empty(len(states), np.int64)
    for field in fields:
        _add_sizes(field, ends)
    count = _place_records(states, cursors, ends, starts, kept)
    out = np.empty(starts[count] + PADDING, np.uint8)
    for field in fields:
        _append(field, states, cursors, ends, out)
    return out, starts[: count + 1], kept[:count]


@kernel
def _count(states: Bytes, lowest: int, highest: int) -> int:
    count = 0
    for record in range(len(states)):
        count += (states[record] >= lowest) & (states[record] <= highest)
    return count


@kernel
def _add_sizes(field: FieldValues, sizes: Int64s) -> None:
    """Add to each record's size that of its strings, with a newline after each."""
    for k in range(len(field.records)):
        if field.states[field.records[k]] == TEXT:
            sizes[field.records[k]] += field.ends[k] - field.starts[k] + 1


@kernel
def _place_records(states: Bytes, cursors: Int64s, ends: Int64s, starts: Int64s, kept: Int64s) -> int:
    """Lay the records with text end to end, and return their number. `ends` holds their sizes at first."""
    count = 0
    for record in range(len(states)):
        if states[record] == TEXT:
            cursors[record], kept[count] = starts[count], record
            ends[record] += starts[count] - 1  # the last string needs no newline
            count += 1
            starts[count] = ends[record]
    return count


@kernel
def _append(field: FieldValues, states: Bytes, cursors: Int64s, ends: Int64s, out: Bytes) -> None:
    """Copy each string to its record's cursor, and a newline after it unless that completes the record."""
    for k in range(len(field.records)):
        record = field.records[k]
        if states[record] == TEXT and field.states[record] == TEXT:
            place = copy_range(field.data, field.starts[k], field.ends[k], out, cursors[record])
            if place < ends[record]:
                out[place] = NEWLINE
            cursors[record] = place + 1
