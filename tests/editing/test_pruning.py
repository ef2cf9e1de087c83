import json
from collections import Counter
from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from bpe_toolkit import BpeError, Tokenizer, prune, train, train_from_counts
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.model import FALLBACK_TOKENS
from tests.editing.toys import from_oracle, oracle, toy, written
from tests.oracles import CORPORA, FIXTURES, PUBLISHED, published, sample_bases, tokenizers_1

PROSE = CORPORA / "prose.txt"
words = st.lists(st.text("abc", min_size=1, max_size=7), min_size=1, max_size=12)


def gone(old, new):
    return old.vocab.keys() - new.vocab.keys()


def test_an_unused_part_of_a_used_token_stays(bpe, tmp_path):
    toy("a b c d e de ab abc", "a+b ab+c d+e").save(tmp_path / "old.json")
    done = bpe(
        "prune", tmp_path / "old.json", "-", "--vocab-size", 7, "-o", tmp_path / "new.json", "--json", input="abc"
    )
    assert json.loads(done.stdout)["removed"] == 1
    assert Tokenizer.from_file(tmp_path / "new.json").merges == (("a", "b"), ("ab", "c"))
    assert json.loads((tmp_path / "new.ids.json").read_text()) == {
        "format": "bpe_toolkit.ids",
        "format_version": 2,
        "base_sha256": sha256((tmp_path / "old.json").read_bytes()).hexdigest(),
        "old_to_new": {"0": 0, "1": 1, "2": 2, "3": 3, "4": 4, "6": 5, "7": 6},
    }


def test_uses_pass_to_the_parts(tmp_path):
    old = toy("a b c d e ab abc de", "a+b ab+c d+e")
    assert gone(old, prune(old, written(tmp_path, "ab ab abc abc de de de"), 6)) == {"abc", "de"}


def test_uses_pass_along_the_merge_that_made_the_token(tmp_path):
    old = toy("a b c bc ab abc", "b+c a+b ab+c a+bc")
    assert gone(old, prune(old, written(tmp_path, "abc abc ab"), 4)) == {"abc", "ab"}


@given(words, words, st.integers(0, 10))
def test_against_counting_afresh_after_each_removal(tmp_path_factory, first, second, steps):
    old = train_from_counts(Counter([*first, "abc"]), 30, preset="whitespace")
    merges = {left + right: (left, right) for left, right in old.merges}
    tokens = oracle(old).encode(" ".join(second)).tokens
    for _ in range(min(steps, len(merges))):
        leaves = [token for token in reversed(merges) if not any(token in pair for pair in merges.values())]
        parts = merges.pop(least := min(leaves, key=tokens.count))
        tokens = [part for token in tokens for part in (parts if token == least else [token])]
    new = prune(old, written(tmp_path_factory.getbasetemp(), " ".join(second)), 4 + len(merges))
    assert new.merges == tuple(merges.values())


@settings(max_examples=40)
@given(words, words, st.integers(0, 8), st.booleans())
def test_the_report_agrees_with_hugging_face(tmp_path_factory, first, second, steps, ignore_merges):
    old = train_from_counts(Counter([*first, "abc"]), 30, like=toy("?", "", unk_token="?", ignore_merges=ignore_merges))
    text = written(tmp_path_factory.getbasetemp(), " ".join(second))
    new = prune(old, vocab_size=max(old.vocab_size - steps, 4), check=text)
    before, after = ([oracle(tokenizer).encode(word).tokens for word in second] for tokenizer in (old, new))
    (report,) = new.training["changes"]
    assert report["changed_words"] == sum(a != b for a, b in zip(before, after, strict=True))
    assert (report["tokens_before"], report["tokens_after"]) == (sum(map(len, before)), sum(map(len, after)))


def test_the_command_reports_on_the_inputs_and_each_check(bpe, tmp_path):
    toy("a b c d e de ab abc", "a+b ab+c d+e").save(tmp_path / "old.json")
    options = ["--vocab-size=7", "--check", written(tmp_path, "de de ab"), "-o", tmp_path / "new.json"]
    said = bpe("prune", tmp_path / "old.json", "-", *options, input="abc").stderr
    assert "inputs: 0 of 1 words" in said
    assert "text.txt: 2 of 3 words (66.67%) change their ids; 3 tokens become 5" in said


def test_without_a_corpus_the_last_merges_go():
    assert dump(prune(train(PROSE, 900), vocab_size=500)._model) == dump(train(PROSE, 500)._model)


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_tokenizers_keep_their_used_and_added_tokens(tmp_path, name):
    old = Tokenizer.from_file(published(name))
    new, lines = prune(old, PROSE, 12_000), PROSE.read_text("utf-8").splitlines()[:300]
    new.save(tmp_path)
    new_ids = new.id_map["old_to_new"]
    assert oracle(new).get_vocab() == {old.id_to_token(id_): new_id for id_, new_id in new_ids.items()}
    assert list(new_ids.values()) == list(range(12_000))
    assert all(token.id in new_ids for token in old._model.added_tokens)
    assert not any(len(token) == 1 for token in gone(old, new))
    text = PROSE.read_text("utf-8")
    assert oracle(new).encode(text).ids == [new_ids[id_] for id_ in old.encode(text)]
    ids = new.encode_batch(lines).tolist()
    assert ids == tokenizers_1.encode(tmp_path, lines) == AutoTokenizer.from_pretrained(tmp_path)(lines)["input_ids"]


def test_the_padding_id_is_rewritten():
    built = oracle(toy("a b ab ba", "a+b b+a"))
    built.add_special_tokens(["<pad>"])
    built.enable_padding(pad_id=4, pad_token="<pad>", length=3)
    assert oracle(prune(from_oracle(built), vocab_size=4)).encode("ab").ids == [2, 3, 3]


def test_several_merges_per_token_and_unknown_characters():
    old, bases = Tokenizer.from_file(FIXTURES / "dna.json"), sample_bases()[:2000]
    new = prune(old, CORPORA / "dna.fa", 20)  # it has N, and the tokenizer does not
    assert new.vocab_size == 20
    assert "".join(oracle(new).encode(bases).tokens) == bases


def test_fallback_bytes_and_affixed_characters_stay_and_mergeless_tokens_go_last():
    tokens = " ".join([*FALLBACK_TOKENS, "? a ##b ab <mode>"])
    old = toy(tokens, "a+##b", byte_fallback=True, unk_token="?", continuing_subword_prefix="##")
    assert gone(old, prune(old, vocab_size=260)) == {"ab"}
    with pytest.raises(BpeError, match="need 259"):
        prune(old, vocab_size=258)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs the vocab_size"),
        ({"vocab_size": 4}, "use extend"),
        ({"vocab_size": 2, "sample": "1%"}, "need an input"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(BpeError, match=message):
        prune(toy("a b ab", "a+b"), **options)
