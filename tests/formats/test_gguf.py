"""The gguf package writes the files, as for llama.cpp's converter. scripts/check_llama_cpp.py runs llama.cpp itself."""

import functools
import os

import gguf
import numpy as np
import pytest
import tokenizers
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from bpe_toolkit import BpeError, FormatError, Tokenizer, train
from bpe_toolkit.formats.chat_templates import templates_in
from bpe_toolkit.formats.llama_cpp import BUILT_IN_SPLITS
from tests.formats.shipped import DOCUMENTS, MISTRAL_V1, damaged, in_tokenizers
from tests.oracles import CORPORA, published


def write(path, kind, tokens, types, more=lambda writer: None, **options):
    writer = gguf.GGUFWriter(path, "llama", **options)
    writer.add_tokenizer_model(kind)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    more(writer)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def write_byte_level(path, tokenizer, pre, more=lambda writer: None, **options):
    def add(writer):
        writer.add_tokenizer_pre(pre)
        writer.add_token_merges([" ".join(merge) for merge in tokenizer.merges])
        more(writer)

    tokens = sorted(tokenizer.vocab, key=tokenizer.vocab.get)
    return write(path, "gpt2", tokens, [3 if t in tokenizer.special_tokens else 1 for t in tokens], add, **options)


def write_scored(path, pieces):
    tokens, types, scores = zip(*((piece.piece, piece.type, piece.score) for piece in pieces), strict=True)
    return write(path, "llama", tokens, types, lambda writer: writer.add_token_scores(scores))


@functools.cache
def small():
    return train([CORPORA / "code.txt"], vocab_size=400, special_tokens=["<s>", "</s>"])


def test_a_published_byte_level_tokenizer_keeps_its_ids_roles_and_templates(tmp_path):
    def more(writer):
        writer.add_eos_token_id(2)
        writer.add_chat_template([{"name": "default", "template": "{{ a }}"}, {"name": "tools", "template": "{{ b }}"}])

    source = published("HuggingFaceTB/SmolLM2-135M-Instruct")
    ours = Tokenizer.from_file(write_byte_level(tmp_path / "m.gguf", Tokenizer.from_file(source), "smollm", more))
    texts = [*DOCUMENTS[::3], "<|im_start|>user\n12<|im_end|>"]
    expected = [encoding.ids for encoding in tokenizers.Tokenizer.from_file(str(source)).encode_batch_fast(texts)]
    assert ours.encode_batch(texts, unknown="drop").tolist() == expected
    assert ours.eos_id == 2
    assert templates_in(ours._model.config) == {"default": "{{ a }}", "tools": "{{ b }}"}


def test_scores_give_sentencepieces_ids_after_a_bos(tmp_path):
    ours = Tokenizer.from_file(write_scored(tmp_path / "m", ModelProto.FromString(MISTRAL_V1.read_bytes()).pieces))
    expected = SentencePieceProcessor(str(MISTRAL_V1)).encode(DOCUMENTS[::3], add_bos=True, num_threads=1)
    assert ours.encode_batch(DOCUMENTS[::3], split_special_tokens=True).tolist() == expected
    assert [encoding.ids for encoding in in_tokenizers(ours).encode_batch_fast(DOCUMENTS[::3])] == expected


@pytest.mark.parametrize("pre", sorted({value: name for name, value in BUILT_IN_SPLITS.items()}.values()))
def test_each_split_runs_alike_in_tokenizers(tmp_path, pre):
    ours = Tokenizer.from_file(write_byte_level(tmp_path / "m.gguf", small(), pre))
    expected = [encoding.ids for encoding in in_tokenizers(ours).encode_batch_fast(DOCUMENTS[::20])]
    assert ours.encode_batch(DOCUMENTS[::20], split_special_tokens=True).tolist() == expected


@pytest.mark.parametrize(
    ("pre", "stated", "before"), [("llama3", None, [0]), ("llama3", False, []), ("qwen2", True, [0])]
)
def test_a_bos_is_added_as_the_file_or_its_split_says(tmp_path, pre, stated, before):
    def more(writer):
        writer.add_bos_token_id(small().vocab["<s>"])
        if stated is not None:
            writer.add_add_bos_token(stated)

    tokenizer = Tokenizer.from_file(write_byte_level(tmp_path / "m.gguf", small(), pre, more))
    assert tokenizer.encode("a") == [*(small().vocab["<s>"] for _ in before), small().vocab["a"]]


def test_phi_3s_special_tokens_swallow_the_spaces_after_them(tmp_path):
    path = write_byte_level(tmp_path / "m.gguf", small(), "gpt-2", lambda writer: writer.add_name("Phi-3 Mini"))
    assert Tokenizer.from_file(path).encode("</s> \na<s> a") == small().encode("</s>a<s> a")


@pytest.mark.parametrize("order", list(gguf.GGUFEndian))
@pytest.mark.parametrize("size_change", [-1000, 1 << 36])
def test_tensors_are_not_read_whatever_their_size(tmp_path, order, size_change):
    def more(writer):
        writer.add_tensor("token_embd.weight", np.zeros((400, 8), np.float32))

    path = write_byte_level(tmp_path / "m.gguf", small(), "qwen35", more, endianess=order)
    os.truncate(path, path.stat().st_size + size_change)  # a sparse file
    assert Tokenizer.from_file(path).encode(DOCUMENTS[-2]) == small().encode(DOCUMENTS[-2])
    path.unlink()


@pytest.mark.parametrize(("kind", "message"), [("t5", "a Unigram"), ("bert", "a WordPiece"), ("new", "the 'new'")])
def test_other_tokenizers_are_refused_by_name(tmp_path, kind, message):
    with pytest.raises(FormatError, match=f"m.gguf: is a GGUF file with {message} tokenizer"):
        Tokenizer.from_file(write(tmp_path / "m.gguf", kind, ["a"], [1]))


def test_a_split_that_is_unknown_is_refused_and_an_approximate_one_is_noted(tmp_path, caplog):
    with pytest.raises(FormatError, match="the split that 'newest' names is unknown"):
        Tokenizer.from_file(write_byte_level(tmp_path / "m.gguf", small(), "newest"))
    Tokenizer.from_file(write_byte_level(tmp_path / "m.gguf", small(), "gpt-4o"))
    assert "llama.cpp's differs on some text" in caplog.text


@pytest.mark.parametrize("kind", ["merges", "scores"])
def test_a_damaged_file_works_or_is_refused(tmp_path, kind):
    path = tmp_path / "m.gguf"
    if kind == "merges":
        write_byte_level(path, small(), "qwen35")
    else:
        pieces = ModelProto.FromString(MISTRAL_V1.read_bytes()).pieces
        letters = [piece for piece in pieces[600:] if len(piece.piece) == 1 and piece.piece <= "▁"]
        write_scored(path, [*pieces[:600], *letters])
    Tokenizer.from_file(path)
    outcomes = set()
    for data in damaged(path.read_bytes(), 150):
        path.write_bytes(data)
        try:
            tokenizer = Tokenizer.from_file(path)
            tokenizer.decode(tokenizer.encode(DOCUMENTS[0]))
            outcomes.add("works")
        except BpeError as error:
            assert "\n" not in str(error)
            outcomes.add("refused")
    assert outcomes == {"works", "refused"}
