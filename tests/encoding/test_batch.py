import numpy as np
import pytest

from bpe_toolkit.corpus import block
from bpe_toolkit.errors import EncodingError, OptionError
from tests.documents import both_published, byte_toy, ours, toy
from tests.oracles import PUBLISHED
from tests.parity.compare import assert_same, sample_documents


def test_a_batch_is_a_sequence_of_rows():
    batch = ours(toy("abc")).encode_batch(text for text in ["ab", "", "c"])
    assert (batch.ids.tolist(), batch.starts.tolist(), batch.spans) == ([0, 1, 2], [0, 2, 2, 3], None)
    assert batch.tolist() == [row.tolist() for row in batch] == [batch[i].tolist() for i in (0, 1, -1)]
    assert (len(batch), batch.tolist()) == (3, [[0, 1], [], [2]])
    assert repr(batch) == "<Batch of 3 documents, 3 ids>"
    with pytest.raises(IndexError):
        batch[3]


@pytest.mark.parametrize("texts", [[], [""], ["", ""]])
def test_nothing_to_encode(texts):
    tokenizer, oracle = both_published("FacebookAI/roberta-base")
    assert_same(tokenizer, oracle, texts)
    batch = tokenizer.encode_batch(texts, spans=True, add_special_tokens=False, padding=True)
    assert (batch.padded().ids.shape, batch.spans.shape) == ((len(texts), 0), (0, 2))


@pytest.mark.parametrize("name", PUBLISHED[:2])
@pytest.mark.parametrize("threads", [1, 3])
def test_documents_cut_over_blocks_are_rejoined(monkeypatch, name, threads):
    monkeypatch.setattr(block, "BLOCK_SIZE", 300)
    tokenizer, oracle = both_published(name)
    texts = [text for document in sample_documents(4000) for text in (document * 2, "", document[:40])]
    assert_same(tokenizer, oracle, texts, texts[::-1], threads=threads)
    rows = tokenizer.encode_batch(texts, add_special_tokens=False).tolist()
    options = {"truncation": True, "max_length": 200, "truncation_side": "left", "add_special_tokens": False}
    assert tokenizer.encode_batch(texts, threads=threads, **options).tolist() == [row[-200:] for row in rows]


@pytest.mark.parametrize(("top", "dtype"), [(65_535, np.uint16), (65_536, np.uint32)])
def test_ids_never_wrap(top, dtype):
    tokenizer = ours(toy("", model={"vocab": {"a": 0, "b": top}}, decoder={"type": "Fuse"}))
    batch = tokenizer.encode_batch(["ab", "b"])
    assert (batch.ids.dtype, batch.tolist(), tokenizer.decode_batch(batch)) == (dtype, [[0, top], [top]], ["ab", "b"])


def test_dropout_from_none_to_all():
    tokenizer = ours(toy("ab", ["a b"]))
    assert [tokenizer.encode("abab", dropout=chance) for chance in (0, 1)] == [[2, 2], [0, 1, 0, 1]]
    assert [token[2:] for token in tokenizer.tokenize("ab", dropout=1)] == [(0, 1), (1, 2)]


def test_dropout_depends_on_the_seed_alone(monkeypatch):
    monkeypatch.setattr(block, "BLOCK_SIZE", 300)
    tokenizer, texts = ours(byte_toy(["a b"])), ["abab " * 50] * 20

    def encode(**options):
        return tokenizer.encode_batch(texts, dropout=0.5, **options).tolist()

    rows = encode(seed=1, threads=1)
    assert rows == encode(seed=1, threads=3) != encode(seed=2)
    assert encode() != encode()
    assert len(set(map(tuple, rows))) == len(rows)  # no block repeats another's choices
    assert tokenizer.decode_batch(rows) == texts
    assert tokenizer.encode(texts[0], dropout=0.5, seed=1) == rows[0]


def test_saved_dropout_waits_to_be_asked_for():
    tokenizer = ours(toy("ab", ["a b"], model={"dropout": 1.0}))
    assert tokenizer.encode("abab") == tokenizer.encode_batch(["abab"]).ids.tolist() == [2, 2]
    assert tokenizer.encode("abab", dropout=True) == [0, 1, 0, 1]
    tokenizer = ours(toy("ab", ["a b"], model={"dropout": 0.0}))
    assert (tokenizer.encode("ab", dropout=1), tokenizer.encode("ab", dropout=True)) == ([0, 1], [2])
    with pytest.raises(OptionError, match="no saved dropout"):
        ours(toy("ab")).encode("ab", dropout=True)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (["ab"], OptionError, "use encode"),
        ([None], OptionError, "list of texts"),
        ([["a", "b"], ["a"]], OptionError, "2 texts but 1 pairs"),
        ([["a", None]], EncodingError, "document 1 is NoneType"),
        ([["a", "b\ud800"]], EncodingError, "document 1, position 1"),
        ([["a", "abx"]], EncodingError, "document 1, byte 2.*'x'"),
        ([["a", b"a"]], EncodingError, "only a byte-level"),
    ],
)
def test_bad_batches(arguments, error, message):
    with pytest.raises(error, match=message):
        ours(toy("ab")).encode_batch(*arguments)
