"""The baseline for DNA and proteins: tokens of k letters each, without overlap."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.errors import OptionError
from bpe_toolkit.experiments.evaluate_options import LONGEST_KMER
from bpe_toolkit.experiments.metrics import Row, ratio, usage
from bpe_toolkit.experiments.sequences import letters_of
from bpe_toolkit.presets import PRESETS

_RESIDUES = {"dna": "ACGT", "protein": PRESETS["protein"].residues}
_LONGEST = {"dna": LONGEST_KMER, "protein": 4}  # the table of counts has at most a million entries
_NO_RESIDUE = 255


class _KmerTables(NamedTuple):
    """What the kernel needs to number k-mers: from `first_kmer` on, with their residues as digits in `base`."""

    k: int
    base: int
    first_kmer: int
    digits: Bytes  # by byte
    letter_ids: Bytes  # by byte: its id when it stands alone


def check_kmer(kind: str, k: int) -> None:
    if k > _LONGEST[kind]:
        raise OptionError(f"kmer must be at most {_LONGEST[kind]} for {kind} sequences, not {k}")


def matching_k(kind: str, vocab_size: int) -> int:
    """The longest k-mers that a vocabulary of this size has room for.

    >>> matching_k("dna", 4096), matching_k("protein", 4096)
    (6, 2)
    """
    return max((k for k in range(1, _LONGEST[kind] + 1) if len(_RESIDUES[kind]) ** k <= vocab_size), default=1)


class KmerCounter:
    """Counts the k-mers of a block. What is left of a run is a token per letter: with k = 3, ACGTAR is ACG T A R."""

    def __init__(self, kind: str, k: int) -> None:
        residues, letters = _RESIDUES[kind], letters_of(kind)
        digits = _by_byte(residues, _NO_RESIDUE)
        self._gap_ids = []
        if kind == "dna":
            digits[list(b"Uu")] = digits[ord("T")]
            self._gap_ids = [letters.index("N")]
        self._tables = _KmerTables(k, len(residues), len(letters) + 1, digits, _by_byte(letters, len(letters)))
        self._vocab_size = self._tables.first_kmer + len(residues) ** k
        self._outside_run = re.compile(rb"[^%b\x80-\xff]" % bytes(np.flatnonzero(digits != _NO_RESIDUE).tolist()))

    def find_cut(self, window: bytes) -> int | None:
        return match.start() if (match := self._outside_run.search(window, 1)) else None

    def __call__(self, block: Block) -> Int64s:
        """By id: the lone letters, all other bytes together, and the k-mers. Gaps are not counted."""
        counts = np.zeros(self._vocab_size, np.int64)
        _count(self._tables, block.data, block.starts, counts)
        counts[self._gap_ids] = 0
        return counts

    def figures(self, counts_by_block: Iterable[Int64s]) -> Row:
        """The baseline's part of a row."""
        k, counts = self._tables.k, sum(counts_by_block, np.zeros(self._vocab_size, np.int64))
        tokens, kmers = int(counts.sum()), int(counts[self._tables.first_kmer :].sum())
        figures: Row = {"vocab_size": len(counts), "tokens": tokens}
        figures |= {"bases_per_token": ratio(tokens + (k - 1) * kmers, tokens)} | usage(counts, len(counts))
        return {"kmer": k} | {f"kmer_{key}": value for key, value in figures.items()}


def _by_byte(letters: str, otherwise: int) -> Bytes:
    """For each byte, its index among the letters, in either case."""
    table = np.full(256, otherwise, np.uint8)
    for case in letters, letters.lower():
        table[list(case.encode())] = range(len(letters))
    return table


@kernel
def _count(tables: _KmerTables, data: Bytes, starts: Int64s, counts: Int64s) -> None:
    for document in range(len(starts) - 1):
        at, end = starts[document], starts[document + 1]
        while at < end:
            kmer, length = 0, 0
            while length < tables.k and at + length < end and tables.digits[data[at + length]] != _NO_RESIDUE:
                kmer, length = tables.base * kmer + tables.digits[data[at + length]], length + 1
            if length == tables.k:
                counts[tables.first_kmer + kmer] += 1
                at += length
            else:
                counts[tables.letter_ids[data[at]]] += 1
                at += 1
