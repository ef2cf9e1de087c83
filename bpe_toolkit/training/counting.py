"""Counting the words of a corpus, on threads or on any executor."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Uint32s
from bpe_toolkit._runtime.jit import kernel
from bpe_toolkit._runtime.pool import ordered_map
from bpe_toolkit.corpus.block import Shard
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.splitter import Splitter
from bpe_toolkit.training.word_counts import WordCounter, WordCounts

_SHARDS_PER_TASK = 32
# A thread hands its counts over at this size, so that memory follows the distinct words and not the cores.
_MAX_PRIVATE_WORDS, _MAX_PRIVATE_BYTES = 1 << 19, 1 << 26


@dataclass
class Tally:
    """Counts shards, from any number of threads. `letters`, if given, are all the characters allowed."""

    splitter: Splitter
    letters: str = ""
    total: WordCounter = field(default_factory=WordCounter)
    _idle: list[WordCounter] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def count(self, shards: Iterable[Shard], workers: int, executor: Executor | None) -> Iterator[int]:
        """Add the shards to `total`, yielding the bytes of text done at each step."""
        if executor is None:
            yield from ordered_map(self._count_shard, shards, workers)
            while self._idle:
                self.total.absorb(self._idle.pop())
            return
        shards = iter(shards)
        tasks = iter(lambda: list(islice(shards, _SHARDS_PER_TASK)), [])
        for size, words in ordered_map(partial(_count_task, self.splitter, self.letters), tasks, workers, executor):
            self.total.add_counts(words)
            yield size

    def _count_shard(self, shard: Shard) -> int:
        block = shard.read()
        words = self.splitter.split(block)
        if self.letters:
            check_letters(self.letters, words.data, words.starts, words.ends, block.locate)
        try:
            counter = self._idle.pop()
        except IndexError:
            counter = WordCounter()
        counter.add(words.data, words.starts, words.ends)
        if counter.distinct > _MAX_PRIVATE_WORDS or counter.long_bytes > _MAX_PRIVATE_BYTES:
            with self._lock:
                self.total.absorb(counter)
        self._idle.append(counter)
        return int(block.starts[-1] - block.starts[0])


def _count_task(splitter: Splitter, letters: str, shards: list[Shard]) -> tuple[int, WordCounts]:
    tally = Tally(splitter, letters)
    return sum(tally.count(shards, 1, None)), tally.total.take()


def check_letters(letters: str, data: Bytes, starts: Uint32s, ends: Uint32s, locate: Callable[[int], str]) -> None:
    foreign = np.ones(256, np.uint8)
    foreign[list(letters.encode())] = 0
    if (at := _first_foreign(foreign, data, starts, ends)) >= 0:
        character = data[at : at + 4].tobytes().decode(errors="replace")[0]
        remedy = (
            "try --preset protein" if character in PRESETS["protein"].residues else "remove it or use another preset"
        )
        raise CorpusError(f"{locate(at)}: {character!r} is not one of the letters {letters}; {remedy}")


@kernel
def _first_foreign(foreign: Bytes, data: Bytes, starts: Uint32s, ends: Uint32s) -> int:
    for word in range(len(starts)):
        for at in range(np.int64(starts[word]), np.int64(ends[word])):
            if foreign[data[at]]:
                return at
    return -1
