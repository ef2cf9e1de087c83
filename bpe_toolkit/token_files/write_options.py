"""The options of encoding a corpus. The command line imports this before it needs NumPy."""

from typing import Annotated, Literal, TypedDict

from bpe_toolkit._runtime.options import Option
from bpe_toolkit._runtime.workers import WorkOptions
from bpe_toolkit.corpus.read_options import SampleOptions
from bpe_toolkit.corpus.table import InputOptions


class WriteOptions(TypedDict, total=False):
    """How documents become ids. Truncation, padding and dropout saved in the tokenizer never apply to a corpus."""

    separator: Annotated[str | None, Option("Put this token after every document.", "TOKEN")]
    unknown: Annotated[
        Literal["error", "drop"],
        Option("What to do with a character that has no token, if there is no unknown token either.", default="error"),
    ]
    add_special_tokens: Annotated[
        bool, Option("Put the tokenizer's template, such as BOS or EOS, around every document.", default=True)
    ]
    split_special_tokens: Annotated[bool, Option("Treat the text of a special token as plain text.", default=False)]


class EncodeFilesOptions(WriteOptions, InputOptions, WorkOptions, total=False):
    """The options of `encode_files`."""


class EncodeTextsOptions(WriteOptions, SampleOptions, WorkOptions, total=False):
    """The options of `encode_texts`."""
