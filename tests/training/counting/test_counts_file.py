import random

import pytest

from bpe_toolkit import BpeError, count, train
from bpe_toolkit.formats.tokenizer_json import dump
from tests.oracles import CORPORA, FIXTURES

FILES = [CORPORA / "prose.txt", CORPORA / "multilingual.txt", CORPORA / "code.txt"]


def test_shards_counted_apart_give_the_same_tokenizer(bpe, tmp_path):
    shards = [tmp_path / f"{number}.counts" for number in range(2)]
    for source, shard in zip(FILES, shards, strict=False):
        assert bpe("count", source, "--preset", "code", "-o", shard).exit_code == 0
    assert dump(train([*shards, FILES[2]], 2000)._model) == dump(train(FILES, 2000, preset="code")._model)


def test_the_file_does_not_depend_on_order_or_threads(tmp_path):
    count(FILES, tmp_path / "a.counts", threads=1)
    count(FILES[::-1], tmp_path / "b.counts", threads=3)
    assert (tmp_path / "a.counts").read_bytes() == (tmp_path / "b.counts").read_bytes()


def test_dna_counts_remember_their_alphabet(tmp_path):
    count(CORPORA / "dna.fa", tmp_path / "dna.counts")
    assert dump(train(tmp_path / "dna.counts", 99)._model) == dump(train(CORPORA / "dna.fa", 99)._model)


def test_version_1_still_opens():
    assert dump(train(FIXTURES / "english-v1.counts", 300)._model) == dump(train(FIXTURES / "english.txt", 300)._model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "gpt2"}, "another split"),
        ({"special_tokens": ["<s>"]}, "another set of special tokens"),
        ({"superword_from": 280}, "the text itself"),
        ({"sample": "10%"}, "cannot be sampled"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(BpeError, match=message):
        train(FIXTURES / "english-v1.counts", 300, **options)


def test_damage_is_named_or_harmless(tmp_path):
    whole, path, rng = (FIXTURES / "english-v1.counts").read_bytes(), tmp_path / "bad.counts", random.Random(0)
    expected, refused = train(FIXTURES / "english-v1.counts", 300).merges, 0
    for _ in range(300):
        at = rng.randrange(len(whole))
        path.write_bytes(whole[:at] + (bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :]) * (at % 5 > 0))
        try:
            assert train(path, 300).merges == expected
        except BpeError as error:
            assert "bad.counts" in str(error)
            refused += 1
    assert refused > 200
