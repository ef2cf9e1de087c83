"""The options of encode, tokenize and encode_batch. Names are those of `transformers`."""

from typing import Annotated, Literal, TypedDict

from bpe_toolkit._runtime.options import Option
from bpe_toolkit._runtime.pool import MAX_THREADS

Side = Literal["left", "right"]
Unknown = Literal["error", "drop"]


class TextOptions(TypedDict, total=False):
    """How a text becomes ids."""

    add_special_tokens: Annotated[bool, Option("Add the post-processor's tokens.", default=True)]
    split_special_tokens: Annotated[bool, Option("Treat the text of a special token as plain text.", default=False)]
    unknown: Annotated[Unknown, Option("For a character with no token, if there is no unk token.", default="error")]


class RowOptions(TypedDict, total=False):
    """Truncation, padding and dropout. `True` asks for the setting that the file holds."""

    truncation: Annotated[
        bool | Literal["longest_first", "only_first", "only_second"],
        Option("Cut rows to max_length, taking ids from this text of a pair.", default=False),
    ]
    truncation_side: Annotated[Side | None, Option("The end to cut; as saved, or else the right.")]
    padding: Annotated[bool | Literal["longest", "max_length"], Option("Pad rows to this length.", default=False)]
    padding_side: Annotated[Side | None, Option("The end to pad; as saved, or else the right.")]
    pad_token: Annotated[str | None, Option("The token to pad with, in place of the tokenizer's own.")]
    pad_to_multiple_of: Annotated[int | None, Option("Round the padded length up to a multiple of this.", least=1)]
    max_length: Annotated[int | None, Option("The length of a row in ids, the post-processor's included.", least=0)]
    dropout: Annotated[bool | float, Option("The chance of skipping each merge.", default=False, least=0, most=1)]
    seed: Annotated[int | None, Option("Makes dropout repeatable.", least=0)]
    threads: Annotated[int | None, Option("Threads for much text; one per core by default.", least=1, most=MAX_THREADS)]


class EncodeOptions(TextOptions, RowOptions, total=False):
    """All options of encode, tokenize and encode_batch."""
