"""Inputs of every kind, as one sequence of chunks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpe_toolkit.corpus.block import BLOCK_SIZE, Block, Chunk, FindCut
from bpe_toolkit.corpus.files import FileReader
from bpe_toolkit.corpus.kinds import format_by_name
from bpe_toolkit.corpus.nucleotides import are_nucleotides
from bpe_toolkit.corpus.outputs import PathName, own_outputs
from bpe_toolkit.corpus.read_options import ReadOptions, parse_sample
from bpe_toolkit.corpus.spool import spooled_source, spooled_texts
from bpe_toolkit.corpus.texts import check_texts, text_chunks
from bpe_toolkit.corpus.walk import find_sources


class Corpus:
    """Documents from files, folders and pipes ("-" is standard input), or from strings.

    With `sequences`, each line of a plain file is a document without its line end, and FASTA and FASTQ are known by
    their content as well as by their names. `outputs` are the paths that the caller will write, and are never read.
    """

    def __init__(
        self,
        inputs: PathName | Iterable[PathName],
        options: ReadOptions | None = None,
        sequences: bool = False,
        outputs: Iterable[PathName] = (),
    ) -> None:
        self.options, self.sequences = options or ReadOptions(), sequences
        self._unlisted: Counter[str] = Counter()
        paths = list(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes) else [inputs]
        listing = replace(self.options, exclude=[*self.options.exclude, *own_outputs(outputs, paths)])
        self.sources = find_sources(paths, listing, self._unlisted)
        self._texts: Iterable[Any] | None = None
        self.skipped = self._unlisted.copy()  # complete once the chunks run out; each block has its own besides
        self._sampled: list[str] = []

    @classmethod
    def of_texts(cls, texts: Iterable[str | bytes], sample: str | int | None = None, seed: int = 0) -> "Corpus":
        """Each item is one document."""
        check_texts(texts)
        corpus = cls((), ReadOptions(sample=sample, seed=seed))
        corpus._texts = texts
        return corpus

    @property
    def files(self) -> list[tuple[str, int | None]]:
        """The path and size of every input file. A pipe has no size."""
        return [(source.path, source.size) for source in self.sources]

    @property
    def size(self) -> int | None:
        """About what the blocks' `consumed` will add up to, if that is known beforehand."""
        if self._texts is not None or self.options.sample is not None or self.options.encoding:
            return None
        for source in self.sources:
            if source.size is None or source.suffixes[1] or format_by_name(source, self.options) == "parquet":
                return None
        return sum(source.size or 0 for source in self.sources)

    def chunks(self, find_cut: FindCut, block_size: int = BLOCK_SIZE) -> Iterator[Chunk]:
        """In input order. A document is cut only where find_cut allows, so a block may be much over block_size."""
        self.skipped.clear()
        self.skipped.update(self._unlisted)
        if self.options.sample is None:
            return self._whole(find_cut, block_size, self.skipped)
        return self._sample(parse_sample(self.options.sample), find_cut, block_size)

    def notes(self, skipped_in_blocks: Mapping[str, int] | None = None) -> list[str]:
        """What was sampled and what was left out, a line each, for a closing summary."""
        skipped = self.skipped + Counter(skipped_in_blocks)
        notes = [*self._sampled, *(f"Skipped {reason}: {count:,}" for reason, count in sorted(skipped.items()))]
        return [note.encode(errors="backslashreplace").decode() for note in notes]  # a file's name may be any bytes

    def looks_like_nucleotides(self) -> bool:
        return are_nucleotides(self.sources, self.options)

    @contextmanager
    def spooled(self) -> Iterator["Corpus"]:
        """The same corpus, readable any number of times: pipes and iterators are copied to temporary files."""
        with ExitStack() as stack:
            corpus = copy(self)
            corpus.sources = [
                stack.enter_context(spooled_source(source, self.options.encoding)) if source.size is None else source
                for source in self.sources
            ]
            if self._texts is not None:
                corpus._texts = stack.enter_context(spooled_texts(self._texts))
            yield corpus

    def _whole(self, find_cut: FindCut, block_size: int, skipped: Counter[str]) -> Iterator[Chunk]:
        if self._texts is not None:
            return text_chunks(self._texts, find_cut, block_size)
        return FileReader(self.options, self.sequences, find_cut, block_size, skipped).chunks(self.sources)

    def _sample(self, amount: int | float, find_cut: FindCut, block_size: int) -> Iterator[Chunk]:
        from bpe_toolkit.corpus.sampling import Sampler

        with ExitStack() as stack:
            corpus, share = copy(self), amount
            if isinstance(amount, int):  # a size is a share of a total, which takes a first pass to learn
                corpus = stack.enter_context(self.spooled())
                total = sum(block.size for block in corpus._blocks(Counter()))
                share = amount / max(total, 1)
            if share >= 1:
                self._sampled[:] = [f"Sampled everything: the input is no larger than {self.options.sample}"]
                yield from corpus._whole(find_cut, block_size, self.skipped)
                return
            corpus.sources = sorted(corpus.sources, key=lambda source: Path(source.path).parts)
            sampler = Sampler(share, self.options.seed)
            yield from sampler.blocks(corpus._blocks(self.skipped), block_size, self.skipped)
            self._sampled[:] = [f"Sampled {sampler.taken:,} of {sampler.seen:,} bytes with seed {self.options.seed}"]

    def _blocks(self, skipped: Counter[str]) -> Iterator[Block]:
        """All the text, cut between any two characters."""
        return (chunk.read() for chunk in self._whole(_second_character, BLOCK_SIZE, skipped))


def _second_character(window: bytes) -> int | None:
    return next((i for i in range(1, len(window)) if window[i] & 0xC0 != 0x80), None)
