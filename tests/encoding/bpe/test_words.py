"""Every way of encoding a word gives the naive result: the cache, the tournament, the search and mended pieces."""

import random
from dataclasses import replace

import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit import Tokenizer, train
from bpe_toolkit.encoding.bpe import backtracking, long_words, word_cache, word_encoder
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.model import Model
from tests import reference
from tests.oracles import CORPORA, published, sample_bases


@st.composite
def merge_lists(draw, letters):
    """Merges in the order of a training run or shuffled, some of which make the same token."""
    tokens, merges = list(letters), []
    for _ in range(draw(st.integers(0, 25))):
        pair = draw(st.sampled_from(tokens)), draw(st.sampled_from(tokens))
        if pair not in merges and len("".join(pair)) < 12:
            merges.append(pair)
            tokens.append("".join(pair))
    return draw(st.just(merges) | st.permutations(merges))


def tokenizer_of(letters, merges, **options):
    vocab = {token: id_ for id_, token in enumerate(dict.fromkeys([*letters, *map("".join, merges)]))}
    rows = [(vocab[left], vocab[right], vocab[left + right]) for left, right in merges]
    return Tokenizer(Model(vocab, np.array(rows, np.int32).reshape(-1, 3), **options))


@settings(max_examples=600)
@given(data=st.data(), letters=st.sampled_from(["a", "ab", "abc", "aé日"]), ignore_merges=st.booleans())
def test_random_merges(data, letters, ignore_merges):
    merges = data.draw(merge_lists(letters))
    tokenizer = tokenizer_of(letters, merges, ignore_merges=ignore_merges)
    words = data.draw(st.lists(st.lists(st.sampled_from(list(tokenizer.vocab)), max_size=20).map("".join), max_size=8))
    whole = tokenizer.vocab if ignore_merges else ()
    expected = [[word] if word in whole else reference.encode(word, merges) for word in words * 2]
    with pytest.MonkeyPatch.context() as patch:
        if data.draw(st.booleans()):
            patch.setattr(long_words, "SECTION", 9)
            patch.setattr(word_encoder, "SECTION", 9)
        patch.setattr(backtracking, "_EARLY_MERGES", data.draw(st.sampled_from([0, 3, 10, 100])))
        batch = tokenizer.encode_batch(words * 2)
    assert [list(map(tokenizer.id_to_token, ids)) for ids in batch.tolist()] == expected


def test_a_chromosome_in_pieces(monkeypatch):
    tokenizer = train(CORPORA / "dna.fa", 2000)
    bases = sample_bases() + "A" * 10_001 + "AC" * 5000
    monkeypatch.setattr(long_words, "SECTION", 1000)
    monkeypatch.setattr(word_encoder, "SECTION", 1000)
    oracle = tokenizers.Tokenizer.from_str(dump(tokenizer._model).decode())
    assert tokenizer.encode(bases) == oracle.encode(bases).ids


@pytest.mark.parametrize("ignore_merges", [False, True])
def test_a_full_cache_starts_again(ignore_merges, monkeypatch):
    model = replace(Tokenizer.from_file(published("openai-community/gpt2"))._model, ignore_merges=ignore_merges)
    monkeypatch.setattr(word_cache, "_MAX_SLOTS", 1)
    rng = random.Random(0)
    text = (CORPORA / "multilingual.txt").read_text() + " ".join(rng.randbytes(9).hex() for _ in range(20_000))
    assert Tokenizer(model).encode(text) == tokenizers.Tokenizer.from_str(dump(model).decode()).encode(text).ids


@pytest.mark.parametrize("spare_tokens", [0, 70_000])
def test_many_new_words_of_every_length(spare_tokens):
    """Their lengths cross those at which a key, a tree or the cache changes form. The spare tokens widen the ids."""
    model = Tokenizer.from_file(published("openai-community/gpt2"))._model
    spares = {f"<spare {number}>": model.id_limit + number for number in range(spare_tokens)}
    model = replace(model, vocab=model.vocab | spares)
    rng, letters = random.Random(0), "".join(filter(str.isalpha, (CORPORA / "prose.txt").read_text()))
    lengths = [*range(1, 35)] * 250 + [*range(120, 135), *range(235, 260), 3_700, 3_900] * 3
    words = [letters[(start := rng.randrange(len(letters) - length)) : start + length] for length in lengths]
    text = " ".join(rng.choices(words, k=3 * len(words)))
    assert Tokenizer(model).encode(text) == tokenizers.Tokenizer.from_str(dump(model).decode()).encode(text).ids


def test_a_cache_that_starts_again_has_room_for_a_whole_stretch(monkeypatch):
    monkeypatch.setattr(word_cache, "_MAX_SLOTS", 1)
    rng = random.Random(0)
    words = ["".join(rng.choices("ab", k=100)) for _ in range(5000)]
    tokenizer = tokenizer_of("ab", [], pre_tokenizer={"type": "WhitespaceSplit"})
    assert tokenizer.encode(" ".join(words)) == list(map("ab".index, "".join(words)))


def test_unk_and_fallback_bytes_keep_the_order_of_the_text():
    assert Tokenizer(Model({"<unk>": 0, "<0x7A>": 1}, unk_token="<unk>", byte_fallback=True)).encode("qz") == [0, 1]
