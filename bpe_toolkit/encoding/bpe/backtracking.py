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
from bpe_toolkit.encoding.bpe.rules import Rules
from bpe_toolkit.encoding.bpe.token_texts import TokenTexts
from bpe_toolkit.model import Model

_MAX_LETTERS = 32
_MAX_TRIE = 1 << 25
_NONE = -1
_LONGEST = 0  # in a node of the trie: the longest token that it starts with. Its children follow, by letter
_NO_LETTER = _NO_BIRTH = 0
_JUMP_BITS, _MAX_STRIDE = 16, 8
_OLD_MERGES = 8192  # the tokens that these make have their joints worked out beforehand

# `birth` counts the letters first, then the tokens by the rank of the merge that makes them.
# `shorter` is the token's longest prefix that is a token. `column` is an old token's bit in a row of `crossed`.
_TOKEN = np.dtype([(name, "i4") for name in ("birth", "left", "right", "shorter", "length", "column")])
_FIRST_MERGE = _MAX_LETTERS + 1


class SearchTables(NamedTuple):
    letters: Bytes  # by byte, from 1 up
    trie: Int32s  # nodes end to end; a child is given by where it starts, or 0
    tokens: Annotated[Records, _TOKEN]  # by id; empty if the search does not apply
    # By the next `stride` letters: the longest token, or if it may be longer, ~node after them.
    jumps: Int32s
    digits: Matrix[Int32s]  # by place and byte: what each of the next _MAX_STRIDE adds to that index
    stride: int
    # By an old token's birth, a bit for each old token that may follow: whether an old merge crosses their joint. The
    # bits are in alphabetical order, so the tokens that are tried at one place share a cache line.
    crossed: Matrix[Int64s]


