import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit.presets import PRESETS
from tests.oracles import CORPORA
from tests.pipelines import pipelines, texts
from tests.text.layouts import LAYOUTS, NAMES, byte_level, layout, pipeline, split
from tests.text.splitting import pieces, splitter_of


def all_cuts(splitter, text):
    cuts = (splitter.find_cut(text[start : start + 8]) for start in range(len(text)))
    return sorted({start + cut for start, cut in enumerate(cuts) if cut is not None})


def halves(splitter, text, cut):
    return pieces(splitter, [text[:cut]], unfinished=True)[0] + pieces(splitter, [text[cut:]], continues=True)[0]


@settings(max_examples=400)
@given(pipelines, st.lists(texts, min_size=1, max_size=4), st.booleans())
def test_a_cut_never_changes_the_words(stages, documents, split_special):
    splitter = splitter_of(stages, split_special_tokens=split_special)
    for text in map(str.encode, documents):
        (whole,) = pieces(splitter, [text])
        for cut in all_cuts(splitter, text):
            assert halves(splitter, text, cut) == whole, cut


_PRESETS = {
    f"preset {name}": pipeline([], [], [split(preset.pattern), byte_level()])
    for name, preset in PRESETS.items()
    if preset.pattern and name != "code"
}


@pytest.mark.parametrize("name", [*(name for name in NAMES if name not in ("llama2", "mistral")), *_PRESETS])
def test_real_text_has_a_cut_every_few_hundred_bytes(name):
    splitter = splitter_of(_PRESETS.get(name) or layout(name))
    for file in ("prose.txt", "code.txt", "multilingual.txt"):
        text = (CORPORA / file).read_bytes()
        for start in range(0, len(text) - 600, len(text) // 40):
            window = text[start : start + 600]
            cut = splitter.find_cut(window)
            if name == "nfkc" and b" " not in window:  # Metaspace splits only at spaces, and Amharic has none
                assert cut is None
                continue
            assert cut, window
            assert halves(splitter, window, cut) == pieces(splitter, [window])[0]


def test_the_code_preset_has_a_cut_before_each_unindented_line():
    """Within a line, its split looks ahead without bound."""
    splitter = splitter_of(pipeline([], [], [split(PRESETS["code"].pattern), byte_level()]))
    text = (CORPORA / "code.txt").read_bytes()
    for line in re.finditer(rb"(?<=\n)\S", text[100:-100]):
        window = text[line.start() : line.start() + 200]
        cut = splitter.find_cut(window)
        assert 0 < cut <= 100
        assert halves(splitter, window, cut) == pieces(splitter, [window])[0]


@pytest.mark.parametrize("name", ["llama2", "mistral"])
def test_a_pipeline_that_never_splits_has_no_cut(name):
    assert splitter_of(LAYOUTS[name]).find_cut(b"one two.\nthree") is None


def test_a_run_of_bases_is_cut_only_at_another_letter():
    splitter, run = splitter_of(LAYOUTS["dna"]), b"ACgtTGcaAG" * 6000
    assert splitter.find_cut(run) is None
    assert splitter.find_cut(run + b"n" + run) == len(run)


@pytest.mark.parametrize("window", [b"", b"a", "。a".encode()[1:], "a。".encode()[:-1], b"a\xff"])
def test_there_is_no_cut_beside_a_broken_character(window):
    assert splitter_of(LAYOUTS["llama3"]).find_cut(window) is None
