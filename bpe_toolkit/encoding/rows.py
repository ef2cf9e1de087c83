"""From texts to finished rows: encode, truncate, add the post-processor's tokens, pad."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, offsets
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit._runtime.options import checked
from bpe_toolkit._runtime.pool import thread_count
from bpe_toolkit.encoding.assembly import surround_of
from bpe_toolkit.encoding.batch import Batch, RowPart, with_shared_ints
from bpe_toolkit.encoding.compiled_model import CompiledModel
from bpe_toolkit.encoding.documents import EncodedTexts, encode_documents
from bpe_toolkit.encoding.encode_options import EncodeOptions
from bpe_toolkit.encoding.lengths import Padding, Truncation
from bpe_toolkit.encoding.ranges import copy_ranges
from bpe_toolkit.encoding.short_calls import ShortCalls, UsualRow
from bpe_toolkit.encoding.spans import Token, tokens_of
from bpe_toolkit.encoding.unknown_notice import UnknownNotice
from bpe_toolkit.encoding.windows import Window, text_windows
from bpe_toolkit.errors import EncodingError, OptionError

_NOTHING = surround_of((), ())
_KEPT_BUILDERS = 64


class RowBuilders:
    """A cache of a model's RowBuilder for each set of options, as checking those takes longer than a sentence."""

    def __init__(self, compiled: CompiledModel) -> None:
        self._compiled = compiled
        self._notices = UnknownNotice(compiled.model.unk_token), UnknownNotice(compiled.model.unk_token)
        self._known: dict[tuple[Any, ...], RowBuilder] = {}
        self._usual_row: UsualRow | None = None
        self._usual_slots: object = None

    def usual_row(self) -> UsualRow | None:
        """The builtin for one string under the default options, bound to the current word cache."""
        encoder, template = self._compiled.encoder(), self._compiled.template
        if self._usual_slots is not (slots := encoder.words.cache.current.table.slots):
            self._usual_slots = slots
            self._usual_row = ShortCalls(encoder).builtin(surround_of(template.before, template.after))
        return self._usual_row

    def get(self, paired: bool, add: bool, split: bool, unknown: str, others: Mapping[str, Any]) -> "RowBuilder":
        """The three commonest options come apart, which is quicker; `others` outranks them."""
        key: tuple[Any, ...] = paired, add, split, unknown
        if others:  # with their types, since True equals 1
            key += (*others.items(), *map(type, others.values()))
        try:
            return self._known[key]
        except (KeyError, TypeError):
            pass
        given = {"add_special_tokens": add, "split_special_tokens": split, "unknown": unknown, **others}
        builder = RowBuilder(self._compiled, paired, checked(EncodeOptions, given), *self._notices)
        if len(self._known) >= _KEPT_BUILDERS:
            self._known.clear()
        with suppress(TypeError):
            self._known[key] = builder
        return builder


