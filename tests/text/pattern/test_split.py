import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit._runtime.arrays import padded
from bpe_toolkit.errors import EncodingError, FormatError
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.pattern import backtracking, windows
from bpe_toolkit.text.pattern.compiled import compile_pattern, literal_pattern
from bpe_toolkit.text.pattern.pairs import NO_PAIRS
from tests.text.pattern.examples import IN_FILES
from tests.text.pattern.helpers import (
    BEHAVIORS,
    CHARACTERS,
    MATCHES,
    hugging_face,
    modes,
    our_bytes,
    ours,
    patterns,
    random_texts,
    texts,
)

KNOWN = IN_FILES | {name: preset.pattern for name, preset in PRESETS.items() if preset.pattern}
SNIPPETS = [
    *CHARACTERS,
    *"\t\r.,!/_ACGT\xa0\u0301ſЖж。",
    "'ll",
    "'S",
    "'re",
    "\r\n",
    "2024",
    "<|endoftext|>",
    "camelCase",
]
WHOLE = np.zeros(1, np.uint32)


def runs(rng, size):
    """Text with some runs longer than a lane, within which a guessed state may stay wrong."""
    return "".join(rng.choice(SNIPPETS) * rng.choices([1, 2, 7, 700], [300, 40, 10, 1])[0] for _ in range(size))


@pytest.mark.parametrize("name", KNOWN)
def test_known_patterns_run_compiled_and_split_as_hugging_face_does(name):
    rng = random.Random(name)
    pieces = [runs(rng, 5_000), *random_texts(rng, 500, SNIPPETS)]
    assert compile_pattern(KNOWN[name]).tables() is not None
    assert ours(KNOWN[name], pieces) == hugging_face(KNOWN[name], pieces)
    assert ours(KNOWN[name], pieces, MATCHES, " ") == hugging_face(KNOWN[name], pieces, MATCHES)


@pytest.mark.parametrize("pattern", ["-", "-*", "a|", r"\b", "", "(?=-a)|b", "(a)\\1|-"])
def test_every_behavior(pattern):
    pieces = ["".join(text) for length in range(1, 6) for text in product("-ab", repeat=length)]
    for mode in product(BEHAVIORS, (False, True)):
        assert ours(pattern, pieces, mode) == hugging_face(pattern, pieces, mode), mode


@settings(max_examples=400)
@given(patterns(), st.lists(texts, min_size=8, max_size=20), modes, st.sampled_from(["", "a", "é "]))
def test_random_patterns_split_as_hugging_face_does(pattern, pieces, mode, between):
    assert ours(pattern, pieces, mode, between) == hugging_face(pattern, pieces, mode)


@settings(max_examples=80)
@given(patterns(backtracking=True), st.lists(texts, min_size=8, max_size=20), modes)
def test_so_do_those_that_need_backtracking(pattern, pieces, mode):
    assert ours(pattern, pieces, mode, "é") == hugging_face(pattern, pieces, mode)


@pytest.mark.parametrize("window", [5, 64, 2_500])
@pytest.mark.parametrize("pattern", [IN_FILES["o200k"], r"\s*\n|.{3}", r"[^!]*!|\b\w"])
def test_a_text_of_many_windows(monkeypatch, window, pattern):
    monkeypatch.setattr(windows, "WINDOW", window)
    rng = random.Random(window)
    pieces = [runs(rng, 1_500), *random_texts(rng, 100, SNIPPETS)]
    for mode, between in product([("Isolated", False), MATCHES, ("MergedWithNext", False)], ["", "一" * 30]):
        assert ours(pattern, pieces, mode, between) == hugging_face(pattern, pieces, mode)


