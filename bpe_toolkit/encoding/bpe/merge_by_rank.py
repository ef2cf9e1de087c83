"""BPE for any model: merge a word's pair of lowest rank, leftmost on ties, until none is left.

The pairs are the leaves of a tournament tree with sixteen players to a match, so most words need only the final.
Changing a leaf replays its matches, which leaves no stale entry, so one method serves words of any length.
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

_PLAYERS = 16
_NO_PAIR = NO_RANK << 32  # a leaf is rank << 32 | its left symbol
_MAPPED_BYTES = np.array(list(map(ord, BYTE_CHARACTERS)))
# A word's symbols form a ring with one sentinel. `start` and `end` are positions in the data.
_SYMBOL = np.dtype([("id", "i4"), ("previous", "u4"), ("next", "u4"), ("start", "u4"), ("end", "u4")])
# A word's symbols and its tree both begin at `first`. The tree is [inner nodes | a leaf per symbol | vacancies], in
# matches of sixteen. The first is the final; the winner of match m goes on to node m - 1.
_ENTRY = np.dtype([("first", "i8"), ("sentinel", "i8"), ("inner", "i8"), ("winner", "i8")])
_OUTCOME = np.dtype([("detail", "i8"), ("last_rank", "i8")])


class Scratch(NamedTuple):
    symbols: Annotated[Records, _SYMBOL]
    tree: Int64s
    entries: Annotated[Records, _ENTRY]  # the words at hand
    waiting: Int64s  # the entries that have merges to come, or the leaves that dropout has set aside
    outcome: Annotated[Records, _OUTCOME]  # one row


def new_scratch(symbols: int) -> Scratch:
    """Room for a word of so many symbols, or for many short ones."""
    size = 1 << _room(symbols).bit_length()
    tree, waiting = np.empty((2, size), np.int64)
    entries = np.empty(size // _PLAYERS + 1, _ENTRY)
    return Scratch(np.empty(size, _SYMBOL), tree, entries, waiting, np.zeros(1, _OUTCOME))


@inline
def growth(rules: Rules) -> int:
    """The most symbols that one byte can start as."""
    return 2 * rules.spelt_affixes.shape[2]


@subroutine
def enter(rules: Rules, scratch: Scratch, number: int, data: Bytes, start: int, end: int) -> int:
    """Make data[start:end] the entry of this number, after those before it. Return zero, or a failure."""
    symbols, tree, entry = scratch.symbols, scratch.tree, scratch.entries[number]
    first = scratch.entries[number - 1].first + _PLAYERS * (scratch.entries[number - 1].inner + 1) if number else 0
    if first + _room((end - start) * growth(rules)) > len(tree):
        scratch.outcome[0].detail = (end - start) * growth(rules)
        return NO_SCRATCH
    sentinel = _spell(rules, scratch, first, data, start, end)
    if sentinel < 0:
        return sentinel
    symbols[sentinel].id, symbols[first].previous = NO_TOKEN, sentinel
    inner = _inner_nodes(sentinel - first)
    entry.first, entry.sentinel, entry.inner = first, sentinel, inner
    for player in range(_PLAYERS):  # only the last match can have vacancies
        tree[first + _PLAYERS * inner + player] = _NO_PAIR
    for at in range(first, sentinel - 1):  # `at` includes `first`
        tree[inner + at] = first_rank_of(rules.merges, symbols[at].id, symbols[at + 1].id) << 32 | at
    for node in range(inner - 1, -1, -1):
        tree[first + node] = least_of_16(tree, first + _PLAYERS * (node + 1))
    return 0


@subroutine
def merge_entries(rules: Rules, scratch: Scratch, count: int) -> None:
    """Merge the entries in rounds. Each step asks for the memory that the next needs, which comes while others play."""
    entries, waiting, merges = scratch.entries, scratch.waiting, rules.merges
    for number in range(count):
        waiting[number] = number
    while count:
        left = 0
        for turn in range(count):
            waiting[left] = waiting[turn]
            entry = entries[waiting[turn]]
            entry.winner = least_of_16(scratch.tree, entry.first)
            prefetch(merges.merged, entry.winner >> 32)
            left += entry.winner < _NO_PAIR
        count = left
        for turn in range(count):
            symbol = _join(rules, scratch, entries[waiting[turn]])
            prefetch(merges.slots, place_of_pair(merges, scratch.symbols[symbol.previous].id, symbol.id))
            prefetch(merges.slots, place_of_pair(merges, symbol.id, scratch.symbols[symbol.next].id))
        for turn in range(count):
            _rank_neighbours(rules, scratch, entries[waiting[turn]])


@subroutine
def merge_word(rules: Rules, scratch: Scratch, data: Bytes, start: int, end: int, dropout: int, seed: int) -> int:
    """Leave the tokens of data[start:end] at the front of scratch.symbols; return their number, or a failure.

    Each merge is passed over with probability dropout / DROPOUT_SCALE, until another is made.
    """
    failure = enter(rules, scratch, 0, data, start, end)
    if failure:
        return failure
    symbols, tree, entry, skipped = scratch.symbols, scratch.tree, scratch.entries[0], 0
    while True:
        entry.winner = winner = least_of_16(tree, 0)
        if winner >= _NO_PAIR:
            break
        if dropout:
            seed += 0x1E3779B97F4A7C15
            if mix(seed, seed ^ 0x2D358DCCAA6C78A5) & (DROPOUT_SCALE - 1) < dropout:
                scratch.waiting[skipped] = winner
                skipped += 1
                _replay(tree, entry, winner & 0xFFFFFFFF, _NO_PAIR)
                continue
            while skipped:
                skipped -= 1
                _replay(tree, entry, scratch.waiting[skipped] & 0xFFFFFFFF, scratch.waiting[skipped])
        _join(rules, scratch, entry)
        _rank_neighbours(rules, scratch, entry)
        scratch.outcome[0].last_rank = winner >> 32

    tokens = at = 0
    while at < entry.sentinel:
        symbols[tokens] = symbols[at]
        tokens, at = tokens + 1, signed(symbols[at].next)
    return tokens


@inline
def write_ids(scratch: Scratch, number: int, ids: Unsigned, cursor: int) -> int:
    """Write a merged entry's ids from the cursor on, and return where they end."""
    at = scratch.entries[number].first
    while at < scratch.entries[number].sentinel:
        ids[cursor] = scratch.symbols[at].id
        cursor, at = cursor + 1, signed(scratch.symbols[at].next)
    return cursor


