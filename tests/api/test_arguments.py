"""Arguments as users really pass them: NumPy's types, iterators, paths and slips."""

import json
import re

import numpy as np
import pytest
import tokenizers

from bpe_toolkit import BpeError, Tokenizer, convert, decode_file, encode_texts, train_from_iterator
from bpe_toolkit.errors import EncodingError, OptionError
from tests.oracles import FIXTURES

TEXTS = ["hello world", "hello there"]


@pytest.fixture(scope="module")
def tokenizer():
    return train_from_iterator(TEXTS, 260)


def test_numpy_options_are_recorded_as_plain_ones(tmp_path):
    options = {"max_token_length": 4, "min_frequency": 1, "superword_from": 259, "seed": 1, "special_tokens": ["<s>"]}
    train_from_iterator(TEXTS, 262, **options).save(tmp_path / "plain")
    train_from_iterator(TEXTS, 262, **{key: np.array(value)[()] for key, value in options.items()}).save(tmp_path)
    for name in ("tokenizer.json", "training.json"):
        assert (tmp_path / name).read_text() == (tmp_path / "plain" / name).read_text()


def test_special_tokens_from_an_iterator():
    assert train_from_iterator(TEXTS, 260, special_tokens=iter(["<b>", "<a>"])).special_tokens == {"<b>": 0, "<a>": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"special_tokens": {"<a>", "<b>"}}, "list of strings"),
        ({"special_tokens": 5}, "list of strings"),
        ({"weights": 2}, "no option 'weights'"),
        ({"threads": "2"}, "whole number"),
        ({"pattern": ""}, "not empty"),
        ({"pattern": re.compile("a")}, "must be a string"),
        ({"like": tokenizers.models.BPE()}, "not tokenizers.models.BPE"),
    ],
)
def test_slips_in_training(options, message):
    with pytest.raises(OptionError, match=message):
        train_from_iterator(TEXTS, 260, **options)


@pytest.mark.parametrize(("preset", "unk"), [("whitespace", "[UNK]"), ("dna", "<unk>")])
def test_a_listed_unk_token_takes_over(preset, unk, tmp_path, caplog):
    train_from_iterator(["ACGT"], 20 if preset == "dna" else 6, preset=preset, special_tokens=["<s>", unk]).save(
        tmp_path
    )
    assert tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode("ж").tokens == [unk]
    assert "Without" not in caplog.text


def test_losing_the_unk_token_is_announced(caplog):
    assert train_from_iterator(["ACGT"], 20, preset="dna", special_tokens=["<s>"])._model.unk_token is None
    assert "Without '[UNK]'" in caplog.text


def test_the_unk_token_in_a_template_is_announced(caplog):
    assert train_from_iterator(["ACGT"], 24, preset="dna", template="eos").encode("") == [0]
    assert "'[UNK]', which is also the unk token" in caplog.text


def test_from_pretrained_takes_a_local_folder(tokenizer, tmp_path):
    tokenizer.save(tmp_path)
    assert (
        Tokenizer.from_pretrained(tmp_path).vocab == Tokenizer.from_pretrained(str(tmp_path)).vocab == tokenizer.vocab
    )


@pytest.mark.parametrize("method", ["encode", "encode_batch", "tokenize"])
def test_an_unknown_option_of_encoding(tokenizer, method):
    with pytest.raises(OptionError, match=r"no option 'return_tensors'.*padding"):
        getattr(tokenizer, method)("a", return_tensors="np")


def test_bytes_are_not_ids(tokenizer):
    with pytest.raises(EncodingError, match="whole numbers"):
        tokenizer.decode(np.array([1, 2], np.uint16).tobytes())


def test_special_tokens_of_a_conversion(tokenizer, tmp_path):
    ranks, out = convert(tokenizer, tmp_path, "tiktoken"), tmp_path / "out.json"
    convert(ranks, out, special_tokens={"<x>": np.int64(300)})
    assert Tokenizer.from_file(out).special_tokens == {"<x>": 300}
    with pytest.raises(OptionError, match="list of strings"):
        convert(ranks, out, special_tokens=[1])
    with pytest.raises(OptionError, match="not NoneType"):
        convert(None, out)


def test_convert_spells_its_output_option_as_other_commands_do(bpe, tmp_path):
    assert bpe("convert", FIXTURES / "dna.json", "--out", tmp_path / "x.json").exit_code == 0
    assert json.loads((tmp_path / "x.json").read_text()) == json.loads((FIXTURES / "dna.json").read_text())


def test_the_keys_of_a_mapping_are_never_taken_for_its_content():
    with pytest.raises(BpeError, match="give one column"):
        train_from_iterator(["ab"], 257).encode_batch({"text": ["hello"], "label": [0]})
    with pytest.raises(BpeError, match="must be a list of strings"):
        train_from_iterator(["ab"], 259, special_tokens={"bos_token": "<s>"})


def test_a_token_file_serves_as_its_path(tmp_path):
    tokenizer = train_from_iterator(["ab"], 257)
    decode_file(tokenizer, encode_texts(tokenizer, ["hello"], tmp_path / "ids.npy"), tmp_path / "text")
    assert (tmp_path / "text").read_text() == "hello\n"


def test_a_size_in_the_config_follows_the_vocabulary(tmp_path):
    (tmp_path / "tokenizer_config.json").write_text('{"vocab_size": 49152}')
    train_from_iterator(["ab"], 258).save(tmp_path)
    assert json.loads((tmp_path / "tokenizer_config.json").read_bytes())["vocab_size"] == 258
