"""Truncation and padding: how long each row becomes. An option outranks the setting saved in the file."""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s
from bpe_toolkit.encoding.encode_options import RowOptions
from bpe_toolkit.errors import EncodingError, OptionError
from bpe_toolkit.formats.roles import role_id
from bpe_toolkit.model import Model

MAX_PADDED_LENGTH = 1 << 26

_ONLY = {"only_first": 0, "OnlyFirst": 0, "only_second": 1, "OnlySecond": 1}  # as an option, and as saved


class Truncation(NamedTuple):
    """How rows are cut to a length."""

    budget: int  # the ids left for the texts, beside the post-processor's
    only: int | None  # which text of a pair to cut; None for the longer one
    left: bool

    @classmethod
    def of(cls, model: Model, options: RowOptions, paired: bool, added: int) -> "Truncation":
        saved = model.truncation or {}
        limit = saved.get("max_length") if options["max_length"] is None else options["max_length"]
        if limit is None:
            raise OptionError("this tokenizer has no saved length to truncate to; pass max_length")
        if limit < added:
            raise OptionError(f"max_length is {limit}, but the post-processor alone adds {added} tokens; raise it")
        strategy = options["truncation"]
        only = _ONLY.get(strategy if isinstance(strategy, str) else saved.get("strategy", ""))
        if only == 1 and not paired:
            raise OptionError('truncation "only_second" needs a pair of texts; pass truncation="longest_first"')
        return cls(min(int(limit) - added, 1 << 62), only, _is_left(options["truncation_side"], saved))

    def kept(self, lengths: list[Int64s]) -> list[Int64s]:
        """How many ids stay of each text: under a budget of 7, a pair of 4 and 8 keeps 3 and 4."""
        if len(lengths) == 1:
            return [np.minimum(lengths[0], self.budget)]
        first, second = lengths
        if self.only is None:
            shorter = np.minimum(np.minimum(first, second), self.budget // 2)
            first = np.where(first <= second, shorter, np.minimum(first, self.budget - shorter))
            return [first, np.minimum(second, self.budget - first)]
        room = self.budget - lengths[1 - self.only]
        if (emptied := (first + second > self.budget) & (room <= 0)).any():
            raise EncodingError(
                f"pair {emptied.argmax()}: the text that may not be cut leaves no room for the other; "
                'raise max_length or pass truncation="longest_first"'
            )
        return [np.minimum(length, room) if text == self.only else length for text, length in enumerate(lengths)]


class Padding(NamedTuple):
    """How rows are filled up to a length."""

    id: int
    type_id: int
    left: bool
    length: int | None  # None for that of the longest row; 0 pads nothing
    multiple: int

    @classmethod
    def of(cls, model: Model, options: RowOptions) -> "Padding":
        saved = model.padding or {}
        fixed = saved["strategy"]["Fixed"] if isinstance(saved.get("strategy"), dict) else None
        length = None if options["padding"] else 0
        if options["padding"] == "max_length" or (options["padding"] not in (False, "longest") and fixed is not None):
            length = fixed if options["max_length"] is None else options["max_length"]
            if length is None:
                raise OptionError("this tokenizer has no saved length to pad to; pass max_length")
        multiple = (options["padding"] and (options["pad_to_multiple_of"] or saved.get("pad_to_multiple_of"))) or 1
        if max(length or 0, multiple) > MAX_PADDED_LENGTH:
            raise OptionError(f"rows can be padded to at most {MAX_PADDED_LENGTH:,} ids; pass a smaller length")
        left = _is_left(options["padding_side"], saved)
        return cls(_pad_id(model, options), saved.get("pad_type_id", 0), left, length, multiple)

    def missing(self, lengths: Int64s) -> Int64s:
        """How many pad ids each row needs."""
        length = int(lengths.max(initial=0) if self.length is None else self.length)
        return np.maximum(length + -length % int(self.multiple) - lengths, 0)


def _is_left(side: str | None, saved: dict[str, str]) -> bool:
    return (side or saved.get("direction", "")).lower() == "left"


def _pad_id(model: Model, options: RowOptions) -> int:
    """The token asked for, or the tokenizer's pad token, or a special token such as [PAD], or any, or id 0."""
    if (token := options["pad_token"]) is not None:
        if token not in model.ids:
            raise OptionError(f"pad_token {token!r} is not in the vocabulary; pass a token that is")
        return model.ids[token]
    if model.config.get("pad_token") and (stated := role_id(model, "pad")) is not None:
        return stated
    if model.padding and model.padding["pad_id"] < model.id_limit:
        return model.padding["pad_id"]
    if model.padding and options["padding"]:
        raise OptionError(f"the saved pad_id {model.padding['pad_id']} is not in the vocabulary; pass pad_token")
    if (usual := role_id(model, "pad")) is not None:
        return usual
    special = [token for token in model.added_tokens if token.special]
    named = [token for token in special if token.content.strip("<|[]>").lower() in ("pad", "padding")]
    return next((token.id for token in named + special), 0)
