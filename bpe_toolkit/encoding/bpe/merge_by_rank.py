"""BPE for any model: merge a word's pair of lowest rank, leftmost on ties, until none is left.

The pairs are the leaves of a tournament tree, in which each node holds the least of its sixteen children; most words
need only the root. Changing a leaf updates the nodes above it, so nothing goes stale as in a heap, and one method
serves words of any length.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Records, Unsigned
from bpe_toolkit._runtime.intrinsics import least_of_16, mix, prefetch
from bpe_toolkit._runtime.kernels import inline, signed, subroutine
from bpe_toolkit.encoding.bpe.merge_table import NO_RANK, NO_TOKEN, first_rank_of, place_of_pair, rank_of
from bpe_toolkit.encoding.bpe.rules import DROP, REFUSE, Rules
from bpe_toolkit.model import BYTE_CHARACTERS
from bpe_toolkit.text.alphabet import UNKNOWN, read_code, read_symbol

# Why a word was not encoded. The outcome's `detail` is the position of the character, or the room needed.
UNKNOWN_CHARACTER, NO_SCRATCH = -1, -2
DROPOUT_SCALE = 1 << 32

_FAN_OUT = 16
_NO_PAIR = NO_RANK << 32  # a leaf is rank << 32 | its left symbol
_MAPPED_BYTES = np.array(list(map(ord, BYTE_CHARACTERS)))
# A word's symbols form a ring with one sentinel. `start` and `end` are positions in the data.
_SYMBOL = np.dtype([("id", "i4"), ("previous", "u4"), ("next", "u4"), ("start", "u4"), ("end", "u4")])
# A word's symbols and its tree both begin at `first`. The tree is [inner nodes | a leaf per symbol | unused], in groups
# of sixteen. The least of group g is node g - 1, and that of group 0 is the `best` pair.
_WORD = np.dtype([("first", "i8"), ("sentinel", "i8"), ("inner", "i8"), ("best", "i8")])
_OUTCOME = np.dtype([("detail", "i8"), ("last_rank", "i8")])


class MergeScratch(NamedTuple):
    """The words that one thread is merging."""

    symbols: Annotated[Records, _SYMBOL]
    tree: Int64s
    words: Annotated[Records, _WORD]
    waiting: Int64s  # the words that have merges to come, or the leaves that dropout has set aside
    outcome: Annotated[Records, _OUTCOME]  # one row


def new_merge_scratch(symbols: int) -> MergeScratch:
    """Room for a word of so many symbols, or for many short ones."""
    size = 1 << _room(symbols).bit_length()
    tree, waiting = np.empty((2, size), np.int64)
    words = np.empty(size // _FAN_OUT + 1, _WORD)
    return MergeScratch(np.empty(size, _SYMBOL), tree, words, waiting, np.zeros(1, _OUTCOME))


@inline
def growth(rules: Rules) -> int:
    """The most symbols that one byte can start as."""
    return 2 * rules.affix_bytes.shape[2]


@subroutine
def add_word(rules: Rules, scratch: MergeScratch, number: int, data: Bytes, start: int, end: int) -> int:
    """Put data[start:end] in the scratch, after `number` other words. Return zero, or a failure."""
    symbols, tree, word = scratch.symbols, scratch.tree, scratch.words[number]
    first = scratch.words[number - 1].first + _FAN_OUT * (scratch.words[number - 1].inner + 1) if number else 0
    if first + _room((end - start) * growth(rules)) > len(tree):
        scratch.outcome[0].detail = (end - start) * growth(rules)
        return NO_SCRATCH
    sentinel = _to_symbols(rules, scratch, first, data, start, end)
    if sentinel < 0:
        return sentinel
    symbols[sentinel].id, symbols[first].previous = NO_TOKEN, sentinel
    inner = _inner_nodes(sentinel - first)
    word.first, word.sentinel, word.inner = first, sentinel, inner
    for child in range(_FAN_OUT):  # only the last group can have unused leaves
        tree[first + _FAN_OUT * inner + child] = _NO_PAIR
    for at in range(first, sentinel - 1):  # `at` includes `first`
        tree[inner + at] = first_rank_of(rules.merges, symbols[at].id, symbols[at + 1].id) << 32 | at
    for node in range(inner - 1, -1, -1):
        tree[first + node] = least_of_16(tree, first + _FAN_OUT * (node + 1))
    return 0


@subroutine
def merge_words(rules: Rules, scratch: MergeScratch, count: int) -> None:
    """Merge the added words in rounds, so that the memory for one word's next step arrives during the others' turns."""
    words, waiting, merges = scratch.words, scratch.waiting, rules.merges
    for number in range(count):
        waiting[number] = number
    while count:
        left = 0
        for turn in range(count):
            waiting[left] = waiting[turn]
            word = words[waiting[turn]]
            word.best = least_of_16(scratch.tree, word.first)
            prefetch(merges.merged, word.best >> 32)
            left += word.best < _NO_PAIR
        count = left
        for turn in range(count):
            symbol = _join(rules, scratch, words[waiting[turn]])
            prefetch(merges.slots, place_of_pair(merges, scratch.symbols[symbol.previous].id, symbol.id))
            prefetch(merges.slots, place_of_pair(merges, symbol.id, scratch.symbols[symbol.next].id))
        for turn in range(count):
            _rank_neighbours(rules, scratch, words[waiting[turn]])


@subroutine
def merge_word(rules: Rules, scratch: MergeScratch, data: Bytes, start: int, end: int, dropout: int, seed: int) -> int:
    """Leave the tokens of data[start:end] at the front of scratch.symbols; return their number, or a failure.

    Each merge is passed over with probability dropout / DROPOUT_SCALE, until another is made.
    """
    failure = add_word(rules, scratch, 0, data, start, end)
    if failure:
        return failure
    symbols, tree, word, skipped = scratch.symbols, scratch.tree, scratch.words[0], 0
    while True:
        word.best = best = least_of_16(tree, 0)
        if best >= _NO_PAIR:
            break
        if dropout:
            seed += 0x1E3779B97F4A7C15
            if mix(seed, seed ^ 0x2D358DCCAA6C78A5) & (DROPOUT_SCALE - 1) < dropout:
                scratch.waiting[skipped] = best
                skipped += 1
                _set_leaf(tree, word, best & 0xFFFFFFFF, _NO_PAIR)
                continue
            while skipped:
                skipped -= 1
                _set_leaf(tree, word, scratch.waiting[skipped] & 0xFFFFFFFF, scratch.waiting[skipped])
        _join(rules, scratch, word)
        _rank_neighbours(rules, scratch, word)
        scratch.outcome[0].last_rank = best >> 32

    tokens = at = 0
    while at < word.sentinel:
        symbols[tokens] = symbols[at]
        tokens, at = tokens + 1, signed(symbols[at].next)
    return tokens


@inline
def write_ids(scratch: MergeScratch, number: int, ids: Unsigned, cursor: int) -> int:
    """Write a merged word's ids from the cursor on, and return where they end."""
    at = scratch.words[number].first
    while at < scratch.words[number].sentinel:
        ids[cursor] = scratch.symbols[at].id
        cursor, at = cursor + 1, signed(scratch.symbols[at].next)
    return cursor


