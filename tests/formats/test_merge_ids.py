"""The ids of merges, against look-ups in the dictionary."""

import itertools

import pytest

from bpe_toolkit.formats.merge_ids import ABSENT, merge_ids

TEXTS = ["", "a", "\0", "é", "😀", "\ud800", "a" * 15, "a" * 16, "é" * 20, "a" * 40]


@pytest.mark.parametrize("prefix", ["", "##", "▁"])
@pytest.mark.parametrize("written", [list, " ".join])
def test_ids_are_those_of_the_vocabulary(prefix, written):
    pairs = list(itertools.product(TEXTS, repeat=2))
    triples = [(left, prefix + right, left + right) for left, right in pairs]
    tokens = sorted(set(itertools.chain(*triples)))
    for kept in tokens, tokens[::2], []:
        vocab = {token: 3 * number for number, token in enumerate(kept)}
        rows = merge_ids([written(triple[:2]) for triple in triples], vocab, prefix)
        assert rows.tolist() == [[vocab.get(token, ABSENT) for token in triple] for triple in triples]


def test_no_merges():
    assert merge_ids([], {"a": 0}, "").shape == (0, 3)
