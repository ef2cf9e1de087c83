"""Copying stretches of one array into another, on many threads."""

from itertools import pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.pool import ordered_map

_BYTES_PER_TASK = 1 << 22


def copy_runs(
    source: np.ndarray, starts: Int64s, lengths: Int64s, out: np.ndarray, targets: Int64s, workers: int
) -> None:
    """Copy run i, the lengths[i] items from source[starts[i]] on, to out[targets[i] :]."""
    if not len(source) or not len(out):
        return
    source_bytes, out_bytes, size = source.reshape(-1).view(np.uint8), out.reshape(-1).view(np.uint8), out.strides[0]

    def copy(bounds: tuple[int, int]) -> None:
        runs = slice(*bounds)
        _copy_runs(source_bytes, starts[runs], lengths[runs], out_bytes, targets[runs], size)

    cuts = starts.searchsorted(range(0, len(source), _BYTES_PER_TASK // size)).tolist()
    list(ordered_map(copy, pairwise([*cuts, len(starts)]), workers))


@kernel
def _copy_runs(source: Bytes, starts: Int64s, lengths: Int64s, out: Bytes, targets: Int64s, size: int) -> None:
    for run in range(len(starts)):
        start, target = starts[run] * size, targets[run] * size
        for offset in range(lengths[run] * size):
            out[target + offset] = source[start + offset]
