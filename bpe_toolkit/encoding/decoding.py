"""From ids to text: each token's bytes are worked out once, and a kernel gathers them."""

from array import array
from collections.abc import Iterable
from functools import cache
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s, offsets, padded
from bpe_toolkit._runtime.intrinsics import load64, store64
from bpe_toolkit._runtime.jit import kernel, specialized
from bpe_toolkit.encoding.decoder_chain import Chain, spelt_in_bytes
from bpe_toolkit.encoding.normalizing import matched_tokens
from bpe_toolkit.errors import EncodingError
from bpe_toolkit.model import Model

Ids = Iterable[int] | np.ndarray

_SLACK = 16  # the kernel copies this many bytes of a token, however short it is
_USUAL_LENGTH = 8  # bytes per token that the first try leaves room for
_UINT32 = np.dtype(np.uint32)


class Decoder:
    """Safe to share between threads."""

    def __init__(self, model: Model, chain: Chain) -> None:
        self.chain = chain
        tokens = matched_tokens(model)
        self._tokens = tokens | _respelt_added_tokens(model, tokens) if chain.byte_level else tokens
        spellings = chain.spell(list(self._tokens.values()))
        lengths = np.fromiter(map(len, spellings), np.int64, len(spellings))
        self._spellings = padded(b"\0", b"".join(spellings))
        # Per id: start << 32 | length. Zero marks a gap, and the last entry stands for all ids that are too high.
        self._places = np.zeros(model.id_limit + 1, np.int64)
        self._places[list(self._tokens)] = (offsets(lengths)[:-1] + 1) << 32 | lengths
        self._special = np.zeros(model.id_limit, bool)
        self._special[[token.id for token in model.added_tokens if token.special]] = True
        # An empty token parts two runs of byte tokens, which the gathered bytes would not show.
        self._gathers_text = chain.usual and (not chain.byte_fallback or bool(lengths.all()))
        self._errors = "strict" if chain.byte_fallback else "replace"
        self._gather = specialized(_gather, np.empty(0, np.uint32), self._places, self._spellings, self._spellings)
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
                self._refuse_any(ids, position)
            packed = np.frombuffer(numbers, _UINT32)
        elif not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) != 1:
            raise EncodingError("ids must be a flat sequence of whole numbers; for many sequences, use decode_batch")
        elif isinstance(ids, np.ndarray) and ids.dtype.kind in "iu":
            packed = np.ascontiguousarray(ids, _UINT32)
            if not np.can_cast(ids.dtype, _UINT32) and len(ids) and not 0 <= ids.min() <= ids.max() < 1 << 32:
                self.check(ids, position)
        else:
            return self.pack(ids.tolist() if hasattr(ids, "tolist") else list(ids), skip_special_tokens, position)
        if skip_special_tokens:
            self.check(packed, position)
            return packed[~self._special.take(packed)]
        return packed

    def check(self, ids: np.ndarray, position: int = 0) -> None:
        """Refuse ids that no token has."""
        unknown = (self._places.take(ids.astype(np.int64), mode="clip") == 0) | (ids < 0)
        if unknown.any():
            index = int(unknown.argmax())
            self._refuse_any([ids[index].item()], position + index)

    def gather(self, ids: Uint32s, position: int = 0, first: bool = True, last: bool = True) -> Any:
        """A buffer of the ids' bytes in a usual chain. `first` and `last`: whether they begin and end the text."""
        out = np.empty(_USUAL_LENGTH * len(ids) + 4 * _SLACK, np.uint8)
        size = self._gather(ids, self._places, self._spellings, out)
        if size < 0:
            self.check(ids, position)
        elif size + _SLACK > len(out):
            out = np.empty(size + _SLACK, np.uint8)
            self._gather(ids, self._places, self._spellings, out)
        if not self.chain.positional or not len(ids):
            return out[:size]
        head, tail = ids.item(0), ids.item(-1)
        if len(ids) == 1:
            return self.spell(head, first, last)
        inner = out.data[len(self.spell(head, False, False)) : size - len(self.spell(tail, False, False))]
        return b"".join((self.spell(head, first, False), inner, self.spell(tail, False, last)))

    def _refuse_any(self, ids: list[Any], position: int) -> NoReturn:
        index, id = next(
            (index, id) for index, id in enumerate(ids) if not isinstance(id, Integral) or id not in self._tokens
        )
        place = f"at position {position + index}"
        if not isinstance(id, Integral):
            raise EncodingError(f"the {type(id).__name__} {place} is not an id; pass a flat sequence of whole numbers")
        raise EncodingError(
            f"id {id} {place} is not in the vocabulary, whose ids are from 0 to {len(self._special) - 1}; "
            "leave it out, or use the tokenizer that wrote it"
        ) from None


def _respelt_added_tokens(model: Model, tokens: dict[int, str]) -> dict[int, str]:
    """Added tokens that ByteLevel would take for other bytes, such as "señor", spelt so that they come back whole.

    One that BPE produces too, as a single byte or by a merge, keeps that meaning.
    """
    return {
        token.id: spelt_in_bytes(tokens[token.id])
        for token in model.added_tokens
        if not tokens[token.id].isascii()
        and not (token.content in model.vocab and (len(token.content) == 1 or token.id in model.merges[:, 2]))
    }


@kernel
def _gather(ids: Uint32s, places: Int64s, spellings: Bytes, out: Bytes) -> int:
    """Write the tokens' bytes while they fit, and return the size of all; or -1 if an id has no token."""
    size = 0
    for index in range(len(ids)):
        place = places[min(ids[index], len(places) - 1)]
        if place == 0:
            return -1
        start, length = place >> 32, place & 0xFFFFFFFF
        if size + length + _SLACK <= len(out):
            store64(out, size, load64(spellings, start))
            store64(out, size + 8, load64(spellings, start + 8))
            copied = _SLACK
            while copied < length:
                store64(out, size + copied, load64(spellings, start + copied))
                copied += 8
        size += length
    return size
