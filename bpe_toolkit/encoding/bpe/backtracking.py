"""BPE in linear time, without merging, for small alphabets such as DNA's.

Two tokens are *compatible* if their joined text encodes as those same two. The BPE result is the one sequence whose
neighbours are all compatible, so it can be searched for: take the longest token that fits, and back up at a dead end.
The idea is from the `bpe` crate of GitHub's rust-gems.
"""

from typing import Annotated, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Int64s, Matrix, Records, Unsigned
from bpe_toolkit._runtime.intrinsics import prefetch, select
from bpe_toolkit._runtime.kernels import inline, kernel, signed, subroutine
from bpe_toolkit.encoding.bpe.merge_by_rank import MergeScratch, growth, merge_word, new_merge_scratch
from bpe_toolkit.encoding.bpe.merge_table import NO_RANK, MergeTable, rank_of
from bpe_toolkit.encoding.bpe.rules import WordRules
from bpe_toolkit.encoding.bpe.token_texts import TokenTexts
from bpe_toolkit.model import Model

_MAX_LETTERS = 32
_MAX_TRIE = 1 << 25
_NONE = -1
_LONGEST = 0  # in a node of the trie: the longest token that it starts with. Its children follow, by letter
_NO_LETTER = _NO_ORDINAL = 0
_JUMP_BITS, _MAX_STRIDE = 16, 8
_EARLY_MERGES = 8192  # the tokens that these make have their boundaries worked out beforehand

# `ordinal` numbers the letters first, and then the tokens by the rank of the merge that makes them.
# `shorter` is the token's longest prefix that is a token. `column` is an early token's bit in a row of `crossed`.
_TOKEN = np.dtype([(name, "i4") for name in ("ordinal", "left", "right", "shorter", "length", "column")])
_FIRST_MERGE = _MAX_LETTERS + 1


class SearchTables(NamedTuple):
    """The trie of a model's tokens, and the tables that tell which two are compatible."""

    letters: Bytes  # by byte, from 1 up
    trie: Int32s  # nodes end to end; a child is given by where it starts, or 0
    tokens: Annotated[Records, _TOKEN]  # by id; empty if the search does not apply
    # By the next `stride` letters: the longest token, or if it may be longer, ~node after them.
    jumps: Int32s
    digits: Matrix[Int32s]  # by place and byte: what each of the next _MAX_STRIDE adds to that index
    stride: int
    # By an early token's ordinal, a bit for each early token that may follow: whether an early merge crosses their
    # boundary. The bits are in alphabetical order, so the tokens that are tried at one place share a cache line.
    crossed: Matrix[Int64s]


