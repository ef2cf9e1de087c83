"""A block of a corpus as ids, by the same function on threads or on any executor."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bpe_toolkit._runtime.arrays import Bools, Int64s, Unsigned, offsets
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.encoding.compiled_model import CompiledModel
from bpe_toolkit.encoding.encoder import Encoded, Encoder
from bpe_toolkit.errors import OptionError
from bpe_toolkit.notices import Notices
from bpe_toolkit.token_files.token_options import IdOptions

TEXT_PER_COMPRESSED_BYTE = 3  # a usual ratio; the true one is known only at the end

_UNKNOWN = "unknown tokens"
_REVERSE_MARK = "/rc"  # after the name of a reverse strand, as samtools writes it


class EncodedBlock(NamedTuple):
    """A block's documents as ids: document i is ids[starts[i] : starts[i + 1]]. Other fields are as in a Block."""

    ids: Unsigned
    starts: Int64s
    continues: bool
    unfinished: bool
    records: bool
    boms: Sequence[int]
    # These have an item for each document.
    sizes: Int64s  # bytes of text
    unknown: Int64s  # how many of its ids are the unk token
    headers: list[str] | None  # of FASTA records
    reverse: Bools | None
    hashes: NDArray[np.uint64] | None = None  # of the text, if documents are to be held out

    def select(self, chosen: Bools) -> "EncodedBlock":
        """Only these documents, of which there must be at least one."""
        if chosen.all():
            return self
        lengths, numbers = np.diff(self.starts), np.cumsum(chosen) - 1
        return EncodedBlock(
            self.ids[np.repeat(chosen, lengths)],
            offsets(lengths[chosen]),
            self.continues and bool(chosen[0]),
            self.unfinished and bool(chosen[-1]),
            self.records,
            [int(numbers[document]) for document in self.boms if chosen[document]],
            self.sizes[chosen],
            self.unknown[chosen],
            None if self.headers is None else list(compress(self.headers, chosen.tolist())),
            None if self.reverse is None else self.reverse[chosen],
            None if self.hashes is None else self.hashes[chosen],
        )


