import base64
import functools
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceNormalizer
from sentencepiece.sentencepiece_model_pb2 import NormalizerSpec

from bpe_toolkit import FormatError
from bpe_toolkit.text.charsmap import Charsmap
from tests.formats.shipped import DOCUMENTS, FRAGMENTS, damaged
from tests.pipelines import word_level
from tests.text.layouts import pipeline, replace, split
from tests.text.splitting import oracle_spans, pieces, spans, splitter_of
from tests.text.test_cuts import all_cuts, halves

# What the rules for graphemes turn on: prepended signs, conjuncts, emoji sequences and Korean letters.
_CLUSTERS = "\u0600\u0d4e\u0958\u094d\u200d\u200c©™\u0301\u093e\u1100\u1161\u11a8가각\ud7b0A\r\n\xad"
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join) | st.text(_CLUSTERS, max_size=8)


def charsmap_of(**rules):
    return NormalizerSpec.FromString(SentencePieceNormalizer(**rules).serialized_normalizer_spec()).precompiled_charsmap


def precompiled(data):
    return {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(data).decode()}


@pytest.fixture(scope="module")
def charsmaps(tmp_path_factory):
    """Two of SentencePiece's own, and one that has a rule for each character that a grapheme may start with."""
    path = tmp_path_factory.mktemp("rules") / "rules.tsv"
    path.write_text("".join(f"{ord(c):X}\t{0x61 + number:X}\n" for number, c in enumerate(_CLUSTERS)))
    return charsmap_of(rule_name="nmt_nfkc"), charsmap_of(rule_name="nfkc_cf"), charsmap_of(rule_tsv=str(path))


@functools.cache
def both(data):
    stages = pipeline([], [precompiled(data)], [split(r"[\s\S]")])
    return splitter_of(stages), word_level(stages)


def assert_normalizes_alike(data, documents):
    ours, theirs = both(data)
    expected = [theirs.normalizer.normalize_str(document).encode() for document in documents]
    assert [b"".join(words) for words in pieces(ours, documents)] == expected


def test_real_text_and_every_character_normalize_as_in_tokenizers(charsmaps):
    characters = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x20000)]))
    assert_normalizes_alike(charsmaps[0], [characters, *DOCUMENTS, unicodedata.normalize("NFD", "".join(DOCUMENTS))])
    assert_normalizes_alike(charsmaps[1], ["A".join(characters)])


@settings(max_examples=300)
@given(st.integers(0, 2), st.lists(texts, min_size=5, max_size=5))
def test_any_text_normalizes_as_in_tokenizers(charsmaps, which, documents):
    assert_normalizes_alike(charsmaps[which], documents)


def test_spans_are_those_of_tokenizers(charsmaps):
    ours, theirs = both(charsmaps[0])
    documents = ["a™b\x01c", "ce\u0301ﬁ \r\nｶﾞ中"]
    assert spans(ours, documents) == oracle_spans(theirs, documents)


@settings(max_examples=150)
@given(st.integers(0, 2), texts)
def test_a_cut_never_changes_the_words(charsmaps, which, text):
    splitter, data = both(charsmaps[which])[0], text.encode()
    for cut in all_cuts(splitter, data):
        assert halves(splitter, data, cut) == pieces(splitter, [data])[0]


@settings(max_examples=200)
@given(
    st.sampled_from([(r"\z", "é "), (r"(?<=[\s\S])(?=[a\n])", "|"), (r"[ \n]+\z", "")]), st.text("ab \n", max_size=8)
)
def test_the_replacements_that_have_steps_of_their_own_are_as_in_tokenizers(replacement, text):
    stages = pipeline([], [replace(*replacement, "Regex")], [split(r"\s+", "MergedWithNext")])
    splitter, data = splitter_of(stages), text.encode()
    whole, other = pieces(splitter, [data, data])
    assert b"".join(whole).decode() == word_level(stages).normalizer.normalize_str(text) and other == whole
    for cut in all_cuts(splitter, data):
        assert halves(splitter, data, cut) == whole


def test_the_rules_can_be_listed(charsmaps):
    assert Charsmap(charsmaps[2]).rules() == {c: chr(0x61 + number) for number, c in enumerate(_CLUSTERS)}


def test_a_damaged_charsmap_works_or_is_refused(charsmaps):
    with pytest.raises(FormatError, match="not base64"):
        splitter_of(pipeline([], [{"type": "Precompiled", "precompiled_charsmap": "é"}]))
    refused = 0
    for data in damaged(charsmaps[2], 100):
        try:
            splitter = splitter_of(pipeline([], [precompiled(data)]))
            pieces(splitter, [_CLUSTERS + DOCUMENTS[0]])
            Charsmap(data).rules()
        except FormatError:
            refused += 1
    assert 0 < refused < 100
