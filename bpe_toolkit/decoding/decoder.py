"""From ids to text: each token's bytes are worked out once, and a kernel joins them."""

from array import array
from collections.abc import Iterable, Sequence
from functools import cache
from numbers import Integral
from typing import Any, Literal, NoReturn

import numpy as np

from bpe_toolkit._runtime.arrays import Uint32s
from bpe_toolkit._runtime.kernels import bound
from bpe_toolkit.decoding.chain import DecoderChain
from bpe_toolkit.decoding.token_bytes import decode_list, join, lacks, new_table
from bpe_toolkit.errors import EncodingError, OptionError
from bpe_toolkit.formats.byte_level import to_byte_level
from bpe_toolkit.model import Model
from bpe_toolkit.text.normalizing import matched_tokens

Ids = Iterable[int] | np.ndarray
Unknown = Literal["error", "drop"]  # what to do with an id that has no token

_UINT32 = np.dtype(np.uint32)


class Decoder:
    """Turns ids back into text. Safe to share between threads."""

    def __init__(self, model: Model, chain: DecoderChain) -> None:
        self.chain = chain
        tokens = matched_tokens(model)
        self._tokens = tokens | _escaped_added_tokens(model, tokens) if chain.byte_level else tokens
        token_bytes = dict(zip(self._tokens, chain.token_bytes(list(self._tokens.values())), strict=True))
        self._id_limit = model.id_limit
        self._table = new_table(
            token_bytes, [token.id for token in model.added_tokens if token.special], model.id_limit
        )
        # An empty token parts two runs of byte tokens, which the joined bytes would not show.
        self._joins_bytes = chain.streamable and (not chain.byte_fallback or all(token_bytes.values()))
        self._errors = "strict" if chain.byte_fallback else "replace"
        self._decode_list = bound(decode_list, self._table, self._errors.encode(), int, None)
        self._decodes_lists = self._joins_bytes and not chain.positional
        self._token_bytes = cache(lambda id, first, last: chain.token_bytes([self._tokens[id]], first, last)[0])

    def text(self, ids: Ids, skip_special_tokens: bool = False, unknown: Unknown = "error") -> str:
        """The text of the ids, with U+FFFD for bytes that make no whole character."""
        drop = unknown != "error" and drops_unknown(unknown)
        packed = None
        try:
            text = self._decode_list(ids, skip_special_tokens) if type(ids) is list and self._decodes_lists else None
            if text is None and self._joins_bytes:
                packed = self.pack(ids, skip_special_tokens, drop=drop)
                text = str(self.join(packed), "utf-8", self._errors)
            if text is not None:
                return self.chain.finish(text) if self.chain.finishing else text
        except UnicodeDecodeError:  # ByteFallback has its own way with broken characters
            pass
        if packed is None:
            packed = self.pack(ids, skip_special_tokens, drop=drop)
        self.check(packed)
        return self.run(packed, "replace")

    def token_bytes(self, id: int, first: bool = False, last: bool = False) -> bytes:
        """A token's bytes in a streamable chain, if it begins the text, ends it, both or neither."""
        return self._token_bytes(id, first, last)

    def run(self, ids: Uint32s, errors: str) -> str:
        """The text of checked ids, for any chain, slowly."""
        return self.chain.run([self._tokens[id] for id in ids.tolist()], errors)

    def pack(self, ids: Any, skip_special_tokens: bool, position: int = 0, drop: bool = False) -> Uint32s:
        """The ids as an array, without those to leave out. `position` is that of the first, for error messages."""
        ids = _flat(ids)
        packed = _as_uint32(ids)
        if packed is None:
            if not (drop and all(isinstance(id, Integral) for id in ids)):
                self._refuse(ids, position, drop)
            packed = np.array([id for id in ids if id in self._tokens], _UINT32)
        elif drop:
            packed = packed[~lacks(self._table, packed)]
        if skip_special_tokens:
            self.check(packed, position)
            return packed[~self._table.is_special.take(packed)]
        return packed

    def check(self, ids: np.ndarray, position: int = 0) -> None:
        """Refuse ids that no token has."""
        if lacks(self._table, ids).any():
            self._refuse(ids, position)

    def join(self, ids: Uint32s, position: int = 0, first: bool = True, last: bool = True) -> Any:
        """A buffer of the ids' bytes in a streamable chain. `first` and `last`: whether they begin and end the text."""
        data = join(self._table, ids)
        if data is None:
            self._refuse(ids, position)
        if not self.chain.positional or not len(ids):
            return data
        head, tail = ids.item(0), ids.item(-1)
        if len(ids) == 1:
            return self.token_bytes(head, first, last)
        inner = data.data[len(self.token_bytes(head)) : len(data) - len(self.token_bytes(tail))]
        return b"".join((self.token_bytes(head, first=first), inner, self.token_bytes(tail, last=last)))

    def _refuse(self, ids: Sequence[Any] | np.ndarray, position: int, drop: bool = False) -> NoReturn:
        if isinstance(ids, np.ndarray):
            index = int(lacks(self._table, ids).argmax())
        else:
            index = [isinstance(id, Integral) and (drop or id in self._tokens) for id in ids].index(False)
        id, place = ids[index], f"at position {position + index}"
        if not isinstance(id, Integral):
            raise EncodingError(f"the {type(id).__name__} {place} is not an id; pass a flat list of integers")
        raise EncodingError(
            f"id {id} {place} is not in the vocabulary, whose ids are from 0 to {self._id_limit - 1}; use the "
            'tokenizer that wrote it, or to leave such ids out, pass unknown="drop" or --unknown drop'
        )


def drops_unknown(unknown: Unknown) -> bool:
    """Whether this value of the option leaves out the ids that have no token."""
    if unknown not in ("error", "drop"):
        raise OptionError(f"unknown must be 'error' or 'drop', not {unknown!r}")
    return unknown == "drop"


def _flat(ids: Any) -> list[Any] | np.ndarray:
    """A list, or an array of integers with one dimension."""
    if type(ids) is list:
        return ids
    if isinstance(ids, bytes | bytearray) or not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) != 1:
        raise EncodingError("ids must be a flat sequence of whole numbers; for many sequences, use decode_batch")
    if isinstance(ids, np.ndarray) and ids.dtype.kind in "iu":
        return ids
    return ids.tolist() if hasattr(ids, "tolist") else list(ids)


def _as_uint32(ids: list[Any] | np.ndarray) -> Uint32s | None:
    """None if one of them is not an integer that fits."""
    if isinstance(ids, np.ndarray):
        fits = np.can_cast(ids.dtype, _UINT32) or not len(ids) or 0 <= ids.min() <= ids.max() < 1 << 32
        return np.ascontiguousarray(ids, _UINT32) if fits else None
    numbers = array("I")
    try:
        numbers.fromlist(ids)  # several times as fast as any conversion of NumPy's
    except (OverflowError, TypeError):
        return None
    return np.frombuffer(numbers, _UINT32)


def _escaped_added_tokens(model: Model, tokens: dict[int, str]) -> dict[int, str]:
    """Added tokens that ByteLevel would take for other bytes, such as "señor", in a form that comes back whole.

    One that BPE produces too, as a single byte or by a merge, keeps that meaning.
    """
    return {
        token.id: to_byte_level(tokens[token.id].encode())
        for token in model.added_tokens
        if not tokens[token.id].isascii()
        and not (token.content in model.vocab and (len(token.content) == 1 or token.id in model.merges[:, 2]))
    }
