"""One total of word counts for many threads.

A thread counts into a private table. Those have a fixed total size, so memory follows the distinct words and not the
cores. A full one is emptied into the shared tables, of which each range of the words' hash has its own, with a lock.
So threads seldom wait for each other, no word is in two shared tables, and those can be listed side by side.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import accumulate, combinations, count, pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.pool import Item, Result, ordered_map
from bpe_toolkit._runtime.word_table import Salt, hash_of, key, new_salt
from bpe_toolkit.training.counting.word_counter import WordCounter
from bpe_toolkit.training.counting.word_counts import WordCounts, empty_counts

_MIN_RANGES, _MAX_RANGES = 8, 64
_PRIVATE_SLOTS, _MIN_PRIVATE_SLOTS = 1 << 21, 1 << 16  # for all threads together; and for each, in any case
_PRIVATE_BYTES_PER_SLOT = 48  # of long words
_FEW_COUNTERS = 4
_FIRST_SLOTS = 1 << 11
_SIZE_PER_THREAD = 1 << 18  # fewer bytes of words are not worth starting a thread for
_WORDS_PER_TASK = 1 << 16
_ONCE_EACH = np.empty(0, np.int64)


class SharedCounter:
    """Counts words for many threads. Any number of them may call `count` and `add` at once."""

    def __init__(self, threads: int, text_size: int = 0) -> None:
        """`text_size` is about how many bytes will be counted, if that is known. It saves growing the tables."""
        self._threads, self._salt, self._turns = threads, new_salt(), count()
        self._by_range = [WordCounter(_FIRST_SLOTS) for _ in range(hash_ranges(threads))]
        self._locks = [threading.Lock() for _ in self._by_range]
        self._private: list[WordCounter] = []  # those that no thread is using
        self._max_slots = max(_PRIVATE_SLOTS >> (threads - 1).bit_length(), _MIN_PRIVATE_SLOTS)
        likely_words = int(4 * (text_size / threads) ** 0.62)  # Heaps' law
        self._first_slots = min(max(2 << likely_words.bit_length(), 1 << 15), 1 << 19, self._max_slots)

    @property
    def size(self) -> int:
        """About how many bytes the distinct words have, those in private tables aside."""
        return sum(counter.size for counter in self._by_range)

    def count(self, data: Bytes, starts: Uint32s, ends: Uint32s) -> None:
        """Count the words of a text, each once."""
        try:
            private = self._private.pop()
        except IndexError:
            private = WordCounter(self._first_slots, self._salt)
        done = 0
        while (done := private.add_while_room(data, starts, ends, _ONCE_EACH, done)) < len(starts):
            if private.slots < self._max_slots:
                private.grow()
            else:
                self.add(private.take())
        if private.long_bytes > _PRIVATE_BYTES_PER_SLOT * self._max_slots:
            self.add(private.take())  # and the table goes, since its arena may have held a chromosome
        else:
            self._private.append(private)

    def add(self, words: WordCounts) -> None:
        """Add words with their counts to the shared tables, on the calling thread."""
        ranges = len(self._by_range)
        columns, bounds = np.empty((3, len(words.counts)), np.int64), np.zeros(ranges + 2, np.int64)
        _group(self._salt, *words, np.empty(len(words.counts), np.uint8), bounds, *columns)
        grouped, first = WordCounts(words.data, *columns), next(self._turns) * (ranges // 2 + 1)
        for number in ((first + step) % ranges for step in range(ranges)):  # each call starts at another lock
            with self._locks[number]:
                self._by_range[number].add(*grouped.between(bounds[number], bounds[number + 1]))

    def add_in_parallel(self, words: WordCounts) -> None:
        firsts = range(0, len(words.counts), _WORDS_PER_TASK)
        parts = [words.between(first, first + _WORDS_PER_TASK) for first in firsts]
        in_parallel(self.add, parts, self._threads, words.size)

    def take(self) -> WordCounts:
        """All the counts. The counter cannot be used again."""
        counters = dict(enumerate(self._disjoint_counters()))
        size = sum(counter.size for counter in counters.values())
        self._by_range, self._private = [], []
        bounds = list(pairwise(accumulate((counter.distinct for counter in counters.values()), initial=0)))
        starts = list(accumulate((counter.export_size for counter in counters.values()), initial=0))
        words = empty_counts(bounds[-1][1], starts[-1])

        def move(number: int) -> None:
            counters.pop(number).move_to(words.between(*bounds[number]), starts[number])

        in_parallel(move, range(len(bounds)), self._threads, size)
        return words

    def _disjoint_counters(self) -> list[WordCounter]:
        """Counters that have all the words, and none in common."""
        private = self._private
        if 0 < len(private) <= _FEW_COUNTERS and not self.size:  # filling the shared tables would cost more
            for later, earlier in combinations(reversed(private), 2):
                later.give_common_words(earlier)
            return private
        size = sum(counter.size for counter in private)
        in_parallel(lambda _: self.add(private.pop().take()), range(len(private)), self._threads, size)
        return self._by_range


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
