"""One total of word counts for many threads.

Each range of the words' hash has a table and a lock of its own. So threads seldom wait for each other, no word is in
two tables, and the tables can be listed side by side.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import accumulate, count, pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.pool import Item, Result, ordered_map
from bpe_toolkit._runtime.word_table import Salt, hash_of, key, new_salt
from bpe_toolkit.training.counting.word_counts import WordCounter, WordCounts, empty_counts

_MIN_RANGES, _MAX_RANGES = 8, 64
_FEW_COUNTERS = 4
_FIRST_SLOTS = 1 << 11
_SIZE_PER_THREAD = 1 << 18  # fewer bytes of words are not worth starting a thread for
_WORDS_PER_TASK = 1 << 16


class SharedCounter:
    """Adds words up. Any number of threads may call `add` at once."""

    def __init__(self, threads: int) -> None:
        self._threads, self._salt, self._turns = threads, new_salt(), count()
        self._counters = [WordCounter(_FIRST_SLOTS) for _ in range(hash_ranges(threads))]
        self._locks = [threading.Lock() for _ in self._counters]

    @property
    def size(self) -> int:
        """About how many bytes the distinct words have."""
        return sum(counter.size for counter in self._counters)

    def add(self, words: WordCounts) -> None:
        """Add words on the calling thread."""
        ranges = len(self._counters)
        columns, bounds = np.empty((3, len(words.counts)), np.int64), np.zeros(ranges + 2, np.int64)
        _group(self._salt, *words, np.empty(len(words.counts), np.uint8), bounds, *columns)
        grouped, first = WordCounts(words.data, *columns), next(self._turns) * (ranges // 2 + 1)
        for number in ((first + step) % ranges for step in range(ranges)):  # each call starts at another lock
            with self._locks[number]:
                self._counters[number].add(*grouped.between(bounds[number], bounds[number + 1]))

    def add_in_parallel(self, words: WordCounts) -> None:
        firsts = range(0, len(words.counts), _WORDS_PER_TASK)
        parts = [words.between(first, first + _WORDS_PER_TASK) for first in firsts]
        in_parallel(self.add, parts, self._threads, words.size)

    def absorb(self, counters: list[WordCounter]) -> None:
        """Add these counters' words in parallel. The list is emptied, so that their memory can be reused."""
        size = sum(counter.size for counter in counters)
        if 0 < len(counters) <= _FEW_COUNTERS and not self.size:  # filling new tables would cost more than it saves
            counters.sort(key=lambda counter: counter.distinct)
            self._counters = [counters.pop()]
            while counters:
                self._counters[0].add(*counters.pop().take())
        in_parallel(lambda _: self.add(counters.pop().take()), range(len(counters)), self._threads, size)

    def take(self) -> WordCounts:
        """All the counts. The counter cannot be used again."""
        size, counters = self.size, dict(enumerate(self._counters))
        self._counters = []
        bounds = list(pairwise(accumulate((counter.distinct for counter in counters.values()), initial=0)))
        starts = list(accumulate((counter.export_size for counter in counters.values()), initial=0))
        words = empty_counts(bounds[-1][1], starts[-1])

        def move(number: int) -> None:
            counters.pop(number).move_to(words.between(*bounds[number]), starts[number])

        in_parallel(move, range(len(bounds)), self._threads, size)
        return words


def hash_ranges(threads: int) -> int:
    """Into how many ranges of their hash words are divided, to keep so many threads busy."""
    return min(max(4 * threads, _MIN_RANGES), _MAX_RANGES)


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item], threads: int, size: int) -> list[Result]:
    """The function's result on each item, on as many threads as work on so many bytes of words deserves."""
    return list(ordered_map(function, items, min(threads, 1 + size // _SIZE_PER_THREAD)))


@kernel
def _group(
    salt: Salt,
    data: Bytes,
    starts: Int64s,
    ends: Int64s,
    counts: Int64s,
    range_of: Bytes,
    bounds: Int64s,
    new_starts: Int64s,
    new_ends: Int64s,
    new_counts: Int64s,
) -> None:
    """Sort words by the range of their hash, so that range r lies from bounds[r] to bounds[r + 1]: a counting sort."""
    ranges = len(bounds) - 2
    for word in range(len(starts)):
        low, high = key(salt, data, starts[word], ends[word])
        range_of[word] = hash_of(salt, low, high) * ranges >> 32
        bounds[range_of[word] + 2] += 1
    for number in range(2, len(bounds)):
        bounds[number] += bounds[number - 1]
    for word in range(len(starts)):
        place = bounds[range_of[word] + 1]
        bounds[range_of[word] + 1] = place + 1
        new_starts[place], new_ends[place], new_counts[place] = starts[word], ends[word], counts[word]
