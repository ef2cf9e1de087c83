"""One huge word, such as a chromosome, on several threads.

It is cut into sections that are encoded apart, and then the tokens around each cut are encoded again. A sequence is the
BPE result if all its neighbours are compatible (see backtracking.py), so that repair is exact once its first and last
tokens stay as they were.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Unsigned
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.pool import ordered_map

SECTION = 1 << 18


def encode_long_word(
    encode: Callable[[int, int], Unsigned],
    can_cut: Callable[[int], bool],
    lengths: Int64s,
    start: int,
    end: int,
    threads: int,
) -> list[Unsigned]:
    """The ids from `start` to `end`, in parts. `encode` takes such a range; `lengths` gives each id's bytes."""

    def encode_section(bounds: tuple[int, int]) -> Unsigned | None:
        ids = encode(*bounds)
        return ids if _total_length(lengths, ids) == bounds[1] - bounds[0] else None

    nearby = (filter(can_cut, range(at, at + 4)) for at in range(start + SECTION, end - SECTION, SECTION))
    cuts = [start, *(cut for places in nearby if (cut := next(places, None))), end]
    parts: list[Unsigned] = []
    for cut, right in zip(cuts, ordered_map(encode_section, pairwise(cuts), threads), strict=False):
        if right is None:  # unknown characters hide where the tokens lie
            return [encode(start, end)]
        left, reach = right[:0], 2
        while cut > start:
            reach *= 4
            while parts and len(left) <= reach:
                left = np.concatenate((parts.pop(), left)) if len(left) else parts.pop()
            tail, head = left[-reach:], right[:reach]
            low, high = cut - int(lengths[tail].sum()), cut + int(lengths[head].sum())
            if (low == start or can_cut(low)) and (reach >= len(right) or can_cut(high)):
                repair = encode(low, high)
                if (low == start or repair[0] == tail[0]) and (reach >= len(right) or repair[-1] == head[-1]):
                    parts += [left[:-reach], repair]
                    right = right[reach:]
                    break
        parts.append(right)
    return parts


@kernel
def _total_length(lengths: Int64s, ids: Unsigned) -> int:
    total = 0
    for token in range(len(ids)):
        total += lengths[ids[token]]
    return total
