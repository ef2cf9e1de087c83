"""From counts of tokens to the figures of a row."""

import math
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s

Row = dict[str, Any]

RENYI_ORDER = 2.5
RARE_BELOW = 10


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def usage(counts: Int64s, vocab_size: int) -> Row:
    """How evenly a vocabulary is used. The counts 2, 1, 1 in one of 4 have a Shannon efficiency of 1.5 / 2 bits."""
    used = counts[counts > 0]
    shares = used / used.sum()
    most = math.log(vocab_size) if len(used) else 0
    shannon = -float((shares * np.log(shares)).sum())
    renyi = math.log((shares**RENYI_ORDER).sum() or 1) / (1 - RENYI_ORDER)
    return {
        "vocab_use": ratio(len(used), vocab_size),
        "unused_tokens": vocab_size - len(used),
        "rare_tokens": int((used < RARE_BELOW).sum()),
        "shannon_efficiency": ratio(abs(shannon), most),
        "renyi_efficiency": ratio(abs(renyi), most),
    }


def length_statistics(lengths: Int64s, counts: Int64s) -> Row:
    """Of the tokens in the text, each as often as it occurs. Those whose length is given as 0 are left out.

    >>> length_statistics(np.array([1, 4, 0]), np.array([3, 1, 9]))["token_length_mean"]
    1.75
    """
    names = [f"token_length_{name}" for name in ("mean", "median", "p95", "max")]
    counted = (lengths > 0) & (counts > 0)
    if not counted.any():
        return dict.fromkeys(names)
    lengths, counts = lengths[counted], counts[counted]
    at_most = np.bincount(lengths, counts).cumsum()  # by length
    quantiles = at_most.searchsorted(np.array([0.5, 0.95, 1]) * at_most[-1]).tolist()
    return dict(zip(names, [int(lengths @ counts) / int(counts.sum()), *quantiles], strict=True))
