"""Counting the words of a corpus. Each worker opens, decompresses, parses, splits and counts its own shards."""

from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime import library
from bpe_toolkit._runtime.arrays import Bytes, Uint32s
from bpe_toolkit._runtime.kernels import kernel, signed
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import ShardReader, map_shards, shards_for
from bpe_toolkit.corpus.scan import first_invalid_byte
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.notices import Notices
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.splitter import Splitter
from bpe_toolkit.text.words import Words
from bpe_toolkit.training.counting.shared_counter import SharedCounter
from bpe_toolkit.training.counting.word_counter import WordCounter
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.memory import MemoryWatch

_SHARDS_PER_WORKER = 4  # so that workers finish at about the same time
_MIN_SHARD, _MAX_SHARD = 1 << 19, 1 << 28  # stored bytes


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
    """What counting one shard gives."""

    size: int  # bytes of text
    notices: Notices
    words: WordCounts | None = None  # unless they are in the total already


def count_corpus(
    corpus: Corpus, finder: WordFinder, total: SharedCounter, workers: Workers, vocab_size: int | None
) -> tuple[int, Notices]:
    """Add a corpus's words to the total. Returns the bytes of its text, and what its readers noticed."""
    library.load()  # or else every thread would, at its first kernel
    watch = MemoryWatch(corpus.size, vocab_size)
    job = partial(_count_apart, finder) if workers.executor else partial(_count_here, finder, total, watch)
    shard_size = min(max((corpus.stored_size or 0) // (_SHARDS_PER_WORKER * workers.count), _MIN_SHARD), _MAX_SHARD)
    size, notices = 0, Notices()
    with closing(map_shards(job, shards_for(corpus, shard_size, workers), workers, "Counting")) as results:
        for result in results:
            size += result.size
            notices.update(result.notices)
            if result.words:
                total.add_in_parallel(result.words)
                watch.check(result.size, total.size)
    return size, notices


def _count_here(finder: WordFinder, total: SharedCounter, watch: MemoryWatch, reader: ShardReader) -> _ShardResult:
    """Count a shard straight into the total, on this machine's threads."""

    def count_block(block: Block) -> int:
        words = finder.split(block)
        total.count(words.data, words.starts, words.ends)
        watch.check(block.size, total.size)
        return block.size

    return _ShardResult(sum(reader.map(count_block, finder.splitter.find_cut)), reader.notices)


def _count_apart(finder: WordFinder, reader: ShardReader) -> _ShardResult:
    """Count a shard into a table of its own: as an executor's task, or here by sending it the blocks."""
    counter, size, find_cut = WordCounter(), 0, finder.splitter.find_cut
    if reader.workers.executor is None:
        size = sum(reader.map(partial(_count_into, counter, finder), find_cut))
    else:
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