def search_tables(model: Model, rules: WordRules, texts: TokenTexts) -> SearchTables:
    """The tables, if the model has few letters, all single bytes, and makes each token after its two parts."""
    empty = np.zeros(0, np.int32)
    digits, crossed = np.zeros((_MAX_STRIDE, 256), np.int32), np.zeros((0, 0), np.int64)
    nothing = SearchTables(np.zeros(256, np.uint8), empty, np.zeros(0, _TOKEN), empty, digits, 0, crossed)
    (letters,) = np.isin(rules.alphabet.ids[0, :128], model.merges[:, :2], kind="table").nonzero()
    width, lengths = len(letters) + 1, texts.ends - texts.starts
    if rules.joinable.all() or not 0 < len(letters) <= _MAX_LETTERS or lengths.sum() * width > _MAX_TRIE:
        return nothing
    trie, tokens = np.zeros((lengths.sum() + 1) * width, np.int32), np.zeros(model.id_limit, _TOKEN)
    search = nothing._replace(trie=trie, tokens=tokens)
    search.letters[letters] = range(1, width)
    scratch = new_merge_scratch(int(lengths.max()) * growth(rules))
    if not _fill_trie(search, width, rules, scratch, texts, np.argsort(lengths), np.array(model.merges, np.int32)):
        return nothing
    early_merges, ordinals = model.merges[:_EARLY_MERGES], tokens["ordinal"]
    (early,) = ((ordinals != _NO_ORDINAL) & (ordinals < _FIRST_MERGE + len(early_merges))).nonzero()
    early = np.array(sorted(early.tolist(), key=model.tokens.__getitem__))
    tokens["column"][early] = range(len(early))
    search = search._replace(crossed=_crossings(ordinals[early_merges], ordinals[early]))
    bits = max((len(letters) - 1).bit_length(), 1)
    stride = min(_JUMP_BITS // bits, _MAX_STRIDE)
    digits[:stride, letters] = np.arange(len(letters)) << bits * np.arange(stride)[::-1, None]
    return search._replace(jumps=_jumps(trie, len(letters), bits, stride), stride=stride)


def _jumps(trie: Int32s, letters: int, bits: int, stride: int) -> Int32s:
    """Walk the trie for every string of `stride` letters at once."""
    columns = np.minimum(np.arange(1 << bits), letters - 1) + 1
    nodes, walking = np.zeros((1, 1), np.int32), np.ones((1, 1), np.bool_)
    for _ in range(stride):
        children = trie[nodes + columns]
        walking = walking & (children > 0)
        nodes, walking = np.where(walking, children, nodes).reshape(-1, 1), walking.reshape(-1, 1)
    return np.where(walking, ~nodes, trie[nodes + _LONGEST]).ravel()


@kernel
def _fill_trie(
    search: SearchTables,
    width: int,
    rules: WordRules,
    scratch: MergeScratch,
    texts: TokenTexts,
    order: Int64s,
    merges: Matrix[Int32s],
) -> bool:
    """Put the tokens that encode as themselves in the trie, shortest first. False if one is made before its parts."""
    trie, data, size = search.trie, texts.data, width
    trie[_LONGEST] = _NONE
    for entry in range(len(order)):
        id_, start, end = texts.ids[order[entry]], texts.starts[order[entry]], texts.ends[order[entry]]
        if not _all_letters(search, data, start, end):
            continue
        if merge_word(rules, scratch, data, start, end, 0, 0) != 1:
            continue
        token, rank = search.tokens[id_], scratch.outcome[0].last_rank
        token.length, token.ordinal = end - start, search.letters[data[start]]
        if token.length > 1:
            token.ordinal, token.left, token.right = _FIRST_MERGE + rank, merges[rank, 0], merges[rank, 1]
            if max(search.tokens[token.left].ordinal, search.tokens[token.right].ordinal) > token.ordinal:
                return False
        node = 0
        for at in range(start, end):
            child = node + search.letters[data[at]]
            if trie[child] == 0:
                trie[child], trie[size + _LONGEST] = size, trie[node + _LONGEST]
                size += width
            node = trie[child]
        token.shorter, trie[node + _LONGEST] = trie[node + _LONGEST], id_
    return True


def _crossings(merges: Matrix[Int32s], by_column: Int32s) -> Int64s:
    """The table `crossed`, from the ordinals of each merge's parts and result, and of each column's token."""
    ordinals, columns = np.arange(_FIRST_MERGE + len(merges)), np.arange(len(by_column))
    can_happen = merges[:, :2].max(axis=1) < ordinals[_FIRST_MERGE:]
    starting_with, crossed = (np.zeros((len(ordinals), len(ordinals) // 64 + 1), np.int64) for _ in range(2))
    starting_with[by_column, columns >> 6] = 1 << (columns & 63)
    _find_crossings(np.where(can_happen[:, None], merges, _NO_ORDINAL).astype(np.int32), starting_with, crossed)
    return crossed


@kernel
def _find_crossings(merges: Matrix[Int32s], starting_with: Matrix[Int64s], crossed: Matrix[Int64s]) -> None:
    """A merge crosses a boundary if, when its turn comes, its parts end the token before and begin the token after.

    With b+c ranked before a+b, the boundary ab|c is crossed. A row is a set of tokens, as bits.
    """
    # From the last merge back, starting_with[x] gathers the tokens whose first symbol is x at that rank. For now, a
    # token's row of `crossed` keeps those that start with its merge's right part.
    for rank in range(len(merges) - 1, -1, -1):
        left, right, ordinal = merges[rank, 0], merges[rank, 1], _FIRST_MERGE + rank
        if merges[rank, 2] == ordinal:  # first, since a boundary beats a merge of equal rank on its right
            _add_all(starting_with[left], starting_with[ordinal])
        _add_all(crossed[ordinal], starting_with[right])
    # Going forward, the left part gains what was kept, and the new token inherits what its right part has so far.
    for rank in range(len(merges)):
        left, right, ordinal = merges[rank, 0], merges[rank, 1], _FIRST_MERGE + rank
        for column in range(crossed.shape[1]):
            kept, crossed[ordinal, column] = crossed[ordinal, column], crossed[right, column]
            crossed[left, column] |= kept


@inline
def _add_all(row: Int64s, other: Int64s) -> None:
    for column in range(len(row)):
        row[column] |= other[column]


@subroutine
def search_word(
    search: SearchTables, merges: MergeTable, data: Bytes, start: int, end: int, ids: Unsigned, first: int
) -> int:
    """Write the word's ids from ids[first] on and return their number; or 0 if the search does not apply to it."""
    if len(search.tokens) == 0 or not _all_letters(search, data, start, end):
        return 0
    tokens, cursor, at = search.tokens, first, start
    token = _longest(search, data, at, end, _jump_index(search, data, at))
    while True:
        while token == _NONE:
            cursor -= 1
            at -= tokens[ids[cursor]].length
            token = tokens[ids[cursor]].shorter
        after = at + tokens[token].length
        jump = _jump_index(search, data, after)
        _fetch_ahead(search, token, jump)
        if cursor > first and not _compatible(search, merges, signed(ids[cursor - 1]), token):
            token = tokens[token].shorter
            continue
        ids[cursor] = token
        cursor, at = cursor + 1, after
        if at == end:
            return cursor - first
        token = _longest(search, data, at, end, jump)


@inline
def _all_letters(search: SearchTables, data: Bytes, start: int, end: int) -> bool:
    at = start
    while at < end and search.letters[data[at]] != _NO_LETTER:
        at += 1
    return at == end


@inline
def _jump_index(search: SearchTables, data: Bytes, at: int) -> int:
    index = 0
    for place in range(_MAX_STRIDE):
        index += search.digits[place, data[at + place]]
    return index


@inline
def _fetch_ahead(search: SearchTables, token: int, jump: int) -> None:
    """Start fetching what comes next, whether or not this token fits. The jump's letters predict the next column."""
    ordinal, row_length = signed(search.tokens[token].ordinal), search.crossed.shape[1]
    prefetch(search.tokens, search.tokens[token].shorter)
    prefetch(search.jumps, jump)
    prefetch(search.crossed, (ordinal << _JUMP_BITS | jump) * row_length >> _JUMP_BITS)


@inline
def _longest(search: SearchTables, data: Bytes, at: int, end: int, jump: int) -> int:
    """The longest token that starts here, given the _jump_index here."""
    node = 0
    if at + search.stride <= end:
        if search.jumps[jump] >= 0:
            return signed(search.jumps[jump])
        node, at = ~signed(search.jumps[jump]), at + search.stride
    for position in range(at, end):
        child = signed(search.trie[node + search.letters[data[position]]])
        if child == 0:
            break
        node = child
    return signed(search.trie[node + _LONGEST])


@inline
def _compatible(search: SearchTables, merges: MergeTable, left: int, right: int) -> bool:
    """Undo the merges beside the boundary, latest first: no pair across it may have ranked before the one undone."""
    tokens, early = search.tokens, len(search.crossed)
    has_later_merges = _FIRST_MERGE + len(merges.merged) > early
    crossed = has_later_merges and rank_of(merges, left, right) < NO_RANK
    while max(tokens[left].ordinal, tokens[right].ordinal) >= early:
        left, right, limit = _undo(tokens, left, right)
        crossed |= rank_of(merges, left, right) < limit
    row, column = tokens[left].ordinal, tokens[right].column
    return not (crossed | (search.crossed[row, column >> 6] >> (column & 63) & 1))


@inline
def _undo(tokens: Records, left: int, right: int) -> tuple[int, int, int]:
    """The pair at the boundary before the later token was made, and the rank below which it would have merged."""
    undo_left = tokens[left].ordinal > tokens[right].ordinal
    # Equal ranks merge leftmost first, so the boundary beats a merge on its right.
    limit = select(undo_left, tokens[left].ordinal, tokens[right].ordinal + 1) - _FIRST_MERGE
    return select(undo_left, tokens[left].right, left), select(undo_left, right, tokens[right].left), limit
