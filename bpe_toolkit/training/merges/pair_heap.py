"""A heap of pairs, best first: the highest count, then the smallest ids.

Row 0 holds the size; the children of row i are rows 2i and 2i + 1.
"""

from typing import Any

from bpe_toolkit._runtime.arrays import Int64s
from bpe_toolkit._runtime.intrinsics import prefetch
from bpe_toolkit._runtime.kernels import inline

COUNT, PAIR = 0, 1


@inline
def precedes(count: Any, pair: Any, other_count: int, other_pair: int) -> Any:
    return (count > other_count) | ((count == other_count) & (pair < other_pair))


@inline
def size(heap: Int64s) -> int:
    return heap[0, 0]


@inline
def push(heap: Int64s, count: int, pair: int) -> None:
    heap[0, 0] += 1
    _lift(heap, size(heap), count, pair)


@inline
def pop(heap: Int64s) -> tuple[int, int]:
    """Remove the best entry. The hole sinks to the bottom, where the last entry most likely belongs."""
    best = heap[1, COUNT], heap[1, PAIR]
    last = size(heap)
    heap[0, 0] = last - 1
    hole, child = 1, 2
    while child < last:
        prefetch(heap, 8 * child)  # the rows two levels down, as a flat index
        child += precedes(heap[child + 1, COUNT], heap[child + 1, PAIR], heap[child, COUNT], heap[child, PAIR])
        heap[hole, COUNT], heap[hole, PAIR] = heap[child, COUNT], heap[child, PAIR]
        hole, child = child, 2 * child
    _lift(heap, hole, heap[last, COUNT], heap[last, PAIR])
    return best


@inline
def _lift(heap: Int64s, hole: int, count: int, pair: int) -> None:
    while hole > 1 and precedes(count, pair, heap[hole >> 1, COUNT], heap[hole >> 1, PAIR]):
        heap[hole, COUNT], heap[hole, PAIR] = heap[hole >> 1, COUNT], heap[hole >> 1, PAIR]
        hole >>= 1
    heap[hole, COUNT], heap[hole, PAIR] = count, pair
