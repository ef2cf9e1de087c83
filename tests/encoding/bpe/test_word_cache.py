"""The word cache gives the ids of `tokenizers` while many threads fill it, it is replaced, and the process forks."""

import multiprocessing
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import tokenizers

from bpe_toolkit import Tokenizer, train
from bpe_toolkit.encoding.bpe import word_cache
from bpe_toolkit.formats.tokenizer_json import dump
from tests.oracles import CORPORA

THREADS = 64


def texts_of_new_words(count, seed):
    """Their lengths cross those at which a key or a slot changes form, and each word is in about two texts."""
    rng, letters = random.Random(seed), "".join(filter(str.isalpha, (CORPORA / "prose.txt").read_text()))
    lengths = rng.choices([*range(1, 20), *range(1, 20), 40, 70, 130], k=150 * count)
    words = [letters[(start := rng.randrange(len(letters) - length)) : start + length] for length in lengths]
    return [" ".join(rng.choices(words, k=300)) for _ in range(count)]


def stress(model, texts, rounds, forks):
    """Every thread encodes texts in each of three ways, as does each child. Returns the size of each table made."""
    expected = [row.ids for row in tokenizers.Tokenizer.from_str(dump(model).decode()).encode_batch_fast(texts)]
    tokenizer, sizes = Tokenizer(model), []

    def work(seed):
        rng = random.Random(seed)
        for _ in range(rounds):
            at = rng.randrange(len(texts) - 1)
            assert tokenizer.encode(texts[at]) == expected[at]
            assert tokenizer.encode_batch(texts[at : at + 2]).tolist() == expected[at : at + 2]
            assert tokenizer.encode(texts[at + 1].encode()) == expected[at + 1]  # bytes are not a short call

    def new_table(slots, *more, original=word_cache.new_table):
        sizes.append(slots)
        return original(slots, *more)

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(THREADS) as threads:
        patch.setattr(word_cache, "_MAX_SLOTS", 1)
        patch.setattr(word_cache, "new_table", new_table)
        children = []
        for number in range(forks):
            jobs = [threads.submit(work, number * THREADS + thread) for thread in range(THREADS)]
            jobs[0].result()
            children.append(multiprocessing.get_context("fork").Process(target=work, args=(-number,), daemon=True))
            children[-1].start()
            for job in jobs:
                job.result()
    for child in children:
        child.join(60)
        assert child.exitcode == 0
    return sizes


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(("spare_tokens", "ignore_merges"), [(0, False), (1, True)])
def test_threads_resets_and_forks(spare_tokens, ignore_merges):
    """A spare token with a high id widens the ids."""
    model = train(CORPORA / "prose.txt", 1000, preset="gpt2")._model
    vocab = model.vocab | {"<spare>": 70_000} if spare_tokens else model.vocab
    sizes = stress(replace(model, vocab=vocab, ignore_merges=ignore_merges), texts_of_new_words(120, 0), 2, 2)
    assert sizes[0] < sizes[-1] and sizes.count(sizes[-1]) > 1, "the table must both grow and start again"
