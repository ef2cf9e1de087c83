"""Counting the words of a corpus. Each worker opens, decompresses, parses, splits and counts its own shards."""

from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Uint32s
from bpe_toolkit._runtime.kernels import kernel, signed
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import ShardReader, map_shards
from bpe_toolkit.corpus.scan import first_invalid_byte
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.notices import Notices
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.splitter import Splitter
from bpe_toolkit.text.words import Words
from bpe_toolkit.training.counting.shared_counter import SharedCounter
from bpe_toolkit.training.counting.word_counts import WordCounter, WordCounts
from bpe_toolkit.training.memory import MemoryWatch

_SHARDS_PER_WORKER = 4  # so that workers finish at about the same time
_MIN_SHARD, _MAX_SHARD = 1 << 19, 1 << 28  # stored bytes
# What the threads' private counters may hold together, and what each may hold in any case.
_PRIVATE_WORDS, _MIN_PRIVATE_WORDS = 1_000_000, 30_000
_BYTES_PER_WORD = 32


class WordFinder(NamedTuple):
    """Splits blocks into words, and refuses text that the pipeline cannot learn from."""

    splitter: Splitter
    letters: str  # all the characters that are allowed, or empty if any is

    def split(self, block: Block) -> Words:
        if not self.splitter.raw_bytes and (at := first_invalid_byte(block.data, block.starts)) is not None:
            raise CorpusError(f"{block.locate(at)}: not UTF-8; only a byte-level preset can learn from raw bytes")
        words = self.splitter.split(block)
        if self.letters:
            _check_letters(self.letters, words, block)
        return words


class _ShardResult(NamedTuple):
    size: int  # bytes of text
    notices: Notices
    words: WordCounts | None = None  # unless they are in the total already


def count_corpus(
    corpus: Corpus, finder: WordFinder, total: SharedCounter, workers: Workers, vocab_size: int | None
) -> tuple[int, Notices]:
    """Add a corpus's words to the total. Returns the bytes of its text, and what its readers noticed."""
    watch = MemoryWatch(corpus.size, vocab_size)
    on_threads = _ThreadCounting(finder, total, workers.threads, watch)
    job = partial(_count_apart, finder) if workers.executor else on_threads.count_shard
    shard_size = min(max((corpus.stored_size or 0) // (_SHARDS_PER_WORKER * workers.count), _MIN_SHARD), _MAX_SHARD)
    size, notices = 0, Notices()
    with closing(map_shards(job, corpus.shards(shard_size), workers, "Counting")) as results:  # type: ignore[type-var]
        for result in results:
            size += result.size
            notices.update(result.notices)
            if result.words:
                total.add_in_parallel(result.words)
                watch.check(result.size, total.size)
    on_threads.finish()
    return size, notices


class _ThreadCounting:
    """Counts on this machine's threads. Each fills a private counter, and adds it to the total when it grows large."""

    def __init__(self, finder: WordFinder, total: SharedCounter, threads: int, watch: MemoryWatch) -> None:
        self._finder, self._total, self._watch = finder, total, watch
        self._max_words = max(_PRIVATE_WORDS // threads, _MIN_PRIVATE_WORDS)
        self._idle: list[WordCounter] = []

    def count_shard(self, reader: ShardReader) -> _ShardResult:
        return _ShardResult(sum(reader.map(self._count_block, self._finder.splitter.find_cut)), reader.notices)

    def finish(self) -> None:
        self._total.absorb(self._idle)

    def _count_block(self, block: Block) -> int:
        words = self._finder.split(block)
        try:
            counter = self._idle.pop()
        except IndexError:
            counter = WordCounter()
        counter.add(words.data, words.starts, words.ends)
        if counter.distinct > self._max_words or counter.size > _BYTES_PER_WORD * self._max_words:
            self._total.add(counter.take())
        self._idle.append(counter)
        self._watch.check(block.size, self._total.size)
        return block.size


def _count_apart(finder: WordFinder, reader: ShardReader) -> _ShardResult:
    """Count a shard into a table of its own: as an executor's task, or here by sending it the blocks."""
    counter, size, find_cut = WordCounter(), 0, finder.splitter.find_cut
    if reader.workers.executor is None:
        return _ShardResult(
            sum(reader.map(partial(_count_into, counter, finder), find_cut)), reader.notices, counter.take()
        )
    for block_size, words in reader.map(partial(_count_block_apart, finder), find_cut):
        size += block_size
        counter.add(*words)
    return _ShardResult(size, reader.notices, counter.take())


def _count_into(counter: WordCounter, finder: WordFinder, block: Block) -> int:
    words = finder.split(block)
    counter.add(words.data, words.starts, words.ends)
    return block.size


def _count_block_apart(finder: WordFinder, block: Block) -> tuple[int, WordCounts]:
    counter = WordCounter()
    return _count_into(counter, finder, block), counter.take()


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
