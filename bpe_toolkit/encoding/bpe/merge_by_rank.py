"""BPE for any word of any model: merge the pair of lowest rank, leftmost on ties, until none is left.

The pairs are the leaves of a tournament tree, in which each node holds the least of its sixteen children. Changing a
leaf updates the nodes above it, so nothing goes stale as it does in a heap. This is the method for what the quicker
ones in short_words.py and backtracking.py leave: long words, unknown characters, dropout and spans.
"""

from typing import Annotated, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Records
from bpe_toolkit._runtime.intrinsics import least_of_16, mix
from bpe_toolkit._runtime.kernels import inline, signed, subroutine
from bpe_toolkit.encoding.bpe.merge_table import NO_RANK, NO_TOKEN, first_rank_of, rank_of
from bpe_toolkit.encoding.bpe.rules import DROP, REFUSE, WordRules
from bpe_toolkit.model import BYTE_CHARACTERS
from bpe_toolkit.text.alphabet import UNKNOWN, read_code, read_symbol

# Why a word was not encoded. The outcome's `detail` is the position of the character, or the room needed.
UNKNOWN_CHARACTER, NO_SCRATCH = -1, -2
DROPOUT_SCALE = 1 << 32

_FAN_OUT = 16
_NO_PAIR = NO_RANK << 32  # a leaf is rank << 32 | its left symbol
_SYMBOL_MASK = 0xFFFFFFFF
_SEED_STEP, _SEED_KEY = 0x1E3779B97F4A7C15, 0x2D358DCCAA6C78A5  # arbitrary bits, for dropout's random numbers
_MAPPED_BYTES = np.array(list(map(ord, BYTE_CHARACTERS)))
# A word's symbols form a ring with one sentinel. `start` and `end` are positions in the data.
_SYMBOL = np.dtype([("id", "i4"), ("previous", "u4"), ("next", "u4"), ("start", "u4"), ("end", "u4")])
_OUTCOME = np.dtype([("detail", "i8"), ("last_rank", "i8")])


class MergeScratch(NamedTuple):
    """One thread's scratch for merging a word: its symbols, and the tree of its pairs."""

    symbols: Annotated[Records, _SYMBOL]
    # [inner nodes | a leaf per symbol | unused], in groups of sixteen. The least of group g is node g - 1, and that of
    # group 0 is the best pair.
    tree: Int64s
    skipped: Int64s  # the leaves that dropout has set aside
    outcome: Annotated[Records, _OUTCOME]  # one row


def new_merge_scratch(symbols: int) -> MergeScratch:
    """Room for a word of so many symbols."""
    size = 1 << _tree_size(symbols).bit_length()
    tree, skipped = np.empty((2, size), np.int64)
    return MergeScratch(np.empty(size, _SYMBOL), tree, skipped, np.zeros(1, _OUTCOME))


@inline
def growth(rules: WordRules) -> int:
    """The most symbols that one byte can start as."""
    return 2 * rules.affix_bytes.shape[2]


@subroutine
def merge_word(
    rules: WordRules, scratch: MergeScratch, data: Bytes, start: int, end: int, dropout: int, seed: int
) -> int:
    """Leave the tokens of data[start:end] at the front of scratch.symbols; return their number, or a failure.

    Each merge is passed over with probability dropout / DROPOUT_SCALE, until another is made.
    """
    symbols, tree, skipped = scratch.symbols, scratch.tree, 0
    if _tree_size((end - start) * growth(rules)) > len(tree):
        scratch.outcome[0].detail = (end - start) * growth(rules)
        return NO_SCRATCH
    count = _to_symbols(rules, scratch, data, start, end)
    if count < 0:
        return count
    inner = _build_tree(rules, scratch, count)
    while True:
        best = least_of_16(tree, 0)
        if best >= _NO_PAIR:
            break
        if dropout:
            seed += _SEED_STEP
            if mix(seed, seed ^ _SEED_KEY) & (DROPOUT_SCALE - 1) < dropout:
                scratch.skipped[skipped] = best
                skipped += 1
                _set_leaf(tree, inner, best & _SYMBOL_MASK, _NO_PAIR)
                continue
            while skipped:
                skipped -= 1
                _set_leaf(tree, inner, scratch.skipped[skipped] & _SYMBOL_MASK, scratch.skipped[skipped])
        _join(rules, scratch, inner, best)
        scratch.outcome[0].last_rank = best >> 32

    tokens = at = 0
    while at < count:
        symbols[tokens] = symbols[at]
        tokens, at = tokens + 1, signed(symbols[at].next)
    return tokens


