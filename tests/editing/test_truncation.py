import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit import BpeError, Tokenizer, extend, prune, train, train_from_counts
from bpe_toolkit.formats.tokenizer_json import dump
from tests.editing.toys import toy
from tests.oracles import CORPORA, FIXTURES, published


def files(tokenizer, folder):
    tokenizer.save(folder)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_each_size_equals_a_separate_run():
    counts = {"ab": 5, "cd": 3, "ef": 2}
    largest = train_from_counts(counts, 10, preset="whitespace")
    for size in (7, 8, 9, 10):
        assert largest.truncated(size).merges == (("a", "b"), ("c", "d"), ("e", "f"))[: size - 7]
        assert dump(largest.truncated(size)._model) == dump(train_from_counts(counts, size, preset="whitespace")._model)


@given(st.dictionaries(st.text("abc", min_size=1, max_size=6), st.integers(1, 9), min_size=1), st.integers(6, 40))
def test_merges_that_spell_a_special_token_and_running_out_of_pairs(counts, size):
    options = {"preset": "whitespace", "special_tokens": ["ab", "cc", "abc"], "learn_special_text": True}
    largest, separate = (train_from_counts(counts, n, **options) for n in (40, size))
    assert dump(largest.truncated(size)._model) == dump(separate._model)


@pytest.mark.parametrize(
    ("sample", "options"),
    [("prose.txt", {}), ("dna.fa", {"template": "bert"}), ("code.txt", {"preset": "code", "superword_from": 500})],
)
def test_the_whole_folder_equals_that_of_a_separate_run(tmp_path, sample, options):
    largest, separate = (train(CORPORA / sample, size, **options) for size in (900, 501))
    assert files(largest.truncated(501), tmp_path / "a") == files(separate, tmp_path / "b")


@pytest.mark.parametrize(
    ("sample", "preset"), [("prose.txt", "text"), ("multilingual.txt", "o200k"), ("code.txt", "code")]
)
def test_the_first_stage_of_superwords_is_refused_even_after_loading(tmp_path, sample, preset):
    trained = train(CORPORA / sample, 2000, preset=preset, superword_from=1500)
    trained.save(tmp_path / "bare.json")
    for tokenizer in (trained, Tokenizer.from_file(tmp_path / "bare.json")):
        for size in (300, 1499, 1500):
            with pytest.raises(BpeError, match="first stage"):
                tokenizer.truncated(size)
        assert tokenizer.truncated(1550).merges == trained.merges[:-450]


def test_a_vocabulary_out_of_training_order_is_refused():
    loaded = map(Tokenizer.from_file, [FIXTURES / "dna.json", published("openai-community/gpt2")])
    for tokenizer in (*loaded, toy("a b c bc ab", "a+b b+c"), toy("a b c abc ab", "ab+c a+b")):
        with pytest.raises(BpeError, match="not in training order"):
            tokenizer.truncated(tokenizer.vocab_size - 1)


@pytest.mark.parametrize(("size", "message"), [(1, "need 2"), (4, "cannot truncate 3"), (2.5, "whole number")])
def test_sizes_out_of_range(size, message):
    with pytest.raises(BpeError, match=message):
        toy("a b ab", "a+b").truncated(size)


def test_the_id_map_is_truncated_too():
    old = train([CORPORA / "prose.txt"], 300)
    longer, shorter = (extend(old, [CORPORA / "russian.txt"], add) for add in (50, 20))
    assert longer.truncated(320).id_map == shorter.id_map
    assert prune(old, vocab_size=290).truncated(280).id_map == prune(old, vocab_size=280).id_map
