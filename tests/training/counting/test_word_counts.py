"""Counts stay exact while the table and its arena grow in the middle of a call."""

import random
from collections import Counter

import numpy as np
import pytest

from bpe_toolkit._runtime.arrays import offsets, padded
from bpe_toolkit.training.counting.word_counts import WordCounter


def counter_of(words, *counts):
    counter, bounds = WordCounter(), offsets(np.array(list(map(len, words)), np.int64))
    counter.add(padded(*words), bounds[:-1], bounds[1:], *counts)
    return counter


def taken(counter):
    data, starts, ends, counts = counter.take()
    return sorted((data[start:end].tobytes(), count) for start, end, count in zip(starts, ends, counts, strict=True))


@pytest.mark.parametrize("longest", [3, 20, 200])
def test_counts_equal_pythons(longest):
    rng = random.Random(longest)
    distinct = [bytes(rng.choices(b"\0ab\xff", k=rng.randint(1, longest))) for _ in range(30_000)] + [b"c" * 100_000]
    once, weighted = rng.choices(distinct, k=60_000), distinct[::-3]
    counter = counter_of(once)
    counter.absorb(counter_of(weighted, np.full(len(weighted), 7)))
    assert taken(counter) == sorted(Counter(once + 7 * weighted).items())


def test_no_words():
    counter = counter_of([])
    counter.absorb(counter_of([]))
    assert taken(counter) == []
