"""Learning more merges on top of a model, from words as that model encodes them."""

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Uint32s, Unsigned, offsets
from bpe_toolkit._runtime.pool import ordered_map
from bpe_toolkit._runtime.team import Team
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import BLOCK_SIZE
from bpe_toolkit.encoding.bpe.word_encoder import WordEncoder
from bpe_toolkit.model import FALLBACK_TOKENS, Model
from bpe_toolkit.text.alphabet import UNKNOWN, ids_as_alphabet
from bpe_toolkit.text.splitter import Splitter
from bpe_toolkit.training.counting.word_counts import WordCounts, WordData
from bpe_toolkit.training.first_tokens import with_tokens
from bpe_toolkit.training.merges.learner import Learner, StopCriteria


def continue_learning(model: Model, words: WordCounts, stop: StopCriteria, workers: Workers) -> Model:
    """The model with more merges, which rank after its own. It must be able to encode the words."""
    model = with_tokens(model, [])
    alphabet = ids_as_alphabet(model.id_limit)
    # These stand for other text than their own, so nothing may be built from them.
    fallbacks = [model.unk_token, *(FALLBACK_TOKENS if model.byte_fallback else ())]
    alphabet.ids[0, [model.vocab[token] for token in fallbacks if token in model.vocab]] = UNKNOWN
    prefix, suffix = model.continuing_subword_prefix or "", model.end_of_word_suffix or ""
    lengths = np.ones(model.id_limit, np.int64)
    if stop.max_token_length:
        lengths[list(model.tokens)] = [len(t.removeprefix(prefix).removesuffix(suffix)) for t in model.tokens.values()]
    with Team(workers.threads) as team, workers.progress_bar("Learning", stop.new_tokens, " merges") as advance:
        learner = Learner(model, encoded_words(model, words, workers.threads), alphabet, stop, team, lengths)
        return learner.learn(advance)


def encoded_words(model: Model, words: WordCounts, threads: int) -> WordCounts:
    """The same words as ids, in the order of their starts."""
    encoder = WordEncoder(model, Splitter(model).raw_bytes, drop_unknown=False)

    def encode(batch: tuple[WordData, Uint32s, Uint32s, Int64s]) -> tuple[Unsigned, Unsigned, Int64s]:
        data, starts, ends, counts = batch
        ids, first_ids = encoder.encode(data, starts, ends)
        return ids, np.diff(first_ids), counts

    ids, sizes, counts = map(np.concatenate, zip(*ordered_map(encode, words.batches(BLOCK_SIZE), threads), strict=True))
    bounds = offsets(sizes)
    return WordCounts(ids, bounds[:-1], bounds[1:], counts)
