"""The options of encoding a corpus, and of decoding it. The command line imports this before it needs NumPy."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from bpe_toolkit._runtime.options import Option
from bpe_toolkit._runtime.workers import WorkOptions
from bpe_toolkit.corpus.read_options import SampleOptions, parse_size
from bpe_toolkit.corpus.table import InputOptions
from bpe_toolkit.encoding.encode_options import Unknown
from bpe_toolkit.errors import OptionError

Layout = Literal["npy", "bin", "megatron", "llmc"]

DEFAULT_SHARD_SIZE = "256MB"


def shard_bytes(size: str | int) -> int:
    """The number of bytes that a value of `shard_size` means."""
    try:
        if isinstance(amount := parse_size(size), int):
            return amount
    except OptionError:
        pass
    raise OptionError(f"shard_size must be a size such as {DEFAULT_SHARD_SIZE}, not {size!r}")


class IdOptions(TypedDict, total=False):
    """How documents become ids. Truncation, padding and dropout saved in the tokenizer never apply to a corpus."""

    separator: Annotated[str | None, Option("Put this token after every document.", "TOKEN")]
    unknown: Annotated[
        Unknown,
        Option("What to do with a character that has no token, if there is no unknown token either.", default="error"),
    ]
    add_special_tokens: Annotated[
        bool, Option("Put the tokenizer's template, such as BOS or EOS, around every document.", default=True)
    ]
    split_special_tokens: Annotated[bool, Option("Treat the text of a special token as plain text.", default=False)]


class LayoutOptions(TypedDict, total=False):
    """The options of a token file, or of each one in a folder."""

    layout: Annotated[Layout | None, Option("How the ids are stored.  [default: by the name; npy in a folder]")]


class ShardOptions(TypedDict, total=False):
    """The options of a folder."""

    shard_size: Annotated[
        str | int | None,
        Option(f"Bytes of input, as stored, per shard.  [default: {DEFAULT_SHARD_SIZE}]", "SIZE", check=shard_bytes),
    ]
    held_out: Annotated[
        float | None,
        Option("Move this share of the documents, such as 0.001, to FOLDER/held-out.", "SHARE", least=0, most=1),
    ]


class TableOptions(TypedDict, total=False):
    """The options of a Parquet output."""

    window: Annotated[
        int | None, Option("Write a row per window of at most this many ids.  [default: per document]", "N", least=1)
    ]
    overlap: Annotated[int, Option("The ids that neighbouring windows share.", "N", default=0, least=0)]
    skip_gaps: Annotated[int | None, Option("Leave out runs of this many N or more, which end a row.", "N", least=1)]
    keep: Annotated[str | Sequence[str], Option("Carry this column of the input to its rows.", "COLUMN", default=[])]


class WriteOptions(IdOptions, LayoutOptions, ShardOptions, TableOptions, WorkOptions, total=False):
    """How a corpus is encoded and stored, wherever it comes from."""


class EncodeFilesOptions(WriteOptions, InputOptions, total=False):
    """The options of `encode_files`."""


class EncodeTextsOptions(WriteOptions, SampleOptions, total=False):
    """The options of `encode_texts`."""

    verbatim: Annotated[
        bool, Option("Treat each text as a file, not a record: decoding adds no line end.", default=False, flag="")
    ]


class DecodeFileOptions(TypedDict, total=False):
    """The options of `decode_file`."""

    skip_special_tokens: Annotated[bool, Option("Leave out every special token.", default=False)]
    unknown: Annotated[Unknown, Option("What to do with an id that has no token.", default="error")]
    format: Annotated[Literal["text", "fasta"] | None, Option("What to write.  [default: by the output's name]")]
