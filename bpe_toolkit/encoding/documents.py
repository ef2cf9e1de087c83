"""Texts encoded block by block on many threads."""

from collections.abc import Iterable, Iterator, Sequence
from operator import length_hint
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Unsigned
from bpe_toolkit._runtime.joiner import Joiner
from bpe_toolkit._runtime.pool import ordered_map
from bpe_toolkit.corpus.block import Chunk, block_size_for
from bpe_toolkit.corpus.texts import TextChunk, text_chunks
from bpe_toolkit.encoding.encoder import Encoder
from bpe_toolkit.encoding.spans import localize
from bpe_toolkit.errors import CorpusError, EncodingError

_MAX_GUESS = 1 << 30  # ids. A generous guess is cheap, since memory that stays untouched costs nothing
_BLOCKS_PER_THREAD = 32  # so many keep the threads evenly busy
_LAST_SIZE = 1 << 18  # of the last few blocks
_SAMPLE = 10_000  # texts


class EncodedTexts(NamedTuple):
    """The ids of some texts. Document i is ids[starts[i] : starts[i + 1]]."""

    ids: Unsigned
    starts: Int64s
    spans: Int64s | None
    unknown: int  # how many of the ids stand for unknown characters


class _BlockResult(NamedTuple):
    """What is kept of a block, besides its ids."""

    starts: Int64s
    continues: bool
    spans: Int64s | None
    last_length: int  # of the block's last document, in the unit of the spans
    unknown: int


def encode_documents(
    texts: Sequence[str | bytes],
    encoder: Encoder,
    *,
    before: tuple[int, ...],
    after: tuple[int, ...],
    dropout: float,
    seed: tuple[int, ...],
    spans: bool,
    workers: int,
) -> EncodedTexts:
    """Each text's ids, between `before` and `after`. Under dropout, blocks and seeds do not depend on the threads."""
    size = _likely_size(texts)
    ids = Joiner(min(size + len(texts) * len(before + after), _MAX_GUESS), encoder.dtype)
    if not dropout:
        encoder.expect(size, workers)

    def encode(job: tuple[int, Chunk]) -> tuple[Unsigned, _BlockResult]:
        ids.copy_waiting()
        index, chunk = job
        block = chunk.read()
        block_seed = int(np.random.SeedSequence((*seed, index)).generate_state(1)[0]) if dropout else 0
        encoded = encoder.encode(
            block, before=before, after=after, dropout=dropout, seed=block_seed, spans=spans, threads=workers
        )
        length = 0
        if encoded.spans is not None:
            length = localize(encoded.spans, encoded.starts, block, isinstance(texts[0], str))
        return encoded.ids, _BlockResult(encoded.starts, block.continues, encoded.spans, length, encoded.unknown)

    # A block costs time under the GIL, whatever its size. Only the single pass is as quick on a large one.
    largest = block_size_for(4) * (3 if encoder.takes_one_pass and not spans else 1)
    share = 0 if dropout else size // (_BLOCKS_PER_THREAD * workers)
    chunks = text_chunks(texts, encoder.splitter.find_cut, max(block_size_for(1), min(share, largest)))
    if workers > 1 and not dropout:
        chunks = _tapered(chunks, len(texts), workers)
    parts, starts = [], []
    try:
        for new_ids, part in ordered_map(encode, enumerate(chunks), workers):
            parts.append(part)
            starts.append(part.starts[int(part.continues) : -1] + ids.length)
            ids.append(new_ids)
    except CorpusError as error:
        raise EncodingError(str(error)) from None
    unknown = sum(part.unknown for part in parts)
    return EncodedTexts(
        ids.joined(), np.concatenate([*starts, [ids.length]]), _spans(parts) if spans else None, unknown
    )


def _likely_size(texts: Sequence[str | bytes]) -> int:
    """Their total length, estimated from a sample."""
    step = 1 + len(texts) // _SAMPLE
    return sum(map(length_hint, texts[::step])) * step


def _tapered(chunks: Iterable[Chunk], texts: int, workers: int) -> Iterator[Chunk]:
    """The chunks of so many texts, with the last few divided, so that the threads finish together.

    Text that is full of new words takes over ten times as long as the rest.
    """
    for chunk in chunks:
        if not isinstance(chunk, TextChunk) or texts - chunk.first > 2 * workers * len(chunk.items):
            yield chunk
            continue
        step = len(chunk.items) // max(chunk.size // _LAST_SIZE, 1) + 1
        for start in range(0, len(chunk.items), step):
            items = chunk.items[start : start + step]
            yield TextChunk(items, chunk.size * len(items) // len(chunk.items), chunk.first + start)


def _spans(parts: list[_BlockResult]) -> Int64s:
    """All spans in one array, those of a document that was cut counting from its true start."""
    joined, before = [np.empty((0, 2), np.int64)], 0
    for part in parts:
        assert part.spans is not None
        if part.continues:
            part.spans[: part.starts[1]] += before
        before = part.last_length + (before if part.continues and len(part.starts) == 2 else 0)
        joined.append(part.spans)
    return np.concatenate(joined)
