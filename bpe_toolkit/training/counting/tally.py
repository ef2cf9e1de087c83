"""Counting the words of a corpus, on threads or on any executor."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Uint32s
from bpe_toolkit._runtime.jit import kernel, signed
from bpe_toolkit._runtime.pool import ordered_map
from bpe_toolkit.corpus.block import Block, Chunk, bundles
from bpe_toolkit.corpus.scan import first_invalid_byte
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.splitter import Splitter
from bpe_toolkit.text.words import Words
from bpe_toolkit.training.counting.word_counts import WordCounter, WordCounts

# A thread hands its counts over at this size, so that memory follows the distinct words and not the cores.
_MAX_PRIVATE_WORDS, _MAX_PRIVATE_BYTES = 1 << 19, 1 << 26


class Progress(NamedTuple):
    """What one step of counting got through."""

    size: int  # bytes of text
    consumed: int  # bytes of input
    skipped: Counter[str]


class Tally:
    """Counts text into `total`, from any number of threads. `letters`, if any, are all the characters allowed."""

    def __init__(self, splitter: Splitter, letters: str) -> None:
        self.splitter, self._letters = splitter, letters
        self.total = WordCounter()
        self._idle: list[WordCounter] = []
        self._lock = threading.Lock()

    def count(self, chunks: Iterable[Chunk], workers: int, executor: Executor | None) -> Iterator[Progress]:
        if executor is None:
            yield from ordered_map(self._count_chunk, chunks, workers)
            while self._idle:
                self.total.absorb(self._idle.pop())
            return
        for steps, words in ordered_map(
            partial(_count_task, self.splitter, self._letters), bundles(chunks), workers, executor
        ):
            self.total.add_counts(words)
            yield from steps

    def split(self, block: Block) -> Words:
        if not self.splitter.raw_bytes and (at := first_invalid_byte(block.data, block.starts)) is not None:
            raise CorpusError(f"{block.locate(at)}: not UTF-8; only a byte-level preset can learn from raw bytes")
        words = self.splitter.split(block)
        if self._letters:
            _check_letters(self._letters, words, block)
        return words

    def _count_chunk(self, chunk: Chunk) -> Progress:
        block = chunk.read()
        words = self.split(block)
        try:
            counter = self._idle.pop()
        except IndexError:
            counter = WordCounter()
        counter.add(words.data, words.starts, words.ends)
        if counter.distinct > _MAX_PRIVATE_WORDS or counter.size > _MAX_PRIVATE_BYTES:
            with self._lock:
                self.total.absorb(counter)
        self._idle.append(counter)
        return Progress(block.size, block.consumed, block.skipped)


def _count_task(splitter: Splitter, letters: str, chunks: list[Chunk]) -> tuple[list[Progress], WordCounts]:
    tally = Tally(splitter, letters)
    return list(tally.count(chunks, 1, None)), tally.total.take()


def _check_letters(letters: str, words: Words, block: Block) -> None:
    foreign = np.ones(256, np.uint8)
    foreign[list(letters.encode())] = 0
    if (at := _first_foreign(foreign, words.data, words.starts, words.ends)) >= 0:
        character = words.data[at : at + 4].tobytes().decode(errors="replace")[0]
        is_protein = character.upper() in PRESETS["protein"].residues
        remedy = "for amino acids, use --preset protein" if is_protein else "remove it, or use another preset"
        # Upper-casing moves no byte, so `at` is also a place in the block.
        raise CorpusError(f"{block.locate(at)}: {character!r} is not one of the letters {letters}; {remedy}")


@kernel
def _first_foreign(foreign: Bytes, data: Bytes, starts: Uint32s, ends: Uint32s) -> int:
    for word in range(len(starts)):
        for at in range(signed(starts[word]), signed(ends[word])):
            if foreign[data[at]]:
                return at
    return -1
