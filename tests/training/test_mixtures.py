"""Weights and shares: what they do to the counts, and what the summary says of them."""

import json
import logging
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit import BpeError, count, train, train_from_counts
from bpe_toolkit.training.counting.inputs import TrainingInput
from bpe_toolkit.training.counting.weights import chosen_weights
from tests.oracles import CORPORA, FIXTURES

PROSE, RUSSIAN, CODE = CORPORA / "prose.txt", CORPORA / "russian.txt", CORPORA / "code.txt"


def shares_of(tokenizer):
    return [row["share"] for row in tokenizer.training["mixture"]]


@pytest.fixture
def pair(tmp_path):
    """Two files, of which the second is three times the size of the first."""
    first, second = tmp_path / "first.txt", tmp_path / "second.txt"
    first.write_bytes(PROSE.read_bytes()[:5000])
    second.write_bytes(CODE.read_bytes()[:15_000])
    return first, second


def test_shares_are_as_good_as_repeating_the_text(pair):
    first, second = pair
    mixed = train(pair, 700, shares=[0.5, 0.5])
    assert mixed.merges == train_from_counts(Counter({first.read_bytes(): 3, second.read_bytes(): 1}), 700).merges
    assert mixed.merges == train(pair, 700, shares=[20, 20]).merges == train(pair, 700, weights=[3, 1]).merges
    assert mixed.training["mixture"] == [
        {"name": str(first), "bytes": 5000, "weight": 2, "share": 0.5},
        {"name": str(second), "bytes": 15_000, "weight": 2 / 3, "share": 0.5},
    ]


def test_weights_report_their_shares(pair):
    assert shares_of(train(pair, 300, weights=[1, 3])) == [0.1, 0.9]


def test_a_share_of_zero_leaves_an_input_out(pair):
    assert train(pair, 500, shares=[1, 0]).merges == train(pair[0], 500).merges


def test_min_frequency_applies_to_the_scaled_counts(tmp_path):
    (tmp_path / "a").write_text("ab\n")
    (tmp_path / "c").write_text("cd\n" * 3)
    inputs = [tmp_path / "a", tmp_path / "c"]
    assert train(inputs, 300, shares=[0.75, 0.25], min_frequency=3).merges == (("a", "b"),)


@given(st.lists(st.tuples(st.floats(0.001, 1), st.integers(1, 10**12)), min_size=1, max_size=30))
def test_any_shares_of_any_sizes_are_met_within_64_bits(rows):
    shares, sizes = zip(*rows, strict=True)
    factors, _ = chosen_weights([TrainingInput("x", [], share=share) for share in shares], sizes)
    weighted = [factor * size for factor, size in zip(factors, sizes, strict=True)]
    assert sum(weighted) < 2**58
    assert [it / sum(weighted) for it in weighted] == pytest.approx([it / sum(shares) for it in shares], abs=1e-3)


@pytest.mark.parametrize("preset", ["text", "whitespace"])
def test_counts_files_take_the_same_shares_as_their_text(pair, preset, tmp_path):
    counts = [tmp_path / "first.counts", tmp_path / "second.counts"]
    for text, out in zip(pair, counts, strict=True):
        count(text, out, preset=preset)
    from_counts = train(counts, 500, shares=[0.6, 0.4])
    assert from_counts.merges == train(pair, 500, shares=[0.6, 0.4], preset=preset).merges
    assert [row["bytes"] for row in from_counts.training["mixture"]] == [5000, 15_000]


def test_a_weighted_counts_file_stands_for_the_weighted_bytes(pair, tmp_path):
    count(pair, tmp_path / "both.counts", weights=[2, 1])
    assert train(tmp_path / "both.counts", 300).training["bytes"] == 25_000


def test_old_counts_files_have_bytes_and_shares(pair):
    mixed = train([FIXTURES / "english-v1.counts", pair[0]], 300, shares=[0.1, 0.9])
    assert [row["bytes"] for row in mixed.training["mixture"]] == [(FIXTURES / "english.txt").stat().st_size, 5000]
    assert shares_of(mixed) == pytest.approx([0.1, 0.9])


def test_each_corpus_has_its_own_options(bpe, pair, tmp_path):
    first, second = pair
    (tmp_path / "stack.jsonl").write_text(json.dumps({"content": second.read_bytes().decode()}))
    (tmp_path / "mix.toml").write_text(
        '[corpora]\nweb = {inputs = "first.txt", share = 0.7}\n'
        'code = {inputs = "stack.jsonl", field = "content", share = 0.3}\n'
    )
    result = bpe("train", "--corpora", tmp_path / "mix.toml", "--vocab-size", 500, "-o", tmp_path / "out")
    assert result.stderr.splitlines()[:3] == [
        "input   bytes  weight  share",
        "web     5,000   2.800  70.0%",
        "code   15,000   0.400  30.0%",
    ]
    as_dicts = [{"inputs": first, "share": 0.7}, {"inputs": tmp_path / "stack.jsonl", "field": "content", "share": 0.3}]
    merges = json.loads((tmp_path / "out/tokenizer.json").read_bytes())["model"]["merges"]
    assert tuple(map(tuple, merges)) == train(as_dicts, 500).merges == train(pair, 500, shares=[0.7, 0.3]).merges


def test_a_small_input_with_a_large_share_gets_a_notice(pair, caplog):
    with caplog.at_level(logging.WARNING):
        train([PROSE, RUSSIAN], 1000, shares=[0.3, 0.7])
        assert not caplog.messages
        notes = train([RUSSIAN, pair[0]], 1000, shares=[0.5, 0.5]).training["notes"]
    assert caplog.messages == notes
    assert notes[0].startswith(f"{pair[0]}: a share of 50% repeats its 5,000 bytes 19 times")


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ([{}, {}], {"shares": [1]}, "one share for each input, in order: 2, not 1"),
        ([{}, {}], {"weights": [1]}, "one weight for each input, in order: 2, not 1"),
        ([{}, {}], {"shares": [1, 1], "weights": [1, 1]}, "one or the other"),
        ([{}, {}], {"shares": [0, 0]}, "above 0"),
        ([{}, {}], {"shares": [1, float("inf")]}, "finite"),
        ([{}, {}], {"shares": [1, float("nan")]}, "shares must be"),
        ([{}, {}], {"shares": [1, -1]}, "shares must be"),
        ([{}, {}], {"shares": [1, 1], "sample": "1kB"}, "such as 10%"),
        ([{"share": 0.5}, {}], {}, "second.txt: has no share"),
        ([{"share": 0.5}, {"weight": 2}], {}, "one or the other"),
        ([{"held_out": 0.1}, {}], {}, "cannot honour a corpus's held_out"),
    ],
)
def test_errors(pair, keys, options, message):
    with pytest.raises(BpeError, match=message):
        train([{"inputs": path} | own for path, own in zip(pair, keys, strict=True)], 300, **options)


def test_an_empty_input_cannot_have_a_share(pair):
    pair[1].write_text("")
    with pytest.raises(BpeError, match=r"second\.txt: has no text"):
        train(pair, 300, shares=[0.5, 0.5])


@pytest.mark.parametrize("options", [{"min_frequency": 2}, {"reserve": 1}, {"template": "bos"}, {"weights": [0.5]}])
def test_count_refuses_what_it_cannot_use(options, tmp_path):
    with pytest.raises(BpeError, match=r"no option|whole"):
        count(PROSE, tmp_path / "x.counts", **options)
