"""The ids of many documents."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Unsigned
from bpe_toolkit.encoding.lengths import Padding


class Run(NamedTuple):
    """A stretch that every row has: a text, some of the post-processor's tokens, or padding."""

    lengths: Int64s  # one per row
    type_id: int
    attention: int = 1


class Padded(NamedTuple):
    """A model's input: arrays of one shape, with a row per document."""

    ids: Int64s
    attention_mask: Int64s
    type_ids: Int64s


@dataclass(frozen=True, eq=False, repr=False)
class Batch:
    """Row i, `batch[i]`, is `ids[starts[i] : starts[i + 1]]`."""

    ids: Unsigned  # uint16 if the vocabulary allows, else uint32
    starts: Int64s
    spans: Int64s | None  # on request: a start and an end for each id, within its own text
    _runs: list[Run] = field(kw_only=True)
    _padding: Padding = field(kw_only=True)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Unsigned:
        row = range(len(self))[operator.index(index)]
        return self.ids[self.starts[row] : self.starts[row + 1]]

    def __iter__(self) -> Iterator[Unsigned]:
        return (self.ids[start:end] for start, end in pairwise(self.starts.tolist()))

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} documents, {len(self.ids):,} ids>"

    def tolist(self) -> list[list[int]]:
        ids = with_shared_ints(self.ids)
        return [ids[start:end].tolist() for start, end in pairwise(self.starts.tolist())]

    @property
    def attention_mask(self) -> Int64s:
        """For each id, 0 if it is padding and else 1."""
        return self._spread([run.attention for run in self._runs])

    @property
    def type_ids(self) -> Int64s:
        """For each id, the post-processor's mark: usually 0, and 1 in the second text of a pair."""
        return self._spread([run.type_id for run in self._runs])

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

    def _spread(self, values: list[int]) -> Int64s:
        lengths = np.stack([run.lengths for run in self._runs], axis=1)
        return np.tile(np.array(values, np.int64), len(self)).repeat(lengths.ravel())


def with_shared_ints(ids: Unsigned) -> np.ndarray:
    """The same ids, ready for tolist(). If they are many, equal ones are one object, which saves time and memory."""
    limit = int(ids.max(initial=0)) + 1
    return np.arange(limit).astype(object).take(ids) if len(ids) > 4 * limit else ids