@inline
def _room(symbols: int) -> int:
    return _PLAYERS * (_inner_nodes(symbols) + 1)


@inline
def _inner_nodes(symbols: int) -> int:
    """Each takes the place of one leaf and adds sixteen. The sentinel needs a leaf too."""
    return max(symbols - 1, 0) // (_PLAYERS - 1)


@inline
def _join(rules: Rules, scratch: Scratch, entry: Any) -> Any:
    """Make the winning pair one symbol, and return that."""
    symbols, at = scratch.symbols, entry.winner & 0xFFFFFFFF
    symbol = symbols[at]
    absorbed = symbols[symbol.next]
    _replay(scratch.tree, entry, signed(symbol.next), _NO_PAIR)
    symbol.id, symbol.next, symbol.end = rules.merges.merged[entry.winner >> 32], absorbed.next, absorbed.end
    symbols[symbol.next].previous = at
    return symbol


@inline
def _rank_neighbours(rules: Rules, scratch: Scratch, entry: Any) -> None:
    """Enter the two pairs that the joined winner makes."""
    symbols, at = scratch.symbols, entry.winner & 0xFFFFFFFF
    before, after = signed(symbols[at].previous), signed(symbols[at].next)
    leaf_before, leaf = _leaf(rules, symbols, before, at), _leaf(rules, symbols, at, after)
    _replay(scratch.tree, entry, before, leaf_before)
    _replay(scratch.tree, entry, at, leaf)


@inline
def _leaf(rules: Rules, symbols: Records, at: int, after: int) -> int:
    return rank_of(rules.merges, symbols[at].id, symbols[after].id) << 32 | at


@inline
def _replay(tree: Int64s, entry: Any, symbol: int, leaf: int) -> None:
    """Change a symbol's leaf, and play the matches that lead from it to the final."""
    first, node = entry.first, entry.inner + symbol - entry.first
    tree[first + node] = leaf
    while node >= _PLAYERS:
        node = node // _PLAYERS - 1
        tree[first + node] = least_of_16(tree, first + _PLAYERS * (node + 1))


@inline
def _spell(rules: Rules, scratch: Scratch, cursor: int, data: Bytes, start: int, end: int) -> int:
    """Write the symbols that the word starts as, from the cursor on; return where they end, or UNKNOWN_CHARACTER."""
    symbols = scratch.symbols
    at, unknown_until = start, -1
    while at < end:
        token, after = read_symbol(rules.alphabet, data, at, start, end)
        if token != UNKNOWN:
            cursor, at = _append(symbols, cursor, token, at, after), after
            continue
        spelt = _spell_bytes(rules, symbols, cursor, data, at, start, end)
        if spelt:
            cursor = spelt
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
def _spell_bytes(rules: Rules, symbols: Records, cursor: int, data: Bytes, at: int, start: int, end: int) -> int:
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
        cursor = _append(symbols, cursor, rules.fallback[byte], at, after)
    return cursor


@inline
def _append(symbols: Records, cursor: int, token: int, start: int, end: int) -> int:
    symbol = symbols[cursor]
    symbol.id, symbol.previous, symbol.next, symbol.start, symbol.end = token, cursor - 1, cursor + 1, start, end
    return cursor + 1
