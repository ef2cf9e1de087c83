"""BPE in linear time, without merging, for small alphabets such as DNA's.

Two tokens are *compatible* if their joined text encodes as those same two. The BPE result is the one sequence whose
neighbours are all compatible, so it can be searched for: take the longest token that fits, and back up at a dead end.
The idea is from the `bpe` crate of GitHub's rust-gems.
"""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Int64s, Records, Unsigned
from bpe_toolkit._runtime.intrinsics import select
from bpe_toolkit._runtime.jit import inline, kernel, signed
from bpe_toolkit.encoding.merge_table import NO_RANK, MergeTable, rank_of
from bpe_toolkit.encoding.rules import Rules
from bpe_toolkit.encoding.spellings import Spellings
from bpe_toolkit.encoding.tournament import Scratch, growth, merge_word, new_scratch
from bpe_toolkit.model import Model

_MAX_LETTERS = 32
_MAX_TRIE = 1 << 25
_NONE = -1
_LONGEST = 0  # the trie's column for the longest token that a node starts with; letters have the others

# `rank` is that of the merge that makes the token, or -1 for a letter. `shorter` is its longest prefix that is a token.
_TOKEN = np.dtype([("rank", "i4"), ("left", "i4"), ("right", "i4"), ("shorter", "i4"), ("length", "i4")])


class Search(NamedTuple):
    columns: Bytes  # by byte: a letter's column in the trie. All other bytes share the last
    trie: Int32s  # by node and column: the next node, or 0
    tokens: Records  # by id; empty if the search does not apply


def search_for(model: Model, rules: Rules, spellings: Spellings) -> Search:
    """The tables, if the model has few letters, all single bytes, and makes each token after its two parts."""
    nothing = Search(np.zeros(256, np.uint8), np.zeros((1, 1), np.int32), np.zeros(0, _TOKEN))
    (letters,) = np.isin(rules.alphabet.ids[0, :128], model.merges[:, :2]).nonzero()
    width, lengths = len(letters) + 2, spellings.ends - spellings.starts
    if rules.joinable.all() or not 0 < len(letters) <= _MAX_LETTERS or lengths.sum() * width > _MAX_TRIE:
        return nothing
    columns = np.full(256, width - 1, np.uint8)
    columns[letters] = range(1, width - 1)
    search = Search(columns, np.zeros((lengths.sum() + 1, width), np.int32), np.zeros(model.id_limit, _TOKEN))
    scratch = new_scratch(int(lengths.max()) * growth(rules))
    in_order = _plant(search, rules, scratch, spellings, np.argsort(lengths), np.array(model.merges, np.int32))
    return search if in_order else nothing


@kernel
def _plant(search: Search, rules: Rules, scratch: Scratch, spellings: Spellings, order: Int64s, merges: Int32s) -> bool:
    """Put the tokens that encode as themselves in the trie, shortest first. False if one is made before its parts."""
    trie, data, nodes = search.trie, spellings.data, 1
    trie[0, _LONGEST] = _NONE
    for entry in range(len(order)):
        id_, start, end = spellings.ids[order[entry]], spellings.starts[order[entry]], spellings.ends[order[entry]]
        at = start
        while at < end and search.columns[data[at]] < trie.shape[1] - 1:
            at += 1
        if at < end or merge_word(rules, scratch, data, start, end, signed(0), signed(0)) != 1:
            continue
        token = search.tokens[id_]
        token.length, token.rank = end - start, scratch.outcome[0].last_rank if end - start > 1 else -1
        if token.length > 1:
            token.left, token.right = merges[token.rank, 0], merges[token.rank, 1]
            if max(search.tokens[token.left].rank, search.tokens[token.right].rank) > token.rank:
                return False
        node = 0
        for at in range(start, end):
            column = search.columns[data[at]]
            if trie[node, column] == 0:
                trie[node, column], trie[nodes, _LONGEST] = nodes, trie[node, _LONGEST]
                nodes += 1
            node = trie[node, column]
        token.shorter, trie[node, _LONGEST] = trie[node, _LONGEST], id_
    return True


@kernel
def search_word(
    search: Search, merges: MergeTable, data: Bytes, start: int, end: int, ids: Unsigned, first: int
) -> int:
    """Write the word's ids from ids[first] on and return where they end; or -1 if it holds more than letters."""
    for at in range(start, end):
        if search.columns[data[at]] == search.trie.shape[1] - 1:
            return -1
    tokens, cursor, at = search.tokens, first, start
    token = _longest(search, data, at, end)
    while True:
        if token == _NONE:
            cursor -= 1
            at -= tokens[ids[cursor]].length
            token = tokens[ids[cursor]].shorter
        elif cursor > first and not _compatible(tokens, merges, signed(ids[cursor - 1]), token):
            token = tokens[token].shorter
        else:
            ids[cursor] = token
            cursor += 1
            at += tokens[token].length
            if at == end:
                return cursor
            token = _longest(search, data, at, end)


@inline
def _longest(search: Search, data: Bytes, at: int, end: int) -> int:
    node = 0
    for position in range(at, end):
        child = signed(search.trie[node, search.columns[data[position]]])
        if child == 0:
            break
        node = child
    return signed(search.trie[node, _LONGEST])


@inline
def _compatible(tokens: Records, merges: MergeTable, left: int, right: int) -> bool:
    """Undo the merges on both sides of the joint, latest first: no pair across it may have come before its time."""
    ceiling = NO_RANK
    while rank_of(merges, left, right) >= ceiling:
        left_token, right_token = tokens[left], tokens[right]
        if max(left_token.rank, right_token.rank) < 0:
            return True
        undo_left = left_token.rank > right_token.rank
        # Equal ranks merge leftmost first, so the joint beats a merge on its right.
        ceiling = select(undo_left, left_token.rank, right_token.rank + 1)
        left, right = select(undo_left, left_token.right, left), select(undo_left, right, right_token.left)
    return False
