"""What a report shows of a tokenizer on a corpus besides its row, as small plain data."""

from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import padded
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.encoding.bpe.token_texts import token_lengths
from bpe_toolkit.experiments.block_stats import BlockEvaluator, CorpusStats

PlotData = dict[str, Any]

LONGEST = 24  # bytes; longer tokens are counted with these
_RANKS = 120  # points on the curve of frequency against rank


def plot_data(measure: BlockEvaluator, totals: CorpusStats) -> PlotData:
    """The count of tokens of each length, the counts at some ranks, and a sample cut into tokens."""
    lengths = token_lengths(measure.model, measure.token_texts)
    descending = np.sort(totals.counts[totals.counts > 0])[::-1]
    ranks = np.unique(np.geomspace(1, len(descending), _RANKS).round().astype(int)) if len(descending) else descending
    return {
        "lengths": np.bincount(lengths.clip(0, LONGEST), totals.counts, LONGEST + 1)[1:].tolist(),
        "ranks": ranks.tolist(),
        "counts": descending[ranks - 1].tolist(),
        "sample": _segments(measure, totals.sample),
    }


def _segments(measure: BlockEvaluator, text: bytes) -> list[dict[str, Any]]:
    """All the text in order. Tokens that share a character share a segment, and what the split removes has no ids."""
    ids, _, _, spans = measure.encoder.encode(Block(padded(text), np.array([0, len(text)])), spans=True)
    assert spans is not None
    segments: list[tuple[bytes, list[int]]] = []
    done = 0
    for number, (start, end) in zip(ids.tolist(), spans.tolist(), strict=True):
        if start > done:
            segments.append((text[done:start], []))
        shared, earlier = segments.pop() if start < done else (b"", [])
        segments.append((shared + text[max(start, done) : end], [*earlier, number]))
        done = max(done, end)
    literal = (measure.model.unk_token or "").encode()  # the unk token's own text is no unknown character
    return [
        {"text": part.decode(errors="replace"), "ids": numbers, "unknown": measure.unk in numbers and part != literal}
        for part, numbers in [*segments, (text[done:], [])]
        if part
    ]
