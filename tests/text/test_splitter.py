import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from bpe_toolkit._runtime.arrays import PADDING
from bpe_toolkit.errors import FormatError
from tests.pipelines import pipelines, texts, word_level
from tests.text.pieces import block_of, located, oracle_spans, pieces, spans, spelt, splitter_of

documents = st.lists(texts, min_size=1, max_size=6)


def oracle_words(pipeline, text, split_special):
    """The text of each word, spelt out by a model with a token for every byte."""
    vocab = {f"<0x{byte:02X}>": byte for byte in range(256)}
    model = {"type": "BPE", "vocab": vocab, "merges": [], "byte_fallback": True}
    oracle = Tokenizer.from_str(json.dumps({"version": "1.0", **pipeline, "model": model}))
    oracle.encode_special_tokens = split_special
    encoding = oracle.encode(text)
    groups = groupby(zip(encoding.word_ids, encoding.ids, strict=True), key=lambda pair: pair[0])
    words = ([token for _, token in group] for _, group in groups)
    return [word[0] - 255 if word[0] > 255 else bytes(word).decode() for word in words]


@settings(max_examples=500)
@given(pipelines, documents, st.booleans())
def test_words_and_spans_equal_those_of_tokenizers(pipeline, documents, split_special):
    splitter, oracle = splitter_of(pipeline, split_special_tokens=split_special), word_level(pipeline)
    oracle.encode_special_tokens = split_special
    assert spans(splitter, documents) == oracle_spans(oracle, documents)
    for document, found in zip(documents, pieces(splitter, documents), strict=True):
        words = [piece if isinstance(piece, int) else spelt(splitter, piece) for piece in found]
        assert words == oracle_words(pipeline, document, split_special)
