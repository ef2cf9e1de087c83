"""A model's rules for one word, as the tables that kernels read."""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Cube, Int32s
from bpe_toolkit.encoding.bpe.merge_table import MergeTable, merge_table
from bpe_toolkit.encoding.bpe.token_texts import TokenTexts
from bpe_toolkit.model import FALLBACK_TOKENS, Model
from bpe_toolkit.text.alphabet import FORMS, UNKNOWN, Alphabet, affixes, alphabet_of, form_mask

# What an unknown character becomes when there is no unk token.
REFUSE, DROP = -1, -2


class WordRules(NamedTuple):
    """The tables by which a word's characters become symbols, and those merge."""

    alphabet: Alphabet
    merges: MergeTable
    joinable: Bools  # by 256 * byte + next byte. Where False, no token spans the two: a *split point*
    fallback: Int32s  # by byte: the id of <0xNN>, or UNKNOWN
    affix_bytes: Cube[Int32s]  # by form and side: an affix as a count and so many bytes, for byte fallback
    unk: int  # an id, REFUSE or DROP
    fuse_unk: bool


def rules_of(model: Model, texts: TokenTexts, raw_bytes: bool, drop_unknown: bool) -> WordRules:
    alphabet = alphabet_of(model, model.vocab, raw_bytes)
    fallback_vocab = model.vocab if model.byte_fallback else {}
    fallback = np.array([fallback_vocab.get(token, UNKNOWN) for token in FALLBACK_TOKENS], np.int32)
    encoded = [affix.encode() for form in range(FORMS) for affix in affixes(model, form)]
    width = max(map(len, encoded))
    affix_bytes = np.array([[len(text), *text.ljust(width)] for text in encoded], np.int32).reshape(FORMS, 2, -1)
    unk = model.vocab.get(model.unk_token, REFUSE) if model.unk_token is not None else REFUSE
    unk = DROP if unk == REFUSE and drop_unknown else unk

    all_known = (fallback != UNKNOWN).all() or (raw_bytes and (alphabet.ids[0, :256] != UNKNOWN).all())
    neighbours_interact = not all_known and (unk == DROP or model.fuse_unk)
    if form_mask(model) or neighbours_interact or np.isin(model.merges[:, :2], [unk, *fallback], kind="table").any():
        joinable = np.ones(1 << 16, np.bool_)
    else:
        joinable = _joinable(model, texts, raw_bytes)
    return WordRules(alphabet, merge_table(model.merges), joinable, fallback, affix_bytes, unk, model.fuse_unk)


def _joinable(model: Model, texts: TokenTexts, raw_bytes: bool) -> Bools:
    first, last = np.zeros((2, model.id_limit), np.uint8)
    first[texts.ids], last[texts.ids] = texts.data[texts.starts], texts.data[texts.ends - 1]
    joinable = np.zeros((256, 256), np.bool_)
    joinable[last[model.merges[:, 0]], first[model.merges[:, 1]]] = True
    joinable[:, 0x80:0xC0] |= not raw_bytes  # inside a character
    return joinable.ravel()