@dataclass(frozen=True)
class BlockEncoder:
    """Encodes the blocks of a corpus under one job's options, and adds to their notices. It pickles."""

    compiled: CompiledModel
    drop_unknown: bool
    split_special_tokens: bool
    before: tuple[int, ...]  # the ids around each document
    after: tuple[int, ...]
    separator: int | None  # the last of `after`, if there is one
    verbatim: bool = False  # no document counts as a record
    threads: int = 1  # for a word that is a chromosome

    @classmethod
    def of(cls, compiled: CompiledModel, options: IdOptions, verbatim: bool) -> "BlockEncoder":
        template = compiled.template
        before, after = (template.before, template.after) if options["add_special_tokens"] else ((), ())
        separator = None if options["separator"] is None else _separator_id(compiled, options["separator"])
        if separator is not None:
            after += (separator,)
        drop_unknown, split_special_tokens = options["unknown"] == "drop", bool(options["split_special_tokens"])
        return cls(compiled, drop_unknown, split_special_tokens, before, after, separator, verbatim)

    @property
    def settings(self) -> tuple[object, ...]:
        """What the ids depend on, besides the tokenizer and the text."""
        return self.drop_unknown, self.split_special_tokens, self.before, self.after, self.separator, self.verbatim

    def expect(self, corpora: Iterable[Corpus]) -> None:
        """Build this process's encoder before threads need it, with room for the words of these corpora."""
        sizes = (
            it.size or TEXT_PER_COMPRESSED_BYTE * (it.stored_size or 0) for it in corpora if not it.options["sample"]
        )
        self._encoder(self.compiled).expect(sum(sizes), self.threads)

    def find_cut(self, window: bytes) -> int | None:
        return self.compiled.splitter(self.split_special_tokens).find_cut(window)

    def encode(self, block: Block) -> EncodedBlock:
        """The block's documents, each with the template and the separator."""
        encoded = self._encode(block, self.before, self.after, spans=False)
        unknown = self._notice_unknown(block, encoded, self.before, self.after)
        records, sizes = block.records and not self.verbatim, np.diff(block.starts)
        flags = block.continues, block.unfinished, records
        return EncodedBlock(
            encoded.ids, encoded.starts, *flags, block.boms, sizes, unknown, _headers(block), block.reverse
        )

    def encode_bare(self, block: Block, spans: bool) -> Encoded:
        """The ids of the text alone."""
        encoded = self._encode(block, (), (), spans)
        self._notice_unknown(block, encoded, (), ())
        return encoded

    def finish(self, corpus: Corpus, notices: Notices) -> list[str]:
        """End a pass over a corpus: check it whole, and tell the user what was left out or unknown."""
        if count := notices.counts.pop(_UNKNOWN, 0):
            noun = "token" if count == 1 else "tokens"
            unk, place = self.compiled.model.unk_token, notices.places[_UNKNOWN][0]
            notices.remarks.append(f"Wrote {count:,} unknown {noun}, {unk}, first in {place}")
        return corpus.finish(notices)

    def _encoder(self, compiled: CompiledModel) -> Encoder:
        return compiled.encoder(self.drop_unknown, self.split_special_tokens)

    def _encode(self, block: Block, before: tuple[int, ...], after: tuple[int, ...], spans: bool) -> Encoded:
        def run(compiled: CompiledModel) -> Encoded:
            return self._encoder(compiled).encode(block, before=before, after=after, spans=spans, threads=self.threads)

        encoded = run(self.compiled)
        if len(encoded.added):
            if block.records and not self.verbatim and self.separator in encoded.ids[encoded.added].tolist():
                encoded = run(self._without_separator)  # or it would pass for the end of the record
            self._notice_special(block, encoded)
        return encoded

    @cached_property
    def _without_separator(self) -> CompiledModel:
        """The tokenizer to which the separator's text is plain text. Few corpora need it."""
        model = self.compiled.model
        others = tuple(token for token in model.added_tokens if token.id != self.separator)
        return CompiledModel(replace(model, added_tokens=others))

    @cached_property
    def _special_tokens(self) -> dict[int, str]:
        return {token.id: token.content for token in self.compiled.model.added_tokens if token.special}

    def _notice_special(self, block: Block, encoded: Encoded) -> None:
        ids = encoded.ids[encoded.added]
        for id, count in Counter(ids.tolist()).items():
            if token := self._special_tokens.get(id):
                what = f"Encoded {token} in the text as that special token (--split-special-tokens keeps it text)"
                block.notices.add(what, _names(block, encoded, encoded.added[ids == id]), count)

    def _notice_unknown(self, block: Block, encoded: Encoded, before: Sequence[int], after: Sequence[int]) -> Int64s:
        """How many unk tokens stand for unknown characters in each document."""
        documents = len(block.starts) - 1
        if not encoded.unknown:
            return np.zeros(documents, np.int64)
        unk = self.compiled.model.ids[self.compiled.model.unk_token or ""]
        is_unknown = encoded.ids == unk
        is_unknown[encoded.added] = False
        counts = np.diff(np.flatnonzero(is_unknown).searchsorted(encoded.starts))
        counts[int(block.continues) :] -= before.count(unk)
        counts[: documents - block.unfinished] -= after.count(unk)
        block.notices.add(_UNKNOWN, _names(block, encoded, encoded.starts[:-1][counts > 0][:1]), encoded.unknown)
        return counts


def _separator_id(compiled: CompiledModel, separator: str) -> int:
    """By its form in the vocabulary or, as for a line end in a byte-level one, by its text."""
    model = compiled.model
    if separator in model.ids:
        return model.ids[separator]
    block = Block.of(separator.encode(errors="replace"))
    ids = compiled.encoder(drop_unknown=True).encode(block).ids
    if len(ids) != 1 or compiled.decoder.text(ids) != separator:
        special = ", ".join([token.content for token in model.added_tokens if token.special][:5]) or "none"
        raise OptionError(
            f"the separator {separator!r} is not one token of this tokenizer; its special tokens: {special}"
        )
    return int(ids[0])


def _headers(block: Block) -> list[str] | None:
    headers = block.headers
    if headers is None or block.reverse is None:
        return headers
    return [_marked(header) if reverse else header for header, reverse in zip(headers, block.reverse, strict=True)]


def _marked(header: str) -> str:
    """A reverse strand's header: "chr1 human" gives "chr1/rc human"."""
    name = "".join(header.split(maxsplit=1)[:1])
    return header.replace(name, name + _REVERSE_MARK, 1)


def _names(block: Block, encoded: Encoded, places: Int64s) -> Iterator[str]:
    """The files, or the strings, that the ids at these places came from."""
    documents = encoded.starts.searchsorted(places, "right") - 1
    first, last = (block.origin.name(block, block.starts[document]) for document in documents[[0, -1]])
    yield first
    if last != first:
        yield from (block.origin.name(block, block.starts[document]) for document in documents)
