"""From ids to text: each token's bytes are worked out once, and a kernel gathers them."""

from array import array
from collections.abc import Iterable
from functools import cache
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

from bpe_toolkit._runtime.arrays import Uint32s
from bpe_toolkit.decoding.chain import Chain
from bpe_toolkit.decoding.token_bytes import TokenBytes
from bpe_toolkit.errors import EncodingError
from bpe_toolkit.formats.byte_level import to_byte_level
from bpe_toolkit.model import Model
from bpe_toolkit.text.normalizing import matched_tokens

Ids = Iterable[int] | np.ndarray

_UINT32 = np.dtype(np.uint32)


class Decoder:
    """Safe to share between threads."""

    def __init__(self, model: Model, chain: Chain) -> None:
        self.chain = chain
        tokens = matched_tokens(model)
        self._tokens = tokens | _respelt_added_tokens(model, tokens) if chain.byte_level else tokens
        spellings = chain.spell(list(self._tokens.values()))
        self._table = TokenBytes(list(self._tokens), spellings, model.id_limit)
        self._special = np.zeros(model.id_limit, bool)
        self._special[[token.id for token in model.added_tokens if token.special]] = True
        # An empty token parts two runs of byte tokens, which the gathered bytes would not show.
        self._gathers_text = chain.usual and (not chain.byte_fallback or all(spellings))
        self._errors = "strict" if chain.byte_fallback else "replace"
        self.spell = cache(lambda id, first, last: chain.spell([self._tokens[id]], first, last)[0])

    def text(self, ids: Ids, skip_special_tokens: bool) -> str:
        packed = self.pack(ids, skip_special_tokens)
        if self._gathers_text:
            try:
                text = str(self.gather(packed), "utf-8", self._errors)
                return self.chain.finish(text) if self.chain.finishing else text
            except UnicodeDecodeError:  # ByteFallback has its own way with broken characters
                pass
        self.check(packed)
        return self.run(packed, "replace")

    def run(self, ids: Uint32s, errors: str) -> str:
        """The text of checked ids, for any chain, slowly."""
        return self.chain.run([self._tokens[id] for id in ids.tolist()], errors)

    def pack(self, ids: Any, skip_special_tokens: bool, position: int = 0) -> Uint32s:
        """The ids as the kernel needs them. `position` is that of the first, for error messages."""
        if type(ids) is list:
            try:
                numbers = array("I")
                numbers.fromlist(ids)  # several times as fast as any conversion of NumPy's
            except (OverflowError, TypeError):
                self._refuse(ids, position)
            packed = np.frombuffer(numbers, _UINT32)
        elif isinstance(ids, bytes | bytearray) or not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) != 1:
            raise EncodingError("ids must be a flat sequence of whole numbers; for many sequences, use decode_batch")
        elif isinstance(ids, np.ndarray) and ids.dtype.kind in "iu":
            packed = np.ascontiguousarray(ids, _UINT32)
            if not np.can_cast(ids.dtype, _UINT32) and len(ids) and not 0 <= ids.min() <= ids.max() < 1 << 32:
                self._refuse(ids, position)
        else:
            return self.pack(ids.tolist() if hasattr(ids, "tolist") else list(ids), skip_special_tokens, position)
        if skip_special_tokens:
            self.check(packed, position)
            return packed[~self._special.take(packed)]
        return packed

    def check(self, ids: np.ndarray, position: int = 0) -> None:
        """Refuse ids that no token has."""
        if self._table.lacks(ids).any():
            self._refuse(ids, position)

    def gather(self, ids: Uint32s, position: int = 0, first: bool = True, last: bool = True) -> Any:
        """A buffer of the ids' bytes in a usual chain. `first` and `last`: whether they begin and end the text."""
        data = self._table.gather(ids)
        if data is None:
            self._refuse(ids, position)
        if not self.chain.positional or not len(ids):
            return data
        head, tail = ids.item(0), ids.item(-1)
        if len(ids) == 1:
            return self.spell(head, first, last)
        inner = data.data[len(self.spell(head, False, False)) : len(data) - len(self.spell(tail, False, False))]
        return b"".join((self.spell(head, first, False), inner, self.spell(tail, False, last)))

    def _refuse(self, ids: list[Any] | np.ndarray, position: int) -> NoReturn:
        if isinstance(ids, np.ndarray):
            index = int(self._table.lacks(ids).argmax())
        else:
            index = [isinstance(id, Integral) and id in self._tokens for id in ids].index(False)
        id, place = ids[index], f"at position {position + index}"
        if not isinstance(id, Integral):
            raise EncodingError(f"the {type(id).__name__} {place} is not an id; pass a flat list of integers") from None
        raise EncodingError(
            f"id {id} {place} is not in the vocabulary, whose ids are from 0 to {len(self._special) - 1}; "
            "leave it out, or use the tokenizer that wrote it"
        ) from None


def _respelt_added_tokens(model: Model, tokens: dict[int, str]) -> dict[int, str]:
    """Added tokens that ByteLevel would take for other bytes, such as "señor", spelt so that they come back whole.

    One that BPE produces too, as a single byte or by a merge, keeps that meaning.
    """
    return {
        token.id: to_byte_level(tokens[token.id].encode())
        for token in model.added_tokens
        if not tokens[token.id].isascii()
        and not (token.content in model.vocab and (len(token.content) == 1 or token.id in model.merges[:, 2]))
    }
