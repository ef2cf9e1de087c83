import json
import pickle
from collections import Counter
from hashlib import sha256

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from bpe_toolkit import BpeError, Tokenizer, count, extend, train, train_from_counts
from bpe_toolkit.encoding.reachability import unreachable_tokens
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.model import FALLBACK_TOKENS
from tests.editing.toys import oracle, toy, written
from tests.oracles import CORPORA, FIXTURES, PUBLISHED, published, tokenizers_1

RUSSIAN, PROSE = CORPORA / "russian.txt", CORPORA / "prose.txt"
words = st.lists(st.text("abcd", min_size=1, max_size=7), min_size=1, max_size=12)


@pytest.fixture(scope="module")
def english():
    return train(PROSE, 1000)


def test_learning_continues_from_the_old_encoding(bpe, tmp_path):
    toy("a b c ab bc", "a+b b+c").save(tmp_path / "old.json")
    done = bpe(
        "extend", tmp_path / "old.json", "-", "--add", 1, "-o", tmp_path / "new.json", "--json", input="abc " * 5
    )
    new = Tokenizer.from_file(tmp_path / "new.json")
    assert new.merges == (("a", "b"), ("b", "c"), ("ab", "c"))
    assert new.vocab == {"a": 0, "b": 1, "c": 2, "ab": 3, "bc": 4, "abc": 5}
    assert "5 of 5 words (100.00%) change their ids; 10 tokens become 5" in done.stderr
    assert json.loads(done.stdout)["added"] == 1
    stored = json.loads((tmp_path / "new.ids.json").read_text())
    assert stored == {
        "format": "bpe_toolkit.ids",
        "format_version": 2,
        "base_sha256": sha256((tmp_path / "old.json").read_bytes()).hexdigest(),
        "new_to_old": {"5": [3, 2]},
    }


@given(words, words, st.integers(1, 12), st.booleans())
def test_the_report_and_the_id_map_agree_with_hugging_face(tmp_path_factory, first, second, add, ignore_merges):
    like = toy("?", "", unk_token="?", ignore_merges=ignore_merges)
    old = train_from_counts(Counter(first), 9, like=like)
    new = extend(old, written(tmp_path_factory.getbasetemp(), " ".join(second)), add)
    before, after = ([oracle(tokenizer).encode(word).ids for word in second] for tokenizer in (old, new))
    assert old.vocab.items() <= new.vocab.items()
    assert new.vocab_size == old.vocab_size + add or set(map(len, after)) == {1}
    assert unreachable_tokens(new._model) == []
    for id_, old_ids in new.id_map["new_to_old"].items():
        assert oracle(old).encode(new.id_to_token(id_)).ids == old_ids
    (report,) = new.training["changes"]
    assert report["changed_words"] == sum(a != b for a, b in zip(before, after, strict=True))
    assert (report["tokens_before"], report["tokens_after"]) == (sum(map(len, before)), sum(map(len, after)))


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_tokenizers_keep_every_id(tmp_path, name):
    old = Tokenizer.from_file(published(name))
    new = extend(old, RUSSIAN, 3000)
    new.save(tmp_path)
    theirs, lines = oracle(new), RUSSIAN.read_text("utf-8").splitlines()[:200] + list(old.special_tokens)[:3]
    assert new.vocab_size == old.vocab_size + 3000
    assert oracle(old).get_vocab().items() <= theirs.get_vocab().items()
    assert unreachable_tokens(new._model) == unreachable_tokens(old._model)
    ids = new.encode_batch(lines).tolist()
    assert ids == [found.ids for found in theirs.encode_batch(lines)] == tokenizers_1.encode(tmp_path, lines)
    assert ids == AutoTokenizer.from_pretrained(tmp_path)(lines)["input_ids"]


