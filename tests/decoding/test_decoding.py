import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit import Tokenizer
from bpe_toolkit.decoding.streams import ByteStream, TextStream
from bpe_toolkit.errors import EncodingError, OptionError
from bpe_toolkit.model import FALLBACK_TOKENS
from tests.documents import (
    BYTE_FALLBACK,
    FUSE,
    LLAMA2_DECODER,
    SPECIAL,
    SUFFIX,
    WORD_PIECE,
    both_published,
    byte_toy,
    chain,
    decoders,
    metaspace,
    ours,
    strip,
    theirs,
    toy,
)
from tests.oracles import FIXTURES, PUBLISHED
from tests.text.layouts import added, byte_level, replace

TOKENS = [
    *("a", "b", "aa", "", " ", "▁", "▁a▁b", "Ġa", "Ã", "©", "中", "a</w>", "</w>", "</", "w>", "##a", "##", ".", "n't"),
    *("do not", "' ", "<0x41>", "<0xC3>", "<0xA9>", "<0xe4>", "▁<0x20>", "long" * 20),
]
id_lists = st.lists(st.integers(0, len(SPECIAL) + len(TOKENS) - 1), max_size=12)


def streamed(stream, ids, size):
    return [stream.step(ids[start : start + size]) for start in range(0, len(ids), size)] + [stream.flush()]


@pytest.fixture(scope="module")
def gpt2():
    return both_published(PUBLISHED[0])[0]


@settings(max_examples=300)
@given(decoders, st.lists(id_lists, min_size=1, max_size=4), st.booleans(), st.booleans())
def test_any_chain_decodes_as_in_tokenizers(decoder, rows, skip, empty_token):
    document = toy([token or ("" if empty_token else "c") for token in TOKENS], special=SPECIAL, decoder=decoder)
    expected = theirs(document).decode_batch(rows, skip_special_tokens=skip)
    assert ours(document).decode_batch(rows, skip_special_tokens=skip) == expected


@settings(max_examples=300)
@given(
    decoders | st.just(chain(FUSE, strip("a", 2, 2), replace("a</w>", "!"))), id_lists, st.integers(1, 4), st.booleans()
)
def test_streams_add_up_to_the_whole(decoder, ids, size, skip):
    tokenizer = ours(toy(TOKENS, special=SPECIAL, decoder=decoder))
    text, exact = (decode(ids, skip_special_tokens=skip) for decode in (tokenizer.decode, tokenizer.decode_bytes))
    stream = tokenizer.decode_bytes_stream(skip_special_tokens=skip)
    for _ in range(2):  # a flushed stream is as new
        assert b"".join(streamed(stream, ids, size)) == exact
    if "\ufffd" not in text:
        assert exact == text.encode()
    if "\ufffd" not in text or "ByteFallback" not in str(decoder):
        assert "".join(streamed(tokenizer.decode_stream(skip_special_tokens=skip), ids, size)) == text


@pytest.mark.parametrize(
    ("decoder", "tokens", "steps"),
    [
        (None, ["a", "b"], ["a", " b", ""]),
        (metaspace("always"), ["▁a▁b", "▁a▁b"], ["ab", " a b", ""]),
        (SUFFIX, ["a</w>", "b", "a</w>"], ["a", " b", "a", ""]),
        (WORD_PIECE, ["##a", "##a", "b", "."], ["##a", "a", " b", ".", ""]),
        (LLAMA2_DECODER, ["▁a▁b", "<0xC3>", "<0xA9>", "▁", "<0xC3>"], ["a b", "", "é", " ", "", "\ufffd"]),
        (chain(byte_level(), replace("</w>", " ")), ["a</w>", "</", "w>", "</"], ["a ", "", " ", "", "</"]),
        (chain(FUSE, strip(" ", 1, 1)), [" ", " ", "a", " ", "b", " "], ["", "", " a", "", " b", "", ""]),
        (chain(BYTE_FALLBACK, metaspace("always")), ["▁a▁b", "▁a▁b"], ["", "", "ab a b"]),
    ],
)
def test_a_stream_holds_back_only_what_may_change(decoder, tokens, steps):
    tokenizer = ours(toy(TOKENS, decoder=decoder))
    stream = tokenizer.decode_stream()
    assert [stream.step(tokenizer.vocab[token]) for token in tokens] + [stream.flush()] == steps


def test_strip_from_the_end():
    document = toy(["aabaa", "aba"], decoder=strip("a", 1, 2))
    assert ours(document).decode([0, 1]) == theirs(document).decode([0, 1]) == "abb"
    assert ours(toy("a", decoder=strip("a", 1, 2))).decode([0]) == ""


def test_ids_that_end_inside_a_character():
    tokenizer = ours(byte_toy())
    ids = tokenizer.encode("a🙂")[:-1]
    assert tokenizer.decode(ids) == "a\ufffd"
    assert tokenizer.decode_bytes(ids) == "a🙂".encode()[:-1]
    assert streamed(tokenizer.decode_stream(), ids, 1) == ["a", "", "", "", "\ufffd"]


def test_a_broken_run_of_fallback_bytes():
    document = toy(FALLBACK_TOKENS, decoder=LLAMA2_DECODER)
    tokenizer, ids = ours(document), list("é語".encode()[:-1])
    assert tokenizer.decode(ids) == theirs(document).decode(ids) == "\ufffd" * 4
    assert tokenizer.decode_bytes(ids) == bytes(ids)
    assert "".join(streamed(tokenizer.decode_stream(), ids, 1)) == "é\ufffd\ufffd"  # what is out cannot be taken back


