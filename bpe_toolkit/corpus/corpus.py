"""Inputs of every kind, as one sequence of chunks."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from pathlib import Path
from typing import Any, Self

from bpe_toolkit._runtime.options import PathName, declarations, only
from bpe_toolkit.corpus.block import BLOCK_SIZE, Block, Chunk, FindCut
from bpe_toolkit.corpus.finding.listing import find_sources
from bpe_toolkit.corpus.globs import expand_globs
from bpe_toolkit.corpus.opening.sources import Source
from bpe_toolkit.corpus.read_options import ReadOptions, RecordOptions, parse_size
from bpe_toolkit.corpus.reading.file_reader import FileReader
from bpe_toolkit.corpus.texts import check_texts, text_chunks
from bpe_toolkit.notices import Notices, notify


class Corpus:
    """Documents from files, folders and pipes ("-" is standard input), or from strings.

    Of `options`, the ReadOptions apply. `outputs` are the paths that the caller will write, and are never read.
    """

    def __init__(
        self,
        inputs: PathName | Iterable[PathName],
        options: Mapping[str, Any] | None = None,
        outputs: Iterable[PathName] = (),
    ) -> None:
        self.options = only(ReadOptions, options or {})
        self._unlisted = Notices()
        self._notified: set[str] = set()  # shared with copies, so that a second pass repeats no notice
        paths = expand_globs([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
        self.sources = find_sources(paths, self.options, self._unlisted, outputs)
        self.reader = FileReader(self.options)
        self._texts: Iterable[Any] | None = None
        self._derived: Callable[[Notices], Iterator[Chunk]] | None = None

    @classmethod
    def of_texts(cls, texts: Iterable[str | bytes], options: Mapping[str, Any] | None = None) -> "Corpus":
        """Each item is one document."""
        check_texts(texts)
        corpus = cls((), options)
        corpus._texts = texts
        return corpus

    def for_vocabulary(self, tokens: Collection[str]) -> Self:
        """The same corpus, read as a tokenizer with these tokens needs it: as sequences, if it is for those."""
        corpus = copy(self)
        corpus.reader = self.reader.for_vocabulary(tokens)
        return corpus

    def with_options(self, **changes: Any) -> Self:
        """The same files, read with other RecordOptions or SampleOptions."""
        corpus = copy(self)
        corpus.options = only(ReadOptions, self.options | changes)
        corpus.reader = self.reader._replace(options=corpus.options)
        return corpus

    def with_metadata(self, keep: Sequence[str] = ()) -> Self:
        """The same corpus, whose blocks have Metadata with these columns."""
        corpus = copy(self)
        corpus.reader = self.reader.with_metadata(self.sources, keep)
        return corpus

    def derived(self, chunks: Callable[[Notices], Iterator[Chunk]]) -> Self:
        """A corpus with the same sources, whose blocks are those that `chunks` gives."""
        corpus = copy(self)
        corpus._derived, corpus.options = chunks, self.options | {"sample": None}
        return corpus

    @property
    def stored_size(self) -> int | None:
        """The bytes of input as they are stored, unless a pipe or strings are among them.

        Unless a sample is read, the blocks' `consumed` add up to about this.
        """
        sizes = [source.stored_size for source in self.sources]
        return None if self._texts is not None or None in sizes else sum(filter(None, sizes))

    @property
    def size(self) -> int | None:
        """About the bytes of text, if that is known beforehand."""
        is_known = self.options["sample"] is None and all(map(self.reader.is_plain, self.sources))
        return self.stored_size if is_known else None

    @property
    def is_portable(self) -> bool:
        """Whether another process can read it, given the same files."""
        return self._is_divisible and not any(source.is_pipe for source in self.sources)

    @property
    def identity(self) -> str | None:
        """A string that changes whenever its documents may have. None if that cannot be known, as of a pipe."""
        if self._texts is not None or self._derived is not None or any(it.date == "" for it in self.sources):
            return None
        options = {name: value for name, value in self.options.items() if name in declarations(RecordOptions)}
        sample = self.options["sample"] and (self.options["sample"], self.options["seed"])
        files = [(it.local_path, it.name, it.found, it.size, it.date, it.byte_range) for it in self.sources]
        return repr((options, self.reader[1:], sample, files))

    def shards(self, size: int) -> list[Self]:
        """The corpus as smaller ones, of whole documents from about `size` stored bytes each, in input order.

        The plan follows from the inputs and options alone. Small files are packed, and large ones cut if their format
        allows. A large archive and a pipe stay whole, and so does all of a sample or of strings.
        """
        if not self._is_divisible:
            return [self]
        groups: list[list[Source]] = [[]]
        room = size
        for source in (part for whole in self.sources for part in self._parts(whole, size)):
            needed = size if source.stored_size is None else source.stored_size
            if groups[-1] and needed > room:
                groups.append([])
                room = size
            groups[-1].append(source)
            room -= needed
        return [self._with_sources(group) for group in groups]

    def chunks(self, find_cut: FindCut, block_size: int, notices: Notices) -> Iterator[Chunk]:
        """In input order. A document is cut only where find_cut allows, so a block may be much over block_size.

        What is left out on the way is added to `notices`. Each block has its own besides.
        """
        if (sample := self.options["sample"]) is None:
            return self._whole(find_cut, block_size, notices)
        return self._sample(parse_size(sample), find_cut, block_size, notices)

    def finish(self, notices: Notices) -> list[str]:
        """End a pass, given the notices of all its chunks and blocks: check it whole, and tell the user of them."""
        self.reader.check_whole_pass(notices, self.sources)
        total = Notices()
        total.update(self._unlisted, notices)
        notes = total.lines()
        notify(*(note for note in notes if note not in self._notified))
        self._notified.update(notes)
        return notes

    @contextmanager
    def spooled(self) -> Iterator[Self]:
        """The same corpus, readable any number of times: pipes and iterators are copied to temporary files."""
        from bpe_toolkit.corpus.opening.spool import spooled_source, spooled_texts

        with ExitStack() as stack:
            corpus = copy(self)
            corpus.sources = [
                stack.enter_context(spooled_source(source, self.options["encoding"])) if source.is_pipe else source
                for source in self.sources
            ]
            if self._texts is not None:
                corpus._texts = stack.enter_context(spooled_texts(self._texts))
            yield corpus

    @property
    def _is_divisible(self) -> bool:
        return self._texts is None and self._derived is None and self.options["sample"] is None

    def _with_sources(self, sources: list[Source]) -> Self:
        corpus = copy(self)
        corpus.sources = sources
        return corpus

    def _parts(self, source: Source, size: int) -> list[Source]:
        """A source as equal byte ranges of about this size, if it can be read so."""
        if source.size is None or (count := round(source.size / size)) < 2 or not self.reader.can_split(source):
            return [source]
        return [
            source._replace(byte_range=(source.size * i // count, source.size * (i + 1) // count)) for i in range(count)
        ]

    def _whole(self, find_cut: FindCut, block_size: int, notices: Notices) -> Iterator[Chunk]:
        if self._derived is not None:
            return self._derived(notices)
        if self._texts is not None:
            return text_chunks(self._texts, find_cut, block_size)
        return self.reader.chunks(self.sources, find_cut, block_size, notices)

    def _sample(self, amount: int | float, find_cut: FindCut, block_size: int, notices: Notices) -> Iterator[Chunk]:
        from bpe_toolkit.corpus.parsing.records import finish_records
        from bpe_toolkit.corpus.sampling import Sampler

        with ExitStack() as stack:
            corpus, share, seed = self, amount, self.options["seed"]
            if isinstance(amount, int):  # a size is a share of a total, which takes a first pass to learn
                corpus = stack.enter_context(self.spooled())
                share = amount / max(sum(block.size for block in corpus._blocks(Notices())), 1)
            if share >= 1:
                if isinstance(amount, int):
                    notices.remarks.append(f"Sampled everything: the input is no larger than {self.options['sample']}")
                yield from corpus._whole(find_cut, block_size, notices)
                return
            corpus = corpus._with_sources(sorted(corpus.sources, key=lambda source: Path(source.name).parts))
            sampler = Sampler(share, seed)
            corpus.reader = self.reader.for_sampling()
            for block in sampler.blocks(corpus._blocks(notices), block_size, notices):
                yield finish_records(block, self.reader)
            notices.remarks.append(f"Sampled {sampler.taken:,} of {sampler.seen:,} bytes with seed {seed}")

    def _blocks(self, notices: Notices) -> Iterator[Block]:
        """All the text, cut between any two characters."""
        return (chunk.read() for chunk in self._whole(_second_character, BLOCK_SIZE, notices))


def _second_character(window: bytes) -> int | None:
    return next((i for i in range(1, len(window)) if window[i] & 0xC0 != 0x80), None)
