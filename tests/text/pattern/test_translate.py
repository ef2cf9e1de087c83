# ruff: noqa: SIM905 (patterns are easier to read between spaces than between quotes)
import random

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.text.pattern.compiled import compile_pattern
from bpe_toolkit.text.pattern.translate import portability_problems, to_oniguruma, to_tiktoken
from tests.text.pattern.examples import IN_FILES, IN_TIKTOKEN
from tests.text.pattern.helpers import (
    CHARACTERS,
    MATCHES,
    hugging_face,
    mutated,
    ours,
    patterns,
    random_pattern,
    random_texts,
    texts,
    tiktoken_matches,
    tokenizers_1_pieces,
)

TEXTS = random_texts(random.Random(0), 300, [*CHARACTERS, "123", "F", "<", "{", "-", "\x1b"])


@pytest.mark.parametrize("name", ["gpt2", "llama3", "gpt4", "o200k", "qwen2", "clip", "deepseek-v3", "dna", "lines"])
def test_what_needs_no_change_is_kept_as_written(name):
    assert to_oniguruma(IN_FILES[name]) == to_tiktoken(IN_FILES[name]) == IN_FILES[name]
    assert portability_problems(IN_FILES[name]) == []


def test_cl100k_becomes_the_gpt4_pattern():
    assert to_oniguruma(IN_TIKTOKEN["cl100k"]) == IN_FILES["gpt4"]


@pytest.mark.parametrize(
    "pattern",
    [
        *IN_TIKTOKEN.values(),
        *r"\d{1,2}+ \d{1,2}+\d ^a|b$ (?m)^a|b$ (?m:^)a \w+ \W+ [^\w\s] [\Wa] \b\S \B\S \xe9|\U0001F600".split(),
        *r"\p{Script=Han} \p{^L} [\p{L}&&[^a]] (?i)a|(?-i:f) (?i)'s|\p{L}+ (?<n>a)b".split(),
        "(?x) a+ b  # a comment\n | \\d",
    ],
)
def test_a_translated_pattern_means_in_every_library_what_it_meant_to_tiktoken(pattern):
    saved = to_oniguruma(pattern)
    assert compile_pattern(saved).tables() is not None
    assert ours(saved, TEXTS, MATCHES) == tiktoken_matches(pattern, TEXTS)
    assert ours(saved, TEXTS) == hugging_face(saved, TEXTS) == tokenizers_1_pieces(saved, TEXTS)


@pytest.mark.parametrize(
    "pattern",
    r"""\d{1,2}+ a\d{2}?b a{,2}b ^.|.$ \n^ .\Z (?m:.)a \h+ [\H] \w+ [\w]+ \W \b. .\B [[:alpha:]]+ [[:punct:]]
    [[:^digit:]] \<|\e a{ {{2}+ [--a] a+*b (?#note)a \012 \x{1F600} (.)\1+""".split(),
)
def test_a_pattern_from_a_file_keeps_its_meaning_in_tiktoken(pattern):
    expected = hugging_face(pattern, TEXTS, MATCHES)
    assert ours(pattern, TEXTS, MATCHES) == tiktoken_matches(to_tiktoken(pattern), TEXTS) == expected


@settings(max_examples=200)
@given(patterns(), st.lists(texts, min_size=8, max_size=20))
def test_random_patterns_match_as_in_regex(pattern, pieces):
    # `regex` lets $ match before a last line end, and leaks (?i:...) into a \P{Lu} that may also start the match.
    pattern = "(?:" + pattern.replace(r"\P{Lu}", "[^A]") + r")[^b]"
    oracle = regex.compile(pattern.replace("$", r"\Z").replace(r"\z", r"\Z").replace("(?i:[^a])", "[^aA]"))
    assert ours(to_oniguruma(pattern), pieces, MATCHES) == [
        found[0] for text in pieces for found in oracle.finditer(text)
    ]


@pytest.mark.parametrize("pattern", ["(?m:.)", "[[:alpha:]]", r"a\Z", "a{2}?", r"(?i)\p{Lu}"])
def test_what_the_two_versions_read_differently_is_loaded_but_reported(pattern):
    assert ours(pattern, TEXTS) == hugging_face(pattern, TEXTS)
    (problem,) = portability_problems(pattern)
    assert "read" in problem


@pytest.mark.parametrize("pattern", r"[[:alpha:]] \Z a{2}? (?i:fi) (?s:.) (?P<n>a) \h [a-z--b] a** (?i)\p{Lu}".split())
def test_what_is_not_portable_is_never_written(pattern):
    with pytest.raises(OptionError):
        to_oniguruma(pattern)


def test_a_one_letter_category_gets_its_braces():
    assert to_oniguruma(r"\pL+|[\PN]") == r"\p{L}+|[\P{N}]"


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("a(b", r"character 2: this \( is never closed"),
        ("a)", "closes nothing"),
        ("[a", "never closed"),
        ("[z-a]", "z-a runs backwards"),
        ("*", "nothing to repeat"),
        ("a\\", "ends too soon"),
        (r"\p{Klingon}", r"\\p\{Klingon\} is not a known"),
        (r"\G", r"\\G is malformed or not supported"),
        (r"\xE9", "is a byte"),
        (r"\x{D800}", "not a character"),
        ("\ud800", "lone surrogate"),
        ("(?~a)", r"starts with \(\?~a"),
        ("(?i:ß)", "one letter with two"),
        (r"\1(a)", "must follow its group"),
        ("\x1b[2J\n", r"'\\x1b\[2J\\n'"),
        pytest.param("a" * 20_001, "more than 20,000 characters", id="long"),
        pytest.param("(" * 5_000, "nested more than 40", id="groups"),
        pytest.param("[" * 5_000, "nested more than 40", id="classes"),
        pytest.param("a" + "{1}" * 5_000, "nested more than 40", id="repeats"),
        pytest.param(r"\w" * 5_000, "500,000 ranges", id="ranges"),
        pytest.param("".join(map(chr, range(0x4E00, 0x5200))), "1,000 different", id="sets"),
        ("(a{1000}){1000}", "longer than 100,000"),
    ],
)
def test_refusals_name_their_cause(pattern, cause):
    with pytest.raises(FormatError, match=cause) as caught:
        compile_pattern(pattern)
    assert str(caught.value).isprintable()


@pytest.mark.parametrize("pattern", ["[ab]*a[ab]{20}", "[ab]{20}a|b", "a{1,9000}", "(a?)+b"])
def test_an_automaton_past_its_limits_gives_way_to_backtracking(pattern):
    pieces = ["".join(random.Random(seed).choices("ab", k=90)) for seed in range(20)]
    assert compile_pattern(pattern).tables() is None
    assert ours(pattern, pieces) == hugging_face(pattern, pieces)


def test_a_mutated_pattern_is_refused_or_splits_as_hugging_face_does():
    rng, accepted = random.Random(0), 0
    for _ in range(800):
        pattern = mutated(rng, rng.choice([random_pattern(rng, depth=1), rng.choice(list(IN_FILES.values()))]))
        try:
            found = ours(pattern, TEXTS[:30])
        except FormatError:
            continue
        accepted += 1
        assert found == hugging_face(pattern, TEXTS[:30]), pattern
    assert 200 < accepted < 700
