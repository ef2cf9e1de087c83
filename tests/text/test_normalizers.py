import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit.text.match_finder import MIN_SIZE
from bpe_toolkit.text.rewriting import may_join_previous, may_take_mark
from tests.pipelines import word_level
from tests.text.layouts import LAYOUTS, pipeline
from tests.text.splitting import pieces, splitter_of

FORMS = ("NFC", "NFD", "NFKC", "NFKD")
ASSIGNED = [c for c in map(chr, range(0x32400)) if unicodedata.category(c) not in ("Cn", "Cs")]
COMPOSITES = [c for c in ASSIGNED if len(unicodedata.normalize("NFD", c)) > 1 and unicodedata.is_normalized("NFC", c)]
PARTS = sorted(set(unicodedata.normalize("NFD", "".join(COMPOSITES))))
MARKS = [c for c in ASSIGNED if unicodedata.combining(c)]


def normalized(normalizer, text):
    return b"".join(pieces(splitter_of(pipeline([], [normalizer])), [text])[0]).decode()


def in_tokenizers(normalizer, text):
    return word_level(pipeline([], [normalizer])).normalizer.normalize_str(text)


@pytest.mark.parametrize("form", FORMS)
def test_every_character_normalizes_as_in_tokenizers(form):
    text = "".join(ASSIGNED) + unicodedata.normalize("NFD", "".join(COMPOSITES)) + "\u0323".join(MARKS + COMPOSITES)
    assert normalized({"type": form}, text) == in_tokenizers({"type": form}, text)


@settings(max_examples=300)
@given(st.sampled_from(FORMS), st.lists(st.one_of(*map(st.sampled_from, (COMPOSITES[:900], PARTS, MARKS)))))
def test_runs_of_marks_normalize_as_in_tokenizers(form, characters):
    text = "".join(characters)
    assert normalized({"type": form}, text) == in_tokenizers({"type": form}, text)


def test_a_very_long_run_of_marks_is_sorted_and_composed():
    size = 50_000
    assert normalized({"type": "NFC"}, "e" + "\u0301\u0316" * size) == "é" + "\u0316" * size + "\u0301" * (size - 1)


@pytest.mark.parametrize("kind", ["Lowercase", "StripAccents"])
def test_every_character_maps_as_in_tokenizers(kind):
    text = "|".join(chr(point) for point in [*range(0xD800), *range(0xE000, 0x20000), *range(0xE0000, 0xE0200)])
    expected = word_level(pipeline([], [{"type": kind}])).normalizer.normalize_str(text)
    assert normalized({"type": kind}, text).split("|") == expected.split("|")


def test_every_character_maps_as_in_bert():
    normalizer = LAYOUTS["bert"]["normalizer"]["normalizers"][0]
    text = "|".join(ASSIGNED)
    expected = word_level(pipeline([], [normalizer])).normalizer.normalize_str(text)
    assert normalized(normalizer, text).split("|") == expected.split("|")


@pytest.mark.parametrize(
    "regex",
    [
        " {2,}",
        "a|bé",
        "(?<=b)a+(?!é)",
        r"\Aa|b\z",
        "^a",
        "a b*$",
        "(?:ab?){2}",
        "é*a",
        "a[^b]",
        "(?<!\\S)😀\\s*",
        "[^x .]",
    ],
)
@pytest.mark.parametrize("gap", [2, 200])
def test_rare_and_frequent_matches_in_long_text_are_replaced_as_in_tokenizers(regex, gap):
    draw, normalizer = random.Random(regex), {"type": "Replace", "pattern": {"Regex": regex}, "content": "_"}

    def document():
        rare = ("".join(draw.choices("aab é😀\n", k=draw.randrange(6))) for _ in range(draw.randrange(1, 9)))
        return ("x x." * draw.randrange(gap))[draw.randrange(3) :].join(rare) or "a"

    documents = [document() for _ in range(MIN_SIZE // 3 // gap)]
    assert len("".join(documents)) > MIN_SIZE
    oracle = word_level(pipeline([], [normalizer])).normalizer
    ours = pieces(splitter_of(pipeline([], [normalizer])), documents)
    assert [b"".join(found).decode() for found in ours] == list(map(oracle.normalize_str, documents))


def test_the_shortcuts_know_every_composition():
    for composite in COMPOSITES:
        first, *later = unicodedata.normalize("NFD", composite)
        assert may_take_mark(first) and may_take_mark(composite)
        assert all(map(may_join_previous, later))
