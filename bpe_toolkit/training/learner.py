"""Learning merges, in rounds: index the pairs that rank first, then merge until the index is spent."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace as replace_fields
from itertools import pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Integers, Unsigned
from bpe_toolkit._runtime.pool import Team
from bpe_toolkit.formats.schema import MAX_IDS
from bpe_toolkit.model import Model
from bpe_toolkit.text.alphabet import Alphabet
from bpe_toolkit.training import merging
from bpe_toolkit.training.census import Census
from bpe_toolkit.training.memory import index_room
from bpe_toolkit.training.pair_index import NO_PAIR, PairIndex, unpack
from bpe_toolkit.training.symbols import SEPARATOR, lay_out
from bpe_toolkit.training.tokens import add_merge, new_tokens
from bpe_toolkit.training.word_counts import WordCounts

_POSITIONS_PER_WORKER = 8192  # fewer are not worth waking a thread for
_NO_LIMIT = 1 << 62


@dataclass(frozen=True)
class Goal:
    new_tokens: int
    min_frequency: int = 0
    max_token_length: int | None = None  # in starting symbols
    reusable: Collection[str] = ()  # tokens that a merge may spell again, and so take the id of


class Learner:
    """Adds merges to a model. It keeps no reference to the words, so their memory can go before `learn`."""

    def __init__(
        self, model: Model, words: WordCounts, alphabet: Alphabet, goal: Goal, team: Team, lengths: Integers | int = 1
    ) -> None:
        """`lengths` gives, by id, how many starting symbols each token of the model stands for."""
        self._model, self._goal, self._team = model, goal, team
        self._prefix = model.continuing_subword_prefix or ""
        self._capacity = min(model.id_limit + min(goal.new_tokens, words.size), MAX_IDS) + 1
        self._symbols = lay_out(words, alphabet, self._capacity, team)
        self._max_length = min(goal.max_token_length or _NO_LIMIT, _NO_LIMIT)
        self._tokens = new_tokens(model.ids, lengths, model.id_limit, self._capacity, self._max_length, self._prefix)
        self._reusable = set(goal.reusable)
        self._banned: list[int] = []
        # Python's view, which catches up with the kernels' merges on demand.
        self._texts = {token_id + 1: text for text, token_id in model.ids.items()}
        self._ids = dict(model.ids)
        self._spelt = 0

    def learn(self, advance: Callable[[int], object]) -> Model:
        """Merge until the goal is met or no pair is left, telling `advance` of the merges made."""
        while self._remaining and self._run_round(advance):
            pass
        merges = self._tokens.merges[: self._spelt] - 1
        vocab = self._model.vocab | {self._texts[merged + 1]: merged for merged in merges[:, 2].tolist()}
        return replace_fields(self._model, vocab=vocab, merges=np.concatenate((self._model.merges, merges)))

    @property
    def _remaining(self) -> int:
        return self._capacity - self._tokens.state.item()[0]

    def _run_round(self, advance: Callable[[int], object]) -> bool:
        if (index := self._build_index()) is None:
            return False
        neighbours = merging.new_neighbours(self._symbols, self._team.size, int(index.slots["size"].max()))
        longest_list = 2 * _POSITIONS_PER_WORKER if self._team.size > 1 else 1 << 22
        while self._remaining:
            pair, start, size = merging.merge_many(
                self._symbols, index, self._tokens, neighbours, self._capacity, longest_list
            )
            advance(self._spell_new_tokens())
            if pair == NO_PAIR:
                break
            if pair != merging.PAUSED and (merged := self._symbol_for(pair)):
                self._merge(index, neighbours, start, size, *unpack(pair), merged)
        advance(self._spell_new_tokens())
        return True

    def _build_index(self) -> PairIndex | None:
        census = Census(self._symbols, self._team)
        left, right = unpack(census.pairs)
        lengths, least = self._tokens.symbols["length"], max(self._goal.min_frequency, 1)
        eligible = (left != SEPARATOR) & (right != SEPARATOR) & (lengths[left] + lengths[right] <= self._max_length)
        eligible &= (census.counts >= least) & ~np.isin(census.pairs, self._banned)
        if not eligible.any():
            return None
        # A guess at the count of the last merge, on the low side. If it is too high, that only costs a round.
        counts, occurrences = census.counts[eligible], int(census.sizes[eligible].sum())
        floor = max(min(counts.sum() // (256 * self._capacity), counts.max() // 8), least)
        max_pairs = min(max(16 * self._remaining, 1 << 15), 4 * occurrences)
        return census.index(eligible, floor, max_pairs, index_room(len(self._symbols.text)))

    def _spell(self, left: int, right: int) -> str:
        return self._texts[left] + self._texts[right][len(self._prefix) :]

    def _spell_new_tokens(self) -> int:
        merges = self._tokens.merges[self._spelt : self._tokens.state.item()[1]].tolist()
        for left, right, merged in merges:
            text = self._texts[merged] = self._spell(left, right)
            self._ids[text] = merged - 1
        self._spelt += len(merges)
        return len(merges)

    def _symbol_for(self, pair: int) -> int | None:
        """The symbol that the pair merges into; or None, for good, if that would give a token a second meaning."""
        text = self._spell(*unpack(pair))
        if text not in self._ids:
            return self._capacity - self._remaining
        if text in self._reusable:
            self._reusable.remove(text)
            return self._ids[text] + 1
        self._banned.append(pair)
        return None

    def _merge(
        self,
        index: PairIndex,
        neighbours: merging.Neighbours,
        start: int,
        size: int,
        left: int,
        right: int,
        merged: int,
    ) -> None:
        """Make one merge, sharing its list among the team."""
        symbols, positions = self._symbols, index.positions
        span = int(symbols.spans[left] + symbols.spans[right])
        cuts = _cut_at_gaps(positions[start : start + size], span, min(self._team.size, size // _POSITIONS_PER_WORKER))
        workers = range(len(cuts) - 1)
        for worker, (first, last) in enumerate(pairwise(cuts)):
            neighbours.parts[worker] = (start + first, start + last, start, 0)
        add_merge(self._tokens, left, right, merged)
        self._team.map(lambda w: merging.replace(symbols, positions, neighbours, w, left, right, merged), workers)
        merging.settle(symbols, index, self._tokens, neighbours, len(workers), left, right, merged)
        self._team.map(lambda w: merging.record(symbols, positions, neighbours, w), workers)


def _cut_at_gaps(positions: Unsigned, span: int, parts: int) -> list[int]:
    """Bounds of up to so many even parts of a list, such that no occurrence is the neighbour of another part's."""
    cuts = [0]
    for part in range(1, parts):
        near = len(positions) * part // parts
        window = positions[near : near + 64].tolist()
        cuts += [near + at + 1 for at, (a, b) in enumerate(pairwise(window)) if b - a > span][:1]
    return [*cuts, len(positions)]
