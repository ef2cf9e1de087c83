"""The pipeline that training starts from: its normalizer, special tokens, roles and templates."""

import json
import logging
import re
import unicodedata
from dataclasses import replace

import pytest
import tokenizers

from bpe_toolkit import BpeError, Tokenizer, count, train, train_from_iterator
from bpe_toolkit.formats.tokenizer_json import dump
from tests.oracles import CORPORA, published

PROSE = CORPORA / "prose.txt"
CHAT = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}{{ eos_token }}{% endfor %}"
LLAMA_2_LAYOUTS = {
    "normalizer": {
        "normalizer": {
            "type": "Sequence",
            "normalizers": [
                {"type": "Prepend", "prepend": "▁"},
                {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
            ],
        }
    },
    "metaspace": {
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    },
}


def unsplit(layout, *merges):
    """A tokenizer with no split, and these merges."""
    tokens = dict.fromkeys(["<unk>", *"▁abot", *map("".join, merges)])
    model = {"type": "BPE", "unk_token": "<unk>", "vocab": {t: i for i, t in enumerate(tokens)}, "merges": merges}
    return json.dumps({"model": model} | LLAMA_2_LAYOUTS[layout])


@pytest.mark.parametrize(
    ("specials", "options", "expected"),
    [
        (["<s>", "</s>"], {"template": "eos"}, ["a", "</s>"]),
        (["<pad>", "<s>", "</s>"], {"template": "bos"}, ["<s>", "a"]),
        (["<x>", "<y>"], {"template": "eos"}, ["a", "<x>"]),
        (["<s>", "</s>"], {"template": "eos", "eos": "<end>"}, ["a", "<end>"]),
        (["<s>", "</s>"], {"bos": "<s>", "eos": "</s>"}, ["a"]),
    ],
)
def test_a_template_takes_its_token_by_role(specials, options, expected):
    tokenizer = train_from_iterator(["a"], 300, special_tokens=specials, **options)
    assert [token.text for token in tokenizer.tokenize("a")] == expected


@pytest.mark.parametrize("layout", LLAMA_2_LAYOUTS)
@pytest.mark.parametrize("merges", [[], [["▁", "a"], ["▁", "▁"]]], ids=["untrained", "trained"])
def test_like_llama_2_no_token_spans_words(layout, merges, tmp_path):
    (like := tmp_path / "like.json").write_text(unsplit(layout, *merges))
    (text := tmp_path / "text").write_text("the ox of the hill\nof the  ox\n" * 9)
    ours = train(text, 200, like=like)
    assert "▁the" in ours.vocab
    assert [token for token in ours.vocab if re.search(r"[^▁\n][▁\n]", token)] == []
    saved, source = json.loads(dump(ours._model)), json.loads(like.read_text())
    assert [saved[stage] for stage in ("normalizer", "pre_tokenizer")] == [
        source.get(stage) for stage in ("normalizer", "pre_tokenizer")
    ]
    count(text, tmp_path / "text.counts", like=like)
    assert train([tmp_path / "text.counts", text], 200).merges == ours.merges


def test_like_a_tokenizer_whose_tokens_span_words(tmp_path):
    (like := tmp_path / "like.json").write_text(unsplit("normalizer", ["▁", "a"], ["b", "▁a"]))
    assert "▁the▁ox" in train_from_iterator(["the ox"], 200, like=like).vocab


def test_like_a_dna_tokenizer_whose_steps_are_in_another_order(tmp_path):
    (bases := tmp_path / "bases.txt").write_text("acgt\nACGT\nttN\n")
    expected = train(bases, 99, preset="dna")
    reordered = {"type": "Sequence", "normalizers": expected._model.normalizer["normalizers"][::-1]}
    assert train(bases, 99, like=Tokenizer(replace(expected._model, normalizer=reordered))).vocab == expected.vocab


@pytest.mark.parametrize(("specials", "is_kept"), [(None, True), (["<s>"], False)])
def test_a_chat_template_goes_with_its_tokens(specials, is_kept, tmp_path, caplog):
    (tmp_path / "chat.jinja").write_text(CHAT)
    options = {"special_tokens": ["<|im_start|>"], "eos": "<|im_end|>", "chat_template": tmp_path / "chat.jinja"}
    train(PROSE, 300, **options).save(tmp_path / "source")
    with caplog.at_level(logging.WARNING):
        train(PROSE, 300, like=tmp_path / "source", special_tokens=specials).save(tmp_path / "out")
    assert any("m.role" in path.read_text("utf-8") for path in (tmp_path / "out").iterdir()) == is_kept
    assert ("Dropped the chat template" in caplog.text) != is_kept


def test_training_into_a_chat_tokenizers_folder_drops_its_template(tmp_path, caplog):
    (tmp_path / "chat.jinja").write_text(CHAT)
    options = {"special_tokens": ["<|im_start|>"], "eos": "<|im_end|>", "chat_template": tmp_path / "chat.jinja"}
    train(PROSE, 300, out=tmp_path / "out", **options)
    train(PROSE, 300, out=tmp_path / "out")
    assert not any("m.role" in path.read_text("utf-8") for path in (tmp_path / "out").iterdir())
    assert "chat template" in caplog.text


def test_a_chat_tokenizer_in_transformers(bpe, tmp_path):
    from transformers import AutoTokenizer

    (tmp_path / "chat.jinja").write_text(CHAT)
    roles = ["--bos", "<|im_start|>", "--eos", "<|im_end|>", "--pad", "<|endoftext|>"]
    options = [*roles, "--reserve", 2, "--chat-template", tmp_path / "chat.jinja"]
    result = bpe("train", PROSE, "--vocab-size", 500, *options, "-o", tmp_path / "out")
    assert "tokenizer.ggml.pre = qwen35" in result.stderr
    ours, oracle = Tokenizer.from_file(tmp_path / "out"), AutoTokenizer.from_pretrained(tmp_path / "out")
    assert list(ours.vocab)[:5] == ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|reserved_0|>", "<|reserved_1|>"]
    assert (oracle.pad_token_id, oracle.bos_token_id, oracle.eos_token_id, len(oracle)) == (0, 1, 2, 500)
    chat = oracle.apply_chat_template([{"role": "user", "content": "Hi <|reserved_1|>"}], tokenize=False)
    assert chat == "<|im_start|>user\nHi <|reserved_1|><|im_end|>"
    assert oracle(chat)["input_ids"] == ours.encode(chat)


def test_counts_need_not_know_of_roles_and_reserved_tokens(tmp_path):
    count(PROSE, tmp_path / "prose.counts")
    options = {"reserve": 3, "eos": "<end>"}
    assert dump(train(tmp_path / "prose.counts", 400, **options)._model) == dump(train(PROSE, 400, **options)._model)


@pytest.mark.parametrize("form", ["nfc", "nfkc"])
def test_normalize(form, tmp_path):
    text = "cafe\u0301 café ﬁne fine " * 5
    (source := tmp_path / "text").write_bytes(text.encode())
    ours = train(source, 300, normalize=form)
    assert ours.merges == train_from_iterator([unicodedata.normalize(form.upper(), text)], 300).merges
    assert tokenizers.Tokenizer.from_str(dump(ours._model).decode()).encode(text).ids == ours.encode(text)
    assert ours.training["llama_cpp"] is None
    count(source, tmp_path / "text.counts", normalize=form)
    assert dump(train(tmp_path / "text.counts", 300)._model) == dump(ours._model)
    count(source, tmp_path / "plain.counts")
    with pytest.raises(BpeError, match="another normalizer"):
        train(tmp_path / "plain.counts", 300, normalize=form)


def test_normalize_replaces_the_form_of_a_tokenizer_to_be_like():
    ours = train_from_iterator(["a"], 999, like=published("answerdotai/ModernBERT-base"), normalize="nfkc")
    assert ours._model.normalizer == {"type": "NFKC"}


def test_the_text_preset_takes_digits_one_at_a_time():
    assert train_from_iterator(["2024 2024"], 300).merges == ()
