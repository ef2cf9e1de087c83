"""Well-known layouts and random pipelines, with vocabularies that `tokenizers` 0.23 trains for them."""

import functools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import trainers

from bpe_toolkit.model import BYTE_CHARACTERS, FALLBACK_TOKENS, steps
from tests import pipelines
from tests.documents import (
    BOS,
    LLAMA2_DECODER,
    ROBERTA,
    SPECIAL,
    chain,
    decoders,
    metaspace,
    ours,
    post_processors,
    theirs,
    toy,
)
from tests.oracles import tokenizers_1
from tests.parity.compare import assert_same, sample_documents, settled_texts
from tests.text.layouts import LAYOUTS, byte_level, replace, sequence

_FALLBACK = {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True}
_BYTES = {"post_processor": byte_level(), "decoder": byte_level()}
WELL_KNOWN = {
    "llama2": {"model": _FALLBACK, "post_processor": BOS, "decoder": LLAMA2_DECODER},
    "mistral": {"model": _FALLBACK, "post_processor": BOS, "decoder": LLAMA2_DECODER},
    "llama3": _BYTES | {"model": {"ignore_merges": True}, "post_processor": sequence("processors", byte_level(), BOS)},
    "qwen": _BYTES | {"model": {"continuing_subword_prefix": "", "end_of_word_suffix": ""}},
    "deepseek": _BYTES,
    "clip": {
        "model": {"unk_token": "<unk>", "end_of_word_suffix": "</w>"},
        "post_processor": ROBERTA,
        "decoder": chain(byte_level(), replace("</w>", " ")),
    },
    "falcon": _BYTES,
    "nfkc": {"model": {"unk_token": "<unk>"}, "decoder": metaspace("always")},
}


def train(stages, texts, vocab_size):
    """A document with these stages, in which SPECIAL are tokens 0 to 2, and every text can be encoded."""
    settings = stages.get("model", {})
    oracle = theirs(toy("", **stages | {"added_tokens": []}))
    is_byte_level = any(step["type"] == "ByteLevel" for step in steps(stages["pre_tokenizer"]))
    special = [*SPECIAL, *(FALLBACK_TOKENS if settings.get("byte_fallback") else ())]
    affixes = {key: value for key, value in settings.items() if isinstance(value, str) and key != "unk_token"}
    alphabet = list(BYTE_CHARACTERS) if is_byte_level else []
    size = vocab_size + len(special) + len(alphabet)
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=special, initial_alphabet=alphabet, show_progress=False, **affixes
    )
    oracle.train_from_iterator(texts, trainer)
    document = json.loads(oracle.to_str()) | {"added_tokens": stages["added_tokens"]}
    return json.loads(theirs(document).to_str())  # numbers the added tokens


@functools.cache
def well_known(name):
    stages = LAYOUTS[name] | WELL_KNOWN[name]
    document = train(stages, [text[:200] for text in sample_documents(20_000)[::2]], 1200)
    return ours(document), theirs(document), ours(tokenizers_1.resave(document))


def resaved(document):
    """As `tokenizers` 1.0 saves it, unless that refuses the pipeline."""
    try:
        return ours(tokenizers_1.resave(document))
    except tokenizers_1.Refused:
        return None


@pytest.mark.parametrize("name", WELL_KNOWN)
def test_well_known_layouts_on_real_text(name):
    tokenizer, oracle, again = well_known(name)
    documents = sample_documents(15_000)
    assert_same(tokenizer, oracle, documents)
    assert_same(again, oracle, documents[::4], spans=False)


@pytest.mark.parametrize("name", WELL_KNOWN)
@settings(max_examples=20)
@given(texts=st.lists(settled_texts, min_size=1, max_size=6))
def test_well_known_layouts_on_odd_strings(name, texts):
    tokenizer, oracle, again = well_known(name)
    assert_same(tokenizer, oracle, texts)
    assert_same(tokenizer, oracle, texts, texts[::-1])
    assert_same(again, oracle, texts, texts[::-1], spans=False)


_affixes = st.sampled_from([{}, {}, {"continuing_subword_prefix": "##"}, {"end_of_word_suffix": "</w>"}])
_models = st.builds(
    lambda flags, extra: {"unk_token": "<unk>"} | flags | extra,
    st.fixed_dictionaries({"fuse_unk": st.booleans(), "ignore_merges": st.booleans()}),
    _affixes | st.just({"byte_fallback": True}),
)
random_stages = st.builds(
    lambda words, rest: words | rest,
    pipelines.pipelines,
    st.fixed_dictionaries({"model": _models, "post_processor": post_processors, "decoder": decoders}),
)


def check_random_pipeline(stages, corpus, texts):
    """Returns whether the file was also checked as `tokenizers` 1.0 saves it."""
    document = train(stages, corpus, 150)
    tokenizer, oracle = ours(document), theirs(document)
    # Where ByteLevel meets a missing decoder or an added token such as "é", we decode otherwise on purpose.
    unmaps = any(step["type"] == "ByteLevel" for step in steps(document["decoder"]))
    normalize = oracle.normalizer.normalize_str if oracle.normalizer else str
    plain = all((token["content"] + normalize(token["content"])).isascii() for token in document["added_tokens"])
    decoded = (plain or not unmaps) and not (tokenizer._model.byte_level and document["decoder"] is None)
    texts = texts + corpus[:2]
    assert_same(tokenizer, oracle, texts, decoded=decoded)
    assert_same(tokenizer, oracle, texts, texts[::-1], decoded=False)
    if again := resaved(document):
        assert_same(again, oracle, texts, spans=False, decoded=decoded)
    return again is not None


@settings(max_examples=100)
@given(random_stages, st.lists(pipelines.texts, min_size=3, max_size=8), st.lists(pipelines.texts, max_size=4))
def test_random_pipelines(stages, corpus, texts):
    check_random_pipeline(stages, corpus, texts)
