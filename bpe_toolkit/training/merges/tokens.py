"""The growing vocabulary, as kernels see it.

Kernels know no strings, yet a merge may make a token that exists, such as a special one. So each symbol carries a
fingerprint of its text, and a merge whose fingerprint is taken is left for Python to check.
"""

from typing import Annotated, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int32s, Int64s, Integers, Matrix, Records
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.training.merges.pair_index import home, new_salt

# A fingerprint is the text's UTF-8 read as one number, modulo this prime.
_MODULUS = 2_147_483_629
_FREE = -1
# `length` counts starting symbols. `scale` is 256 to the power of the text's size without its prefix.
_SYMBOL = np.dtype([("length", "i8"), ("fingerprint", "i8"), ("scale", "i8")])
_STATE = np.dtype([("next_symbol", "i8"), ("merges", "i8"), ("max_length", "i8"), ("prefix_fingerprint", "i8")])


class Tokens(NamedTuple):
    """The vocabulary and the merges so far, as the learner's kernels read and extend them."""

    symbols: Annotated[Records, _SYMBOL]
    fingerprints: Int32s  # of all tokens, as a hash set
    merges: Matrix[Int32s]  # rows of left, right and merged symbols
    state: Annotated[Records, _STATE]  # one row
    salt: int


def new_tokens(
    vocab: dict[str, int], lengths: Integers | int, first_id: int, capacity: int, max_length: int, prefix: str
) -> Tokens:
    """`vocab` holds the tokens so far, `lengths` is by id, and new tokens get ids from `first_id` on."""
    texts, prefix_bytes = [token.encode() for token in vocab], prefix.encode()
    known = np.fromiter(vocab.values(), np.int64, len(vocab)) + 1
    symbols = np.zeros(capacity, _SYMBOL)
    symbols["length"][1 : first_id + 1] = lengths
    symbols["fingerprint"][known] = [int.from_bytes(text) % _MODULUS for text in texts]
    symbols["scale"][known] = [pow(256, len(text) - len(prefix_bytes), _MODULUS) for text in texts]
    fingerprints = np.full(2 << capacity.bit_length(), _FREE, np.int32)
    state = np.array([(first_id + 1, 0, max_length, int.from_bytes(prefix_bytes) % _MODULUS)], _STATE)
    tokens = Tokens(symbols, fingerprints, np.empty((capacity, 3), np.int32), state, new_salt())
    _add_fingerprints(tokens, symbols["fingerprint"][known])
    return tokens


@inline
def fits(tokens: Tokens, left: int, right: int) -> bool:
    """Whether the pair would make a token that is short enough."""
    return tokens.symbols[left].length + tokens.symbols[right].length <= tokens.state[0].max_length


@inline
def may_exist(tokens: Tokens, left: int, right: int) -> bool:
    """Whether some token has the fingerprint of the one that this pair would make."""
    return tokens.fingerprints[_place(tokens, _fingerprint(tokens, left, right))] != _FREE


@inline
def _place(tokens: Tokens, fingerprint: int) -> int:
    """Where a fingerprint is in the set, or else the free place where it belongs."""
    fingerprints, at = tokens.fingerprints, home(tokens.fingerprints, tokens.salt, fingerprint)
    while fingerprints[at] != fingerprint and fingerprints[at] != _FREE:
        at = (at + 1) & (len(fingerprints) - 1)
    return at


@kernel
def _add_fingerprints(tokens: Tokens, new: Int64s) -> None:
    for number in range(len(new)):
        tokens.fingerprints[_place(tokens, new[number])] = new[number]


@inline
def _fingerprint(tokens: Tokens, left: int, right: int) -> int:
    """That of left's text followed by right's, less right's prefix."""
    head = tokens.symbols[left].fingerprint - tokens.state[0].prefix_fingerprint + _MODULUS
    return (head * tokens.symbols[right].scale + tokens.symbols[right].fingerprint) % _MODULUS


@inline
def add_merge(tokens: Tokens, left: int, right: int, merged: int) -> None:
    """Record a merge, and the token that it makes."""
    state, symbol = tokens.state[0], tokens.symbols[merged]
    symbol.length = tokens.symbols[left].length + tokens.symbols[right].length
    symbol.fingerprint = _fingerprint(tokens, left, right)
    symbol.scale = tokens.symbols[left].scale * tokens.symbols[right].scale % _MODULUS
    tokens.fingerprints[_place(tokens, symbol.fingerprint)] = symbol.fingerprint
    tokens.merges[state.merges, 0], tokens.merges[state.merges, 1], tokens.merges[state.merges, 2] = left, right, merged
    state.merges += 1
    state.next_symbol = max(state.next_symbol, merged + 1)
