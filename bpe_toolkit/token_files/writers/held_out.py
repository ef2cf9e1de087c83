"""Choosing the documents to hold out, by a seeded hash of their text alone: equal documents fall on the same side.

The hash is a polynomial in the bytes, so that of a long document follows from those of its parts, wherever blocks end.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from threading import Semaphore

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit._runtime.arrays import Bools, Bytes, Int64s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.token_files.writers.disk_queue import DiskQueue
from bpe_toolkit.token_files.writers.encoded_blocks import EncodedBlock

Uint64s = NDArray[np.uint64]

_MODULUS, _BASE = 1 << 64, 0x9E3779B97F4A7C15
_STEP = 8  # bytes, whose products do not wait for each other
_POWERS = np.array([pow(_BASE, exponent, _MODULUS) for exponent in range(_STEP + 1)], np.uint64)


def with_hashes(encode: Callable[[Block], EncodedBlock], block: Block) -> EncodedBlock:
    """The encoded block, with the hash of each document."""
    hashes = np.empty(len(block.starts) - 1, np.uint64)
    _hash_documents(block.data, block.starts, hashes)
    return encode(block)._replace(hashes=hashes)


def with_sides(
    blocks: Iterable[EncodedBlock], share: float, seed: int, folder: Path
) -> Iterator[tuple[EncodedBlock, Bools]]:
    """The same documents in order, with whether each is held out. A long one waits in `folder` until it has ended."""
    earlier_hash, earlier_side = 0, False  # of the document that goes on, and of the last that ended
    with closing(DiskQueue[EncodedBlock](folder, Semaphore(1))) as waiting:
        for block in blocks:
            assert block.hashes is not None
            hashes = block.hashes.copy()
            if block.continues:
                hashes[0] = (earlier_hash * pow(_BASE, int(block.sizes[0]), _MODULUS) + int(hashes[0])) % _MODULUS
            sides = _uniform(hashes, seed) < share
            if block.reverse is not None:
                sides = np.where(block.reverse, np.append(earlier_side, sides[:-1]), sides)
            has_ended = np.arange(len(sides)) < len(sides) - block.unfinished
            if has_ended.any():
                yield from ((part, sides[:1]) for part in waiting)
                yield block.select(has_ended), sides[has_ended]
                earlier_side = sides[has_ended][-1]
            if block.unfinished:
                waiting.append(block.select(~has_ended))
                earlier_hash = int(hashes[-1])


def _uniform(hashes: Uint64s, seed: int) -> NDArray[np.float64]:
    """Numbers spread evenly from 0 up to 1, by SplitMix64's last step."""
    mixed = hashes ^ np.uint64(int.from_bytes(sha256(str(seed).encode()).digest()[:8]))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return (mixed >> np.uint64(11)) / (1 << 53)


@kernel
def _hash_documents(data: Bytes, starts: Int64s, hashes: Uint64s) -> None:
    """The bytes a, b, c hash to (a * BASE + b) * BASE + c."""
    for document in range(len(hashes)):
        position, end, hash = starts[document], starts[document + 1], np.uint64(0)
        while position + _STEP <= end:
            terms = np.uint64(0)
            for i in range(_STEP):
                terms += np.uint64(data[position + i]) * _POWERS[_STEP - 1 - i]
            hash = hash * _POWERS[_STEP] + terms
            position += _STEP
        for rest in range(position, end):
            hash = hash * _POWERS[1] + np.uint64(data[rest])
        hashes[document] = hash
