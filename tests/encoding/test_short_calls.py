"""Little text is encoded and decoded in one native call, and without threads."""

import sys
import threading

import pytest

from bpe_toolkit import OptionError
from tests.documents import both_published, byte_toy, ours, template
from tests.oracles import PUBLISHED

TEXTS = [
    "plain",
    "",
    "caf\xe9 " * 20,
    "日本語の文、and ASCII after it. " * 9,
    "a\U0001f600" * 40,
    "a<|endoftext|> b<mask></s>",
]


def native_calls(function, *arguments):
    """How often a call enters a kernel, once earlier calls have prepared what it needs."""
    names = []
    function(*arguments)
    function(*arguments)
    sys.setprofile(lambda _, event, callee: event == "c_call" and names.append(callee.__name__))
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
    return names.count("kernel")


@pytest.mark.parametrize("name", PUBLISHED[:2])
def test_one_native_call(name):
    tokenizer, oracle = both_published(name)
    expected = [row.ids for row in oracle.encode_batch(TEXTS)]
    assert list(map(tokenizer.encode, TEXTS)) == tokenizer.encode_batch(TEXTS).tolist() == expected
    assert [native_calls(tokenizer.encode, text) for text in TEXTS] == [1] * len(TEXTS)
    assert native_calls(tokenizer.encode_batch, TEXTS) == native_calls(tokenizer.decode, expected[3]) == 1


def test_an_option_means_the_same_on_the_first_call_and_on_later_ones():
    tokenizer = ours(byte_toy(["a b"], post_processor=template("<s> $A </s>", "$A $B")))
    first = tokenizer.encode("c", add_special_tokens=None)
    assert len(first) == 3
    assert tokenizer.encode("c") == tokenizer.encode("c", add_special_tokens=None) == first
    with pytest.raises(OptionError, match="add_special_tokens must be True or False"):
        tokenizer.encode("c", add_special_tokens="no")


def test_the_general_path_starts_no_thread(monkeypatch):
    tokenizer = ours(byte_toy(["a b"], normalizer={"type": "Strip", "strip_left": True, "strip_right": True}))
    monkeypatch.delattr(threading.Thread, "start")
    assert tokenizer.encode_batch([" ab " * 50] * 32, threads=8).tolist() == [tokenizer.encode("ab  " * 49 + "ab")] * 32


@pytest.mark.parametrize("wide", ["\x80", "\xff", "\u07ff", "\u0800", "\ud7ff", "\uffff", "\U00010000", "\U0010ffff"])
def test_a_string_is_read_as_its_utf8_wherever_a_wide_character_lies(wide):
    tokenizer = both_published(PUBLISHED[0])[0]
    for text in ("a" * before + wide + "b" * after for before in (0, 31, 32, 63) for after in (0, 1, 31, 32, 70)):
        assert tokenizer.encode(text) == tokenizer.encode(text.encode())
