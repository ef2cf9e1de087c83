"""Counting the words of a corpus, on threads or on any executor."""

import threading
from collections.abc import Iterator
from functools import partial

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Uint32s
from bpe_toolkit._runtime.kernels import kernel, signed
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import map_blocks
from bpe_toolkit.corpus.scan import first_invalid_byte
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.notices import Notices
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.splitter import Splitter
from bpe_toolkit.text.words import Words
from bpe_toolkit.training.counting.word_counts import WordCounter, WordCounts

# A thread hands its counts over at this size, so that memory follows the distinct words and not the cores.
_MAX_PRIVATE_WORDS, _MAX_PRIVATE_BYTES = 1 << 19, 1 << 26


class Tally:
    """Counts text into `total`, from any number of threads. `letters`, if any, are all the characters allowed."""

    def __init__(self, splitter: Splitter, letters: str) -> None:
        self.splitter, self._letters = splitter, letters
        self.total = WordCounter()
        self._idle: list[WordCounter] = []
        self._lock = threading.Lock()

    def count(self, corpus: Corpus, workers: Workers, notices: Notices) -> Iterator[int]:
        """Yields the size of each block as it is counted."""
        find_cut = self.splitter.find_cut
        if workers.executor is None:
            yield from map_blocks(self._count_block, corpus, find_cut, workers, "Counting", notices)
            while self._idle:
                self.total.absorb(self._idle.pop())
            return
        task = partial(_count_task, self.splitter, self._letters)
        for size, words in map_blocks(task, corpus, find_cut, workers, "Counting", notices):
            self.total.add_counts(words)
            yield size

    def split(self, block: Block) -> Words:
        if not self.splitter.raw_bytes and (at := first_invalid_byte(block.data, block.starts)) is not None:
            raise CorpusError(f"{block.locate(at)}: not UTF-8; only a byte-level preset can learn from raw bytes")
        words = self.splitter.split(block)
        if self._letters:
            _check_letters(self._letters, words, block)
        return words

    def _count_block(self, block: Block) -> int:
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
        return block.size


def _count_task(splitter: Splitter, letters: str, block: Block) -> tuple[int, WordCounts]:
    words, counter = Tally(splitter, letters).split(block), WordCounter()
    counter.add(words.data, words.starts, words.ends)
    return block.size, counter.take()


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
