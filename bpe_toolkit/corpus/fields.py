"""Records of any format as documents: the values of their fields are joined, and bad records are dealt with.

A field is found by its *path*, which is written here with a leading dot: ".messages[].content".
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bools, Bytes, Int64s, offsets
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.excerpts import copy_ranges
from bpe_toolkit.corpus.places import Lines, RecordOrigin, Rows
from bpe_toolkit.corpus.records import HAVE_FIELD, WITH_FIELDS, Problems, metadata, report
from bpe_toolkit.corpus.scan import NEWLINE
from bpe_toolkit.corpus.settings import ReadSettings

# What a record has at a path. Where a list gives several answers, the highest counts.
BLANK = 0  # it is no record at all
MISSING = 1  # a key is absent
EMPTY = 2  # a null or an empty list is in the way
NULL = 3
TEXT = 4

SHOWN_KEYS = 30  # how many keys or columns an error lists


class Values(NamedTuple):
    """The strings that one field has in some records, in order."""

    data: Bytes
    starts: Int64s
    ends: Int64s
    records: Int64s  # of each string
    states: Bytes  # of each record: BLANK to TEXT


class Records(NamedTuple):
    """Some records of a file, parsed as far as their fields."""

    fields: list[Values]
    places: Lines | Rows
    indices: Int64s  # each record's line or row
    keys: Callable[[int], list[str]]  # of a record, for an error
    columns: Callable[[Int64s], dict[str, Any]]  # the columns to keep, for these records, as Arrow arrays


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


def record_block(records: Records, problems: Problems, settings: ReadSettings) -> Block:
    """A document for each record that has some text and no problem."""
    fields, places, indices = records.fields, records.places, records.indices
    states = fields[0].states if len(fields) == 1 else np.max([field.states for field in fields], axis=0)
    names = " or ".join(map(repr, settings.fields))
    if len(lacking := np.flatnonzero(states == MISSING)):
        problem = f"no key {names}, only {records.keys(int(lacking[0]))[:SHOWN_KEYS]}; name one with --field"
        problems = dict.fromkeys(indices[lacking].tolist(), problem) | problems
    notices = report(problems, places, settings)
    if problems:
        states = np.where(np.isin(indices, list(problems)), BLANK, states)

    def note(what: str, which: Bools) -> None:
        concerned = indices[which]
        notices.add(what, map(places.mention, map(int, concerned)), len(concerned))

    is_kept = states == TEXT
    note(f"Skipped records with no {names}", ~is_kept & (states != BLANK))
    notices.found[WITH_FIELDS] = int(np.count_nonzero(states)) + len(problems)
    for name, field in zip(settings.fields, fields, strict=True):
        notices.found[HAVE_FIELD.format(name)] = int(np.count_nonzero(field.states >= NULL))
        if len(fields) > 1:
            note(f"Records with no {name!r}", is_kept & (field.states != TEXT))

    kept = np.flatnonzero(is_kept)
    origin = RecordOrigin(places, indices[kept])
    about = metadata(places.files(origin.indices), records.columns(kept), settings) if settings.metadata else None
    return Block(*_joined(fields, is_kept), notices=notices, origin=origin, records=True, metadata=about)


def _joined(fields: Sequence[Values], is_kept: Bools) -> tuple[Bytes, Int64s]:
    """The strings of each record that is kept, with a newline between them, and where each record starts."""
    wanted = [is_kept[field.records] for field in fields]
    ranges = [(field.starts[which], field.ends[which]) for field, which in zip(fields, wanted, strict=True)]
    records = np.concatenate([field.records[which] for field, which in zip(fields, wanted, strict=True)])
    lengths = np.concatenate([ends - starts for starts, ends in ranges])
    order = np.argsort(records, kind="stable")
    is_last = np.diff(records[order], append=-1) != 0
    bounds = offsets(lengths[order] + ~is_last)

    out, places = np.empty(bounds[-1] + PADDING, np.uint8), np.empty_like(records)
    out[bounds[1:][~is_last] - 1] = NEWLINE
    places[order] = bounds[:-1]
    for field, (starts, ends) in zip(fields, ranges, strict=True):
        copy_ranges(field.data, starts, ends, out, places)
        places = places[len(starts) :]
    return out, bounds[np.append(True, is_last)]
