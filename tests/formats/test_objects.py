"""Tokenizers of `tokenizers` and `transformers` as arguments, and ours as theirs."""

import pytest
import tokenizers
from transformers import AutoTokenizer

from bpe_toolkit import BpeError, Tokenizer, inspect, prune, train
from tests.formats.documents import TEXTS
from tests.oracles import FIXTURES, transformers_4

CHAT = [{"role": "user", "content": "Hi"}]


def test_a_transformers_object_is_taken_as_it_is_now_and_comes_back(tmp_path):
    theirs = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct", padding_side="left")
    theirs.add_special_tokens({"pad_token": "<pad>"})
    theirs(TEXTS, truncation=True, max_length=3, padding=True)  # which its backend remembers
    ours = Tokenizer.from_object(theirs)
    back = ours.to_transformers()
    assert (ours.bos_id, ours.eos_id, ours.pad_id, ours.id_limit) == (1, 2, 49152, 49153)
    assert ours.encode_batch(TEXTS).tolist() == theirs(TEXTS)["input_ids"]
    assert dict(back(TEXTS, padding=True)) == dict(theirs(TEXTS, padding=True))
    ours.save(tmp_path)
    assert tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).truncation is None
    chat = theirs.apply_chat_template(CHAT)["input_ids"]
    assert (
        back.apply_chat_template(CHAT)["input_ids"] == transformers_4.describe(tmp_path, chat=CHAT)["chat_ids"] == chat
    )


def test_any_tokenizer_argument_may_be_an_object():
    theirs = tokenizers.Tokenizer.from_file(str(FIXTURES / "code.json"))
    ours = Tokenizer.from_object(theirs)
    assert ours.vocab == theirs.get_vocab() and Tokenizer.from_object(ours) is ours
    for source in (theirs, ours.to_transformers()):
        assert inspect(source)["vocab_size"] == 178
        assert prune(source, vocab_size=100).vocab == prune(ours, vocab_size=100).vocab
        assert (
            train(FIXTURES / "code.txt", 300, like=source).vocab == train(FIXTURES / "code.txt", 300, like=ours).vocab
        )


def test_other_objects_are_refused():
    custom = tokenizers.Tokenizer(tokenizers.models.BPE())
    custom.normalizer = tokenizers.normalizers.Normalizer.custom(object())
    wordpiece = tokenizers.Tokenizer(tokenizers.models.WordPiece())
    for source, message in [(5, "not int"), (custom, "cannot be saved"), (wordpiece, "'WordPiece' is not supported")]:
        with pytest.raises(BpeError, match=message):
            Tokenizer.from_object(source)
