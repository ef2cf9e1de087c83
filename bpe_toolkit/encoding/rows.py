"""From texts to finished rows: encode, truncate, add the post-processor's tokens, pad."""

import secrets
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, offsets
from bpe_toolkit._runtime.pool import thread_count
from bpe_toolkit.encoding.batch import Batch, Run
from bpe_toolkit.encoding.documents import Documents, encode_documents
from bpe_toolkit.encoding.encoder import Encoder
from bpe_toolkit.encoding.lengths import Padding, Truncation
from bpe_toolkit.encoding.normalizing import matched_tokens
from bpe_toolkit.encoding.options import EncodeOptions
from bpe_toolkit.encoding.runs import copy_runs
from bpe_toolkit.encoding.spans import Trimmer
from bpe_toolkit.encoding.template import Piece, Template
from bpe_toolkit.model import Model


class RowBuilder:
    def __init__(self, model: Model, template: Template) -> None:
        self._model, self._template = model, template

    def build(
        self, columns: Sequence[Sequence[str | bytes]], encoder: Encoder, options: EncodeOptions, spans: bool
    ) -> Batch:
        """Row i is made of columns[0][i] and, for pairs, columns[1][i]."""
        pieces = self._template.pieces(len(columns) == 2, options.add_special_tokens)
        added = sum(len(piece.ids) for piece in pieces)
        truncation = Truncation.of(self._model, options, len(columns), added) if options.truncation else None
        padding = Padding.of(self._model, options)
        workers = thread_count(options.threads)
        dropout = float((self._model.dropout or 0) if options.dropout is None else options.dropout)
        seed = secrets.randbits(64) if dropout and options.seed is None else options.seed or 0

        encoded = [
            encode_documents(texts, encoder, dropout=dropout, seed=(seed, i), spans=spans, workers=workers)
            for i, texts in enumerate(columns)
        ]
        kept = [np.diff(documents.starts) for documents in encoded]
        firsts = [documents.starts[:-1] for documents in encoded]
        if truncation:
            kept = truncation.kept(kept)
            if truncation.left:
                firsts = [documents.starts[1:] - length for documents, length in zip(encoded, kept, strict=True)]
        for documents, first, texts in zip(encoded, firsts, columns, strict=True):
            if documents.spans is not None and documents.parts and self._template.trimmers:
                self._trimmer.trim(documents.spans, np.concatenate(documents.parts), documents.starts, first, texts)
        return _assemble(pieces, encoded, firsts, kept, padding, encoder.dtype, workers)

    @cached_property
    def _trimmer(self) -> Trimmer:
        return Trimmer(self._model, matched_tokens(self._model), self._template.trimmers)


def _assemble(
    pieces: list[Piece],
    encoded: list[Documents],
    firsts: list[Int64s],
    kept: list[Int64s],
    padding: Padding,
    dtype: np.dtype,
    workers: int,
) -> Batch:
    """Lay out the pieces of every row. Of each text, kept[text] ids stay, from firsts[text] on."""
    runs = [
        Run(np.full_like(kept[0], len(piece.ids)) if piece.text is None else kept[piece.text], piece.type_id)
        for piece in pieces
    ]
    lengths = np.add.reduce([run.lengths for run in runs])
    pads = Run(padding.missing(lengths), padding.type_id, attention=0)
    starts = offsets(lengths + pads.lengths)
    ids = np.full(starts[-1], padding.id, dtype) if pads.lengths.any() else np.empty(starts[-1], dtype)
    spans = None if encoded[0].spans is None else np.zeros((len(ids), 2), np.int64)
    targets = starts[:-1] + pads.lengths if padding.left else starts[:-1]
    for piece, run in zip(pieces, runs, strict=True):
        if piece.text is not None:
            documents, first = encoded[piece.text], firsts[piece.text]
            copy_runs(documents.parts, first, run.lengths, ids, targets, workers)
            if spans is not None and documents.spans is not None:
                copy_runs([documents.spans], first, run.lengths, spans, targets, workers)
        for position, id in enumerate(piece.ids):
            ids[targets + position] = id
        targets = targets + run.lengths
    return Batch(ids, starts, spans, _runs=[pads, *runs] if padding.left else [*runs, pads], _padding=padding)