class RowBuilder:
    """Makes rows of one text each, or of two, under one set of checked options. Safe to share among threads."""

    def __init__(
        self,
        compiled: CompiledModel,
        paired: bool,
        options: EncodeOptions,
        in_rows: UnknownNotice,
        in_batches: UnknownNotice,
    ) -> None:
        model, template = compiled.model, compiled.template
        if options["max_length"] is not None and not options["truncation"] and options["padding"] != "max_length":
            raise OptionError('max_length does nothing alone: pass truncation=True, padding="max_length" or both')
        self._compiled, self._options, self._dropout = compiled, options, _dropout(model.dropout, options["dropout"])
        self._items = template.items(paired, options["add_special_tokens"])
        added = sum(len(item.ids) for item in self._items)
        self._truncation = Truncation.of(model, options, paired, added) if options["truncation"] else None
        self._padding = Padding.of(model, options)

        self._encoder = compiled.encoder(options["unknown"] == "drop", bool(options["split_special_tokens"]))
        self._short = ShortCalls(self._encoder)
        self._on_unknown, self._on_unknown_in_batch = in_rows.report, in_batches.report
        # In a plain row, the encoder itself writes the post-processor's tokens, and nothing else is left to do.
        self._is_plain = not (paired or self._truncation or options["padding"] or self._dropout)
        self._around = (template.before, template.after) if options["add_special_tokens"] else ((), ())
        self._surround = surround_of(*self._around)
        self._plain_parts = [
            RowPart(len(item.ids) if item.text is None else None, item.type_id) for item in self._items
        ]

    def row(self, text: Any, pair: Any) -> list[int]:
        """One row, without the fixed cost of a batch if its texts are short."""
        if self._is_plain and (row := self._short.encode_text(text, self._surround, self._on_unknown)) is not None:
            return row
        texts = [text] if pair is None else [text, pair]
        if not (self._is_plain or self._dropout) and (short := self._short.encode_texts(texts, _NOTHING)):
            encoded, starts = short.ids.tolist(), short.starts.tolist()
            if short.unknown:
                self._on_unknown(short.unknown)
            return self._lay_out_row([encoded[starts[side] : starts[side + 1]] for side in range(len(texts))])
        return with_shared_ints(self.batch([[text] for text in texts], spans=False, is_row=True).ids).tolist()

    def tokens(self, text: Any, pair: Any) -> list[Token]:
        """One row, with each token's text and span."""
        text_of = self._compiled.model.tokens.__getitem__
        if self._lies_end_to_end(text) and (ids := self._short.encode_text(text, _NOTHING, lambda _: None)):
            texts = list(map(text_of, ids))
            bounds = list(accumulate(map(len, texts), initial=0))
            if bounds[-1] == len(text) and self._irregular_ids.isdisjoint(ids):
                return tokens_of(ids, texts, bounds, bounds[1:])
        batch = self.batch([[text]] if pair is None else [[text], [pair]], spans=True, is_row=True)
        assert batch.spans is not None
        ids = with_shared_ints(batch.ids).tolist()
        return tokens_of(ids, map(text_of, ids), *batch.spans.T.tolist())

    def windows(self, text: str, size: int, overlap: int) -> list[Window]:
        """One text as rows of at most `size` ids."""
        windows = text_windows(self._compiled, self._encoder, text, size, overlap, self._options["add_special_tokens"])
        if (unk := self._encoder.words.rules.unk) >= 0 and (unknown := sum(row.ids.count(unk) for row in windows)):
            self._on_unknown(unknown)
        return windows

    def batch(self, columns: list[list[Any]], spans: bool, is_row: bool = False) -> Batch:
        """Row i is made of columns[0][i] and, for pairs, columns[1][i]. `is_row` says that it stands for one call."""
        if self._is_plain and not spans:
            plain = self._short.encode_texts(columns[0], self._surround) or self._encode(columns[0], *self._around)
            if plain.unknown:
                self._report_unknown([plain], is_row)
            return Batch(plain.ids, plain.starts, None, self._plain_parts, self._padding)
        return self._general_batch(columns, spans, is_row)

    def _general_batch(self, columns: list[list[Any]], spans: bool, is_row: bool) -> Batch:
        may_be_short = not (spans or self._dropout)
        encoded = [
            (may_be_short and self._short.encode_texts(texts, _NOTHING)) or self._encode(texts, side=side, spans=spans)
            for side, texts in enumerate(columns)
        ]
        self._report_unknown(encoded, is_row)
        kept = [np.diff(documents.starts) for documents in encoded]
        firsts = [documents.starts[:-1] for documents in encoded]
        if self._truncation:
            kept = self._truncation.kept(kept)
            if self._truncation.left:
                firsts = [documents.starts[1:] - length for documents, length in zip(encoded, kept, strict=True)]
        for documents, first, texts in zip(encoded, firsts, columns, strict=True):
            if documents.spans is not None and len(documents.ids) and (trimmer := self._compiled.template.trimmer):
                trimmer.trim(documents.spans, documents.ids, documents.starts, first, texts)
        return self._lay_out_batch(encoded, firsts, kept)

    def _encode(
        self,
        texts: list[Any],
        before: tuple[int, ...] = (),
        after: tuple[int, ...] = (),
        side: int = 0,
        spans: bool = False,
    ) -> EncodedTexts:
        """One column's ids, by the general path."""
        _check_kinds(texts, self._compiled.model.byte_level, spans)
        workers, seed = thread_count(self._options["threads"]), self._options["seed"]
        seeds = int.from_bytes(os.urandom(8)) if seed is None else seed, side
        return encode_documents(
            texts,
            self._encoder,
            before=before,
            after=after,
            dropout=self._dropout,
            seed=seeds,
            spans=spans,
            workers=workers,
        )

    def _lies_end_to_end(self, text: object) -> bool:
        """Whether the tokens of this text, if the single pass takes it, cover it with a character for each byte."""
        is_bare = self._is_plain and not any(self._around) and not self._compiled.template.trimmer
        return is_bare and self._options["unknown"] == "error" and isinstance(text, str) and text.isascii()

    @cached_property
    def _irregular_ids(self) -> set[int]:
        """The tokens that may stand for more text than their own."""
        return {self._encoder.words.rules.unk, *(token.id for token in self._compiled.model.added_tokens)}

    def _report_unknown(self, encoded: list[EncodedTexts], is_row: bool) -> None:
        unknown = sum(documents.unknown for documents in encoded)
        if unknown and is_row:
            self._on_unknown(unknown)
        elif unknown:
            self._on_unknown_in_batch(unknown, self._unknown_places(encoded))

    def _unknown_places(self, encoded: list[EncodedTexts]) -> Iterator[str]:
        unk = self._encoder.words.rules.unk
        rows = {row for ids, starts, *_ in encoded for row in _rows_holding(unk, ids, starts)}
        yield from (f"document {row}" for row in sorted(rows))

    def _lay_out_row(self, texts: list[list[int]]) -> list[int]:
        """A row from the ids of its texts."""
        if (cut := self._truncation) and sum(map(len, texts)) > cut.budget:
            kept = [length.item() for length in cut.kept([np.array([len(ids)]) for ids in texts])]
            texts = [ids[len(ids) - n :] if cut.left else ids[:n] for ids, n in zip(texts, kept, strict=True)]
        row: list[int] = []
        for item in self._items:
            row += item.ids if item.text is None else texts[item.text]
        if not self._options["padding"]:
            return row
        pads = [self._padding.id] * self._padding.missing(np.array([len(row)])).item()
        return pads + row if self._padding.left else row + pads

    def _lay_out_batch(self, encoded: list[EncodedTexts], firsts: list[Int64s], kept: list[Int64s]) -> Batch:
        """Lay out the parts of every row. Of each text, kept[text] ids stay, from firsts[text] on."""
        items, padding, dtype = self._items, self._padding, self._encoder.dtype
        sizes = [np.full_like(kept[0], len(item.ids)) if item.text is None else kept[item.text] for item in items]
        lengths = np.add.reduce(sizes)
        pads = padding.missing(lengths)
        starts = offsets(lengths + pads)
        parts = [RowPart(size, item.type_id) for item, size in zip(items, sizes, strict=True)]
        parts.insert(0 if padding.left else len(parts), RowPart(pads, padding.type_id, attention=0))
        if len(items) == 1 and items[0].text == 0 and not (self._truncation or pads.any()):
            return Batch(encoded[0].ids, encoded[0].starts, encoded[0].spans, parts, padding)
        ids = np.full(starts[-1], padding.id, dtype) if pads.any() else np.empty(starts[-1], dtype)
        spans = None if encoded[0].spans is None else np.zeros((len(ids), 2), np.int64)
        targets, threads = starts[:-1] + pads if padding.left else starts[:-1], self._options["threads"]
        for item, size in zip(items, sizes, strict=True):
            if item.text is not None:
                documents, first = encoded[item.text], firsts[item.text]
                copy_ranges(documents.ids, first, size, ids, targets, threads)
                if spans is not None and documents.spans is not None:
                    copy_ranges(documents.spans, first, size, spans, targets, threads)
            for position, id in enumerate(item.ids):
                ids[targets + position] = id
            targets = targets + size
        return Batch(ids, starts, spans, parts, padding)


def _dropout(saved: float | None, option: bool | float) -> float:
    """The chance of skipping a merge. Only `True` asks for the saved one."""
    if option is not True:
        return float(option)
    if saved is None:
        raise OptionError("this tokenizer has no saved dropout; pass the chance itself, as in dropout=0.1")
    return float(saved)


def _check_kinds(texts: list[Any], byte_level: bool, spans: bool) -> None:
    """Refuse bytes where they cannot be encoded, or their spans not be counted."""
    if spans or not byte_level:
        are_bytes = {issubclass(kind, bytes | bytearray) for kind in set(map(type, texts))}
        if True in are_bytes and not byte_level:
            raise EncodingError("only a byte-level tokenizer can encode bytes; decode them to a str first")
        if len(are_bytes) == 2:
            raise EncodingError("spans count either characters or bytes; give all texts as str, or all as bytes")


def _rows_holding(id: int, ids: np.ndarray, starts: Int64s) -> list[int]:
    return np.flatnonzero(np.diff(np.flatnonzero(ids == id).searchsorted(starts))).tolist()
