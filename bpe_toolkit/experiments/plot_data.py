"""What a report shows of a tokenizer on a corpus besides its row, as small plain data."""

from typing import Any

import numpy as np

from bpe_toolkit.corpus.block import Block
from bpe_toolkit.experiments.block_stats import CorpusStats, MeasuredTokenizer

PlotData = dict[str, Any]

LONGEST = 24  # bytes; longer tokens are counted with these
_RANKS = 120  # points on the curve of frequency against rank


def plot_data(tokenizer: MeasuredTokenizer, stats: CorpusStats) -> PlotData:
    """The count of tokens of each length, the counts at some ranks, and a sample cut into tokens."""
    descending = np.sort(stats.counts[stats.counts > 0])[::-1]
    ranks = np.unique(np.geomspace(1, len(descending), _RANKS).round().astype(int)) if len(descending) else descending
    return {
        "lengths": np.bincount(tokenizer.lengths.clip(0, LONGEST), stats.counts, LONGEST + 1)[1:].tolist(),
        "ranks": ranks.tolist(),
        "counts": descending[ranks - 1].tolist(),
        "sample": _sample_parts(tokenizer, stats.sample),
    }


def _sample_parts(tokenizer: MeasuredTokenizer, text: bytes) -> list[dict[str, Any]]:
    """All the text in order. Tokens that share a character share a part, and what the split removes has no ids."""
    encoded = tokenizer.encoder.encode(Block.of(text), spans=True)
    assert encoded.spans is not None
    parts: list[tuple[bytes, list[int]]] = []
    done = 0
    for number, (start, end) in zip(encoded.ids.tolist(), encoded.spans.tolist(), strict=True):
        if start > done:
            parts.append((text[done:start], []))
        shared, earlier = parts.pop() if start < done else (b"", [])
        parts.append((shared + text[max(start, done) : end], [*earlier, number]))
        done = max(done, end)
    literal = (tokenizer.model.unk_token or "").encode()  # the unk token's own text is no unknown character
    return [
        {"text": part.decode(errors="replace"), "ids": numbers, "unknown": tokenizer.unk in numbers and part != literal}
        for part, numbers in [*parts, (text[done:], [])]
        if part
    ]
