"""The fields of records that pyarrow has read: from Parquet, Arrow or CSV.

Paths are followed with NumPy over Arrow's buffers, since pyarrow's own conversions import pandas.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Int64s, offsets
from bpe_toolkit.corpus.parsing.columns import pyarrow
from bpe_toolkit.corpus.parsing.fields import EMPTY, MISSING, NULL, TEXT, FieldValues, first_key, wrong_type
from bpe_toolkit.errors import CorpusError

Columns = dict[str, Any]  # Arrow arrays of one length, by name


def needed_columns(names: list[str], paths: Iterable[str], file: str) -> list[str]:
    """The columns that these paths start with."""
    needed = list(dict.fromkeys(step[0] for path in paths if (step := first_key(names, "." + path))))
    if repeated := [name for name in needed if names.count(name) > 1]:
        raise CorpusError(f"{file}: two columns are named {repeated[0]!r}; rename one")
    return needed


def field_values(columns: Columns, length: int, field: str, file: str) -> FieldValues:
    """The strings that a field has in each of `length` rows."""
    arrow = pyarrow()
    states, nothing = np.full(length, MISSING, np.uint8), np.zeros(0, np.int64)
    absent = FieldValues(np.zeros(0, np.uint8), nothing, nothing, nothing, states)
    if (step := first_key(columns, "." + field)) is None:
        return absent
    array, path = columns[step[0]], step[1]
    items = rows = np.arange(length)  # the path has led to these items of the array, from these rows
    while True:
        array = _in_plain_layout(array)
        if array.null_count:
            is_valid = _validity(array)[items]
            states[rows[~is_valid]] = EMPTY if path else NULL
            items, rows = items[is_valid], rows[is_valid]
        kind = str(array.type).partition("<")[0]
        if kind == "null":
            return absent
        if kind == "dictionary":
            array, items = array.dictionary, _numbers(array.indices, np.dtype(str(array.type.index_type)))[items]
        elif kind == "struct" and path.startswith("."):
            if (step := first_key((member.name for member in array.type), path)) is None:
                return absent
            array, path = array.field(step[0]), step[1]
        elif kind in ("list", "large_list") and path.startswith("[]"):
            starts, ends = _ranges(array, items)
            states[rows[starts == ends]] = np.maximum(states[rows[starts == ends]], EMPTY)
            firsts = offsets(ends - starts)
            items = np.arange(firsts[-1]) + np.repeat(starts - firsts[:-1], ends - starts)
            array, path, rows = array.values, path[2:], np.repeat(rows, ends - starts)
        elif kind.removeprefix("large_") in ("string", "binary") and not path:
            states[rows] = TEXT
            data = np.frombuffer(array.buffers()[2] or arrow.py_buffer(b""), np.uint8)
            return FieldValues(data, *_ranges(array, items), rows, states)
        else:
            raise CorpusError(f"{file}: {wrong_type(field, path, str(array.type))}")


def kept_columns(columns: Columns, keep: Iterable[str], rows: Int64s) -> Columns:
    """These rows of the columns to keep, which may be members of structs."""
    kept = {}
    for name in keep:
        members, path = columns, "." + name
        while step := first_key(members, path):
            array, path = members[step[0]], step[1]
            if not path:
                kept[name] = _in_plain_layout(array).take(rows)
            is_struct = pyarrow().types.is_struct(array.type)
            members = (
                {it.name: values for it, values in zip(array.type, array.flatten(), strict=True)} if is_struct else {}
            )
    return kept


def _in_plain_layout(array: Any) -> Any:
    """An array whose strings and lists have offsets. Other layouts are rare, and casting them imports more code."""
    arrow, kind = pyarrow(), array.type
    if isinstance(array, arrow.ExtensionArray):
        return _in_plain_layout(array.storage)
    if str(kind) in ("string_view", "binary_view"):
        return array.cast("large_" + str(kind).removesuffix("_view"))
    return array.cast(arrow.large_list(kind.value_type)) if arrow.types.is_fixed_size_list(kind) else array


def _validity(array: Any) -> Bools:
    if array.null_count == len(array):
        return np.zeros(len(array), np.bool_)
    first, skipped = divmod(array.offset, 8)
    bitmap = np.frombuffer(array.buffers()[0], np.uint8)[first:]
    return np.unpackbits(bitmap, count=skipped + len(array), bitorder="little")[skipped:].view(np.bool_)


def _numbers(array: Any, dtype: np.dtype, extra: int = 0) -> Int64s:
    """The second buffer of an array: its integers, or with one extra, the offsets of its strings or lists."""
    if not len(array):
        return np.zeros(extra, np.int64)
    return np.frombuffer(array.buffers()[1], dtype, len(array) + extra, array.offset * dtype.itemsize).astype(np.int64)


def _ranges(array: Any, items: Int64s) -> tuple[Int64s, Int64s]:
    bounds = _numbers(array, np.dtype(np.int64 if str(array.type).startswith("large_") else np.int32), extra=1)
    return bounds[items], bounds[items + 1]
