"""One huge word, such as a chromosome, on several threads.

Its pieces are encoded apart, then each joint is mended by encoding the tokens around it again. A sequence is the BPE
result if all its neighbours are compatible, so the mend is exact once its first and last tokens stay as they were.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Unsigned
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.pool import ordered_map

PIECE = 1 << 18


def encode_long_word(
    encode: Callable[[int, int], Unsigned],
    can_cut: Callable[[int], bool],
    lengths: Int64s,
    start: int,
    end: int,
    threads: int,
) -> list[Unsigned]:
    """The ids from `start` to `end`, in parts. `encode` takes such a range; `lengths` gives each id's bytes."""

    def encode_piece(bounds: tuple[int, int]) -> Unsigned | None:
        ids = encode(*bounds)
        return ids if _total(lengths, ids) == bounds[1] - bounds[0] else None

    nearby = (filter(can_cut, range(at, at + 4)) for at in range(start + PIECE, end - PIECE, PIECE))
    cuts = [start, *(cut for places in nearby if (cut := next(places, None))), end]
    parts: list[Unsigned] = []
    for cut, right in zip(cuts, ordered_map(encode_piece, pairwise(cuts), threads), strict=False):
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
                mend = encode(low, high)
                if (low == start or mend[0] == tail[0]) and (reach >= len(right) or mend[-1] == head[-1]):
                    parts += [left[:-reach], mend]
                    right = right[reach:]
                    break
        parts.append(right)
    return parts


@kernel
def _total(lengths: Int64s, ids: Unsigned) -> int:
    total = 0
    for token in range(len(ids)):
        total += lengths[ids[token]]
    return total