@given(st.binary())
def test_any_bytes_round_trip(gpt2, data):
    assert gpt2.decode_bytes(gpt2.encode(data)) == data
    assert gpt2.decode(gpt2.encode(data)) == data.decode(errors="replace")


@pytest.mark.parametrize("in_vocab", [False, True])
def test_an_added_token_that_looks_like_other_bytes_round_trips(in_vocab):
    tokenizer = ours(byte_toy(special=["señor"] * in_vocab, added_tokens=added("señor", "Ġx")))
    ids = tokenizer.encode("sí señor Ġx")
    assert {tokenizer.vocab["señor"], tokenizer.vocab["Ġx"]} < set(ids)
    assert tokenizer.decode(ids) == "sí señor Ġx"


def test_an_added_token_that_is_also_a_byte_stays_that_byte():
    tokenizer = ours(byte_toy(special=["é"]))
    assert tokenizer.decode(tokenizer.encode("香")) == "香"  # its first byte is spelt é


def test_a_normalized_added_token():
    document = toy("ab", added_tokens=added("<X>", normalized=True), normalizer={"type": "Lowercase"})
    assert ours(document).decode([0, 2]) == theirs(document).decode([0, 2], skip_special_tokens=False) == "a <x>"
    assert ours(document).decode([0, 2], skip_special_tokens=True) == "a"


def test_a_byte_level_file_without_a_decoder_gives_real_text():
    assert Tokenizer.from_file(FIXTURES / "code.json").decode([122, 48, 26, 3, 0, 91]) == " def f(<|unk|>):"


def test_special_tokens_are_kept_unless_skipped(gpt2):
    ids = gpt2.encode("a<|endoftext|>b")
    assert gpt2.decode(ids) == "a<|endoftext|>b"
    assert gpt2.decode(ids, skip_special_tokens=True) == "ab"


def test_ids_in_any_container(gpt2):
    ids = gpt2.encode("Hello, world")
    frozen = np.frombuffer(np.array(ids, np.uint32).tobytes(), np.uint32)
    arrays = [np.array(ids, dtype) for dtype in ("u2", "i4", "i8", "u8", ">u4", "O")]
    for container in (tuple(ids), iter(ids), list(frozen), frozen, frozen.repeat(2)[::2], *arrays):
        assert gpt2.decode(container) == "Hello, world"
    assert gpt2.decode([]) == gpt2.decode(np.array([])) == ""


@pytest.mark.parametrize("bad", [999999, 50257, -100, 2**32 + 5])
@pytest.mark.parametrize("container", [list, np.array])
@pytest.mark.parametrize("skip", [False, True])
def test_an_id_out_of_range(gpt2, bad, container, skip):
    for decode in (gpt2.decode, gpt2.decode_bytes):
        with pytest.raises(EncodingError, match=f"id {bad} at position 2 .* 0 to 50256"):
            decode(container([50256, 1, bad]), skip_special_tokens=skip)


@pytest.mark.parametrize("decoder", [None, chain(BYTE_FALLBACK, metaspace("never"))])
def test_an_id_in_a_gap_is_refused_with_its_place(decoder):
    tokenizer = ours(toy("", decoder=decoder, model={"vocab": {"a": 0, "b": 5}}))
    with pytest.raises(EncodingError, match="row 1: id 3 at position 1 "):
        tokenizer.decode_batch([[0, 5], [5, 3]])
    stream = tokenizer.decode_stream()
    stream.step([0, 5])
    with pytest.raises(EncodingError, match="id 3 at position 2 "):
        stream.step(3)


@pytest.mark.parametrize("ids", [5, None, "12", [1.0], [None], [[1]], np.zeros((2, 2), int), np.ones(2), [2**70]])
def test_what_is_not_ids(gpt2, ids):
    with pytest.raises(EncodingError):
        gpt2.decode(ids)


@settings(max_examples=150)
@given(decoders, id_lists, st.data(), st.booleans())
def test_ids_with_no_token_can_be_dropped(decoder, ids, data, skip):
    decoder = ours(toy(TOKENS, special=SPECIAL, decoder=decoder))._compiled.decoder
    mixed = list(ids)
    for unknown in data.draw(st.lists(st.sampled_from([-100, len(SPECIAL) + len(TOKENS), 2**32, 2**62]), min_size=1)):
        mixed.insert(data.draw(st.integers(0, len(mixed))), unknown)
    with pytest.raises(EncodingError, match='unknown="drop"'):
        decoder.text(mixed, skip)
    assert decoder.text(mixed, skip, "drop") == decoder.text(np.array(mixed), skip, "drop") == decoder.text(ids, skip)
    for stream in TextStream, ByteStream:
        expected = streamed(stream(decoder, skip), ids, 1)
        assert type(expected[0])().join(streamed(stream(decoder, skip, "drop"), mixed, 1)) == type(expected[0])().join(
            expected
        )


def test_dropping_excuses_only_integers(gpt2):
    decoder = gpt2._compiled.decoder
    assert decoder.text([2**70, 64], unknown="drop") == "a"
    with pytest.raises(EncodingError, match="the float at position 1"):
        decoder.text([-1, 1.0], unknown="drop")
    with pytest.raises(OptionError, match="'error' or 'drop'"):
        decoder.text([64], unknown="skip")