def test_a_script_filter_leaves_english_alone(english):
    free, kept = (extend(english, RUSSIAN, 1500, scripts=scripts, check=PROSE) for scripts in (None, "Cyrillic"))
    assert free.training["changes"][1]["changed_words"] > 0 == kept.training["changes"][1]["changed_words"]
    assert kept.encode(PROSE.read_bytes()) == english.encode(PROSE.read_bytes())
    texts = [kept.decode([id_]) for id_ in range(1000, 2500)]
    assert " пакет" in texts
    assert all(regex.fullmatch(r" ?[\p{Cyrillic}\ufffd]+", text) for text in texts)


def test_scripts_combine_and_keep_shared_modifiers(tmp_path):
    new = extend(
        toy("? a", "", unk_token="?"), written(tmp_path, "aサーバa да xyz " * 3), 99, scripts=["Katakana", "cyrillic"]
    )
    assert {"サーバ", "да"} <= new.vocab.keys()
    assert not {"x", "aサ"} & new.vocab.keys()


def test_characters_come_first_and_the_commonest_of_them(tmp_path, caplog):
    old, text = toy("a b ab", "a+b"), written(tmp_path, "abz abz abz y y x")
    assert list(extend(old, text, 4).vocab)[3:] == ["z", "y", "x", "abz"]
    assert extend(old, text, 2).id_map["new_to_old"] == {3: [], 4: []}
    assert "1 of the rarer characters" in caplog.text
    assert extend(old, text, 9).vocab_size == 7
    assert "Stopped at 4 new tokens of 9" in caplog.text


def test_characters_take_over_from_fallback_bytes(tmp_path):
    old = toy(" ".join([*FALLBACK_TOKENS, "a"]), "", byte_fallback=True)
    new = extend(old, written(tmp_path, "aя aя aё"), 5, min_frequency=2)
    assert new.id_map["new_to_old"] == {257: [0xD1, 0x8F], 258: [256, 0xD1, 0x8F]}
    assert oracle(new).encode("aя aё").ids == [258, 256, 0xD1, 0x91]


def test_a_partial_byte_alphabet_is_completed():
    new, text = extend(FIXTURES / "code.json", RUSSIAN, 400), RUSSIAN.read_text("utf-8")
    assert new.vocab_size == 578
    assert new.decode(oracle(new).encode(text).ids).lstrip() == text.lstrip()


def test_characters_get_their_affixes(tmp_path):
    old = toy("a ##a</w>", "", continuing_subword_prefix="##", end_of_word_suffix="</w>")
    new = extend(old, written(tmp_path, "aba ab ab"), 3)
    assert list(new.vocab)[2:] == ["##b</w>", "##b", "ab</w>"]
    assert oracle(new).encode("ab aba").ids == [4, 0, 3, 1]


def test_extending_on_the_same_text_is_training_for_longer(english):
    assert dump(extend(english, PROSE, 500)._model) == dump(train(PROSE, 1500)._model)


def test_counts_files_weights_and_limits(english, tmp_path):
    count(RUSSIAN, tmp_path / "ru.counts", like=english)
    new = extend(english, [tmp_path / "ru.counts", PROSE], 200, weights=[0.5, 2], max_token_length=4)
    assert dump(new._model) == dump(extend(english, [RUSSIAN, PROSE], 200, weights=[1, 4], max_token_length=4)._model)
    assert max(map(len, list(new.vocab)[1000:])) == 4
    assert pickle.loads(pickle.dumps(new)).id_map == new.id_map
    count(RUSSIAN, tmp_path / "other.counts", preset="gpt2")
    with pytest.raises(BpeError, match="another split"):
        extend(english, tmp_path / "other.counts", 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"add": 0}, "whole number"),
        ({"scripts": ["Klingon"]}, "not a Unicode script"),
        ({"scripts": ["Thai"]}, "no Thai text"),
        ({"preset": "code"}, "no option 'preset'"),
        ({"check": "absent.txt"}, "cannot check absent.txt"),
    ],
)
def test_refusals(english, options, message):
    with pytest.raises(BpeError, match=message):
        extend(english, RUSSIAN, **{"add": 5} | options)