@pytest.mark.parametrize("pattern", [r"\p{L}+|\p{So}|\p{Cn}{1,2}|.", r"(?>\p{L}+|\p{So}|\p{Cn}{1,2}|.)(?!\z\z.)"])
@pytest.mark.parametrize("window", [7, windows.WINDOW])
def test_each_invalid_byte_is_an_unassigned_character(monkeypatch, pattern, window):
    monkeypatch.setattr(windows, "WINDOW", window)
    rng = random.Random(0)
    malformed = [b"\xc0\x80", b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\xf0\x8f\xbf\xbf", b"\xf4\x90\x80\x80", b"\xff"]
    parts = [*malformed, *(text.encode()[a:b] for text in "aé一😀" for b in range(1, 5) for a in range(min(b, 3)))]
    pieces = [b"".join(rng.choices([part for part in parts if part], k=rng.randint(1, 4))) for _ in range(3_000)]
    oracle = regex.compile(pattern.replace(r"\p{Cn}", r"[\p{Cn}\p{Cs}]").replace(r"\z", r"\Z"))
    found = (match for piece in pieces for match in oracle.findall(piece.decode("utf-8", "surrogateescape")))
    expected = [match.encode("utf-8", "surrogateescape") for match in found]
    for between in (b"", b"\x80", b"\xe4", b"\xb8\x80\xc3"):  # which complete the characters that pieces cut short
        assert our_bytes(pattern, pieces, (), between) == expected


def test_a_chromosome_is_one_word_and_needs_no_memory():
    data = np.full(40_000_000, ord("A"), np.uint8)
    pattern, end = compile_pattern(IN_FILES["dna"]), len(data) - 100
    pattern.split(data, WHOLE, WHOLE + windows.WINDOW)  # makes the scratch for one window
    tracemalloc.start()
    starts, ends = pattern.split(data, WHOLE, WHOLE + end)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (starts.tolist(), ends.tolist()) == ([0], [end])
    assert peak < 1_000_000


def test_patterns_that_make_other_engines_hang_take_linear_time():
    assert ours("(a+)+b|a{1,500}", ["a" * 1_000_000]) == ["a" * 500] * 2_000


def test_backtracking_is_stopped(monkeypatch):
    monkeypatch.setattr(backtracking, "SECONDS", 0.05)
    with pytest.raises(EncodingError, match="backtracks too much"):
        ours(r"(a|aa)+\1(?=bc)", ["a" * 80 + "bdc"])


def test_results_outlive_later_calls_on_any_thread():
    pattern = compile_pattern(IN_FILES["gpt2"])

    def split(size):
        return pattern.split(padded((b" " + b"a" * size) * 20_000), WHOLE, WHOLE + (size + 1) * 20_000)

    with ThreadPoolExecutor(4) as pool:
        for size, (starts, ends) in enumerate(list(pool.map(split, range(1, 20))), 1):
            assert len(starts) == 20_000
            assert (ends - starts == size + 1).all()


def test_odd_calls():
    pattern = literal_pattern("a.[")
    assert ours(pattern.source, ["xa.[ab["]) == ["x", "a.[", "ab["]
    assert pickle.loads(pickle.dumps(pattern)).source == pattern.source
    assert [side.tolist() for side in pattern.split(padded(b""), WHOLE[:0], WHOLE[:0])] == [[], []]
    unpadded = np.frombuffer(bytearray(b"a.[b"), np.uint8)
    assert [side.tolist() for side in pattern.split(unpadded, WHOLE, WHOLE + 4)] == [[0, 3], [3, 4]]
    with pytest.raises(FormatError, match="'Merged' is unknown"):
        ours("a", ["a"], ("Merged", False))


@settings(max_examples=250)
@given(patterns() | st.sampled_from(list(KNOWN.values())), st.lists(texts, min_size=10, max_size=20), modes)
def test_a_safe_cut_changes_nothing(pattern, pieces, mode):
    compiled = compile_pattern(pattern)
    cuts = [(text, at) for text in pieces for at in range(1, len(text))]
    safe = [(text, at) for text, at in cuts if compiled.always_splits(text[at - 1], text[at], *mode)]
    halves = [half for text, at in safe for half in (text[:at], text[at:])]
    assert hugging_face(pattern, halves, mode) == hugging_face(pattern, [text for text, _ in safe], mode)


@pytest.mark.parametrize(
    ("name", "safe", "unsafe"),
    [
        ("gpt2", ["a ", "a\n", "一。", "a1"], ["aa", " a", "\na", "'s"]),
        ("llama3", ["a ", "\na", "a\n", "一。"], ["11", ".\n", ".a", "\n "]),
        ("o200k", ["a ", "\na", "一。"], ["a'", "AA"]),
        ("dna", ["AN", "NA", "NN"], ["AC"]),
        ("lines", ["\na", "\n\n"], ["a\n", "a "]),
    ],
)
def test_safe_cuts_are_found(name, safe, unsafe):
    pattern = compile_pattern(IN_FILES[name])
    assert [pair for pair in safe + unsafe if pattern.always_splits(*pair)] == safe


@pytest.mark.parametrize("name", ["gpt2", "gpt4", "llama3", "o200k", "text", "code", "dna", "lines"])
def test_patterns_that_match_everything(name):
    assert compile_pattern(KNOWN[name]).unmatched_example() is None


@pytest.mark.parametrize(
    "pattern", [r"\p{L}+", ".", r"[^a]|a(?!b)", r"[^a]|(?<!b)a", r"[^a]|a(?!bc)", r"aaab|(?!a{4})[\s\S]"]
)
def test_an_unmatched_example_loses_text(pattern):
    assert hugging_face(pattern, [compile_pattern(pattern).unmatched_example()], ("Removed", False))


@pytest.mark.parametrize("name", KNOWN)
def test_two_symbols_a_step_split_as_one_does_at_every_length(name):
    tables, data = compile_pattern(KNOWN[name]).tables(), padded(runs(random.Random(name), 3_000).encode())
    assert len(tables.pairs.forward)
    for end in [*range(1, 300), *range(4_200, 4_300)]:
        paired, single = (
            windows.split(each, data, WHOLE, WHOLE + end, False) for each in (tables, tables._replace(pairs=NO_PAIRS))
        )
        assert np.array_equal(paired, single)


def test_a_pattern_of_too_many_classes_for_pairs():
    pattern = "|".join(f"{chr(0x4E00 + number)}+{chr(0x4E01 + number)}" for number in range(80))
    text = "".join(random.Random(0).choices([chr(0x4E00 + number) for number in range(6)], k=3_000))
    assert not len(compile_pattern(pattern).tables().pairs.forward)
    assert ours(pattern, [text]) == hugging_face(pattern, [text])