def search_for(model: Model, rules: Rules, spellings: TokenTexts) -> SearchTables:
    """The tables, if the model has few letters, all single bytes, and makes each token after its two parts."""
    empty = np.zeros(0, np.int32)
    digits, crossed = np.zeros((_MAX_STRIDE, 256), np.int32), np.zeros((0, 0), np.int64)
    nothing = SearchTables(np.zeros(256, np.uint8), empty, np.zeros(0, _TOKEN), empty, digits, 0, crossed)
    (letters,) = np.isin(rules.alphabet.ids[0, :128], model.merges[:, :2], kind="table").nonzero()
    width, lengths = len(letters) + 1, spellings.ends - spellings.starts
    if rules.joinable.all() or not 0 < len(letters) <= _MAX_LETTERS or lengths.sum() * width > _MAX_TRIE:
        return nothing
    trie, tokens = np.zeros((lengths.sum() + 1) * width, np.int32), np.zeros(model.id_limit, _TOKEN)
    search = nothing._replace(trie=trie, tokens=tokens)
    search.letters[letters] = range(1, width)
    scratch = new_merge_scratch(int(lengths.max()) * growth(rules))
    if not _plant(search, width, rules, scratch, spellings, np.argsort(lengths), np.array(model.merges, np.int32)):
        return nothing
    old_merges, births = model.merges[:_OLD_MERGES], tokens["birth"]
    (old,) = ((births != _NO_BIRTH) & (births < _FIRST_MERGE + len(old_merges))).nonzero()
    old = np.array(sorted(old.tolist(), key=model.tokens.__getitem__))
    tokens["column"][old] = range(len(old))
    search = search._replace(crossed=_crossings(births[old_merges], births[old]))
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
def _plant(
    search: SearchTables,
    width: int,
    rules: Rules,
    scratch: MergeScratch,
    spellings: TokenTexts,
    order: Int64s,
    merges: Matrix[Int32s],
) -> bool:
    """Put the tokens that encode as themselves in the trie, shortest first. False if one is made before its parts."""
    trie, data, size = search.trie, spellings.data, width
    trie[_LONGEST] = _NONE
    for entry in range(len(order)):
        id_, start, end = spellings.ids[order[entry]], spellings.starts[order[entry]], spellings.ends[order[entry]]
        if not _all_letters(search, data, start, end):
            continue
        if merge_word(rules, scratch, data, start, end, 0, 0) != 1:
            continue
        token, rank = search.tokens[id_], scratch.outcome[0].last_rank
        token.length, token.birth = end - start, search.letters[data[start]]
        if token.length > 1:
            token.birth, token.left, token.right = _FIRST_MERGE + rank, merges[rank, 0], merges[rank, 1]
            if max(search.tokens[token.left].birth, search.tokens[token.right].birth) > token.birth:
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
    """The table `crossed`, from the births of each merge's parts and result, and of each column's token."""
    births, columns = np.arange(_FIRST_MERGE + len(merges)), np.arange(len(by_column))
    can_happen = merges[:, :2].max(axis=1) < births[_FIRST_MERGE:]
    heads, crossed = (np.zeros((len(births), len(births) // 64 + 1), np.int64) for _ in range(2))
    heads[by_column, columns >> 6] = 1 << (columns & 63)
    _find_crossings(np.where(can_happen[:, None], merges, _NO_BIRTH).astype(np.int32), heads, crossed)
    return crossed


@kernel
def _find_crossings(merges: Matrix[Int32s], heads: Matrix[Int64s], crossed: Matrix[Int64s]) -> None:
    """A merge crosses a joint if, when its turn comes, its parts end the token before and head the token after.

    With b+c ranked before a+b, the joint ab|c is crossed. A row is a set of tokens, as bits.
    """
    # Going back in time, heads[x] gathers the tokens that start with x at that time. Until a token is born, its row of
    # `crossed` keeps those that its merge's right part heads.
    for rank in range(len(merges) - 1, -1, -1):
        left, right, birth = merges[rank, 0], merges[rank, 1], _FIRST_MERGE + rank
        if merges[rank, 2] == birth:  # first, since a joint beats a merge of equal rank on its right
            _unite(heads[left], heads[birth])
        _unite(crossed[birth], heads[right])
    # Going forward, the left part gains what was kept, and the new token inherits what its right part has so far.
    for rank in range(len(merges)):
        left, right, birth = merges[rank, 0], merges[rank, 1], _FIRST_MERGE + rank
        for column in range(crossed.shape[1]):
            kept, crossed[birth, column] = crossed[birth, column], crossed[right, column]
            crossed[left, column] |= kept


@inline
def _unite(row: Int64s, other: Int64s) -> None:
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
    """Start fetching what comes next, whether or not this token fits. The jump's letters foretell the next column."""
    birth, row_length = signed(search.tokens[token].birth), search.crossed.shape[1]
    prefetch(search.tokens, search.tokens[token].shorter)
    prefetch(search.jumps, jump)
    prefetch(search.crossed, (birth << _JUMP_BITS | jump) * row_length >> _JUMP_BITS)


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
    """Undo the merges beside the joint, latest first: no pair across it may have ranked before the one undone."""
    tokens, old = search.tokens, len(search.crossed)
    has_new_merges = _FIRST_MERGE + len(merges.merged) > old
    crossed = has_new_merges and rank_of(merges, left, right) < NO_RANK
    while max(tokens[left].birth, tokens[right].birth) >= old:
        left, right, ceiling = _undo(tokens, left, right)
        crossed |= rank_of(merges, left, right) < ceiling
    row, column = tokens[left].birth, tokens[right].column
    return not (crossed | (search.crossed[row, column >> 6] >> (column & 63) & 1))


@inline
def _undo(tokens: Records, left: int, right: int) -> tuple[int, int, int]:
    """The pair at the joint before the later of the two was made, and the rank below which it would have merged."""
    undo_left = tokens[left].birth > tokens[right].birth
    # Equal ranks merge leftmost first, so the joint beats a merge on its right.
    ceiling = select(undo_left, tokens[left].birth, tokens[right].birth + 1) - _FIRST_MERGE
    return select(undo_left, tokens[left].right, left), select(undo_left, right, tokens[right].left), ceiling
