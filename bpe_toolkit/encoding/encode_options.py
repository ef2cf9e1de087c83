"""The options of encode, encode_batch and tokenize."""

from dataclasses import dataclass
from numbers import Integral, Real

from bpe_toolkit.errors import OptionError


@dataclass(frozen=True)
class EncodeOptions:
    """Names are those of `transformers`. Where one is None, or just True, the setting saved in the file applies."""

    add_special_tokens: bool = True  # add the post-processor's tokens
    split_special_tokens: bool = False  # treat the text of a special token as plain text
    unknown: str = "error"  # or "drop": for a character with no token, when there is no unk_token
    truncation: bool | str = False  # or "longest_first", "only_first", "only_second"
    truncation_side: str | None = None  # "left" or "right"
    padding: bool | str = False  # or "longest", "max_length"
    padding_side: str | None = None
    pad_token: str | None = None
    pad_to_multiple_of: int | None = None
    max_length: int | None = None  # in ids, the post-processor's included
    dropout: float | None = None  # the chance of skipping each merge
    seed: int | None = None  # makes dropout repeatable
    threads: int | None = None  # one per core by default

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
        for name, lowest in _LOWEST.items():
            if (value := getattr(self, name)) is not None and not (
                isinstance(value, Integral) and int(value) >= lowest
            ):
                raise OptionError(f"{name} must be a whole number of at least {lowest}, not {value!r}")
        if self.dropout is not None and not (isinstance(self.dropout, Real) and 0 <= self.dropout <= 1):
            raise OptionError(f"dropout must be from 0 to 1, not {self.dropout!r}")
        if self.max_length is not None and not self.truncation and self.padding != "max_length":
            raise OptionError('max_length does nothing alone: pass truncation=True, padding="max_length" or both')


_CHOICES = {
    "unknown": ("error", "drop"),
    "truncation": (False, True, "longest_first", "only_first", "only_second"),
    "truncation_side": (None, "left", "right"),
    "padding": (False, True, "longest", "max_length"),
    "padding_side": (None, "left", "right"),
}
_LOWEST = {"pad_to_multiple_of": 1, "max_length": 0, "seed": 0, "threads": 1}
