"""Files as models ship them: those of the mistral-common package, and SentencePiece models trained here."""

import functools
import io
import random
from importlib.resources import files
from pathlib import Path

import sentencepiece
import tokenizers
from hypothesis import strategies as st

from bpe_toolkit.formats.tokenizer_json import dump
from tests.oracles import CORPORA

MISTRAL = Path(str(files("mistral_common") / "data"))
MISTRAL_V1 = MISTRAL / "tokenizer.model.v1"

_TEXTS = [(CORPORA / name).read_text("utf-8") for name in ("multilingual.txt", "code.txt")]
LINES = [line for text in _TEXTS for line in text.split("\n")]
DOCUMENTS = [text[start : start + 1500] for text in _TEXTS for start in range(0, len(text), 1500)]

# Spaces of every kind, marks in and out of order, and characters that rules compose, expand or delete.
FRAGMENTS = (
    *"aaeEoJc       \n\n\r\t\x01\x7f\x85\xa0\u3000\u200b\u200d\u200c\ufeff\ufffd▁▁12<>[]中～~ａＥｶﾞﬁ™½¨ªİßΣêÉ😀🏽",
    *"\u0301\u0302\u0323\u0308\ufe0f\u0628\u0651\u064e\u0915\u093c\u094d\u09c7\u09be\u0e17\u0e48\u0e38\u0e33",
    *"\u1100\u1161\u11a8가ㄱㅏ\u212b\U0001f1e9\U000e0061",
    *("the", " the", "\r\n", " " * 13, "<s>", "</s>", "<unk>", "<0x41>", "<0x0A>", "[INST]", "[control_8]", "[REF]"),
    *("[/REF]", "[REFERENCE_DOC_1]", "<sep>", "<sep>>", "<cls>", "ing", "①"),
)
hard_texts = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join) | st.text(max_size=20)


@functools.cache
def trained(**options):
    """The bytes of a small SentencePiece model."""
    settings = {"model_type": "bpe", "vocab_size": 1500, "character_coverage": 0.98, "num_threads": 1, "minloglevel": 2}
    lists = {name: list(value) for name, value in options.items() if isinstance(value, tuple)}
    out = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES[::6]), model_writer=out, **settings | options | lists
    )
    return out.getvalue()


def in_tokenizers(tokenizer):
    """The tokenizer, saved and loaded by `tokenizers` 0.23, reading special tokens as text."""
    oracle = tokenizers.Tokenizer.from_str(dump(tokenizer._model).decode())
    oracle.encode_special_tokens = True
    return oracle


def damaged(data, count):
    """Copies that are cut short or have a few bytes changed, often near an end, where the structure is."""
    draw = random.Random(len(data))
    for number in range(count):
        copy = bytearray(data[: draw.randrange(len(data))] if number % 5 == 0 else data)
        for _ in range(0 if number % 5 == 0 else draw.choice([1, 1, 3, 20])):
            at = draw.choice([draw.randrange(len(data)), draw.randrange(200), len(data) - 1 - draw.randrange(200)])
            copy[at] = draw.choice([0, 1, 0x7F, 0xFF, draw.randrange(256), copy[at] ^ 1])
        yield bytes(copy)
