"""The columns that are kept beside the text. Each gets one type for the whole corpus, whatever a block holds."""

import json
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s
from bpe_toolkit.errors import CorpusError, import_extra

# A number with a leading zero, or too long for 64 bits, is an identifier and stays text.
_INTEGER = r"-?(0|[1-9]\d{0,17})"
_CELL_TYPES = {
    "int64": _INTEGER,
    "float64": rf"({_INTEGER}(\.\d+)?|-?\.\d+)([eE][-+]?\d\d?\d?)?",
    "bool": "true|false|True|False|TRUE|FALSE",
}


def pyarrow(module: str = "") -> ModuleType:
    """pyarrow or one of its modules, which only tables and kept columns need."""
    return import_extra(f"pyarrow.{module}".rstrip("."), "parquet")


def json_column(values: list[Any], name: str, schema: Any) -> Any:
    """JSON values as an Arrow array. If no one type fits them all, they become text."""
    arrow = pyarrow()
    try:
        return arrow.array(values, schema.field(name).type if schema else None)
    except (arrow.ArrowException, OverflowError, UnicodeError):
        texts = [value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False) for value in values]
        return arrow.array([text and text.encode(errors="backslashreplace") for text in texts], arrow.string())


def csv_column(cells: Any, name: str, schema: Any) -> Any:
    """Cells of text as numbers or booleans, if all of them are that or empty."""
    arrow, compute = pyarrow(), pyarrow("compute")
    filled = compute.if_else(compute.equal(cells, ""), None, cells)
    if schema:
        kind = schema.field(name).type
    elif filled.null_count == len(filled):
        kind = arrow.null()
    else:
        matches = {kind: compute.match_substring_regex(filled, f"^({it})$") for kind, it in _CELL_TYPES.items()}
        kind = next((kind for kind in matches if compute.all(matches[kind]).as_py()), arrow.string())
    if kind == arrow.null():
        return arrow.nulls(len(cells))
    return cells if kind == arrow.string() else filled.cast(kind, safe=False)


def odd_cells(column: Any) -> Int64s:
    """Which cells of a column of text are not numbers, if at least as many are."""
    if column.type != pyarrow().string():
        return np.zeros(0, np.int64)
    compute = pyarrow("compute")
    is_number = compute.match_substring_regex(column, f"^({_CELL_TYPES['float64']})$")
    odd = compute.indices_nonzero(compute.and_not(compute.not_equal(column, ""), is_number))
    return np.array(odd.to_pylist() if len(odd) <= is_number.true_count else [], np.int64)


def column_table(columns: dict[str, Any], length: int, schema: Any) -> Any:
    """The columns as a table with this schema, if one is known. Those that are absent are null."""
    arrow = pyarrow()
    if schema is None:
        return arrow.table(columns)
    arrays = []
    for field in schema:
        column = columns[field.name] if field.name in columns else arrow.nulls(length, field.type)
        try:
            arrays.append(column.cast(field.type))
        except arrow.ArrowException:
            raise CorpusError(
                f"column {field.name!r} holds {column.type} in one input and another type elsewhere; convert one"
            ) from None
    return arrow.table(arrays, schema=schema)


def common_schema(schemas: Iterable[Any], keep: Sequence[str], inputs: str) -> Any:
    """The narrowest type for each column that holds it in all these schemas, or else text."""
    arrow = pyarrow()
    types: dict[str, Any] = {}
    for field in (field for schema in schemas for field in schema):
        both = [arrow.schema({field.name: kind}) for kind in (types.get(field.name, field.type), field.type)]
        try:
            types[field.name] = arrow.unify_schemas(both, promote_options="permissive").types[0]
        except arrow.ArrowException:
            types[field.name] = arrow.string()
    if absent := [name for name in keep if name not in types]:
        raise CorpusError(
            f"{inputs}: no record has {absent[0]!r} to keep; name a key or column, and the text's --field"
        )
    return arrow.schema({name: types[name] for name in keep})
