"""The tokens as the bytes that they match in a word."""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Int64s, padded, starts_of
from bpe_toolkit.model import BYTE_CHARACTERS, FALLBACK_TOKENS, Model

_IRREGULAR = -(1 << 31)


class TokenTexts(NamedTuple):
    """The bytes that each token matches: those of ids[i] are data[starts[i] : ends[i]], if a word can hold it."""

    ids: Int32s
    data: Bytes
    starts: Int64s
    ends: Int64s


def token_texts(model: Model, raw_bytes: bool) -> TokenTexts:
    ids = np.fromiter(model.vocab.values(), np.int32, len(model.vocab))
    if raw_bytes:
        bounds = starts_of(model.vocab)
        byte_of = np.full(ord(max(BYTE_CHARACTERS)) + 2, -1, np.int16)
        byte_of[list(map(ord, BYTE_CHARACTERS))] = range(256)
        codes = byte_of.take(np.frombuffer("".join(model.vocab).encode("utf-32-le"), np.uint32), mode="clip")
        usable = np.diff(bounds) > 0
        usable[np.searchsorted(bounds, np.flatnonzero(codes < 0), "right") - 1] = False
        data = padded(codes.astype(np.uint8).data)
    else:
        encoded = list(map(str.encode, model.vocab))
        bounds = starts_of(encoded)
        usable, data = np.diff(bounds) > 0, padded(*encoded)
    return TokenTexts(ids[usable], data, bounds[:-1][usable], bounds[1:][usable])


def token_lengths(model: Model, texts: TokenTexts) -> Int64s:
    """By id, how many bytes of a word a token covers. Where that varies, as for unk, a hugely negative number."""
    lengths = np.full(model.id_limit, _IRREGULAR, np.int64)
    lengths[texts.ids] = texts.ends - texts.starts
    for affix, has in ((model.continuing_subword_prefix, str.startswith), (model.end_of_word_suffix, str.endswith)):
        if affix:
            lengths[[id_ for token, id_ in model.vocab.items() if has(token, affix)]] -= len(affix.encode())
    if model.byte_fallback:
        lengths[[model.vocab[token] for token in FALLBACK_TOKENS if token in model.vocab]] = 1
    if model.unk_token in model.vocab:
        lengths[model.vocab[model.unk_token]] = _IRREGULAR
    return lengths
