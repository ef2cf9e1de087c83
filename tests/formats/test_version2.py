import json

import pytest

from bpe_toolkit import Tokenizer
from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.tokenizer_json import dump
from tests.formats.documents import (
    LAYOUTS,
    LENGTHS,
    TEXTS,
    by_pattern,
    byte_level,
    document,
    load,
    metaspace,
    oracle,
    sequence,
)
from tests.oracles import FIXTURES, PUBLISHED, published, tokenizers_1

SOURCES = LAYOUTS | {
    "lengths": document(**LENGTHS),
    "no split": document(pre_tokenizer=byte_level(prefix=True, regex=False)),
    "unsplit Metaspace": LAYOUTS["metaspace"] | {"pre_tokenizer": metaspace(split=False)},
    "Metaspace on bytes": document(pre_tokenizer=sequence(metaspace("never"), byte_level())),
    "matches only": document(pre_tokenizer=by_pattern(r"\w+", "Removed", True)),
}


def resaved(content):
    result = json.loads(tokenizers_1.resave(content))
    assert result["version"] == "2.0"
    return result


def assert_same_after_resaving(content):
    """0.23 cannot tell the original from what we make of the file that 1.0 saved."""
    original, restored = oracle(content), oracle(dump(load(resaved(content))))
    for item in [*TEXTS, ("a b", "abc")]:
        item = item if isinstance(item, tuple) else (item,)
        expected, found = original.encode(*item), restored.encode(*item)
        assert (found.ids, found.type_ids) == (expected.ids, expected.type_ids)
        assert restored.decode(expected.ids, False) == original.decode(expected.ids, False)


@pytest.mark.parametrize("name", SOURCES)
def test_layouts_survive(name):
    assert_same_after_resaving(SOURCES[name])


@pytest.mark.parametrize("name", ["dna.json", "code.json", "english.json", *PUBLISHED])
def test_real_tokenizers_survive(name):
    assert_same_after_resaving((published(name) if name in PUBLISHED else FIXTURES / name).read_bytes())


def assert_same_as_version_1(content):
    assert Tokenizer(load(content)).encode_batch(TEXTS).tolist() == tokenizers_1.encode(content, TEXTS)


def test_a_pattern_in_tiktokens_syntax_is_translated():
    regex = {"pattern": r"\d{1,2}+|\D+$|\D", "syntax": "fancy_regex"}
    content = resaved(document("1+2 2+3 3+4 12+34")) | {"pre_tokenizer": {"type": "Split", "pattern": {"Regex": regex}}}
    assert_same_as_version_1(content)
    assert [token.text for token in Tokenizer(load(content)).tokenize("12345")] == ["12", "34", "5"]


def test_a_prefix_space_goes_before_the_first_word_only():
    content = resaved(document(pre_tokenizer=by_pattern(r"\w+")))
    assert_same_as_version_1(content | {"piece_normalizer": {"type": "PrefixSpace"}})


def test_roles_are_carried():
    content = resaved(LAYOUTS["gpt2"]) | {"role_to_token": {"pad_token": "<|endoftext|>"}}
    assert load(content).config == {"pad_token": "<|endoftext|>"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"piece_normalizer": {"type": "Other"}}, "piece_normalizer.type: .* found 'Other'"),
        ({"post_processor": {"type": "TemplateProcessing", "single": [{"ids": [999]}], "pair": []}}, "id 999"),
        (
            {"pre_tokenizer": {"type": "Split", "pattern": {"Regex": {"pattern": "(", "syntax": "fancy_regex"}}}},
            "Regex",
        ),
    ],
)
def test_damage_is_refused(change, message):
    with pytest.raises(FormatError, match=f"t.json: .*{message}"):
        load(resaved(document()) | change)
