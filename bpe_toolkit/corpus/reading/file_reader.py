"""The reader of a corpus's files, whatever their formats."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from typing import Any, Self

from bpe_toolkit.corpus.block import BLOCK_SIZE, REVERSED, Chunk, FindCut, no_cut
from bpe_toolkit.corpus.cuts import SEEKABLE_LAYOUTS
from bpe_toolkit.corpus.opening.sources import Source, open_source
from bpe_toolkit.corpus.parsing.places import numbered_from_start
from bpe_toolkit.corpus.parsing.records import CHOSEN, FILES, HAVE_FIELD, MATCH_GLOB, WITH_FIELDS
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.corpus.reading.detection import (
    COLUMNAR_FORMATS,
    NO_SEQUENCES,
    SEQUENCE_FORMATS,
    format_by_name,
    layout_of,
)
from bpe_toolkit.corpus.reading.file_pass import FilePass
from bpe_toolkit.corpus.reading.sequence_kinds import vocabulary_kind
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.notices import Notices


class FileReader(ReadSettings):
    """The settings for reading a corpus's files, with the checks that need all of them. It pickles, for the workers."""

    def for_vocabulary(self, tokens: Collection[str]) -> Self:
        """The reader for a tokenizer with these tokens."""
        sequences = vocabulary_kind(tokens)
        if sequences == "protein" and self.options["both_strands"]:
            raise OptionError("proteins have no reverse strand; leave out --both-strands")
        upper_case = "A" in tokens and not any(letter in tokens for letter in "abcdefghijklmnopqrstuvwxyz")
        return self._replace(sequences=sequences, upper_case=upper_case)

    def with_metadata(self, sources: list[Source], keep: Sequence[str] = ()) -> Self:
        """The reader whose blocks have Metadata. Typing the columns to keep takes a pass over JSON and CSV."""
        reader = self._replace(metadata=True, keep=tuple(keep), schema=None)
        if not keep:
            return reader
        from bpe_toolkit.corpus.parsing.columns import common_schema

        return reader._replace(schema=common_schema(reader._schemas(sources), keep, _describe(sources)))

    def for_sampling(self) -> Self:
        """The reader of the text that a sample is drawn from."""
        return self._replace(before_sampling=True)

    def is_plain(self, source: Source) -> bool:
        """Whether the source's text is its stored bytes, so that its size measures the work."""
        is_columnar = format_by_name(source, self.options) in COLUMNAR_FORMATS
        return not (self.options["encoding"] or source.suffixes[1] or is_columnar)

    def can_split(self, source: Source) -> bool:
        """Whether `chunks` can read just the documents that start in a `byte_range` of this source."""
        format = format_by_name(source, self.options)
        if source.suffixes[1] or not source.seekable or format in ("arrow", "csv", "tsv"):
            return False
        if format == "parquet":
            from bpe_toolkit.corpus.parsing.columnar import count_row_groups

            return count_row_groups(source) > 1
        if source.local_path is None:
            return False
        with FilePass(self, no_cut, BLOCK_SIZE, Notices()).opened(source) as file:
            return file is not None and file.stream.in_place and file.layout in SEEKABLE_LAYOUTS

    def chunks(self, sources: list[Source], find_cut: FindCut, block_size: int, notices: Notices) -> Iterator[Chunk]:
        return FilePass(self, find_cut, block_size, notices).chunks(sources)

    def check_whole_pass(self, notices: Notices, sources: Sequence[Source]) -> None:
        """Raise the errors that only all the sources together can show, and complete the lines that notices name."""
        found, inputs = notices.found, _describe(sources)
        if not found.get(FILES) and (skipped := notices.places.get(f"Skipped {NO_SEQUENCES}")):
            self._raise_as_if_named(next((source for source in sources if source.name == skipped[0]), None))
            raise CorpusError(f"{inputs}: the tokenizer is for sequences, and no file holds any; give FASTA or FASTQ")
        for field in self.fields if found.get(WITH_FIELDS) else ():
            if not found.get(HAVE_FIELD.format(field)):
                remedy = "check the spelling of --field, or give each input its own with --corpora"
                raise CorpusError(f"{inputs}: no record has {field!r}; {remedy}")
        for glob in [*self.options["records"], *self.options["skip_records"]]:
            if not found.get(MATCH_GLOB.format(glob)):
                remedy = "give the first word of a header, or a glob, and repeat the option for several"
                raise CorpusError(f"{inputs}: no FASTA or FASTQ record is named {glob!r}; {remedy}")
        if self.options["both_strands"] and found.get(FILES) and not found.get(REVERSED):
            if self.chooses_records and not found.get(CHOSEN):
                raise CorpusError(f"{inputs}: the names given leave no record to read; choose more of them")
            remedy = "give FASTA, or lines with --preset dna, or leave it out"
            raise CorpusError(f"{inputs}: --both-strands found no record of nucleotides; {remedy}")
        for places in notices.places.values():
            places[:] = (numbered_from_start(place, sources) for place in places)

    def _raise_as_if_named(self, source: Source | None) -> None:
        """Raise the error that a skipped file would give if the user had named it."""
        if source:
            stream = open_source(source, self.options["encoding"])
            with closing(stream.rest):
                layout_of(stream, None, self)

    def _schemas(self, sources: list[Source]) -> Iterator[Any]:
        """The types that each block finds for the columns to keep. Those of Parquet and Arrow hold for a whole file."""
        for source in sources:
            format = format_by_name(source, self.options)
            if format in ("text", *SEQUENCE_FORMATS) or not (format or self.options["field"]):
                continue
            for chunk in self.chunks([source], no_cut, BLOCK_SIZE, Notices()):
                if metadata := chunk.read().metadata:
                    yield metadata.columns.schema
                if format in COLUMNAR_FORMATS:
                    break


def _describe(sources: Sequence[Source]) -> str:
    names = list(dict.fromkeys(source.name for source in sources)) or ["the inputs"]
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1:,} more"
