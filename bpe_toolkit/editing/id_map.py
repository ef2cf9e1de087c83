"""The id map: how the ids of an edited tokenizer relate to those of its base, and so to a model's embeddings.

`old_to_new` has the new id of each old token that stays; without it, every old id stays as it is. `new_to_old` has, for
each token that the base lacks, the old ids of its text.
"""

from pathlib import Path
from typing import Any

from bpe_toolkit.formats.reading import naming
from bpe_toolkit.formats.records import ID_MAP_FORMAT
from bpe_toolkit.formats.schema import (
    Reader,
    id_key,
    list_of,
    map_of,
    optional,
    record,
    satisfying,
    string,
    token_id,
)
from bpe_toolkit.formats.tokenizer_json import fingerprint
from bpe_toolkit.model import Model

IdMap = dict[str, Any]


def new_id_map(
    base: Model, *, old_to_new: dict[int, int] | None = None, new_to_old: dict[int, list[int]] | None = None
) -> IdMap:
    """The map of one edit of the base."""
    return _id_map(fingerprint(base), old_to_new, new_to_old)


def _id_map(base_hash: str | None, old_to_new: dict[int, int] | None, new_to_old: dict[int, list[int]] | None) -> IdMap:
    tables = {"old_to_new": old_to_new, "new_to_old": new_to_old}
    header = {"format": ID_MAP_FORMAT, "format_version": 2, "base_sha256": base_hash}
    return header | {name: table for name, table in tables.items() if table is not None}


def parse_id_map(stored: dict[str, Any], path: Path) -> IdMap:
    """The map that a file of either version holds, with numbers for keys. Version 1 does not know its base."""
    with naming(path):
        fields = _STORED(stored, "")
    return _id_map(fields["base_sha256"], fields["old_to_new"], fields["new_to_old"])


def composed(first: IdMap, second: IdMap) -> IdMap:
    """The map of two edits in a row.

    >>> pruned, extended = _id_map("...", {0: 0, 5: 1}, None), _id_map("...", None, {2: [1, 0]})
    >>> composed(pruned, extended)["new_to_old"]
    {2: [5, 0]}
    """
    added, kept = first.get("new_to_old", {}), second.get("old_to_new")
    old_ids = {middle: old for old, middle in first.get("old_to_new", {}).items()}

    def in_base(middle: int) -> list[int]:
        return list(added[middle]) if middle in added else [old_ids.get(middle, middle)]

    old_to_new, new_to_old = first.get("old_to_new"), dict(added)
    if kept is not None:
        old_to_new = {old_ids.get(middle, middle): new for middle, new in kept.items() if middle not in added}
        new_to_old = {kept[middle]: ids for middle, ids in added.items() if middle in kept}
    for new, middles in second.get("new_to_old", {}).items():
        new_to_old[new] = [old for middle in middles for old in in_base(middle)]
    has_added = "new_to_old" in first or "new_to_old" in second
    return _id_map(first["base_sha256"], old_to_new, new_to_old if has_added else None)


def truncated_id_map(id_map: IdMap, size: int) -> IdMap:
    """The map of the same tokenizer's first `size` tokens."""
    old_to_new, added = id_map.get("old_to_new"), id_map.get("new_to_old")
    if old_to_new is not None:
        old_to_new = {old: new for old, new in old_to_new.items() if new < size}
    elif not added or size < min(added):  # some of the base's own tokens go
        old_to_new = {old: old for old in range(size)}
    new_to_old = None if added is None else {new: old for new, old in added.items() if new < size}
    return _id_map(id_map["base_sha256"], old_to_new, new_to_old)


def _by_id(read: Reader) -> Reader:
    return lambda value, path: dict(sorted((id_key(key, path), it) for key, it in map_of(read)(value, path).items()))


_STORED = record(
    format_version=satisfying("1 or 2, or else a later bpe_toolkit is needed", lambda version: version in (1, 2)),
    base_sha256=optional(string),
    old_to_new=optional(_by_id(token_id)),
    new_to_old=optional(_by_id(list_of(token_id))),
)
