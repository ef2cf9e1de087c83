import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit.errors import EncodingError, OptionError
from tests.documents import BERT, ROBERTA, byte_toy, ours, post_processors, theirs

SIDES = st.sampled_from(["Left", "Right"])
texts = st.text("ab ", max_size=12)


def truncation(max_length, strategy="LongestFirst", direction="Right"):
    return {"direction": direction, "max_length": max_length, "strategy": strategy, "stride": 0}


def padding(strategy="BatchLongest", direction="Right", multiple=None, pad_id=0):
    settings = {"strategy": strategy, "direction": direction, "pad_to_multiple_of": multiple}
    return settings | {"pad_id": pad_id, "pad_type_id": 7, "pad_token": "<unk>"}


@settings(max_examples=300)
@given(
    post_processors,
    st.none()
    | st.builds(truncation, st.integers(5, 14), st.sampled_from(["LongestFirst", "OnlyFirst", "OnlySecond"]), SIDES),
    st.none() | st.builds(padding, st.sampled_from(["BatchLongest", {"Fixed": 9}]), SIDES, st.sampled_from([None, 4])),
    st.lists(st.tuples(texts, texts), min_size=1, max_size=4),
    st.booleans(),
    st.booleans(),
)
def test_saved_settings_act_as_in_tokenizers(post_processor, cut, pad, rows, paired, add_special_tokens):
    paired |= bool(cut) and cut["strategy"] == "OnlySecond"
    document = byte_toy(["Ġ a", "Ġ Ġ"], post_processor=post_processor, truncation=cut, padding=pad)
    firsts, seconds = zip(*rows, strict=True)
    options = {"truncation": bool(cut), "padding": bool(pad), "add_special_tokens": add_special_tokens}
    try:
        expected = theirs(document).encode_batch(rows if paired else firsts, add_special_tokens=add_special_tokens)
    except Exception as error:
        assert "too short" in str(error)
        with pytest.raises(EncodingError, match="leaves no room"):
            ours(document).encode_batch(firsts, seconds, **options)
        return
    batch = ours(document).encode_batch(firsts, seconds if paired else None, spans=True, **options)
    assert batch.tolist() == [row.ids for row in expected]
    alone = rows[0] if paired else rows[0][:1]
    assert (
        ours(document).encode(*alone, **options)
        == theirs(document).encode(*alone, add_special_tokens=add_special_tokens).ids
    )
    assert batch.spans.tolist() == [list(span) for row in expected for span in row.offsets]
    for field in ("attention_mask", "type_ids"):
        assert getattr(batch, field).tolist() == [value for row in expected for value in getattr(row, field)]
    for row in expected:
        side = (pad or padding())["direction"].lower()
        row.pad(max(map(len, expected)), direction=side, pad_id=0, pad_type_id=7 if pad else 0)
    for field, array in batch.padded()._asdict().items():
        assert array.tolist() == [getattr(row, field) for row in expected]


def test_saved_settings_wait_to_be_asked_for():
    tokenizer = ours(byte_toy(["Ġ a"], truncation=truncation(8), padding=padding({"Fixed": 12}, multiple=4)))
    assert len(tokenizer.encode(" a" * 1000)) == len(tokenizer.encode_batch([" a" * 1000]).ids) == 1000
    assert len(tokenizer.encode(" a" * 1000, truncation=True)) == 8
    assert len(tokenizer.encode_batch(["a"]).ids) == 1
    assert len(tokenizer.encode("a", padding=True)) == 12


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"truncation": True, "max_length": 5}, ["<s>abc</s>", "<s>d</s>"]),
        ({"truncation": True, "max_length": 4, "truncation_side": "left"}, ["<s>de</s>", "<s>d</s>"]),
        ({"truncation": True, "max_length": 2}, ["<s></s>", "<s></s>"]),
        ({"truncation": True, "max_length": 10**30}, ["<s>abcde</s>", "<s>d</s>"]),
        ({"padding": "longest"}, ["<s>abcde</s>", "<s>d</s>____"]),
        ({"padding": "longest", "padding_side": "left"}, ["<s>abcde</s>", "____<s>d</s>"]),
        ({"padding": "longest", "pad_to_multiple_of": 8}, ["<s>abcde</s>_", "<s>d</s>_____"]),
        ({"padding": "max_length", "max_length": 4}, ["<s>abcde</s>", "<s>d</s>_"]),
        ({"padding": True, "truncation": True, "max_length": 4}, ["<s>ab</s>", "<s>d</s>_"]),
    ],
)
def test_options_outrank_saved_settings(options, expected):
    tokenizer = ours(byte_toy(post_processor=BERT, truncation=truncation(3), padding=padding({"Fixed": 20})))
    assert tokenizer.decode_batch(tokenizer.encode_batch(["abcde", "d"], pad_token="_", **options)) == expected


@pytest.mark.parametrize(
    ("special", "pad"), [(["<s>", "[PAD]"], "[PAD]"), (["<|endoftext|>"], "<|endoftext|>"), ([], "\0")]
)
def test_the_pad_token_when_none_is_saved(special, pad):
    tokenizer = ours(byte_toy(special=special))
    padded = tokenizer.encode_batch(["ab", "c"]).padded()
    assert tokenizer.decode_batch(padded.ids) == ["ab", "c" + pad]
    assert padded.attention_mask.tolist() == [[1, 1], [1, 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truncation": True}, "pass max_length"),
        ({"padding": "max_length"}, "pass max_length"),
        ({"max_length": 5}, "pass truncation=True"),
        ({"truncation": True, "max_length": 1}, "adds 2 tokens"),
        ({"truncation": True, "max_length": 2.5}, "whole number"),
        ({"truncation": "only_second", "max_length": 9}, "needs a pair"),
        ({"truncation": "yes"}, "or one of longest_first"),
        ({"padding": "max_length", "max_length": 10**12}, "at most"),
        ({"padding": True, "pad_token": "<nothing>"}, "not in the vocabulary"),
        ({"padding": True}, "saved pad_id 70000"),
        ({"dropout": 1.5}, "from 0 to 1"),
        ({"unknown": "keep"}, "one of error, drop"),
        ({"threads": 0}, "from 1 to"),
    ],
)
def test_wrong_options(options, message):
    tokenizer = ours(byte_toy(post_processor=ROBERTA, padding=padding(pad_id=70000)))
    with pytest.raises(OptionError, match=message):
        tokenizer.encode("abc", **options)
