"""A batch's last blocks are divided among the threads, which changes neither its ids nor its errors."""

import pytest

from bpe_toolkit.encoding import documents
from bpe_toolkit.errors import EncodingError
from tests.documents import both_published
from tests.oracles import PUBLISHED

TEXTS = [f"Text {number}, caf\xe9. " * (number % 7) for number in range(200)]


@pytest.fixture(autouse=True)
def small_last_blocks(monkeypatch):
    monkeypatch.setattr(documents, "_LAST_SIZE", 1000)


def test_divided_blocks_give_the_same_ids():
    ours, theirs = both_published(PUBLISHED[0])
    assert ours.encode_batch(TEXTS * 100, threads=3).tolist() == [it.ids for it in theirs.encode_batch(TEXTS)] * 100


def test_an_error_in_a_divided_block_names_its_document():
    ours, _ = both_published(PUBLISHED[0])
    with pytest.raises(EncodingError, match=r"document 20000, position 1: U\+DC80"):
        ours.encode_batch([*TEXTS * 100, "a\udc80"], threads=3)
