"""BPE on one word, for any model: merge the pair of lowest rank, leftmost on ties, until none is left.

The pairs are the leaves of a tournament tree whose root is the winner. Changing a leaf replays its matches, which has
no branch to mispredict and leaves no stale entry, so one method serves words of any length.
"""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Records
from bpe_toolkit._runtime.intrinsics import mix
from bpe_toolkit._runtime.jit import inline, kernel, signed
from bpe_toolkit.encoding.merge_table import NO_RANK, NO_TOKEN, rank_of
from bpe_toolkit.encoding.rules import DROP, REFUSE, Rules
from bpe_toolkit.model import BYTE_CHARACTERS
from bpe_toolkit.text.alphabet import UNKNOWN, read_code, read_symbol

# Why a word was not encoded. The outcome's `detail` is the position of the character, or the room needed.
UNKNOWN_CHARACTER, NO_SCRATCH = -1, -2
DROPOUT_SCALE = 1 << 32

_NO_PAIR = NO_RANK << 32  # a leaf is rank << 32 | position
_MAPPED_BYTES = np.array(list(map(ord, BYTE_CHARACTERS)))
# The symbols form a ring with one sentinel. `start` and `end` are positions in the data.
_SYMBOL = np.dtype([("id", "i4"), ("previous", "u4"), ("next", "u4"), ("start", "u4"), ("end", "u4")])
_OUTCOME = np.dtype([("detail", "i8"), ("last_rank", "i8")])


class Scratch(NamedTuple):
    symbols: Records
    tree: Int64s
    skipped: Int64s  # leaves that dropout has set aside
    outcome: Records  # one row


def new_scratch(symbols: int) -> Scratch:
    size = max(1 << symbols.bit_length(), 16)
    return Scratch(
        np.empty(size, _SYMBOL), np.empty(2 * size, np.int64), np.empty(size, np.int64), np.zeros(1, _OUTCOME)
    )


@inline
def growth(rules: Rules) -> int:
    """The most symbols that one byte can start as."""
    return 2 * rules.spelt_affixes.shape[2]


@kernel
def merge_word(rules: Rules, scratch: Scratch, data: Bytes, start: int, end: int, dropout: int, seed: int) -> int:
    """Leave the tokens of data[start:end] at the front of scratch.symbols; return their number, or a failure.

    Each merge is passed over with probability dropout / DROPOUT_SCALE, until another is made.
    """
    symbols, tree = scratch.symbols, scratch.tree
    if (end - start) * growth(rules) >= len(symbols):
        scratch.outcome[0].detail = (end - start) * growth(rules)
        return NO_SCRATCH
    count = _spell(rules, scratch, data, start, end)
    if count < 2:
        return count

    symbols[count].id, symbols[0].previous = NO_TOKEN, count
    leaves = 16
    while leaves <= count:
        leaves *= 2
    for at in range(leaves):
        tree[leaves + at] = _NO_PAIR
    for at in range(count - 1):
        tree[leaves + at] = _leaf(rules, symbols, at, at + 1)
    for node in range(leaves - 1, 0, -1):
        tree[node] = min(tree[2 * node], tree[2 * node + 1])

    skipped = 0
    while tree[1] < _NO_PAIR:
        winner = tree[1]
        at = winner & 0xFFFFFFFF
        if dropout:
            seed += 0x1E3779B97F4A7C15
            if mix(seed, seed ^ 0x2D358DCCAA6C78A5) & (DROPOUT_SCALE - 1) < dropout:
                scratch.skipped[skipped] = winner
                skipped += 1
                _replay(tree, leaves + at, _NO_PAIR)
                continue
            while skipped:
                skipped -= 1
                _replay(tree, leaves + (scratch.skipped[skipped] & 0xFFFFFFFF), scratch.skipped[skipped])
        symbol = symbols[at]
        absorbed = signed(symbol.next)
        before, after = signed(symbol.previous), signed(symbols[absorbed].next)
        symbol.id, symbol.next, symbol.end = rules.merges.merged[winner >> 32], after, symbols[absorbed].end
        symbols[after].previous = at
        leaf_before, leaf = _leaf(rules, symbols, before, at), _leaf(rules, symbols, at, after)
        _replay(tree, leaves + absorbed, _NO_PAIR)
        _replay(tree, leaves + before, leaf_before)
        _replay(tree, leaves + at, leaf)
        scratch.outcome[0].last_rank = winner >> 32

    tokens = at = 0
    while at < count:
        symbols[tokens] = symbols[at]
        tokens, at = tokens + 1, signed(symbols[at].next)
    return tokens


@inline
def _leaf(rules: Rules, symbols: Records, at: int, after: int) -> int:
    return rank_of(rules.merges, symbols[at].id, symbols[after].id) << 32 | at


@inline
def _replay(tree: Int64s, node: int, value: int) -> None:
    tree[node] = value
    while node > 1:
        value = min(value, tree[node ^ 1])
        node >>= 1
        tree[node] = value


@inline
def _spell(rules: Rules, scratch: Scratch, data: Bytes, start: int, end: int) -> int:
    """Write the symbols that the word starts as; return their number, or UNKNOWN_CHARACTER."""
    symbols = scratch.symbols
    count, at, unknown_until = 0, start, -1
    while at < end:
        token, after = read_symbol(rules.alphabet, data, at, start, end)
        if token != UNKNOWN:
            count, at = _append(symbols, count, token, at, after), after
            continue
        spelt = _spell_bytes(rules, symbols, count, data, at, start, end)
        if spelt:
            count = spelt
        elif rules.unk == REFUSE:
            scratch.outcome[0].detail = at
            return UNKNOWN_CHARACTER
        elif rules.unk != DROP:
            if rules.fuse_unk and unknown_until == at:
                symbols[count - 1].end = after
            else:
                count = _append(symbols, count, rules.unk, at, after)
            unknown_until = after
        at = after
    return count


@inline
def _spell_bytes(rules: Rules, symbols: Records, count: int, data: Bytes, at: int, start: int, end: int) -> int:
    """Byte fallback: append the character, affixes and all, as <0xNN> tokens. Return 0 if one is missing."""
    code, form, after = read_code(rules.alphabet.utf8, data, at, start, end)
    affixes = rules.spelt_affixes[form]
    mapped = _MAPPED_BYTES[code & 0xFF]  # under ByteLevel the character is the one that stands for the byte
    own = after - at if rules.alphabet.utf8 else 1 + (mapped >= 0x80)
    for place in range(-affixes[0, 0], own + affixes[1, 0]):
        if place < 0:
            byte = affixes[0, 1 + affixes[0, 0] + place]
        elif place >= own:
            byte = affixes[1, 1 + place - own]
        elif rules.alphabet.utf8 or own == 1:
            byte = data[at + place]
        else:
            byte = 0x80 | mapped & 0x3F if place else 0xC0 | mapped >> 6
        if rules.fallback[byte] == UNKNOWN:
            return 0
        count = _append(symbols, count, rules.fallback[byte], at, after)
    return count


@inline
def _append(symbols: Records, count: int, token: int, start: int, end: int) -> int:
    symbol = symbols[count]
    symbol.id, symbol.previous, symbol.next, symbol.start, symbol.end = token, count - 1, count + 1, start, end
    return count + 1
