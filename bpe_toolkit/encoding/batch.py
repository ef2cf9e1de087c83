"""The ids of many documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, SupportsIndex, overload

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Unsigned, offsets
from bpe_toolkit.encoding.lengths import Padding


class RowPart(NamedTuple):
    """A part that every row has: a text, some of the post-processor's tokens, or padding."""

    lengths: Int64s | int | None  # one per row, or the same for all; or None for all that the other parts leave
    type_id: int
    attention: int = 1


class Padded(NamedTuple):
    """A batch as a model's input: arrays of one shape, with a row per document."""

    ids: Int64s
    attention_mask: Int64s
    type_ids: Int64s


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Batch:
    """The ids of many texts, a row for each. Row i, `batch[i]`, is `ids[starts[i] : starts[i + 1]]`."""

    ids: Unsigned  # uint16 if the vocabulary allows, else uint32
    starts: Int64s
    spans: Int64s | None  # on request: a start and an end for each id, within its own text
    _parts: list[RowPart]
    _padding: Padding

    def __init__(
        self, ids: Unsigned, starts: Int64s, spans: Int64s | None, _parts: list[RowPart], _padding: Padding
    ) -> None:
        fields = self.__dict__  # three times as quick as a frozen dataclass's own way, which a small batch would notice
        fields["ids"], fields["starts"], fields["spans"] = ids, starts, spans
        fields["_parts"], fields["_padding"] = _parts, _padding

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, index: SupportsIndex) -> Unsigned: ...
    @overload
    def __getitem__(self, index: slice) -> "Batch": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Unsigned | Batch":
        """One row's ids, or a batch of the rows in a slice."""
        if isinstance(index, slice):
            return self._slice(index)
        row = range(len(self))[index]
        return self.ids[self.starts[row] : self.starts[row + 1]]

    def __iter__(self) -> Iterator[Unsigned]:
        return (self.ids[start:end] for start, end in pairwise(self.starts.tolist()))

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} documents, {len(self.ids):,} ids>"

    def tolist(self) -> list[list[int]]:
        """Each row as a list."""
        ids = with_shared_ints(self.ids)
        return [ids[start:end].tolist() for start, end in pairwise(self.starts.tolist())]

    @property
    def attention_mask(self) -> Int64s:
        """For each id, 0 if it is padding and else 1."""
        return self._spread([part.attention for part in self._parts])

    @property
    def type_ids(self) -> Int64s:
        """For each id, the post-processor's mark: usually 0, and 1 in the second text of a pair."""
        return self._spread([part.type_id for part in self._parts])

    def padded(self) -> Padded:
        """The rows as 2-D arrays, padded to the longest."""
        lengths = np.diff(self.starts)
        filled = np.arange(lengths.max(initial=0)) < lengths[:, None]
        if self._padding.left:
            filled = filled[:, ::-1]
        result = Padded(*(np.full(filled.shape, pad, np.int64) for pad in (self._padding.id, 0, self._padding.type_id)))
        for rows, flat in zip(result, (self.ids, self.attention_mask, self.type_ids), strict=True):
            rows[filled] = flat
        return result

    def _slice(self, rows: slice) -> "Batch":
        firsts = self.starts[:-1][rows]
        lengths = self.starts[1:][rows] - firsts
        starts = offsets(lengths)
        kept: slice | Int64s
        if rows.step in (None, 1) and len(firsts):  # neighbours need no copy
            kept = slice(firsts[0], firsts[0] + starts[-1])
        else:
            kept = np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths)
        parts = [
            part._replace(lengths=part.lengths[rows]) if isinstance(part.lengths, np.ndarray) else part
            for part in self._parts
        ]
        spans = None if self.spans is None else self.spans[kept]
        return Batch(self.ids[kept], starts, spans, parts, self._padding)

    def _spread(self, values: list[int]) -> Int64s:
        """For each id, the value of the part that it is in."""
        rest = np.diff(self.starts) - sum(part.lengths for part in self._parts if part.lengths is not None)
        lengths = np.empty((len(self), len(self._parts)), np.int64)
        for column, part in enumerate(self._parts):
            lengths[:, column] = rest if part.lengths is None else part.lengths
        return np.tile(np.array(values, np.int64), len(self)).repeat(lengths.ravel())


def with_shared_ints(ids: Unsigned) -> np.ndarray:
    """The same ids, ready for tolist(). If they are many, equal ones are one object, which saves time and memory."""
    limit = int(ids.max(initial=0)) + 1
    return np.arange(limit).astype(object).take(ids) if len(ids) > 4 * limit else ids
