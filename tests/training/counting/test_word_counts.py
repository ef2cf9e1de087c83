"""Counts stay exact while tables grow, are emptied, and are joined by many threads."""

import random
from collections import Counter

import numpy as np
import pytest

from bpe_toolkit._runtime.arrays import offsets, padded
from bpe_toolkit.training.counting import shared_counter, word_order
from bpe_toolkit.training.counting.shared_counter import SharedCounter
from bpe_toolkit.training.counting.word_counter import WordCounter


def counter_of(words, *counts, counter=None):
    counter, bounds = counter or WordCounter(), offsets(np.array(list(map(len, words)), np.int64))
    counter.add(padded(*words), bounds[:-1], bounds[1:], *counts)
    return counter


def listed(words):
    return [(words.data[start:end].tobytes(), count) for start, end, count in zip(*words[1:], strict=True)]


def random_words(number, longest):
    rng = random.Random(longest)
    return [bytes(rng.choices(b"\0ab\xff", k=rng.randint(1, longest))) for _ in range(number)]


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    monkeypatch.setattr(shared_counter, "_SIZE_PER_THREAD", 100)
    monkeypatch.setattr(shared_counter, "_WORDS_PER_TASK", 500)


@pytest.mark.parametrize(("longest", "threads"), [(3, 1), (20, 16), (200, 3)])
def test_counts_equal_pythons(longest, threads):
    distinct = [*random_words(20_000, longest), b"c" * 100_000]
    once, weighted = random.Random(0).choices(distinct, k=40_000), distinct[::-3]
    total = SharedCounter(threads)
    bounds = offsets(np.array(list(map(len, once)))).astype(np.uint32)
    total.count(padded(*once), bounds[:-1], bounds[1:])
    total.add_in_parallel(counter_of(weighted, np.full(len(weighted), 7)).take())
    assert sorted(listed(total.take())) == sorted(Counter(once + 7 * weighted).items())


@pytest.mark.parametrize("tables", [2, 4, 9])
def test_private_tables_are_joined(tables):
    total, words = SharedCounter(tables), random_words(6000, 30)
    parts = [random.Random(part).choices(words, k=3000) for part in range(tables)]
    total._private += [counter_of(part, counter=WordCounter(16, total._salt)) for part in parts]
    assert sorted(listed(total.take())) == sorted(Counter(word for part in parts for word in part).items())


def test_an_emptied_counter_starts_afresh():
    words = random_words(500, 40)
    counter = counter_of(words)
    counter.take()
    assert dict(listed(counter_of(words[:50], counter=counter).take())) == Counter(words[:50])


@pytest.mark.parametrize("longest", [15, 60])
def test_words_that_collide_in_one_table_are_spread_in_the_next(longest):
    words = [word for word in random_words(20_000, longest) if len(word) > longest // 2]
    crowded = [word for word, _ in listed(counter_of(words).take())[:200]]  # neighbours, in the order of the slots
    places = {word: place for place, (word, _) in enumerate(listed(counter_of(words).take()))}
    assert max(map(places.get, crowded)) - min(map(places.get, crowded)) > len(places) // 2


def test_no_words():
    total = SharedCounter(2)
    assert listed(word_order.in_fixed_order(total.take(), 2)) == []


@pytest.mark.parametrize("hashes_collide", [False, True])
def test_the_fixed_order_depends_on_the_words_alone(hashes_collide, monkeypatch):
    if hashes_collide:
        monkeypatch.setattr(
            word_order, "_hash_words", lambda _, __, starts, ends, out: np.copyto(out, (ends - starts) % 3)
        )
    words = random_words(3000, 40)
    first, second = (word_order.in_fixed_order(counter_of(words).take(), threads) for threads in (1, 7))
    assert listed(first) == listed(second)
    assert dict(listed(first)) == Counter(words)
    assert first.starts.tolist() == [0, *first.ends[:-1]]
