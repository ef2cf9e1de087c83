import json
import sys
from dataclasses import replace

import huggingface_hub
import pytest
from transformers import AutoTokenizer

from bpe_toolkit import BpeError, __version__
from bpe_toolkit.errors import FormatError, OutputError
from bpe_toolkit.formats.loading import load_model
from bpe_toolkit.formats.storage import check_output, save_model
from bpe_toolkit.formats.tokenizer_json import dump
from tests.formats.documents import LAYOUTS, TEXTS, added, document, load, oracle_ids, template, write
from tests.oracles import FIXTURES, published

GPT2, ROBERTA = load(LAYOUTS["gpt2"]), load(LAYOUTS["roberta"])
ID_MAP = {"format": "bpe_toolkit.ids", "format_version": 1, "old_to_new": {"1": 0}}


def read(path):
    return json.loads(path.read_bytes())


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def open_in_transformers(folder):
    """Also checks that it has the file's vocabulary and ids."""
    tokenizer, model = AutoTokenizer.from_pretrained(folder), load_model(folder)
    assert tokenizer.get_vocab() == model.ids
    assert tokenizer(TEXTS)["input_ids"] == oracle_ids(dump(model))
    return tokenizer


def test_a_json_name_is_one_file_and_any_other_a_folder(tmp_path):
    save_model(GPT2, tmp_path / "a.b.json", {"vocab_size": 9}, ID_MAP)
    save_model(GPT2, tmp_path / "v1.5", {"inputs": [{"path": tmp_path}, {"path": "\udcff"}]}, ID_MAP)
    assert names(tmp_path) == ["a.b.ids.json", "a.b.json", "v1.5"]
    assert names(tmp_path / "v1.5") == [
        "tokenizer.ids.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "training.json",
    ]
    assert read(tmp_path / "a.b.ids.json") == ID_MAP
    training = {"format_version": 1, "version": __version__, "inputs": [{"path": str(tmp_path)}, {"path": "\udcff"}]}
    assert read(tmp_path / "v1.5" / "training.json") == training
    assert dump(load_model(tmp_path / "v1.5")) == dump(load_model(tmp_path / "a.b.json")) == dump(GPT2)


@pytest.mark.parametrize(
    ("content", "roles"),
    [
        (read(FIXTURES / "dna.json"), None),
        (read(FIXTURES / "english.json"), {"unk": "<unk>"}),
        (
            read(FIXTURES / "code.json"),
            {"bos": "<|endoftext|>", "eos": "<|endoftext|>", "pad": "<|pad|>", "unk": "<|unk|>"},
        ),
        (LAYOUTS["roberta"], {"bos": "<s>", "eos": "</s>", "cls": "<s>", "sep": "</s>", "mask": "<mask>"}),
        (LAYOUTS["bert"], {"cls": "[CLS]", "sep": "[SEP]"}),
        (LAYOUTS["clip"], {}),
        (document(added_tokens=[added("<x>")], post_processor=template("A x", "A B", x=258)), {"eos": "<x>"}),
    ],
)
def test_transformers_opens_the_folder_and_knows_the_roles(tmp_path, content, roles):
    save_model(load(content), tmp_path)
    found = open_in_transformers(tmp_path).special_tokens_map
    assert roles is None or found == {f"{role}_token": token for role, token in roles.items()}


def test_an_existing_config_keeps_its_keys_but_no_stale_token(tmp_path):
    kept = {"chat_template": "{{ 1 }}", "model_max_length": 10**30, "pad_token": "<|endoftext|>"}
    stale = {
        "tokenizer_class": "LlamaTokenizer",
        "eos_token": "</s>",
        "unk_token": {"__type": "AddedToken", "content": "ab"},
        "image_token": "<image>",
        "additional_special_tokens": ["<mask>", "<|endoftext|>"],
        "extra_special_tokens": {"audio_token": "<audio>"},
        "added_tokens_decoder": {"5": added("<s>")},
    }
    write(tmp_path / "tokenizer_config.json", kept | stale)
    write(tmp_path / "weights.bin", "untouched")
    save_model(GPT2, tmp_path)
    assert read(tmp_path / "tokenizer_config.json").items() >= kept.items()
    assert open_in_transformers(tmp_path).eos_token == "<|endoftext|>"
    assert read(tmp_path / "weights.bin") == "untouched"


