"""One function over all the chunks of a corpus, on threads or on any executor."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import TypeVar

from bpe_toolkit._runtime.cluster import Shared
from bpe_toolkit._runtime.pool import ordered_map
from bpe_toolkit.corpus.block import Chunk, bundles

Result = TypeVar("Result")


def map_chunks(
    work: Callable[[Chunk], Result], chunks: Iterable[Chunk], workers: int, executor: Executor | None
) -> Iterator[Result]:
    """In input order. For an executor, `work` must pickle; each worker process rebuilds it once."""
    if executor is None:
        yield from ordered_map(work, chunks, workers)
        return
    for results in ordered_map(partial(_map_bundle, Shared(work)), bundles(chunks), workers, executor):
        yield from results


def _map_bundle(work: Shared[Callable[[Chunk], Result]], chunks: list[Chunk]) -> list[Result]:
    return list(map(work.value, chunks))
