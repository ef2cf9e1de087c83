"""Copying stretches of many arrays into one, on many threads."""

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, offsets
from bpe_toolkit._runtime.jit import kernel
from bpe_toolkit._runtime.pool import ordered_map


def copy_runs(
    parts: list[np.ndarray], starts: Int64s, lengths: Int64s, out: np.ndarray, targets: Int64s, workers: int
) -> None:
    """Copy run i, the lengths[i] items from starts[i] of the parts laid end to end, to out[targets[i] :]."""
    bases = offsets(np.array([len(part) for part in parts], np.int64))
    firsts = starts.searchsorted(bases, "right") - 1
    workers = max(min(workers, len(parts) // 4), 1)  # a thread is worth starting for a few blocks

    def copy(worker: int) -> None:
        for index in range(len(parts) * worker // workers, len(parts) * (worker + 1) // workers):
            runs = slice(max(firsts[index], 0), firsts[index + 1] + 1)
            source, target = parts[index].reshape(-1).view(np.uint8), out.reshape(-1).view(np.uint8)
            _copy_runs(source, bases[index], starts[runs], lengths[runs], target, targets[runs], out.strides[0])

    if len(out):
        list(ordered_map(copy, range(workers), workers))


@kernel
def _copy_runs(part: Bytes, base: int, starts: Int64s, lengths: Int64s, out: Bytes, targets: Int64s, size: int) -> None:
    """Copy as much of each run as lies in this part, which begins at item `base`. An item is `size` bytes."""
    for run in range(len(starts)):
        start = (starts[run] - base) * size
        shift = targets[run] * size - start
        for position in range(max(start, 0), min(start + lengths[run] * size, len(part))):
            out[position + shift] = part[position]
