import random

import pytest

from bpe_toolkit import BpeError, count, train
from bpe_toolkit.formats.tokenizer_json import dump
from tests.oracles import CORPORA, FIXTURES

FILES = [CORPORA / "prose.txt", CORPORA / "multilingual.txt", CORPORA / "code.txt"]
OLD_TEXT_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}{1,3}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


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


def test_version_1_still_opens_with_its_own_pipeline():
    stored, text = (
        train(FIXTURES / "english-v1.counts", 300),
        train(FIXTURES / "english.txt", 300, pattern=OLD_TEXT_PATTERN),
    )
    assert dump(stored._model) == dump(text._model)
    assert stored.training["bytes"] == text.training["bytes"] == (FIXTURES / "english.txt").stat().st_size


def test_adding_to_counts_of_the_old_text_preset(tmp_path):
    old, new = FIXTURES / "english-v1.counts", tmp_path / "new.counts"
    expected = dump(train([FIXTURES / "english.txt", FILES[2]], 600, pattern=OLD_TEXT_PATTERN)._model)
    assert dump(train([FILES[2], old], 600)._model) == expected
    count(FILES[2], new, pattern=OLD_TEXT_PATTERN)
    assert dump(train([old, new], 600)._model) == expected
    count(FILES[2], new)
    with pytest.raises(BpeError, match=r"new\.counts: was counted with another split"):
        train([old, new], 600)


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
