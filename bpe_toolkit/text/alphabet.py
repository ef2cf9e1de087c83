"""From the characters of a word to the tokens that it starts as."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int32s, Matrix, Unsigned
from bpe_toolkit._runtime.kernels import inline, signed
from bpe_toolkit.model import CHARACTER_BYTES, Model

UNKNOWN = -1
# The forms of a character, as bits: it takes the prefix unless it is first, and the suffix if it is last.
CONTINUES, ENDS = 1, 2
FORMS = 4


class Alphabet(NamedTuple):
    """The table from a character to the id of its token."""

    ids: Matrix[Int32s]  # by form and code; the last column is UNKNOWN, and stands for all higher codes
    form_mask: int  # the forms that this model tells apart
    utf8: bool  # whether a code is a UTF-8 character, rather than one element of the data


def form_mask(model: Model) -> int:
    """The forms that the model tells apart."""
    return (CONTINUES if model.continuing_subword_prefix else 0) | (ENDS if model.end_of_word_suffix else 0)


def affixes(model: Model, form: int) -> tuple[str, str]:
    """The prefix and suffix of a character in this form."""
    prefix, suffix = model.continuing_subword_prefix or "", model.end_of_word_suffix or ""
    return prefix if form & CONTINUES else "", suffix if form & ENDS else ""


def alphabet_of(model: Model, vocab: Mapping[str, int], raw_bytes: bool) -> Alphabet:
    """The tokens of `vocab` that are one character, with the model's affixes."""
    mask = form_mask(model)
    entries = []
    for form in range(mask + 1):
        prefix, suffix = affixes(model, form)
        if raw_bytes:
            codes = CHARACTER_BYTES
        else:
            length = len(prefix) + 1 + len(suffix)
            codes = {token[len(prefix)]: ord(token[len(prefix)]) for token in vocab if len(token) == length}
        entries += [(form, code, vocab.get(prefix + character + suffix, UNKNOWN)) for character, code in codes.items()]
    forms, columns, tokens = np.array(entries, np.int64).reshape(-1, 3).T
    ids = np.full((mask + 1, columns.max(initial=255) + 2), UNKNOWN, np.int32)
    ids[forms, columns] = tokens
    return Alphabet(ids, mask, not raw_bytes)


def ids_as_alphabet(id_limit: int) -> Alphabet:
    """The alphabet of words that are already ids: each stands for itself."""
    return Alphabet(np.append(np.arange(id_limit), UNKNOWN).astype(np.int32)[None], 0, False)


@inline
def read_code(utf8: bool, data: Unsigned, at: int, start: int, end: int) -> tuple[int, int, int]:
    """The code (under 2**21) and form of the character at data[at] in a word, and where the next begins."""
    code, after = signed(data[at]), at + 1
    if utf8 and code >= 0xC0:
        length = 2 + (code >= 0xE0) + (code >= 0xF0)
        code &= 0x7F >> length
        while after < min(at + length, end):
            code = code << 6 | signed(data[after]) & 0x3F
            after += 1
    return code, CONTINUES * (at > start) | ENDS * (after == end), after


@inline
def read_symbol(alphabet: Alphabet, data: Unsigned, at: int, start: int, end: int) -> tuple[int, int]:
    """The id, or UNKNOWN, of the character at data[at] in a word, and where the next begins."""
    code, form, after = read_code(alphabet.utf8, data, at, start, end)
    return alphabet.ids[form & alphabet.form_mask, min(code, alphabet.ids.shape[1] - 1)], after
