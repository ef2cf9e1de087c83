"""The baseline for DNA: tokens of k bases each, without overlap."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.experiments.evaluate_options import LONGEST_KMER
from bpe_toolkit.experiments.metrics import Row, ratio, usage
from bpe_toolkit.model import Model
from bpe_toolkit.presets import PRESETS

LETTERS = PRESETS["dna"].residues + PRESETS["dna"].loners

_NO_BASE = 4
_CODES = np.full(256, _NO_BASE, np.uint8)
_CODES[list(b"ACGTUacgtu")] = [0, 1, 2, 3, 3] * 2
_UNKNOWN, _FIRST_KMER = len(LETTERS), len(LETTERS) + 1
_LONERS = np.full(256, _UNKNOWN, np.uint8)
_LONERS[list((LETTERS + LETTERS.lower()).encode())] = [*range(len(LETTERS))] * 2
_OUTSIDE_RUN = re.compile(rb"[^ACGTUacgtu\x80-\xff]")


def is_for_dna(model: Model) -> bool:
    """Whether it has merges, and only of bases."""
    return len(model.merges) > 0 and all(not model.tokens[made].strip("ACGTUNacgtun") for made in model.merges[:, 2])


def matching_k(vocab_size: int) -> int:
    """The longest k-mers that a vocabulary of this size has room for: 6 for 4,096."""
    return min(max((vocab_size.bit_length() - 1) // 2, 1), LONGEST_KMER)


@dataclass(frozen=True)
class Kmers:
    """What is left of a run of bases is a token per letter, as is the rest: with k = 3, ACGTANN is ACG T A N N."""

    k: int

    @staticmethod
    def find_cut(window: bytes) -> int | None:
        return match.start() if (match := _OUTSIDE_RUN.search(window, 1)) else None

    def __call__(self, block: Block) -> Int64s:
        """The counts of the lone letters, of all other bytes together, and of the k-mers."""
        counts = np.zeros(_FIRST_KMER + 4**self.k, np.int64)
        _count(block.data, block.starts, self.k, _CODES, _LONERS, counts[:_FIRST_KMER], counts[_FIRST_KMER:])
        return counts

    def figures(self, results: Iterable[Int64s]) -> Row:
        """Nothing, if the text is mostly not DNA."""
        counts = sum(results, np.zeros(_FIRST_KMER + 4**self.k, np.int64))
        tokens, whole = int(counts.sum()), int(counts[_FIRST_KMER:].sum())
        size = tokens + (self.k - 1) * whole
        if 2 * counts[_UNKNOWN] > size:
            return {}
        figures: Row = {"vocab_size": len(counts), "tokens": tokens}
        figures |= {"bases_per_token": ratio(size, tokens)} | usage(counts, len(counts))
        return {"kmer": self.k} | {f"kmer_{key}": value for key, value in figures.items()}


@kernel
def _count(data: Bytes, starts: Int64s, k: int, codes: Bytes, loners: Bytes, singles: Int64s, kmers: Int64s) -> None:
    for document in range(len(starts) - 1):
        at, end = starts[document], starts[document + 1]
        while at < end:
            kmer, length = 0, 0
            while length < k and at + length < end and codes[data[at + length]] != _NO_BASE:
                kmer, length = 4 * kmer + codes[data[at + length]], length + 1
            if length == k:
                kmers[kmer] += 1
                at += k
            else:
                singles[loners[data[at]]] += 1
                at += 1
