"""Copying ranges of one array into another, on many threads."""

from itertools import pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.pool import ordered_map, thread_count

_BYTES_PER_TASK = 1 << 22


def copy_ranges(
    source: np.ndarray, starts: Int64s, lengths: Int64s, out: np.ndarray, targets: Int64s, threads: int | None
) -> None:
    """Copy range i, the lengths[i] items from source[starts[i]] on, to out[targets[i] :]."""
    if not len(source) or not len(out):
        return
    source_bytes, out_bytes, size = source.reshape(-1).view(np.uint8), out.reshape(-1).view(np.uint8), out.strides[0]

    def copy(bounds: tuple[int, int]) -> None:
        chosen = slice(*bounds)
        _copy_ranges(source_bytes, starts[chosen], lengths[chosen], out_bytes, targets[chosen], size)

    cuts = starts.searchsorted(range(0, len(source), _BYTES_PER_TASK // size)).tolist()
    list(ordered_map(copy, pairwise([*cuts, len(starts)]), thread_count(threads) if len(cuts) > 1 else 1))


@kernel
def _copy_ranges(source: Bytes, starts: Int64s, lengths: Int64s, out: Bytes, targets: Int64s, size: int) -> None:
    for index in range(len(starts)):
        start, target = starts[index] * size, targets[index] * size
        for offset in range(lengths[index] * size):
            out[target + offset] = source[start + offset]
