import json
import re
import tracemalloc
from dataclasses import replace

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit import Tokenizer
from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.loading import load_model
from bpe_toolkit.formats.reading import MAX_FILE_SIZE
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.model import AddedToken
from tests.formats.documents import (
    LAYOUTS,
    LENGTHS,
    TEXTS,
    added,
    by_pattern,
    byte_level,
    document,
    load,
    metaspace,
    oracle,
    oracle_ids,
    sequence,
    template,
)
from tests.oracles import FIXTURES, PUBLISHED, published


def saved_by_oracle(content):
    return oracle(content).to_str(pretty=True).encode()


@pytest.mark.parametrize("name", ["dna.json", "english.json"])
def test_fixtures_save_back_byte_for_byte(name):
    assert dump(load_model(FIXTURES / name)) == (FIXTURES / name).read_bytes()


def test_the_compact_fixture_saves_back_equal():
    assert json.loads(dump(load_model(FIXTURES / "code.json"))) == json.loads((FIXTURES / "code.json").read_bytes())


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_tokenizers_save_as_hugging_face_saves_them(name):
    data = published(name).read_bytes()
    assert dump(load(data)) == saved_by_oracle(data)


SPELLINGS = {
    "truncation and padding": document(**LENGTHS),
    "merges as strings": document(model={"merges": ["a b", "ab c"]}),
    "a version line": document(model={"merges": ["#version: 0.2", "a b"]}),
    "a merge that looks like one": document(extra=["#version", "#versiona"], model={"merges": ["a b", "#version a"]}),
    "repeated merges": document("a+b b+c a+b"),
    "no merges": document(""),
    "nothing at all": document("", ""),
    "tokens with spaces": document(extra=[" ", " a", ""], model={"merges": [[" ", "a"]]}),
    "gaps and disorder": document(model={"vocab": {"ab": 2, "b": 70_000, "a": 9}, "merges": ["a b"]}),
    "no version or type": {"model": {"vocab": {"a": 0}, "merges": []}},
    "null flags": document(model=dict.fromkeys(["fuse_unk", "byte_fallback", "ignore_merges"])),
    "unknown inner keys": document(model={"cache": 1}, pre_tokenizer=byte_level() | {"colour": "red"}),
    "no use_regex": document(decoder={"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": False}),
    "old Metaspace": document(pre_tokenizer={"type": "Metaspace", "replacement": "_", "add_prefix_space": True}),
    "old Metaspace, never": document(decoder=metaspace("never") | {"add_prefix_space": False, "split": None}),
    "no behavior": document(pre_tokenizer={"type": "Punctuation"}),
    "nested sequences": document(pre_tokenizer=sequence(sequence(), sequence(byte_level()))),
    "an unneeded unk_token": document(model={"unk_token": "<unk>"}),
    "unsorted template names": document(post_processor=template("z A a", "A B", z=1, a=2)),
    "every Latin-1 character": document("", map(chr, [*range(256), 0x2028, 0xFFFF, 0x1F642])),
    **{f"dropout {p}": document(model={"dropout": p}) for p in (0, 1, 0.1, 0.123456789, 1e-5, 1e-7, 1e-30)},
}


@pytest.mark.parametrize("name", LAYOUTS | SPELLINGS)
def test_every_spelling_saves_as_hugging_face_saves_it(name):
    content = (LAYOUTS | SPELLINGS)[name]
    assert dump(load(content)).decode() == saved_by_oracle(content).decode()