def test_older_side_files_stay_but_have_no_effect(tmp_path):
    write(tmp_path / "special_tokens_map.json", {"bos_token": "<s>"})
    write(tmp_path / "added_tokens.json", {"<mask>": 259})
    save_model(GPT2, tmp_path)
    assert open_in_transformers(tmp_path).bos_token == "<|endoftext|>"
    assert read(tmp_path / "added_tokens.json") == {"<mask>": 259}


def test_roles_and_the_chat_template_follow_the_model(tmp_path):
    save_model(ROBERTA, tmp_path / "old")
    write(tmp_path / "old" / "special_tokens_map.json", {"pad_token": {"content": "</s>"}, "eos_token": "<mask>"})
    (tmp_path / "old" / "chat_template.jinja").write_text("{{ messages[0].content }}{{ eos_token }}")
    save_model(replace(load_model(tmp_path / "old"), ignore_merges=True), tmp_path / "new")
    tokenizer = open_in_transformers(tmp_path / "new")
    assert tokenizer.pad_token == "</s>"
    assert tokenizer.apply_chat_template([{"role": "user", "content": "hi"}], tokenize=False) == "hi<mask>"


def test_records_last_as_long_as_their_tokenizer(tmp_path):
    save_model(GPT2, tmp_path, {"preset": "text"}, ID_MAP)
    save_model(load_model(tmp_path), tmp_path)
    assert read(tmp_path / "training.json")["preset"] == "text"
    assert "tokenizer.ids.json" in names(tmp_path)
    save_model(ROBERTA, tmp_path)
    assert "preset" not in read(tmp_path / "training.json")
    assert "tokenizer.ids.json" not in names(tmp_path)


def test_bad_outputs_are_known_beforehand(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "folder.json").mkdir()
    for out in ("", "hf:owner/name", tmp_path / "file", tmp_path / "folder.json"):
        with pytest.raises(OutputError):
            check_output(out)
    (tmp_path / "tokenizer_config.json").write_text("{broken")
    with pytest.raises(FormatError, match=r"tokenizer_config\.json: not valid JSON"):
        check_output(tmp_path)


def test_missing_sources_are_named(tmp_path):
    with pytest.raises(FormatError, match=r"owner/name: no such file.*hf:OWNER/NAME"):
        load_model("owner/name")
    with pytest.raises(FormatError, match=r"has no tokenizer\.json"):
        load_model(tmp_path)
    (tmp_path / "t.tiktoken").write_text("YQ== 0\n")
    with pytest.raises(BpeError, match=r"is a rank file.*bpe convert"):
        load_model(tmp_path / "t.tiktoken")


def test_the_hub_gives_the_tokenizer_with_its_chat_template(tmp_path):
    name, chat = "HuggingFaceTB/SmolLM2-135M-Instruct", [{"role": "user", "content": "Hello"}]
    save_model(load_model(f"hf:{name}"), tmp_path)
    assert (tmp_path / "tokenizer.json").read_bytes() == dump(load_model(published(name)))
    tokenizer = open_in_transformers(tmp_path)
    assert tokenizer.eos_token == "<|im_end|>"
    assert tokenizer.apply_chat_template(chat, tokenize=False).endswith("<|im_start|>user\nHello<|im_end|>\n")


def test_hub_failures_are_one_line(monkeypatch):
    def offline(*_, **__):
        raise huggingface_hub.errors.LocalEntryNotFoundError("No connection.\nMore advice.")

    with pytest.raises(FormatError, match=r"\Ahf:not a name: cannot download .*\Z"):
        load_model("hf:not a name")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(FormatError, match=r"\Ahf:a/b: cannot download tokenizer.json \(No connection.\); .*\Z"):
        load_model("hf:a/b")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(BpeError, match=r"\[hub\]"):
        load_model("hf:a/b")
