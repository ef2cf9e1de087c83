"""Learning merges, in rounds: index the pairs that rank first, then merge until the index runs out."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Integers, Unsigned
from bpe_toolkit._runtime.limits import core_count
from bpe_toolkit._runtime.team import Team
from bpe_toolkit.model import MAX_IDS, Model
from bpe_toolkit.text.alphabet import Alphabet
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.memory import index_room
from bpe_toolkit.training.merges import merging
from bpe_toolkit.training.merges.pair_counts import PairCounts
from bpe_toolkit.training.merges.pair_index import BINS, NO_PAIR, SPARE, PairIndex, thin, unpack
from bpe_toolkit.training.merges.symbols import SEPARATOR, lay_out
from bpe_toolkit.training.merges.tokens import new_tokens

_POSITIONS_PER_WORKER = 1024  # fewer are not worth sharing
_SPARE_PAIRS = 4096
_NO_LIMIT = 1 << 62


class StopCriteria(NamedTuple):
    """When learning stops, and which merges it may make."""

    new_tokens: int
    min_frequency: int = 0
    max_token_length: int | None = None  # in starting symbols
    reusable: Collection[str] = ()  # tokens that a merge may make again, and so take the id of


class Learner:
    """Adds merges to a model whose added tokens are in its vocabulary.

    It keeps no reference to the words, so their memory can go before `learn`.
    """

    def __init__(
        self,
        model: Model,
        words: WordCounts,
        alphabet: Alphabet,
        stop: StopCriteria,
        team: Team,
        lengths: Integers | int = 1,
    ) -> None:
        """`lengths` gives, by id, how many starting symbols each token of the model stands for."""
        self._model, self._stop, self._team = model, stop, team
        self._prefix = model.continuing_subword_prefix or ""
        self._capacity = min(model.id_limit + min(stop.new_tokens, words.size), MAX_IDS) + 1
        self._symbols = lay_out(words, alphabet, self._capacity, team)
        self._max_length = min(stop.max_token_length or _NO_LIMIT, _NO_LIMIT)
        self._tokens = new_tokens(model.ids, lengths, model.id_limit, self._capacity, self._max_length, self._prefix)
        size = len(self._symbols.text)
        self._positions: Unsigned = np.empty(BINS + index_room(size) + SPARE, np.min_scalar_type(max(size, 1 << 16)))
        self._reusable = set(stop.reusable)
        self._banned: list[int] = []
        # Python's view, which catches up with the kernels' merges on demand.
        self._vocab, self._texts = dict(model.ids), [""] * self._capacity
        for token, id_ in model.ids.items():
            self._texts[id_] = token
        self._written = 0

    def learn(self, advance: Callable[[int], object]) -> Model:
        """Merge until there are enough tokens or no pair is left, telling `advance` of the merges made."""
        while self._remaining and self._run_round(advance):
            pass
        self._write_token_texts(self._made)
        merges = self._tokens.merges[: self._written] - 1
        return replace(self._model, vocab=self._vocab, merges=np.concatenate((self._model.merges, merges)))

    @property
    def _made(self) -> int:
        """How many merges there are so far."""
        return int(self._tokens.state[0]["merges"])

    @property
    def _remaining(self) -> int:
        return self._capacity - int(self._tokens.state[0]["next_symbol"])

    @property
    def _pairs_to_keep(self) -> int:
        """Enough that the last merge will still be ahead of the cutoff, as a rule."""
        return 3 * self._remaining // 2 + _SPARE_PAIRS

    def _run_round(self, advance: Callable[[int], object]) -> bool:
        if (built := self._build_index()) is None:
            return False
        index, longest = built
        neighbours = merging.new_neighbours(self._symbols, self._team.size, longest)
        while self._remaining:
            made = self._made
            pair, longest = self._merge_many(index, neighbours, longest)
            if pair == merging.CROWDED:
                thin(index, self._pairs_to_keep)
            elif pair not in (merging.PAUSED, NO_PAIR) and (merged := self._symbol_for(pair)):
                merging.merge(self._symbols, index, self._tokens, neighbours, 1, pair, merged)
            advance(self._made - made)
            if pair == NO_PAIR:
                break
        return True

    def _merge_many(self, index: PairIndex, neighbours: merging.Neighbours, longest: int) -> tuple[int, int]:
        """Run that kernel, with as many assistants as lists of this size keep busy."""
        symbols, made = self._symbols, self._made
        workers = max(min(longest // _POSITIONS_PER_WORKER, self._team.size), 1)

        def work(worker: int) -> Any:
            if worker == 0:
                result = merging.merge_many(symbols, index, self._tokens, neighbours, workers, _POSITIONS_PER_WORKER)
                neighbours.parts["dismissed"] = True
                return result
            if worker == 1:  # the kernel leaves the GIL free meanwhile
                self._write_token_texts(made)
            return merging.assist(symbols, index.positions, neighbours, worker) if worker < workers else None

        threads = min(max(workers, 2 if made > self._written else 1), self._team.size, core_count())
        neighbours.parts["dismissed"] = False
        try:
            return self._team.map(work, range(threads))[0]
        finally:
            neighbours.parts["dismissed"] = True  # after Ctrl-C too

    def _build_index(self) -> tuple[PairIndex, int] | None:
        """The index, and a size that no list will exceed; or None if no pair may be merged."""
        wanted_pairs, lengths = self._pairs_to_keep, self._tokens.symbols["length"]
        while True:
            pairs = PairCounts(self._symbols, self._team, wanted_pairs, self._capacity - self._remaining)
            left, right = unpack(pairs.pairs)
            least = max(self._stop.min_frequency, pairs.min_count)
            eligible = (left != SEPARATOR) & (right != SEPARATOR) & (lengths[left] + lengths[right] <= self._max_length)
            eligible &= pairs.counts >= least
            if self._banned:
                eligible &= ~np.isin(pairs.pairs, self._banned)
            if eligible.any():
                keep = min(self._pairs_to_keep, int(pairs.sizes[eligible].sum()) // 6 + 1)
                return pairs.index(eligible, least, keep, self._positions), int(pairs.sizes[eligible].max())
            if pairs.min_count <= max(self._stop.min_frequency, 1):
                return None
            wanted_pairs *= 16

    def _write_token_texts(self, made: int) -> None:
        texts, skip = self._texts, len(self._prefix)
        lefts, rights, merged = (self._tokens.merges[self._written : made].T - 1).tolist()
        for left, right, id_ in zip(lefts, rights, merged, strict=True):
            texts[id_] = texts[left] + (texts[right][skip:] if skip else texts[right])
        self._vocab.update(zip(map(texts.__getitem__, merged), merged, strict=True))
        self._written = made

    def _symbol_for(self, pair: int) -> int | None:
        """The symbol that the pair merges into; or None, for good, if that would give a token a second meaning."""
        self._write_token_texts(self._made)
        left, right = unpack(pair)
        text = self._texts[left - 1] + self._texts[right - 1][len(self._prefix) :]
        if text not in self._vocab:
            return self._capacity - self._remaining
        if text in self._reusable:
            self._reusable.remove(text)
            return self._vocab[text] + 1
        self._banned.append(pair)
        return None