@inline
def _tree_size(symbols: int) -> int:
    return _FAN_OUT * (_inner_nodes(symbols) + 1)


@inline
def _inner_nodes(symbols: int) -> int:
    """Each takes the place of one leaf and adds sixteen. The sentinel needs a leaf too."""
    return max(symbols - 1, 0) // (_FAN_OUT - 1)


@inline
def _build_tree(rules: WordRules, scratch: MergeScratch, count: int) -> int:
    """Close the ring of so many symbols, and rank their pairs. Returns the number of inner nodes."""
    symbols, tree, inner = scratch.symbols, scratch.tree, _inner_nodes(count)
    symbols[count].id, symbols[0].previous = NO_TOKEN, count
    for child in range(_FAN_OUT):  # only the last group can have unused leaves
        tree[_FAN_OUT * inner + child] = _NO_PAIR
    for at in range(count - 1):
        tree[inner + at] = first_rank_of(rules.merges, symbols[at].id, symbols[at + 1].id) << 32 | at
    for node in range(inner - 1, -1, -1):
        tree[node] = least_of_16(tree, _FAN_OUT * (node + 1))
    return inner


@inline
def _join(rules: WordRules, scratch: MergeScratch, inner: int, best: int) -> None:
    """Make the best pair one symbol, and rank the two pairs that it is now in."""
    symbols, at = scratch.symbols, best & _SYMBOL_MASK
    symbol, absorbed = symbols[at], signed(symbols[at].next)
    before, after = signed(symbol.previous), signed(symbols[absorbed].next)
    symbol.id, symbol.next, symbol.end = rules.merges.merged[best >> 32], after, symbols[absorbed].end
    symbols[after].previous = at
    left = rank_of(rules.merges, symbols[before].id, symbol.id)
    right = rank_of(rules.merges, symbol.id, symbols[after].id)
    _set_leaf(scratch.tree, inner, absorbed, _NO_PAIR)
    _set_leaf(scratch.tree, inner, before, left << 32 | before)
    _set_leaf(scratch.tree, inner, at, right << 32 | at)


@inline
def _set_leaf(tree: Int64s, inner: int, symbol: int, leaf: int) -> None:
    """Change a symbol's leaf, and the nodes above it."""
    node = inner + symbol
    tree[node] = leaf
    while node >= _FAN_OUT:
        node = node // _FAN_OUT - 1
        tree[node] = least_of_16(tree, _FAN_OUT * (node + 1))


@inline
def _to_symbols(rules: WordRules, scratch: MergeScratch, data: Bytes, start: int, end: int) -> int:
    """Write the symbols that the word starts as; return their number, or UNKNOWN_CHARACTER."""
    symbols = scratch.symbols
    cursor, at, unknown_until = 0, start, -1
    while at < end:
        token, after = read_symbol(rules.alphabet, data, at, start, end)
        if token != UNKNOWN:
            cursor, at = _append(symbols, cursor, token, at, after), after
            continue
        after_bytes = _fall_back_to_bytes(rules, symbols, cursor, data, at, start, end)
        if after_bytes:
            cursor = after_bytes
        elif rules.unk == REFUSE:
            scratch.outcome[0].detail = at
            return UNKNOWN_CHARACTER
        elif rules.unk != DROP:
            if rules.fuse_unk and unknown_until == at:
                symbols[cursor - 1].end = after
            else:
                cursor = _append(symbols, cursor, rules.unk, at, after)
            unknown_until = after
        at = after
    return cursor


@inline
def _fall_back_to_bytes(
    rules: WordRules, symbols: Records, cursor: int, data: Bytes, at: int, start: int, end: int
) -> int:
    """Byte fallback: append the character, affixes and all, as <0xNN> tokens. Return 0 if one is missing."""
    code, form, after = read_code(rules.alphabet.utf8, data, at, start, end)
    affixes = rules.affix_bytes[form]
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
        cursor = _append(symbols, cursor, rules.fallback[byte], at, after)
    return cursor


@inline
def _append(symbols: Records, cursor: int, token: int, start: int, end: int) -> int:
    symbol = symbols[cursor]
    symbol.id, symbol.previous, symbol.next, symbol.start, symbol.end = token, cursor - 1, cursor + 1, start, end
    return cursor + 1
