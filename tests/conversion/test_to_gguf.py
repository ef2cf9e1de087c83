"""Exports are read by the gguf package and by us. scripts/check_llama_cpp.py runs llama.cpp on them."""

import gguf
import pytest

from bpe_toolkit import FormatError, OutputError, Tokenizer, convert, inspect, train
from bpe_toolkit.presets import PRESETS
from tests.formats.documents import LAYOUTS, added, by_pattern, byte_level, document, load, write
from tests.formats.shipped import DOCUMENTS, MISTRAL, MISTRAL_V1
from tests.oracles import CORPORA, published

LLAMA3 = by_pattern(PRESETS["llama3"].pattern)


def fields(path):
    return {key.rpartition(".")[2]: field.contents() for key, field in gguf.GGUFReader(path).fields.items()}


@pytest.mark.parametrize(
    ("preset", "pre"),
    [("text", "qwen35"), ("gpt2", "gpt-2"), ("llama3", "llama-bpe"), ("qwen2", "qwen2")]
    + [(preset, None) for preset in ("code", "gpt4", "o200k", "whitespace")],
)
def test_a_preset_is_exported_under_its_name_or_refused(tmp_path, preset, pre):
    tokenizer = train([CORPORA / "code.txt"], vocab_size=500, preset=preset)
    assert inspect(tokenizer)["llama_cpp"] == pre
    if pre is None:
        with pytest.raises(FormatError, match=r"llama\.cpp would give other ids"):
            convert(tokenizer, tmp_path / "t.gguf", "gguf")
        return
    path = convert(tokenizer, tmp_path, "gguf")
    assert (path.name, fields(path)["pre"], fields(path)["add_bos_token"]) == ("tokenizer.gguf", pre, False)
    assert Tokenizer.from_file(path).encode_batch(DOCUMENTS).tolist() == tokenizer.encode_batch(DOCUMENTS).tolist()


def test_types_roles_gaps_and_the_chat_template_are_written(tmp_path):
    content = document("a+b", added_tokens=[added("<s>"), added("</s>"), added("<think>", special=False)])
    content["model"]["vocab"] |= {"<s>": 258, "</s>": 259, "<think>": 260}
    write(tmp_path / "tokenizer.json", content)
    write(tmp_path / "tokenizer_config.json", {"chat_template": "{{ bos_token }}"})
    found = fields(convert(tmp_path, tmp_path / "t.gguf", "gguf"))
    assert found["tokens"][256:] == ["ab", "[PAD257]", "<s>", "</s>", "<think>"]
    assert found["token_type"][256:] == [1, 5, 3, 3, 4]
    assert (found["merges"], found["bos_token_id"], found["eos_token_id"]) == (["a b"], 258, 259)
    assert found["chat_template"] == "{{ bos_token }}"


def test_a_template_becomes_bos_and_eos(tmp_path, caplog):
    tokens = [token | {"lstrip": False} for token in LAYOUTS["roberta"]["added_tokens"]]
    tokenizer = Tokenizer(load(LAYOUTS["roberta"] | {"pre_tokenizer": byte_level(), "added_tokens": tokens}))
    assert Tokenizer.from_file(convert(tokenizer, tmp_path, "gguf")).encode("a b") == tokenizer.encode("a b")
    assert "template" not in caplog.text


def test_a_sentencepiece_model_comes_back_with_its_merges(tmp_path):
    original, back = Tokenizer.from_file(MISTRAL_V1), Tokenizer.from_file(convert(MISTRAL_V1, tmp_path, "gguf"))
    assert (back.vocab, back.merges, back.special_tokens) == (original.vocab, original.merges, original.special_tokens)
    assert back.encode_batch(DOCUMENTS[::9]).tolist() == original.encode_batch(DOCUMENTS[::9]).tolist()


def test_published_tokenizers_have_their_names():
    expected = {"openai-community/gpt2": "gpt-2", "HuggingFaceTB/SmolLM2-135M-Instruct": "smollm"}
    assert {name: inspect(published(name))["llama_cpp"] for name in expected} == expected


@pytest.mark.parametrize(("ignore_merges", "pre"), [(False, "dbrx"), (True, "llama-bpe")])
def test_the_name_follows_ignore_merges_where_that_matters(ignore_merges, pre):
    content = document("q+r p+q pq+r", pre_tokenizer=LLAMA3, model={"ignore_merges": ignore_merges})
    assert inspect(Tokenizer(load(content)))["llama_cpp"] == pre


def scored(merges, **changes):
    bytes_ = [f"<0x{byte:02X}>" for byte in range(256)]
    normalizer = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    settings = {"pre_tokenizer": None, "normalizer": normalizer, "model": {"byte_fallback": True}} | changes
    return document(merges, [*bytes_, *"▁abcpqr"], **settings)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (document(normalizer={"type": "NFC"}), r"normalizer NFC would be lost \("),
        (document(pre_tokenizer=byte_level(prefix=True)), "no space would be added"),
        (document(pre_tokenizer=by_pattern(r"\w+|\W")), "only the splits built into it"),
        (document("q+r p+q pq+r", model={"ignore_merges": True}), "does not take a word that is a token whole"),
        (document(added_tokens=[added("<m>", lstrip=True)]), r"lstrip.* \('a <m> b' would be"),
        (document(added_tokens=[added("xy"), added("yzz")]), "may find 'yzz' in 'xyzz'"),
        (scored("a+b", model={}), "byte-level, or has byte fallback"),
        (scored("a+b", normalizer={"type": "NFKC"}), "only turns spaces into ▁"),
        (scored("a+b", pre_tokenizer={"type": "Digits", "individual_digits": True}), "does not split"),
        (scored("q+r p+q pq+r"), "would merge 'p' and 'qr'"),
        (scored("a+b b+c ab+c p+q a+bc"), "no scores give the order"),
    ],
)
def test_an_export_that_would_change_ids_is_refused(tmp_path, content, message):
    path = write(tmp_path / "t.json", content)
    with pytest.raises(FormatError, match=f"t.json: llama.cpp would give other ids: .*{message}"):
        convert(path, tmp_path / "t.gguf", "gguf")
    assert not (tmp_path / "t.gguf").exists()
    assert inspect(path)["llama_cpp"] is None


def test_symbols_that_llama_cpp_would_put_a_space_after_are_refused(tmp_path):
    with pytest.raises(FormatError, match="puts a space after each"):
        convert(next(MISTRAL.glob("*.v7")), tmp_path, "gguf")


def test_a_model_with_weights_or_a_sentencepiece_model_is_never_replaced(tmp_path):
    source = write(tmp_path / "t.json", document())
    weights = bytearray(convert(source, tmp_path / "m.gguf", "gguf").read_bytes())
    weights[8] = 1  # the number of tensors
    for name, to, data in ("m.gguf", "gguf", weights), ("tokenizer.model", "tiktoken", MISTRAL_V1.read_bytes()):
        (tmp_path / name).write_bytes(data)
        with pytest.raises(OutputError, match="could not write again"):
            convert(source, tmp_path / name, to)
        assert (tmp_path / name).read_bytes() == data
