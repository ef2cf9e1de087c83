"""The comparison that every parity test makes."""

from functools import partial
from itertools import repeat

from hypothesis import strategies as st

from tests import pipelines
from tests.oracles import CORPORA

# Characters that the old Unicode tables of `tokenizers` 0.23's normalizers know, and arbitrary ones.
_SPECIAL_TEXTS = ["<|endoftext|>", " <mask>", "<|im_start|>", " [MASK] ", "<|en|>", "|||IP_ADDRESS|||", "    "]
settled_texts = st.lists(pipelines.texts | st.sampled_from(_SPECIAL_TEXTS), max_size=3).map("".join)
any_texts = settled_texts | st.text()


def sample_documents(size):
    """The first characters of each sample corpus, in documents of uneven length."""
    documents = []
    for name in ("prose.txt", "code.txt", "multilingual.txt", "russian.txt"):
        text = (CORPORA / name).read_bytes().decode()
        step = len(text) * 1000 // size
        documents += [text[start : start + 500 + start % 1000] for start in range(0, len(text), step)]
    return documents


def assert_same(ours, theirs, texts, pairs=None, spans=True, decoded=True, **options):
    """Ids, type ids, spans and decoded text, in a batch and one by one. `options` are for us alone."""
    inputs = texts if pairs is None else list(zip(texts, pairs, strict=True))
    expected = theirs.encode_batch(inputs, add_special_tokens=options.get("add_special_tokens", True))
    ids = [encoding.ids for encoding in expected]
    batch = ours.encode_batch(texts, pairs, spans=True, **options)
    assert batch.tolist() == ids
    assert batch.type_ids.tolist() == [type_id for encoding in expected for type_id in encoding.type_ids]
    if spans:
        assert list(map(tuple, batch.spans.tolist())) == [span for encoding in expected for span in encoding.offsets]
    assert list(map(partial(ours.encode, **options), texts, pairs or repeat(None))) == ids
    if decoded:
        assert ours.decode_batch(batch) == theirs.decode_batch(ids, skip_special_tokens=False)
