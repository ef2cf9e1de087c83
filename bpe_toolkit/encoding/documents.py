"""Texts encoded block by block on many threads."""

from collections.abc import Sequence
from operator import length_hint
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Unsigned
from bpe_toolkit._runtime.joiner import Joiner
from bpe_toolkit._runtime.pool import ordered_map
from bpe_toolkit.corpus.block import Chunk, block_size_for
from bpe_toolkit.corpus.texts import text_chunks
from bpe_toolkit.encoding.encoder import Encoder
from bpe_toolkit.encoding.spans import localize
from bpe_toolkit.errors import CorpusError, EncodingError


class Documents(NamedTuple):
    """Document i is ids[starts[i] : starts[i + 1]]."""

    ids: Unsigned
    starts: Int64s
    spans: Int64s | None


class _Part(NamedTuple):
    starts: Int64s
    continues: bool
    spans: Int64s | None
    last_length: int  # of the block's last document, in the unit of the spans


def encode_documents(
    texts: Sequence[str | bytes], encoder: Encoder, *, dropout: float, seed: tuple[int, ...], spans: bool, workers: int
) -> Documents:
    """The ids of each text alone. Under dropout, blocks and their seeds depend on the texts only, not on threads."""
    ids = Joiner(_likely_tokens(texts), encoder.dtype)

    def encode(job: tuple[int, Chunk]) -> tuple[Unsigned, _Part]:
        ids.copy_waiting()
        index, chunk = job
        block = chunk.read()
        block_seed = int(np.random.SeedSequence((*seed, index)).generate_state(1)[0]) if dropout else 0
        encoded = encoder.encode(block, dropout=dropout, seed=block_seed, spans=spans, threads=workers)
        length = 0
        if encoded.spans is not None:
            length = localize(encoded.spans, encoded.starts, block, isinstance(texts[0], str))
        return encoded.ids, _Part(encoded.starts, block.continues, encoded.spans, length)

    chunks = text_chunks(texts, encoder.splitter.find_cut, block_size_for(1 if dropout else workers))
    parts, starts = [], []
    try:
        for new_ids, part in ordered_map(encode, enumerate(chunks), workers):
            parts.append(part)
            starts.append(part.starts[int(part.continues) : -1] + ids.length)
            ids.append(new_ids)
    except CorpusError as error:
        raise EncodingError(str(error)) from None
    return Documents(ids.joined(), np.concatenate([*starts, [ids.length]]), _spans(parts) if spans else None)


def _likely_tokens(texts: Sequence[str | bytes]) -> int:
    """A generous guess from a sample of the texts. Memory that stays untouched costs nothing."""
    step = 1 + len(texts) // 100_000
    return min(sum(map(length_hint, texts[::step])) * step, 1 << 30)


def _spans(parts: list[_Part]) -> Int64s:
    """All spans in one array, those of a document that was cut counting from its true start."""
    joined, before = [np.empty((0, 2), np.int64)], 0
    for part in parts:
        assert part.spans is not None
        if part.continues:
            part.spans[: part.starts[1]] += before
        before = part.last_length + (before if part.continues and len(part.starts) == 2 else 0)
        joined.append(part.spans)
    return np.concatenate(joined)
