"""The options that say how inputs are read. The command line imports this before it needs NumPy."""

import codecs
import re
from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from bpe_toolkit._runtime.options import Option
from bpe_toolkit.errors import OptionError

Format = Literal["text", "fasta", "fastq", "jsonl", "json", "csv", "tsv", "parquet", "arrow"]

_SIZE = re.compile(r"(\d+\.?\d*(?:e\d+)?|\.\d+) *(?:(%)|(?:([kmgt])(i?))?b?)", re.IGNORECASE)


def parse_size(size: str | int) -> int | float:
    """A number of bytes, or a share of the whole: "2kB" gives 2000, "2KiB" 2048 and "10%" 0.1."""
    if match := _SIZE.fullmatch(str(size).strip()):
        number, percent, prefix, binary = match.groups()
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        amount = float(number) * (1024 if binary else 1000) ** power
        if percent and 0 < amount <= 100:
            return amount / 100
        if not percent and 1 <= amount < 2**63:
            return round(amount)
    raise OptionError(f"sample must be a size such as 500MB or a share such as 10%, not {size!r}")


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(codecs.lookup(encoding).name)
    except (LookupError, ValueError):
        raise OptionError(f"unknown encoding {encoding!r}: try utf-8, utf-16 or latin-1") from None


class SampleOptions(TypedDict, total=False):
    """The options for reading that apply to strings in memory too."""

    sample: Annotated[
        str | int | None, Option("Read a uniform sample of this size, such as 500MB or 10%.", "SIZE", check=parse_size)
    ]
    seed: Annotated[int, Option("Seed of random choices.", "N", default=0)]


class FolderOptions(TypedDict, total=False):
    """Which files of a folder are read. Globs are written as in .gitignore."""

    include: Annotated[str | Sequence[str], Option("In folders, read only these files.", "GLOB", default=[])]
    exclude: Annotated[str | Sequence[str], Option("In folders, skip these files.", "GLOB", default=[])]
    no_ignore: Annotated[bool, Option("In folders, disregard .gitignore files.", default=False)]
    follow_links: Annotated[bool, Option("Follow links that lead out of a folder.", default=False)]


class RecordOptions(TypedDict, total=False):
    """How a file becomes documents. None leaves the choice to each file's name and content."""

    format: Annotated[Format | None, Option("Format of the inputs.  [default: by file name]")]
    field: Annotated[
        str | Sequence[str] | None,
        Option("Key or column with a record's text, or a path such as messages[].content.  [default: text]", "PATH"),
    ]
    documents: Annotated[
        Literal["file", "line"] | None,
        Option("What one document is in a text file.  [default: file; line for DNA and proteins]"),
    ]
    encoding: Annotated[
        str | None, Option("Character encoding of the inputs.  [default: UTF-8]", "NAME", check=_check_encoding)
    ]
    on_error: Annotated[
        Literal["stop", "skip"],
        Option("What to do with a record that is broken, lacks every field or is not valid text.", default="stop"),
    ]
    records: Annotated[
        str | Sequence[str], Option("Read only the FASTA and FASTQ records with these names.", "GLOB", default=[])
    ]
    skip_records: Annotated[
        str | Sequence[str], Option("Leave out the FASTA and FASTQ records with these names.", "GLOB", default=[])
    ]
    both_strands: Annotated[bool, Option("Follow each nucleotide record by its reverse complement.", default=False)]


class ReadOptions(RecordOptions, FolderOptions, SampleOptions, total=False):
    """How the files of one corpus are read."""
