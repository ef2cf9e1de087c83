"""Which file of a folder is read, and what a file is taken for."""

import gzip
import json
import shutil

import pytest

from bpe_toolkit import BpeError, Tokenizer, convert, train
from tests.formats.documents import added, document
from tests.formats.shipped import trained
from tests.oracles import FIXTURES, TRANSFORMERS

PLAIN = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False, "byte_fallback": True}


@pytest.mark.parametrize("prefix", [True, False])
def test_a_sentencepiece_folder_gets_what_its_config_adds(tmp_path, prefix):
    (tmp_path / "tokenizer.model").write_bytes(trained(**PLAIN))
    listed = {key: value for key, value in added("<|end|>").items() if key != "id"}
    config = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True, "add_prefix_space": prefix, "legacy": True}
    config |= {"eos_token": "<|end|>", "added_tokens_decoder": {"1500": listed}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    tokenizer, text = Tokenizer.from_file(tmp_path), "the func return<|end|>"
    assert (tokenizer.bos_id, tokenizer.eos_id) == (1, 1500)
    assert tokenizer.decode(tokenizer.encode(text), skip_special_tokens=True) == "the func return"
    for oracle in TRANSFORMERS:
        assert oracle.describe(tmp_path, [text])["ids"] == [tokenizer.encode(text)]
    assert Tokenizer.from_file(tmp_path / "tokenizer.model").vocab_size == 1500


def test_a_class_that_renumbers_its_model_is_refused(tmp_path):
    (tmp_path / "sentencepiece.bpe.model").write_bytes(trained(**PLAIN))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "NllbTokenizer"}')
    with pytest.raises(BpeError, match="other ids"):
        Tokenizer.from_file(tmp_path)


@pytest.mark.parametrize(("to", "name"), [("gguf", "m-00001-of-00002.gguf"), ("tiktoken", "t.model"), ("gpt2", "")])
def test_a_folder_stands_for_the_tokenizer_in_it(tmp_path, to, name):
    tokenizer, text = train(FIXTURES / "english.txt", 280, preset="gpt2"), "The cat<|endoftext|>"
    convert(tokenizer, tmp_path / name, to)
    (tmp_path / "m-00002-of-00002.gguf").touch()
    assert Tokenizer.from_file(tmp_path).encode(text) == tokenizer.encode(text)


def test_several_candidates_are_an_error_until_there_is_a_tokenizer_json(tmp_path):
    for name in ("a.model", "b.model"):
        (tmp_path / name).write_bytes(trained(**PLAIN))
    with pytest.raises(BpeError, match=r"several tokenizers, such as a\.model and b\.model"):
        Tokenizer.from_file(tmp_path)
    shutil.copy(FIXTURES / "english.json", tmp_path / "tokenizer.json")
    assert Tokenizer.from_file(tmp_path).vocab_size == 64


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        (gzip.compress(b"{}"), "compressed"),
        (json.dumps(document()).encode("utf-16"), "in UTF-16"),
        (b'\x20\0\0\0\0\0\0\0{"a": 1}', "a safetensors file"),
        (b"[PAD]\n[unused0]\n", "a WordPiece vocabulary"),
        (b"Some text.", "not a tokenizer.json, a rank file"),
    ],
)
def test_other_files_are_named_for_what_they_are(tmp_path, content, kind):
    (tmp_path / "tokenizer.model").write_bytes(content)
    with pytest.raises(BpeError, match=rf"tokenizer\.model: is {kind}"):
        Tokenizer.from_file(tmp_path)
