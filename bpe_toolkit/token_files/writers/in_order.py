"""Work on every block of a corpus, for one output that needs the results in order.

Workers read a large plain file by ranges, so there the caller only collects. Archives, Parquet and small files would
all be read by the caller: they become shards, one to a worker, whose results wait until those before them are taken.
"""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import BLOCK_SIZE, Block, FindCut
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import ShardReader, map_blocks, map_shards, shards_for
from bpe_toolkit.notices import Notices

Result = TypeVar("Result")

LABEL = "Encoding"

_SHARDS_PER_SLOT = 4  # of an executor
_SHARDS = 96  # on threads: small ones leave less to wait, but each that waits may hold a file open
_SMALLEST_SHARD = 1 << 20
_LARGEST_SENT = 1 << 29  # stored bytes, of a shard whose results an executor returns in one message


def work_in_order(
    work: Callable[[Block], Result],
    take: Callable[[Result], object],
    corpus: Corpus,
    find_cut: FindCut,
    workers: Workers,
    folder: Path | None,
    block_size: int | None = None,
) -> Notices:
    """Call `take` with the result of `work` on each block, one at a time. Results may wait in `folder`, if given."""
    notices = Notices()
    shards = _shards(corpus, workers) if folder else []
    if folder is None or len(shards) < 2:
        with closing(map_blocks(work, corpus, find_cut, workers, LABEL, notices, block_size)) as results:
            for result in results:
                take(result)
        return notices

    from bpe_toolkit.token_files.writers.ordered_output import OrderedOutput

    with closing(OrderedOutput(take, len(shards), folder)) as output:

        def take_in_turn(reader: ShardReader) -> tuple[list[Result], Notices]:
            output.take_all(reader.index, reader.map(work, find_cut, block_size))
            return [], reader.notices

        job = partial(_listed, work, find_cut, block_size) if workers.executor else take_in_turn
        with closing(map_shards(job, shards, workers, LABEL)) as outcomes:
            for sent, shard_notices in outcomes:
                for result in sent:
                    take(result)
                notices.update(shard_notices)
    return notices


def _shards(corpus: Corpus, workers: Workers) -> list[Corpus]:
    """The shards to hand out, or none if the blocks spread well enough."""
    stored, has_large_plain_files = corpus.stored_size, (corpus.size or 0) > BLOCK_SIZE * len(corpus.sources)
    if stored is None or has_large_plain_files or workers.count == 1:
        return []
    if workers.executor is None:
        return corpus.shards(max(stored // _SHARDS, _SMALLEST_SHARD))
    size = min(max(stored // (_SHARDS_PER_SLOT * workers.slots), _SMALLEST_SHARD), _LARGEST_SENT // 8)
    shards = shards_for(corpus, size, workers)
    return shards if all((shard.stored_size or 0) <= _LARGEST_SENT for shard in shards) else []


def _listed(
    work: Callable[[Block], Result], find_cut: FindCut, block_size: int | None, reader: ShardReader
) -> tuple[list[Result], Notices]:
    return list(reader.map(work, find_cut, block_size)), reader.notices
