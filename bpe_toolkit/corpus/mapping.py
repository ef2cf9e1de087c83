"""Work over a corpus, on threads or on any executor.

A *shard* is a part of the corpus that one worker opens, decompresses and parses itself, block by block. Workers that
have no shard left help with the blocks of those that do.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from bpe_toolkit._runtime.pool import Pool
from bpe_toolkit._runtime.progress import Advance
from bpe_toolkit._runtime.workers import Shared, Workers
from bpe_toolkit.corpus.block import BLOCK_SIZE, Block, Chunk, FindCut, bundles
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.notices import Notices

Result = TypeVar("Result")

_PROBED_FILES = 8  # to learn whether the workers share our storage
_LARGEST_BLOCK = 4  # times BLOCK_SIZE
_BLOCKS_PER_WORKER = 16  # at least, if they are large
_TASK_SIZE = 1 << 25  # stored bytes; small shards travel together, since each task costs the caller milliseconds
_TASKS_PER_SLOT = 3  # at least, so that workers finish at about the same time


@dataclass
class ShardReader:
    """Maps a function over the blocks of one shard. Each job of `map_shards` is given one."""

    index: int  # among the shards of the call
    shard: Corpus
    workers: Workers = field(default_factory=Workers)  # with an executor, the function given to `map` must pickle
    pool: Pool = field(default_factory=partial(Pool, 1))
    advance: Advance = lambda _: None
    notices: Notices = field(default_factory=Notices)  # complete when `map` has run out; for Corpus.finish

    def map(
        self, work: Callable[[Block], Result], find_cut: FindCut, block_size: int | None = None
    ) -> Iterator[Result]:
        """The result of `work` on each block of the shard, in order."""
        chunks = self.shard.chunks(find_cut, block_size or BLOCK_SIZE, skipped := Notices())
        if self.workers.executor is None:
            outcomes = self.pool.map(partial(_on_chunk, work), chunks)
        else:
            if not _are_shared([self.shard], self.workers):
                chunks = (chunk.read() for chunk in chunks)
            lists = self.workers.map(partial(_on_bundle, Shared(work)), bundles(chunks))
            outcomes = (outcome for outcomes in lists for outcome in outcomes)
        for result, consumed, notices in outcomes:
            self.notices.update(notices)
            self.advance(consumed)
            yield result
        self.notices.update(skipped)  # last, since how far reading runs ahead depends on the threads


def map_shards(
    job: Callable[[ShardReader], Result], shards: Sequence[Corpus], workers: Workers, label: str
) -> Generator[Result, None, None]:
    """The result of a job on each shard, in order. For an executor, the job must pickle; each process rebuilds it once.

    A job stays in this process, and sends its blocks to the executor, if the workers cannot read the shards themselves
    or would not all get one.
    """
    is_remote = _are_read_remotely(shards, workers)
    with workers.progress_bar(label, _total(shards), "B") as advance, Pool(workers.threads) as pool:

        def run_here(index: int) -> Result:
            return job(ShardReader(index, shards[index], workers, pool, advance))

        if is_remote:
            yield from _on_executor(job, shards, workers, advance)
        elif workers.executor or len(shards) == 1:
            yield from map(run_here, range(len(shards)))
        else:
            yield from pool.run_jobs(run_here, range(len(shards)))


def map_blocks(
    work: Callable[[Block], Result],
    corpus: Corpus,
    find_cut: FindCut,
    workers: Workers,
    label: str,
    notices: Notices,
    block_size: int | None = None,
) -> Generator[Result, None, None]:
    """The result of `work` on each block of a corpus, in order, for a caller that needs every one itself."""
    with workers.progress_bar(label, _total([corpus]), "B") as advance, Pool(workers.threads) as pool:
        yield from ShardReader(0, corpus, workers, pool, advance, notices).map(work, find_cut, block_size)


def shards_for(corpus: Corpus, size: int, workers: Workers) -> list[Corpus]:
    """The corpus as shards, or whole if its blocks must be sent to an executor: only one shard's are sent at a time."""
    shards = corpus.shards(size)
    return shards if workers.executor is None or _are_read_remotely(shards, workers) else [corpus]


def large_block_size(corpora: Iterable[Corpus], workers: Workers) -> int:
    """The largest that still leaves each worker many blocks. A block of any size takes about 0.5 ms under the GIL."""
    per_block = sum(corpus.stored_size or 0 for corpus in corpora) // (_BLOCKS_PER_WORKER * workers.count)
    return BLOCK_SIZE * min(max(per_block // BLOCK_SIZE, 1), _LARGEST_BLOCK)


def _total(shards: Sequence[Corpus]) -> int | None:
    """What the blocks' `consumed` will add up to, if that is known."""
    sizes = [shard.stored_size if shard.options["sample"] is None else None for shard in shards]
    return None if None in sizes else sum(filter(None, sizes))


def _on_executor(
    job: Callable[[ShardReader], Result], shards: Sequence[Corpus], workers: Workers, advance: Advance
) -> Iterator[Result]:
    largest = max(_TASK_SIZE if shard.stored_size is None else shard.stored_size + 1 for shard in shards)
    count = max(min(_TASK_SIZE // largest, len(shards) // (_TASKS_PER_SLOT * workers.slots)), 1)
    numbered = list(enumerate(shards))
    tasks = [numbered[first : first + count] for first in range(0, len(shards), count)]
    for task, results in zip(tasks, workers.map(partial(_on_shards, Shared(job)), tasks), strict=True):
        advance(sum(shard.stored_size or 0 for _, shard in task))
        yield from results


def _are_read_remotely(shards: Sequence[Corpus], workers: Workers) -> bool:
    are_enough = len(shards) >= workers.slots > 0
    return are_enough and all(it.is_portable for it in shards) and _are_shared([shards[0], shards[-1]], workers)


def _are_shared(shards: list[Corpus], workers: Workers) -> bool:
    files = [source.local_path for shard in shards for source in shard.sources if source.local_path]
    return workers.can_see(files[:: 1 + len(files) // _PROBED_FILES])


def _on_chunk(work: Callable[[Block], Result], chunk: Chunk) -> tuple[Result, int, Notices]:
    block = chunk.read()
    return work(block), block.consumed, block.notices


def _on_bundle(work: Shared[Callable[[Block], Result]], chunks: list[Chunk]) -> list[tuple[Result, int, Notices]]:
    return [_on_chunk(work.value, chunk) for chunk in chunks]


def _on_shards(job: Shared[Callable[[ShardReader], Result]], shards: list[tuple[int, Corpus]]) -> list[Result]:
    return [job.value(ShardReader(index, shard)) for index, shard in shards]
