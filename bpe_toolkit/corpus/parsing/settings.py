"""All that a parser needs to know besides the bytes."""

from typing import Any, NamedTuple

from bpe_toolkit.corpus.read_options import ReadOptions


class ReadSettings(NamedTuple):
    """The user's options, and what the tokenizer and the caller add to them."""

    options: ReadOptions
    sequences: str | None = None  # "dna" or "protein", if the tokenizer is for those
    upper_case: bool = False  # FASTA and FASTQ are read in upper case
    metadata: bool = False  # blocks come with their Metadata
    keep: tuple[str, ...] = ()  # the names of Metadata.columns
    schema: Any = None  # their types, as a pyarrow Schema; without one, each block infers its own
    before_sampling: bool = False  # reverse strands and the counts of bases are left to the sample

    @property
    def fields(self) -> list[str]:
        return list(self.options["field"] or ["text"])

    @property
    def skips_errors(self) -> bool:
        return self.options["on_error"] == "skip"

    @property
    def chooses_records(self) -> bool:
        return bool(self.options["records"] or self.options["skip_records"])

    @property
    def adds_strands(self) -> bool:
        return self.options["both_strands"] and not self.before_sampling

    @property
    def needs_whole_records(self) -> bool:
        """Whether a record must be parsed in one chunk, however long it is."""
        return self.skips_errors or self.adds_strands
