"""Decoding ids as they arrive. A stream returns all that later ids cannot change, and holds the rest back."""

import codecs
import re
from numbers import Integral
from os.path import commonprefix

import numpy as np

from bpe_toolkit._runtime.arrays import Uint32s
from bpe_toolkit.decoding.chain import margins
from bpe_toolkit.decoding.decoder import Decoder, Ids, Unknown, drops_unknown
from bpe_toolkit.model import Component
from bpe_toolkit.text.normalizing import EXACT

_Utf8 = codecs.getincrementaldecoder("utf-8")
_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


class ByteStream:
    """Decodes ids that come in any number of steps, to exact bytes. After flush(), a new text begins.

    Memory is bounded for a streamable decoder chain. Any other returns everything at flush().
    """

    def __init__(
        self, decoder: Decoder, skip_special_tokens: bool = False, unknown: Unknown = "error", errors: str = EXACT
    ) -> None:
        self._drop = drops_unknown(unknown)
        self._decoder, self._skip_special_tokens, self._errors = decoder, skip_special_tokens, errors
        self._begin()

    def _begin(self) -> None:
        self._position = 0
        self._first = True
        self._if_more = self._if_last = b""  # the two ways in which the latest token may end
        self._waiting: list[Uint32s] = [np.empty(0, np.uint32)]
        self._utf8 = _Utf8(EXACT)
        finishing = self._decoder.chain.finishing if self._decoder.chain.streamable else []
        self._filters = [_Strip(step) if step["type"] == "Strip" else _Replace(step) for step in finishing]

    def step(self, ids: int | Ids) -> bytes:
        """Take one id or many."""
        decoder, position = self._decoder, self._position
        packed = decoder.pack([ids] if isinstance(ids, Integral) else ids, False, position, self._drop)
        count = len(packed)
        if self._skip_special_tokens:
            packed = decoder.pack(packed, True, position)
        data = b""
        if not decoder.chain.streamable:
            decoder.check(packed, position)
            self._waiting.append(packed.copy())
        elif len(packed):
            data = self._finish(self._join(packed), final=False)
        self._position += count
        return data

    def flush(self) -> bytes:
        """End the text, and return what was held back."""
        if self._decoder.chain.streamable:
            data = self._finish(self._if_last, final=True)
        else:
            data = self._decoder.run(np.concatenate(self._waiting), self._errors).encode("utf-8", EXACT)
        self._begin()
        return data

    def _join(self, ids: Uint32s) -> bytes:
        data = b"".join((self._if_more, self._decoder.join(ids, self._position, self._first, last=False)))
        if self._decoder.chain.positional:
            is_first = self._first and len(ids) == 1
            endings = [self._decoder.token_bytes(ids.item(-1), is_first, last) for last in (False, True)]
            certain = len(commonprefix(endings))  # noqa: RUF071 - these are not paths
            self._if_more, self._if_last = (ending[certain:] for ending in endings)
        self._first = False
        return data[: len(data) - len(self._if_more)]

    def _finish(self, data: bytes, final: bool) -> bytes:
        if not self._filters:
            return data
        text = self._utf8.decode(data, final)
        for step in self._filters:
            text = step.feed(text, final)
        return text.encode("utf-8", EXACT)


class TextStream:
    """Decodes ids that come in any number of steps, to text. A character comes out once its last byte is in.

    >>> from bpe_toolkit import train_from_iterator
    >>> tokenizer = train_from_iterator(["to be"], vocab_size=258)
    >>> stream = tokenizer.decode_stream()
    >>> [stream.step(id) for id in tokenizer.encode("aé")], stream.flush()
    (['a', '', 'é'], '')
    """

    def __init__(self, decoder: Decoder, skip_special_tokens: bool = False, unknown: Unknown = "error") -> None:
        self._bytes = ByteStream(decoder, skip_special_tokens, unknown, "replace")
        self._marks_each_byte = decoder.chain.byte_fallback
        self._utf8 = _Utf8(EXACT if self._marks_each_byte else "replace")

    def step(self, ids: int | Ids) -> str:
        """Take one id or many."""
        return self._decode(self._bytes.step(ids), final=False)

    def flush(self) -> str:
        """End the text, and return what was held back: U+FFFD for a character that never ended."""
        return self._decode(self._bytes.flush(), final=True)

    def _decode(self, data: bytes, final: bool) -> str:
        text = self._utf8.decode(data, final)
        return _ESCAPED_BYTE.sub("\ufffd", text) if self._marks_each_byte else text


class _Strip:
    """Applies a Strip step to a text that comes in parts."""

    def __init__(self, step: Component) -> None:
        self._step, self._held = dict(step), ""

    def feed(self, text: str, final: bool) -> str:
        text = self._held + text
        start, stop = margins(text, self._step)
        self._step["start"] = self._step["start"] - start if start == len(text) else 0
        self._held = text[len(text) - stop :]
        return text[start : len(text) - stop]


class _Replace:
    """Applies a Replace step to a text that comes in parts."""

    def __init__(self, step: Component) -> None:
        self._old, self._new, self._held = step["pattern"]["String"], step["content"], ""

    def feed(self, text: str, final: bool) -> str:
        *parts, rest = (self._held + text).split(self._old)
        beginnings = (self._old[:length] for length in reversed(range(len(self._old))))
        self._held = "" if final else next(filter(rest.endswith, beginnings))
        return self._new.join([*parts, rest.removesuffix(self._held)])
