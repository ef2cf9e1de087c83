import functools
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
from tests.oracles import CORPORA
from tests.pipelines import pipelines, texts, word_level
from tests.text.layouts import LAYOUTS, NAMES, added, layout, pipeline, replace
from tests.text.splitting import block_of, located, oracle_spans, pieces, spans, spelt, splitter_of

documents = st.lists(texts, min_size=1, max_size=6)


def oracle_words(stages, text, split_special):
    """The text of each word, spelt out by a model with a token for every byte."""
    vocab = {f"<0x{byte:02X}>": byte for byte in range(256)}
    model = {"type": "BPE", "vocab": vocab, "merges": [], "byte_fallback": True}
    oracle = Tokenizer.from_str(json.dumps({"version": "1.0", **stages, "model": model}))
    oracle.encode_special_tokens = split_special
    encoding = oracle.encode(text)
    groups = groupby(zip(encoding.word_ids, encoding.ids, strict=True), key=lambda pair: pair[0])
    words = ([token for _, token in group] for _, group in groups)
    return [word[0] - 255 if word[0] > 255 else bytes(word).decode() for word in words]


@settings(max_examples=500)
@given(pipelines, documents, st.booleans())
def test_words_and_spans_equal_those_of_tokenizers(stages, documents, split_special):
    splitter, oracle = splitter_of(stages, split_special_tokens=split_special), word_level(stages)
    oracle.encode_special_tokens = split_special
    assert spans(splitter, documents) == oracle_spans(oracle, documents)
    for document, found in zip(documents, pieces(splitter, documents), strict=True):
        words = [piece if isinstance(piece, int) else spelt(splitter, piece) for piece in found]
        assert words == oracle_words(stages, document, split_special)


@pytest.mark.parametrize("name", NAMES)
def test_known_pipelines_on_real_text(name):
    stages = layout(name)
    token = stages["added_tokens"][-1]["content"]
    samples = [(CORPORA / file).read_text("utf-8") for file in ("prose.txt", "code.txt", "multilingual.txt")]
    documents = [text[at : at + 400] for text in samples for at in range(0, len(text), len(text) // 20)]
    documents += ["", token.join(documents[::7]), token]
    assert spans(splitter_of(stages), documents) == oracle_spans(word_level(stages), documents)


_BROKEN = (b"\xff", b"\xc3", b"\x81", b"\xe2\x96", b"\xed\xa0\x80", b"\xe0\x83\x89", b"\xf4\x90\x80\x80", b"\xf0\x9f")
broken_texts = st.lists(st.sampled_from(_BROKEN) | texts.map(lambda text: text[:3].encode())).map(b"".join)


@settings(max_examples=200)
@given(pipelines, st.lists(broken_texts, max_size=5))
def test_any_bytes_give_ordered_words_whatever_their_neighbours(stages, documents):
    splitter, block = splitter_of(stages), block_of(documents)
    original = block.data.copy()
    words = splitter.split(block, origins=True)
    assert np.array_equal(block.data, original)
    assert len(words.data) >= words.document_starts[-1] + PADDING
    for found, (first, last) in zip(located(words), pairwise(words.document_starts), strict=True):
        bounds = [first, *(bound for start, end, _ in found for bound in (start, end)), last]
        assert bounds == sorted(bounds)
        assert all(start < end for start, end, _ in found)
    assert pieces(splitter, documents) == [pieces(splitter, [document])[0] for document in documents]


@pytest.mark.parametrize("kind", ["NFC", "NFKD", "Lowercase", "StripAccents"])
def test_bytes_that_are_not_utf8_pass_through(kind):
    text = b" ".join(_BROKEN)
    assert pieces(splitter_of(pipeline([], [{"type": kind}])), [text]) == [[text]]


@functools.cache
def known(name):
    stages = layout(name)
    return stages, splitter_of(stages)


def test_which_pipelines_are_simple():
    assert [name for name in LAYOUTS if known(name)[1].simple] == ["llama3", "qwen", "dna"]


@pytest.mark.parametrize(("name", "text"), [("llama3", "a<|endoftext|> b"), ("qwen", "é 中文"), ("dna", "ACGTN")])
def test_unchanged_text_is_not_copied(name, text):
    block = block_of([text])
    words = known(name)[1].split(block, origins=True)
    assert words.data is block.data
    assert words.origin_starts is None


def test_a_chain_of_letters_moves_nothing_and_keeps_its_order():
    splitter = splitter_of(pipeline([], [replace("a", "b"), replace("b", "c"), replace("c", "a"), replace("a", "d")]))
    words = splitter.split(block_of(["abcde" * 20]), origins=True)
    assert located(words) == [[(0, 100, b"dddde" * 20)]]
    assert words.origin_starts is None


def test_the_edges_of_a_cut_document_get_no_prefix_and_no_strip():
    strip = {"type": "Strip", "strip_left": True, "strip_right": True}
    splitter = splitter_of(pipeline([], [strip, {"type": "Prepend", "prepend": "_"}]))
    assert pieces(splitter, [" a ", " b "], continues=True, unfinished=True) == [[b" a"], [b"_b "]]
    assert pieces(splitter, ["", " a ", ""], continues=True, unfinished=True) == [[], [b"_a"], []]
    assert pieces(known("mistral")[1], ["a", "b"], continues=True) == [[b"a"], ["▁b".encode()]]


@given(st.text(" \n\txa", max_size=12), st.booleans())
def test_a_token_within_swallowed_whitespace_keeps_its_id(text, rstrip):
    stages = pipeline([*added("x", rstrip=True), added("x", "\n", rstrip=rstrip)[1]])
    (found,) = spans(splitter_of(stages), [text])
    assert [token for token, _ in found] == word_level(stages).encode(text).ids
    assert all(left[1] <= right[0] for (_, left), (_, right) in pairwise(found))


def test_text_made_of_nothing_but_matches():
    splitter = splitter_of(pipeline(added(" ", rstrip=True), [replace("a", "bb"), {"type": "Lowercase"}]))
    size = 200_000
    assert pieces(splitter, [" " * size, "aЖ" * size]) == [[1] * size, ["bbж".encode() * size]]


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (pipeline([], [{"type": "Precompiled"}]), "normalizer 'Precompiled'"),
        (pipeline([], [], [{"type": "UnicodeScripts"}]), "pre-tokenizer 'UnicodeScripts'"),
        (pipeline([], [replace("a*", "b", "Regex")]), "can match no text"),
        (pipeline([], [replace("a", "aaaa")] * 40), "grows 3 bytes"),
        (pipeline([], [{"type": "NFC"}] * 300), "300 steps"),
        (pipeline(added("a" * 2000)), "longer than 1024 bytes"),
    ],
)
def test_what_cannot_run_is_refused_by_name(stages, message):
    with pytest.raises(FormatError, match=message):
        pieces(splitter_of(stages), ["aaa"])


def test_a_splitter_pickles_and_serves_several_threads():
    splitter = splitter_of(LAYOUTS["clip"], split_special_tokens=True)
    batches = [[f"<|endoftext|> {chr(0x400 + 97 * i)}\u0301  É"] * 50 for i in range(100)]
    copy = pickle.loads(pickle.dumps(splitter))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(functools.partial(pieces, copy), batches))
    assert results == [pieces(splitter, batch) for batch in batches]
