import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pipelines import pipelines, texts
from tests.text.pieces import pieces, splitter_of


def all_cuts(splitter, text):
    cuts = (splitter.find_cut(text[start : start + 8]) for start in range(len(text)))
    return sorted({start + cut for start, cut in enumerate(cuts) if cut is not None})


@settings(max_examples=400)
@given(pipelines, st.lists(texts, min_size=1, max_size=4), st.booleans())
def test_a_cut_never_changes_the_words(pipeline, documents, split_special):
    splitter = splitter_of(pipeline, split_special_tokens=split_special)
    for text in map(str.encode, documents):
        (whole,) = pieces(splitter, [text])
        for cut in all_cuts(splitter, text):
            (left,), (right,) = (
                pieces(splitter, [text[:cut]], unfinished=True),
                pieces(splitter, [text[cut:]], continues=True),
            )
            assert left + right == whole, cut