def test_a_byte_order_mark_and_crlf_change_nothing():
    data = (FIXTURES / "dna.json").read_bytes()
    assert dump(load(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n")) == data


@given(
    st.lists(
        st.builds(
            added,
            st.sampled_from(["", "a", "ab", "<x>", "<y>", "<z>"]),
            st.integers(0, 300),
            special=st.booleans(),
            lstrip=st.booleans(),
        )
    )
)
def test_added_tokens_are_numbered_as_hugging_face_numbers_them(tokens):
    content = document(added_tokens=tokens)
    assert dump(load(content)) == saved_by_oracle(content)


def test_saving_pins_added_tokens_that_would_be_renumbered():
    model = replace(load(document()), added_tokens=(AddedToken(1000, "<far>"),))
    assert oracle(dump(model)).token_to_id("<far>") == load(dump(model)).ids["<far>"] == 1000


@pytest.mark.parametrize(
    "content",
    [
        document("a+a a+aa aa+a aa+aa"),
        document("ab+a a+b"),
        document("q+r p+q pq+r"),
        document("a+b b+c a+b"),
    ],
)
def test_irregular_merges_give_hugging_faces_ids(content):
    texts = [*TEXTS, "aaaaaaa aaa"]
    assert Tokenizer(load(content)).encode_batch(texts).tolist() == oracle_ids(content, texts)


def nested(depth):
    return '{"type": "Sequence", "normalizers": [' * depth + "]}" * depth


def with_normalizer(text, version="1.0"):
    return json.dumps(document(version=version, normalizer="HERE")).replace('"HERE"', text).encode()


REFUSALS = [
    (b"", "line 1, column 1: not valid JSON"),
    (json.dumps(document()).encode()[:-9], "not valid JSON"),
    (json.dumps(document()).encode("utf-16"), "UTF-8"),
    (b"[" * 2000 + b"]" * 2000, "not valid JSON"),
    (with_normalizer(nested(2000)), "not valid JSON"),
    (with_normalizer(nested(400)), "normalizer.normalizers: nested deeper than the limit of 32"),
    (with_normalizer(nested(400), "2.0"), "nested deeper than the limit of 32"),
    (document("", ["\ud800"]), "not valid JSON"),
    ([], "top level: expected an object"),
    ({"a": 0}, "not a tokenizer.json"),
    (document(version="3.0"), "version: expected '1.0' or '2.0', found '3.0'"),
    (document(comment="hi"), "the key 'comment' is unknown"),
    (document(model={"type": "WordPiece"}), "model.type: 'WordPiece' is not supported"),
    ({"model": {"unk_id": 0, "vocab": [["a", 0.0]]}}, "model.type: 'Unigram' is not supported"),
    ({"model": {"max_input_chars_per_word": 9, "vocab": {}}}, "model.type: 'WordPiece' is not supported"),
    (document(normalizer={"type": "Nmt"}), "normalizer: the type 'Nmt' is not supported"),
    (document(pre_tokenizer=sequence(byte_level(), {"type": "X"})), "pre_tokenizer.pretokenizers[1]: the type 'X'"),
    (document(decoder={"type": "CTC"}), "decoder: the type 'CTC' is not supported"),
    (document(pre_tokenizer=by_pattern("(a")), "pre_tokenizer, step 1 (Split): "),
    (document(decoder={"type": "Replace", "pattern": {"Regex": "[a"}, "content": ""}), "decoder, step 1 (Replace): "),
    (document(pre_tokenizer=by_pattern("a", "isolated")), "pretokenizers[0].behavior: expected 'Removed' or"),
    (document(pre_tokenizer=metaspace() | {"add_prefix_space": False}), "add_prefix_space is false"),
    (document(pre_tokenizer=metaspace() | {"replacement": "ab"}), "replacement: expected one character"),
    (document(added_tokens=[{"id": 0, "content": "a"}]), "added_tokens[0]: the key 'single_word' is missing"),
    (document(added_tokens=[added("<s>", 4_000_000_000)]), "added_tokens[0].id: expected an integer from 0 to"),
    *(
        (document("", model={"vocab": {"a": 0, "b": id}}), "model.vocab['b']: expected an integer from 0 to 2,097,150")
        for id in (4_000_000_000, 1 << 24, 1 << 63, 1 << 70, -1, 1.0, True, "1", None, [1])
    ),
    (document("", model={"vocab": {"a": 0, "c": 1, "b": 0}}), "'a' and 'b' both get id 0"),
    (document("", model={"vocab": {"a": 0, "b": 2}}, added_tokens=[added("<s>", 3)]), "'b' and '<s>' both get id 2"),
    (document(model={"merges": ["a b", "xy z"]}), "model.merges[1]: the merge of 'xy' and 'z' needs 'xy'"),
    (document(model={"merges": [["b", "a"]]}), "model.merges[0]: the merge of 'b' and 'a' needs 'ba'"),
    (document(model={"merges": ["#version: 0.2", "ab", "a b c"]}), "model.merges[1]: expected two tokens"),
    (document(model={"merges": ["a b", ["a", "b"]]}), "model.merges[1]: expected two tokens"),
    (document(model={"merges": [["a", "b"], ["a", 1]]}), "model.merges[1]: expected a pair of tokens"),
    (document(extra=[""], model={"merges": [["a", ""]]}), "has an empty part"),
    (document(model={"continuing_subword_prefix": "##"}), "lacks the prefix '##'"),
    (document("", "ab", model={"unk_token": "<unk>"}), "model.unk_token: '<unk>' is not in model.vocab"),
    (document(model={"dropout": 1.5}), "model.dropout: expected a number from 0 to 1"),
    (document(post_processor=template("s A", "A B", s=70_000)), "'<s>' has id 70000, which no token has"),
    (document(post_processor=template("s A", "A B")), "single[0].SpecialToken.id: expected a name from special_tokens"),
    (document(post_processor=template("A B", "A B")), "single[1].Sequence.id: expected 'A'"),
    (document(post_processor={"type": "BertProcessing", "sep": ["x", 999], "cls": ["y", 0]}), "'x' has id 999"),
]


@pytest.mark.parametrize(("content", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_damage_is_refused_in_one_line_and_little_memory(content, message):
    tracemalloc.start()
    try:
        with pytest.raises(FormatError, match=rf"\At\.json: .*{re.escape(message)}.*\Z"):
            load(content)
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(MAX_FILE_SIZE + 1)
    with pytest.raises(FormatError, match=r"huge\.json: larger than the limit of 1024 MiB"):
        load_model(tmp_path / "huge.json")


@pytest.mark.parametrize(
    "stage",
    [
        {"decoder": {"type": "BPE", "suffix": " "}},
        {"decoder": {"prefix": "##", "cleanup": True}},
        {"decoder": {"type": "Sequence", "decoders": [{"content": " ", "start": 1, "stop": 0}]}},
        {"decoder": {"pattern": {"String": "a"}, "content": ""}},
        {"normalizer": {"type": "Bert", "clean_text": True, "handle_chinese_chars": True, "lowercase": True}},
        {"normalizer": {"normalizers": [{"prepend": "a"}, {"strip_left": True, "strip_right": False}]}},
        {"post_processor": {"type": "RobertaProcessing", "sep": ["a", 97], "cls": ["b", 98]}},
        {"post_processor": {"sep": ["a", 97], "cls": ["b", 98], "trim_offsets": True, "add_prefix_space": True}},
        {"post_processor": {"single": [], "pair": [], "special_tokens": {}}},
    ],
)
def test_a_step_is_known_by_its_keys_where_hugging_face_knows_it_so(stage):
    content = document(**stage)
    assert dump(load(content)).decode() == tokenizers.Tokenizer.from_str(json.dumps(content)).to_str(pretty=True)
