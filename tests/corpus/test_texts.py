import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.notices import Notices
from tests.corpus.reading import BLOCK_SIZES, anywhere, before_a_space, blocks, joined


class Column:
    """Has items and a length, as a column of `datasets` does, and is no list."""

    def __init__(self, items):
        self.items = items

    def __getitem__(self, index):
        return self.items[index]


@given(
    st.lists(st.text() | st.text().map(lambda text: text * 150)) | st.lists(st.text() | st.binary()),
    st.sampled_from([list, tuple, iter, Column, lambda items: np.array(items, object)]),
    st.sampled_from(BLOCK_SIZES[2:]),
)
def test_each_item_is_a_document(items, container, block_size):
    expected = [item.encode() if isinstance(item, str) else item for item in items]
    assert joined(blocks(Corpus.of_texts(container(items)), block_size)) == expected


def test_a_long_string_is_cut_where_allowed_and_still_located():
    parts = blocks(Corpus.of_texts(["a", "é word" * 1000, "b"]), 500, before_a_space)
    assert joined(parts) == [b"a", "é word".encode() * 1000, b"b"]
    assert all(block.data[0] == ord(" ") for block in parts[2:-1]) and len(parts) > 10
    assert parts[-2].locate(parts[-2].size - 1) == "document 1, byte 6999"
    assert parts[-1].locate(0) == "document 2, byte 0"


@pytest.mark.parametrize("text", ["", "abc"])
def test_an_iterator_is_taken_only_as_far_as_needed(text):
    counter = itertools.count()
    next(Corpus.of_texts(text for _ in counter).chunks(anywhere, 1000, Notices()))
    assert next(counter) <= 1000


@pytest.mark.parametrize("container", [list, iter])
@pytest.mark.parametrize(
    ("item", "problem"),
    [
        ("ab\ud800", r", position 2: U\+D800 is a lone surrogate"),
        ("a" * 999 + "\udfff", ", position 999"),
        (None, " is NoneType"),
        (["a"], " is list.*joins batches"),
        ({"text": "a"}, " is dict.*one column"),
    ],
    ids=range(5),
)
def test_an_item_that_is_not_text_is_named(container, item, problem):
    with pytest.raises(CorpusError, match=f"document 300{problem}"):
        blocks(Corpus.of_texts(container(["fine"] * 300 + [item])), 100)


@pytest.mark.parametrize("texts", ["a text", b"a text", 5, None])
def test_one_text_is_not_a_list_of_texts(texts):
    with pytest.raises(OptionError, match="list or iterator of texts"):
        Corpus.of_texts(texts)


def test_a_spooled_iterator_can_be_read_again():
    with Corpus.of_texts(map(str, range(1000))).spooled() as corpus:
        assert joined(blocks(corpus)) == joined(blocks(corpus, 50)) == [b"%d" % number for number in range(1000)]


class Frame(list):
    """Gives the names of its columns when iterated, as a table of pandas does."""

    columns = ("text",)


@pytest.mark.parametrize("table", [{"text": ["a", "b"]}, Frame(["text"])])
def test_a_table_is_not_taken_for_the_names_of_its_columns(table):
    with pytest.raises(OptionError, match="give one column"):
        Corpus.of_texts(table)
