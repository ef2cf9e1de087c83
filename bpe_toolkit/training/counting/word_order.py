"""Words in an order that depends on them alone, so that the same counts always make the same file.

They are sorted by a fixed hash, each range of it on a thread of its own. No table is keyed by that hash, so words that
are chosen to collide cost no more than sorting them by their bytes.
"""

from itertools import accumulate, pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.intrinsics import mix, prefetch
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.word_table import Salt, key
from bpe_toolkit.training.counting.shared_counter import hash_ranges, in_parallel
from bpe_toolkit.training.counting.word_counts import WordCounts, empty_counts

_FIXED_SALT = Salt(0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3)
_HASH_BITS = 56  # which leaves room to multiply by the number of ranges
_PREFETCH_DISTANCE = 16


def in_fixed_order(words: WordCounts, threads: int) -> WordCounts:
    """The same distinct words, sorted, with their bytes end to end."""
    ranges, number, size = hash_ranges(threads), len(words.counts), words.size
    hashes, range_of = np.empty(number, np.int64), np.empty(number, np.uint8)

    def hash_part(part: int) -> None:
        run = slice(number * part // ranges, number * (part + 1) // ranges)
        _hash_words(_FIXED_SALT, words.data, words.starts[run], words.ends[run], hashes[run])
        range_of[run] = hashes[run] * ranges >> _HASH_BITS

    def sort_range(part: int) -> tuple[Int64s, Int64s, Int64s]:
        order = _sorted(words, hashes, np.flatnonzero(range_of == part))
        return words.starts[order], words.ends[order], words.counts[order]

    in_parallel(hash_part, range(ranges), threads, size)
    parts = [WordCounts(words.data, *columns) for columns in in_parallel(sort_range, range(ranges), threads, size)]
    bounds = list(pairwise(accumulate((len(part.counts) for part in parts), initial=0)))
    starts, result = list(accumulate((part.size for part in parts), initial=0)), empty_counts(number, size)

    def copy_range(part: int) -> None:
        target = result.between(*bounds[part])
        target.counts[:] = parts[part].counts
        _copy_words(*parts[part][:3], *target[:3], starts[part])

    in_parallel(copy_range, range(ranges), threads, size)
    return result


def _sorted(words: WordCounts, hashes: Int64s, chosen: Int64s) -> Int64s:
    """The chosen words by hash, and those of equal hash by their bytes."""
    order = chosen[np.argsort(hashes[chosen])]
    ties = np.flatnonzero(np.diff(hashes[order]) == 0)
    if len(ties):
        tied = np.union1d(ties, ties + 1)
        order[tied] = sorted(
            order[tied], key=lambda w: (hashes[w], words.data[words.starts[w] : words.ends[w]].tobytes())
        )
    return order


@kernel
def _hash_words(salt: Salt, data: Bytes, starts: Int64s, ends: Int64s, hashes: Int64s) -> None:
    for word in range(len(starts)):
        low, high = key(salt, data, starts[word], ends[word])
        hashes[word] = mix(low ^ salt.low, high ^ salt.high) & (1 << _HASH_BITS) - 1


@kernel
def _copy_words(
    data: Bytes, starts: Int64s, ends: Int64s, new_data: Bytes, new_starts: Int64s, new_ends: Int64s, position: int
) -> None:
    """Lay the words end to end, from new_data[position] on."""
    for word in range(len(starts)):
        prefetch(data, starts[min(word + _PREFETCH_DISTANCE, len(starts) - 1)])
        start, length = starts[word], ends[word] - starts[word]
        for at in range(length):
            new_data[position + at] = data[start + at]
        new_starts[word], new_ends[word] = position, position + length
        position += length
