"""How inputs are read. The command line imports this before it needs NumPy."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bpe_toolkit.errors import OptionError

FORMATS = ("text", "fasta", "fastq", "jsonl", "parquet")
DOCUMENTS = ("file", "line")

_SIZE = re.compile(r"(\d+\.?\d*(?:e\d)?|\.\d+) *(?:(%)|(?:([kmgt])(i?))?b?)", re.IGNORECASE)


@dataclass(frozen=True)
class ReadOptions:
    """None leaves the choice to each file's name and content."""

    format: str | None = None
    field: str | None = None  # the key or column that holds the text
    documents: str | None = None
    encoding: str | None = None
    include: Sequence[str] = ()  # globs, as in .gitignore, for the files in folders
    exclude: Sequence[str] = ()
    sample: str | int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in (("format", FORMATS), ("documents", DOCUMENTS)):
            if (value := getattr(self, name)) not in (None, *choices):
                raise OptionError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        for name in ("include", "exclude"):
            globs = getattr(self, name) or ()
            object.__setattr__(self, name, (globs,) if isinstance(globs, str) else tuple(globs))
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, TypeError, ValueError):
                raise OptionError(f"unknown encoding {self.encoding!r}: try utf-8, utf-16 or latin-1") from None
        if self.sample is not None:
            parse_sample(self.sample)
        if not isinstance(self.seed, int):
            raise OptionError(f"seed must be a whole number, not {self.seed!r}")


def parse_sample(sample: str | int) -> int | float:
    """A number of bytes, or a share of the whole: "2kB" gives 2000, "2KiB" 2048 and "10%" 0.1."""
    if match := _SIZE.fullmatch(str(sample).strip()):
        number, percent, prefix, binary = match.groups()
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        size = float(number) * (1024 if binary else 1000) ** power
        if percent and 0 < size <= 100:
            return size / 100
        if not percent and 1 <= size < 2**63:
            return round(size)
    raise OptionError(f"sample must be a size such as 500MB or a share such as 10%, not {sample!r}")