@inline
def _room(symbols: int) -> int:
    return _FAN_OUT * (_inner_nodes(symbols) + 1)


@inline
def _inner_nodes(symbols: int) -> int:
    """Each takes the place of one leaf and adds sixteen. The sentinel needs a leaf too."""
    return max(symbols - 1, 0) // (_FAN_OUT - 1)


@inline
def _join(rules: Rules, scratch: MergeScratch, word: Any) -> Any:
    """Make the best pair one symbol, and return that."""
    symbols, at = scratch.symbols, word.best & 0xFFFFFFFF
    symbol = symbols[at]
    absorbed = symbols[symbol.next]
    _set_leaf(scratch.tree, word, signed(symbol.next), _NO_PAIR)
    symbol.id, symbol.next, symbol.end = rules.merges.merged[word.best >> 32], absorbed.next, absorbed.end
    symbols[symbol.next].previous = at
    return symbol


@inline
def _rank_neighbours(rules: Rules, scratch: MergeScratch, word: Any) -> None:
    """Set the leaves of the two pairs that the joined symbol is in."""
    symbols, at = scratch.symbols, word.best & 0xFFFFFFFF
    before, after = signed(symbols[at].previous), signed(symbols[at].next)
    leaf_before, leaf = _leaf(rules, symbols, before, at), _leaf(rules, symbols, at, after)
    _set_leaf(scratch.tree, word, before, leaf_before)
    _set_leaf(scratch.tree, word, at, leaf)


@inline
def _leaf(rules: Rules, symbols: Records, at: int, after: int) -> int:
    return rank_of(rules.merges, symbols[at].id, symbols[after].id) << 32 | at


@inline
def _set_leaf(tree: Int64s, word: Any, symbol: int, leaf: int) -> None:
    """Change a symbol's leaf, and the nodes above it."""
    first, node = word.first, word.inner + symbol - word.first
    tree[first + node] = leaf
    while node >= _FAN_OUT:
        node = node // _FAN_OUT - 1
        tree[first + node] = least_of_16(tree, first + _FAN_OUT * (node + 1))


@inline
def _to_symbols(rules: Rules, scratch: MergeScratch, cursor: int, data: Bytes, start: int, end: int) -> int:
    """Write the symbols that the word starts as, from the cursor on; return where they end, or UNKNOWN_CHARACTER."""
    symbols = scratch.symbols
    at, unknown_until = start, -1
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
def _fall_back_to_bytes(rules: Rules, symbols: Records, cursor: int, data: Bytes, at: int, start: int, end: int) -> int:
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
