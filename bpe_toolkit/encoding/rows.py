"""From texts to finished rows: encode, truncate, add the post-processor's tokens, pad."""

import secrets
from collections.abc import Sequence

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, offsets
from bpe_toolkit._runtime.pool import thread_count
from bpe_toolkit.encoding.batch import Batch, Run
from bpe_toolkit.encoding.documents import Documents, encode_documents
from bpe_toolkit.encoding.encode_options import EncodeOptions
from bpe_toolkit.encoding.encoder import Encoder
from bpe_toolkit.encoding.lengths import Padding, Truncation
from bpe_toolkit.encoding.runs import copy_runs
from bpe_toolkit.encoding.template import Template
from bpe_toolkit.model import Model


class RowBuilder:
    """Makes rows of one text each, or of two, under one set of options."""

    def __init__(self, model: Model, template: Template, paired: bool, options: EncodeOptions) -> None:
        self.options, self._template = options, template
        self.dropout = float((model.dropout or 0) if options.dropout is None else options.dropout)
        self._pieces = template.pieces(paired, options.add_special_tokens)
        added = sum(len(piece.ids) for piece in self._pieces)
        self._truncation = Truncation.of(model, options, paired, added) if options.truncation else None
        self._padding = Padding.of(model, options)

    def row(self, texts: list[list[int]]) -> list[int]:
        """One row from the ids of its texts, without the fixed cost of a batch."""
        if (cut := self._truncation) and sum(map(len, texts)) > cut.budget:
            kept = [length.item() for length in cut.kept([np.array([len(ids)]) for ids in texts])]
            texts = [ids[len(ids) - n :] if cut.left else ids[:n] for ids, n in zip(texts, kept, strict=True)]
        row: list[int] = []
        for piece in self._pieces:
            row += piece.ids if piece.text is None else texts[piece.text]
        if not self.options.padding:
            return row
        pads = [self._padding.id] * self._padding.missing(np.array([len(row)])).item()
        return pads + row if self._padding.left else row + pads

    def batch(self, columns: Sequence[Sequence[str | bytes]], encoder: Encoder, spans: bool) -> Batch:
        """Row i is made of columns[0][i] and, for pairs, columns[1][i]."""
        workers, seed = thread_count(self.options.threads), self.options.seed
        if seed is None:
            seed = secrets.randbits(64) if self.dropout else 0
        encoded = [
            encode_documents(texts, encoder, dropout=self.dropout, seed=(seed, side), spans=spans, workers=workers)
            for side, texts in enumerate(columns)
        ]
        kept = [np.diff(documents.starts) for documents in encoded]
        firsts = [documents.starts[:-1] for documents in encoded]
        if self._truncation:
            kept = self._truncation.kept(kept)
            if self._truncation.left:
                firsts = [documents.starts[1:] - length for documents, length in zip(encoded, kept, strict=True)]
        for documents, first, texts in zip(encoded, firsts, columns, strict=True):
            if documents.spans is not None and len(documents.ids) and (trimmer := self._template.trimmer):
                trimmer.trim(documents.spans, documents.ids, documents.starts, first, texts)
        return self._assemble(encoded, firsts, kept, encoder.dtype, workers)

    def _assemble(
        self, encoded: list[Documents], firsts: list[Int64s], kept: list[Int64s], dtype: np.dtype, workers: int
    ) -> Batch:
        """Lay out the pieces of every row. Of each text, kept[text] ids stay, from firsts[text] on."""
        pieces, padding = self._pieces, self._padding
        runs = [
            Run(np.full_like(kept[0], len(piece.ids)) if piece.text is None else kept[piece.text], piece.type_id)
            for piece in pieces
        ]
        lengths = np.add.reduce([run.lengths for run in runs])
        pads = Run(padding.missing(lengths), padding.type_id, attention=0)
        starts = offsets(lengths + pads.lengths)
        layout = [pads, *runs] if padding.left else [*runs, pads]
        if len(pieces) == 1 and pieces[0].text == 0 and not (self._truncation or pads.lengths.any()):
            return Batch(*encoded[0], _runs=layout, _padding=padding)
        ids = np.full(starts[-1], padding.id, dtype) if pads.lengths.any() else np.empty(starts[-1], dtype)
        spans = None if encoded[0].spans is None else np.zeros((len(ids), 2), np.int64)
        targets = starts[:-1] + pads.lengths if padding.left else starts[:-1]
        for piece, run in zip(pieces, runs, strict=True):
            if piece.text is not None:
                documents, first = encoded[piece.text], firsts[piece.text]
                copy_runs(documents.ids, first, run.lengths, ids, targets, workers)
                if spans is not None and documents.spans is not None:
                    copy_runs(documents.spans, first, run.lengths, spans, targets, workers)
            for position, id in enumerate(piece.ids):
                ids[targets + position] = id
            targets = targets + run.lengths
        return Batch(ids, starts, spans, _runs=layout, _padding=padding)
