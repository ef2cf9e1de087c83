"""The rank of each pair, in a perfect hash table.

Encoding a new word is a chain of lookups, each waiting for the one before, so the table must stay in the processor's
cache: it takes 11 bytes a merge. A pair's hash picks a bucket, whose *pilot* was chosen so that all its pairs land in
slots of their own (as in PTHash, arXiv 2104.10402).
"""

from itertools import count
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int32s, Int64s, Matrix, Uint16s, offsets
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit.model import MAX_IDS, MAX_MERGES

NO_RANK = MAX_MERGES
NO_TOKEN = MAX_IDS  # in no pair

_ID_BITS, _RANK_BITS = NO_TOKEN.bit_length(), NO_RANK.bit_length()
_LOW_IDS = 300
_EMPTY = -1  # reads as NO_RANK
_ODD = 0x2D358DCCAA6C78A5


class MergeTable(NamedTuple):
    """A model's merges, by the two ids that they join."""

    slots: Int64s  # left, right and rank, from the top bits down
    pilots: Uint16s
    merged: Int32s  # by rank
    seed: int
    first_ranks: Matrix[Int32s]  # by left and right, for the lowest ids: as a rule, the alphabet


def merge_table(merges: Int32s) -> MergeTable:
    """The table of these rows of left, right and result, which are in order of rank."""
    pairs = merges[:, 0].astype(np.int64) << _ID_BITS | merges[:, 1]
    (low,) = (merges[:, :2].max(axis=1, initial=0) < _LOW_IDS).nonzero()
    first_ranks = np.full((_LOW_IDS, _LOW_IDS), NO_RANK, np.int32)
    first_ranks[merges[low, 0], merges[low, 1]] = low
    for attempt in count(1):  # the first all but always succeeds
        slots, pilots = np.full(len(pairs) * 4 // 3 + attempt, _EMPTY), np.zeros(len(pairs) // 3 + 1, np.uint16)
        table = MergeTable(slots, pilots, merges[:, 2].astype(np.int32), (_ODD ** (attempt + 1)) % 2**63, first_ranks)
        buckets = _scaled(pairs * table.seed, len(pilots))
        sizes = np.bincount(buckets, minlength=len(pilots))
        if _place(table, pairs, np.argsort(buckets), offsets(sizes), np.argsort(-sizes)):
            return table
    raise AssertionError


@inline
def _scaled(digest: Any, size: int) -> Any:
    """The top half of a hash as a number below `size`."""
    return (digest >> 32 & 0xFFFFFFFF) * size >> 32


@inline
def _slot(table: MergeTable, digest: int, pilot: int) -> int:
    return _scaled((digest ^ signed(pilot) << 16) * _ODD, len(table.slots))


@inline
def pack(left: int, right: int) -> int:
    """Two ids as one number: a *pair*."""
    return signed(left) << _ID_BITS | signed(right)


@inline
def place_of_pair(table: MergeTable, pair: int) -> int:
    """The one slot where the pair could be."""
    digest = pair * table.seed
    return _slot(table, digest, table.pilots[_scaled(digest, len(table.pilots))])


@inline
def rank_at(table: MergeTable, place: int, pair: int) -> int:
    """The pair's rank, or NO_RANK, given its place. Another pair's slot leaves high bits set, and so reads as more."""
    return signed(min(np.uint64(table.slots[place] ^ pair << _RANK_BITS), np.uint64(NO_RANK)))


@inline
def rank_of(table: MergeTable, left: int, right: int) -> int:
    """The rank of the merge of two tokens, or NO_RANK. It takes no branch."""
    return rank_at(table, place_of_pair(table, pack(left, right)), pack(left, right))


@inline
def first_rank_of(table: MergeTable, left: int, right: int) -> int:
    """As rank_of, for the symbols that a word starts as. Their common pairs share a few cache lines."""
    return signed(table.first_ranks[left, right]) if max(left, right) < _LOW_IDS else rank_of(table, left, right)


@kernel
def _place(table: MergeTable, pairs: Int64s, ranks: Int64s, bounds: Int64s, order: Int64s) -> bool:
    """Find each bucket's pilot, taking them in this order. Bucket b holds ranks[bounds[b] : bounds[b + 1]]."""
    for turn in range(len(order)):
        bucket = order[turn]
        placed = first = bounds[bucket]
        while placed < bounds[bucket + 1]:
            pair, pilot = pairs[ranks[placed]], table.pilots[bucket]
            at = _slot(table, pair * table.seed, pilot)
            if table.slots[at] == _EMPTY:
                table.slots[at] = pair << _RANK_BITS | ranks[placed]
                placed += 1
                continue
            if pilot == 0xFFFF:
                return False
            while placed > first:
                placed -= 1
                table.slots[_slot(table, pairs[ranks[placed]] * table.seed, pilot)] = _EMPTY
            table.pilots[bucket] += 1
    return True
