"""Published tokenizers and the fixtures, as they are and as `tokenizers` 1.0 saves them."""

import functools

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit import Tokenizer
from bpe_toolkit.model import BYTE_CHARACTERS
from tests.documents import both_published, ours
from tests.oracles import FIXTURES, PUBLISHED, published, tokenizers_1
from tests.parity.compare import any_texts, assert_same, sample_documents, settled_texts


@functools.cache
def resaved(path):
    return ours(tokenizers_1.resave(path))


@pytest.mark.parametrize("name", PUBLISHED)
def test_real_text(name):
    tokenizer, oracle = both_published(name)
    documents = sample_documents(25_000)
    assert_same(tokenizer, oracle, documents)
    assert_same(resaved(published(name)), oracle, documents[::4], spans=False)  # format 2.0 has no trim_offsets


@pytest.mark.parametrize("name", PUBLISHED)
@settings(max_examples=30)
@given(texts=st.lists(any_texts, min_size=2, max_size=6), add_special_tokens=st.booleans())
def test_any_strings(name, texts, add_special_tokens):
    tokenizer, oracle = both_published(name)
    # SmolLM2 has no token for some bytes, and the oracle's spans are off after one that it drops.
    complete = all(BYTE_CHARACTERS[byte] in tokenizer.vocab for byte in "".join(texts).encode())
    options = {"add_special_tokens": add_special_tokens, "unknown": "error" if complete else "drop"}
    assert_same(tokenizer, oracle, texts, spans=complete, **options)
    assert_same(tokenizer, oracle, texts, texts[::-1], spans=complete, **options)
    assert_same(resaved(published(name)), oracle, texts, texts[::-1], spans=False, **options)


@pytest.mark.parametrize("name", PUBLISHED)
@settings(max_examples=30)
@given(data=st.data(), skip=st.booleans())
def test_any_ids(name, data, skip):
    tokenizer, oracle = both_published(name)
    added = [token.id for token in tokenizer._model.added_tokens]
    ids = data.draw(st.lists(st.integers(0, 300) | st.integers(0, tokenizer.vocab_size - 1) | st.sampled_from(added)))
    assert tokenizer.decode(ids, skip_special_tokens=skip) == oracle.decode(ids, skip_special_tokens=skip)


@pytest.mark.parametrize("name", PUBLISHED)
def test_every_token_decodes_alike(name):
    tokenizer, oracle = both_published(name)
    assert tokenizer.vocab == oracle.get_vocab()
    ids = list(range(tokenizer.vocab_size))
    assert tokenizer.decode(ids) == oracle.decode(ids, skip_special_tokens=False)


@pytest.mark.parametrize("name", ["english.json", "code.json", "dna.json"])
@settings(max_examples=30)
@given(texts=st.lists(settled_texts | st.text("ACGT"), min_size=1, max_size=4))
def test_fixtures(name, texts):
    path = FIXTURES / name
    tokenizer, oracle = Tokenizer.from_file(path), tokenizers.Tokenizer.from_file(str(path))
    if name == "code.json":  # it has no decoder, and we give real text as `tokenizers` 1.0 does
        oracle.decoder = tokenizers.decoders.ByteLevel()
    known = {"english.json": (FIXTURES / "english.txt").read_text(), "dna.json": "ACGT"}.get(name)
    for loaded in (tokenizer, resaved(path)):
        assert_same(loaded, oracle, texts, spans=False, unknown="drop")  # after a dropped character, its spans are off
        assert_same(loaded, oracle, ["".join(c for c in text if not known or c in known) for text in texts])
