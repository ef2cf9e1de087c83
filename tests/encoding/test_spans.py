import gc

import pytest

from bpe_toolkit.encoding.spans import Token
from bpe_toolkit.errors import EncodingError
from tests.documents import BERT, ROBERTA, byte_toy, ours, toy
from tests.text.layouts import added


def spans(tokenizer, *texts, **options):
    return [(token.start, token.end) for token in tokenizer.tokenize(*texts, **options)]


def test_tokens_have_ids_spellings_and_spans():
    tokens = ours(toy("ACGT", ["A C", "G T", "AC GT"])).tokenize("TACGTAC")
    assert tokens == [Token(3, "T", 0, 1), Token(6, "ACGT", 1, 5), Token(4, "AC", 5, 7)]


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_the_garbage_collector_is_left_as_it_was(switch):
    switch()
    assert len(ours(toy("a")).tokenize("a" * 100)) == 100
    was_enabled = gc.isenabled()
    gc.enable()
    assert was_enabled == (switch is gc.enable)


def test_spans_index_what_was_given():
    tokenizer = ours(byte_toy())
    assert spans(tokenizer, "é!") == [(0, 1), (0, 1), (1, 2)]
    assert spans(tokenizer, "é!".encode()) == [(0, 2), (0, 2), (2, 3)]
    with pytest.raises(EncodingError, match="all texts as str"):
        tokenizer.encode_batch(["é", b"a"], spans=True)


def test_each_text_of_a_pair_has_its_own_spans():
    assert spans(ours(byte_toy(post_processor=BERT)), "ab", "c") == [(0, 0), (0, 1), (1, 2), (0, 0), (0, 1), (0, 0)]


def test_trimming_leaves_out_spaces_even_swallowed_ones():
    tokenizer = ours(byte_toy(["Ġ b"], post_processor=ROBERTA, added_tokens=added("<m>", lstrip=True)))
    assert spans(tokenizer, "a  b\u3000 <m>", add_special_tokens=False) == [(0, 1), (2, 2), (3, 4), (6, 9)]


def test_a_dropped_character_shifts_no_span():
    assert spans(ours(toy("ab", ["a b"])), "xxab", unknown="drop") == [(2, 4)]
