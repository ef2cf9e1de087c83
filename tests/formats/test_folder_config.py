"""Folders, read and written, against `AutoTokenizer` in transformers 4.57 and 5."""

import base64
import json

import pytest

from bpe_toolkit import BpeError, Tokenizer, convert, train
from bpe_toolkit.formats.roles import role_tokens
from bpe_toolkit.model import BYTE_CHARACTERS
from tests.formats.documents import LAYOUTS, TEXTS, added, byte_level, document, load, template, write
from tests.oracles import FIXTURES, TRANSFORMERS, transformers_4, transformers_5

SMOL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLES = [*TEXTS[:5], "a <x> b<y>abc <late>e\u0301 123"]
CHAT = [{"role": "user", "content": "Hi"}]
GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}
LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def folder_of(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def listing(*tokens):
    return {"added_tokens_decoder": {str(token.pop("id")): token for token in tokens}}


def pair(*extra):
    model = document("a+b ab+c 1+2 Ġ+a", extra=extra)["model"]
    return {
        "vocab.json": model["vocab"],
        "merges.txt": "#version: 0.2\n" + "".join(f"{a} {b}\n" for a, b in model["merges"]),
    }


def assert_agree(tokenizer, folder, oracles=TRANSFORMERS, roles=True):
    for oracle in oracles:
        theirs = oracle.describe(folder, SAMPLES)
        assert theirs["ids"] == [tokenizer.encode(text) for text in SAMPLES]
        assert theirs["vocab"] == tokenizer.vocab
        assert not roles or theirs["roles"] == role_tokens(tokenizer._model)


def assert_survives_saving(tokenizer, out):
    tokenizer.save(out)
    assert_agree(tokenizer, out)
    assert_agree(Tokenizer.from_file(out), out, [transformers_5])


@pytest.mark.parametrize("name", ["gpt2", "roberta", "bert"])
def test_what_we_write_gives_our_ids_and_only_the_usual_inputs(tmp_path, name):
    assert_survives_saving(Tokenizer(load(LAYOUTS[name])), tmp_path)
    for oracle in TRANSFORMERS:
        assert oracle.describe(tmp_path)["inputs"] == ["input_ids", "attention_mask"]


def test_inputs_that_a_config_states_stay(tmp_path):
    inputs = ["input_ids", "token_type_ids", "attention_mask"]
    write(tmp_path / "tokenizer_config.json", {"model_input_names": inputs})
    Tokenizer(load(document())).save(tmp_path)
    assert transformers_4.describe(tmp_path)["inputs"] == inputs


@pytest.mark.parametrize("prefix", [True, False])
def test_the_prefix_space_is_the_pipelines(tmp_path, prefix):
    write(tmp_path / "tokenizer_config.json", {} if prefix else {"add_prefix_space": True})
    assert_survives_saving(Tokenizer(load(document(pre_tokenizer=byte_level(prefix)))), tmp_path)


@pytest.mark.parametrize(
    "tokens",
    [
        {"extra_special_tokens": ["<x>", "<y>"]},
        {"extra_special_tokens": {"image_token": "<x>"}, "additional_special_tokens": ["<y>"]},
        {"model_specific_special_tokens": {"image_token": "<x>"}, "extra_special_tokens": ["<y>"]},
    ],
)
def test_lists_of_special_tokens_load_in_both_versions(tmp_path, tokens):
    content = document(added_tokens=[added("<x>", 258), added("<y>", 259)])
    folder_of(tmp_path, {"tokenizer.json": content, "tokenizer_config.json": GENERIC | tokens})
    assert_survives_saving(Tokenizer.from_file(tmp_path), tmp_path / "out")
    for oracle in TRANSFORMERS:
        assert oracle.describe(tmp_path / "out")["special"] == {"<x>", "<y>"}


def test_gpt2_keeps_the_roles_that_only_its_class_gave_it(tmp_path):
    Tokenizer.from_file("hf:distilbert/distilgpt2").save(tmp_path)
    for oracle in TRANSFORMERS:
        assert oracle.describe(tmp_path)["roles"] == dict.fromkeys(("bos", "eos", "unk"), "<|endoftext|>")


@pytest.mark.parametrize(
    "files",
    [
        {"tokenizer_config.json": GENERIC | listing(added("<x>", 258), added("<y>", 259), added("<late>", 260))},
        {"tokenizer_config.json": GENERIC | listing(added("<x>", 258, lstrip=True), added("<y>", 900, rstrip=True))},
        {"tokenizer_config.json": GENERIC | {"pad_token": "<y>", "eos_token": "<late>", "bos_token": "ab"}},
        {"tokenizer_config.json": GENERIC | {"additional_special_tokens": ["<late>", "<y>"], "add_bos_token": True}},
        {
            "tokenizer_config.json": GENERIC,
            "added_tokens.json": {"<late>": 259, "<y>": 260},
            "special_tokens_map.json": {"pad_token": {"content": "<y>", "normalized": False}},
        },
    ],
)
def test_tokens_that_only_the_config_has_get_one_id_and_are_saved(tmp_path, files):
    folder_of(tmp_path, files | {"tokenizer.json": document(added_tokens=[added("<x>", 258)])})
    tokenizer = Tokenizer.from_file(tmp_path)
    assert len(tokenizer.encode("<y>")) == 1
    assert_agree(tokenizer, tmp_path)
    assert_survives_saving(Tokenizer.from_file(convert(tmp_path, tmp_path / "out").parent), tmp_path / "again")
    assert Tokenizer.from_file(tmp_path / "out" / "tokenizer.json").vocab == tokenizer.vocab


def test_an_id_that_is_not_the_stated_one_gets_a_notice(tmp_path, caplog):
    assert (
        Tokenizer.from_file(write(tmp_path / "t.json", document(added_tokens=[added("<x>", 258)]))).vocab["<x>"] == 258
    )
    assert not caplog.text
    assert (
        Tokenizer.from_file(write(tmp_path / "t.json", document(added_tokens=[added("<x>", 600)]))).vocab["<x>"] == 258
    )
    assert "t.json" in caplog.text and "'<x>' has 258, not 600" in caplog.text


def test_a_role_that_makes_a_new_token_gets_a_notice(tmp_path, caplog):
    folder_of(tmp_path, {"tokenizer.json": document(), "tokenizer_config.json": {"pad_token": "<pad>"}})
    assert Tokenizer.from_file(tmp_path).pad_id == 258
    assert "added '<pad>' as 258" in caplog.text


END = "<|endoftext|>"
ROBERTA_TOKENS = ("<s>", "<pad>", "</s>", "<unk>", END, "madeupword0000", "<mask>")
PAIRS = {
    "gpt2 by its model type": pair(END) | {"config.json": {"model_type": "gpt2"}},
    "a prefix space": pair(END)
    | {"tokenizer_config.json": {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True}},
    "bos": pair(END, "</s>")
    | {"tokenizer_config.json": {"tokenizer_class": "GPT2Tokenizer", "add_bos_token": True, "bos_token": "</s>"}},
    "qwen2 with flags and a gap": pair()
    | {
        "tokenizer_config.json": {"tokenizer_class": "Qwen2Tokenizer"}
        | listing(added(END, 260), added("<x>", 261, lstrip=True, rstrip=True), added("<y>", 270, special=False))
    },
    "qwen2 with added_tokens.json": pair()
    | {"config.json": {"model_type": "qwen2"}, "added_tokens.json": {END: 260, "<x>": 261}},
    "roberta": pair(*ROBERTA_TOKENS)
    | {"config.json": {"model_type": "roberta"}, "tokenizer_config.json": listing(added("<mask>", 266, lstrip=True))},
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_pair_beside_a_config_gives_the_oracles_ids(tmp_path, caplog, name):
    tokenizer = Tokenizer.from_file(folder_of(tmp_path, PAIRS[name]))
    assert_agree(tokenizer, tmp_path)
    assert Tokenizer.from_file(tmp_path / "merges.txt").encode_batch(SAMPLES).tolist() == list(
        map(tokenizer.encode, SAMPLES)
    )
    assert "whole?" not in caplog.text
    assert_survives_saving(tokenizer, tmp_path / "out")


def test_a_pair_of_an_unknown_class_asks_for_its_split(tmp_path):
    folder_of(tmp_path, pair() | {"tokenizer_config.json": {"tokenizer_class": "OwnTokenizer", "eos_token": "<x>"}})
    with pytest.raises(BpeError, match=r"tokenizer_config\.json: the split of the class 'OwnTokenizer'.*--pattern"):
        Tokenizer.from_file(tmp_path)
    assert Tokenizer.from_file(convert(tmp_path, tmp_path / "out", preset="gpt2").parent).eos_id == 260


@pytest.mark.parametrize("name", ["tiktoken.model", "tokenizer.model"])
def test_a_rank_file_takes_ids_flags_and_bos_from_its_config(tmp_path, monkeypatch, name):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    tokens = [*(bytes([byte]) for byte in range(len(BYTE_CHARACTERS))), b"ab", b"abc"]
    ranks = "".join(f"{base64.b64encode(token).decode()} {rank}\n" for rank, token in enumerate(tokens))
    config = listing(added("<s>", 258), added("<x>", 262, lstrip=True), added("<y>", 265))
    config |= GENERIC | {"bos_token": "<s>", "add_bos_token": True}
    folder_of(tmp_path, {name: ranks, "tokenizer_config.json": config})
    with pytest.raises(BpeError, match="--pattern"):
        Tokenizer.from_file(tmp_path)
    expected = transformers_5.describe(tmp_path, SAMPLES)["ids"]
    for source in (tmp_path, tmp_path / name):
        tokenizer = Tokenizer.from_file(convert(source, tmp_path / "out", pattern=LLAMA3).parent)
        assert tokenizer.encode_batch(SAMPLES).tolist() == expected
    assert tokenizer.encode("a <x><y>") == [258, 97, 262, 265]
    assert_agree(tokenizer, tmp_path / "out")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"added_tokens_decoder": {"x": {"content": "a"}}}, r"added_tokens_decoder\['x'\]: expected an integer"),
        ({"added_tokens_decoder": {"7": {"content": "\ud800"}}}, "expected valid text"),
        ({"added_tokens_decoder": [1]}, "expected an object"),
        ({"eos_token": {"content": "<x>", "lstrip": 1}}, "eos_token.lstrip: expected true or false"),
        ({"chat_template": [{"name": "a"}]}, "the key 'template' is missing"),
    ],
)
def test_a_damaged_config_is_named(tmp_path, config, message):
    folder_of(tmp_path, {"tokenizer.json": document(), "tokenizer_config.json": config})
    with pytest.raises(BpeError, match=rf"tokenizer_config\.json: .*{message}"):
        Tokenizer.from_file(tmp_path)


TEMPLATES = {"default": "{{ messages[0].content }}<x>", "tool_use": "{{ tools }}<y>"}
TEMPLATE_FILES = {
    "tokenizer.json": document(added_tokens=[added("<x>", 258), added("<y>", 259)]),
    "tokenizer_config.json": GENERIC | {"chat_template": "{{ 'outranked' }}"},
    "chat_template.jinja": TEMPLATES["default"],
    "additional_chat_templates/tool_use.jinja": TEMPLATES["tool_use"],
}


def test_every_chat_template_is_kept(tmp_path):
    convert(folder_of(tmp_path / "in", TEMPLATE_FILES), tmp_path / "out")
    assert (tmp_path / "out" / "additional_chat_templates" / "tool_use.jinja").read_text() == TEMPLATES["tool_use"]
    for oracle in TRANSFORMERS:
        assert oracle.describe(tmp_path / "out")["templates"] == TEMPLATES


def test_a_template_with_a_path_for_a_name_stays_in_the_config(tmp_path):
    named = [{"name": name, "template": "{{ 1 }}"} for name in ("default", "../../out")]
    folder_of(tmp_path / "in", {"tokenizer.json": document(), "tokenizer_config.json": {"chat_template": named}})
    convert(tmp_path / "in", tmp_path / "out")
    assert not list(tmp_path.rglob("*.jinja"))
    assert list(transformers_4.describe(tmp_path / "out")["templates"]) == ["default", "../../out"]


def test_only_the_templates_whose_tokens_are_gone_leave_a_folder(tmp_path, caplog):
    Tokenizer(load(document(added_tokens=[added("<x>", 258)]))).save(folder_of(tmp_path, TEMPLATE_FILES))
    assert "Dropped the chat template 'tool_use': it writes '<y>'" in caplog.text
    for oracle in TRANSFORMERS:
        assert oracle.describe(tmp_path)["templates"] == TEMPLATES["default"]


@pytest.mark.parametrize("into_its_folder", [False, True])
def test_training_without_the_chat_tokens_drops_the_template(tmp_path, caplog, into_its_folder):
    smol = Tokenizer.from_file(SMOL)
    if into_its_folder:
        smol.save(tmp_path)
    options = {} if into_its_folder else {"like": smol}
    train(FIXTURES / "english.txt", 270, special_tokens=["<s>", "</s>"], **options).save(tmp_path)
    assert "Dropped the chat template: it writes '<|im_" in caplog.text
    for oracle in TRANSFORMERS:
        theirs = oracle.describe(tmp_path)
        assert (theirs["templates"], theirs["roles"], len(theirs["vocab"])) == (
            None,
            {"bos": "<s>", "eos": "</s>"},
            270,
        )


def test_training_like_a_chat_tokenizer_keeps_its_template(tmp_path):
    train(FIXTURES / "english.txt", 290, like=SMOL).save(tmp_path)
    assert transformers_4.describe(tmp_path, chat=CHAT)["chat_text"].endswith("Hi<|im_end|>\n")


def test_a_model_type_that_forces_its_own_split_is_overruled(tmp_path, caplog):
    qwen = Tokenizer.from_file(folder_of(tmp_path / "in", PAIRS["qwen2 with added_tokens.json"]))
    write(tmp_path / "config.json", {"model_type": "qwen2"})
    qwen.save(tmp_path)
    assert "config.json" not in caplog.text
    assert_agree(qwen, tmp_path)
    other = Tokenizer(load(document("1+2")))
    other.save(tmp_path)
    assert f"{tmp_path / 'config.json'}: for the model_type 'qwen2'" in caplog.text
    for oracle in TRANSFORMERS:
        assert oracle.describe(tmp_path, ["12 e\u0301"])["ids"] == [other.encode("12 e\u0301")]


def test_a_tekken_file_that_would_be_preferred_is_overruled(tmp_path, caplog):
    tokenizer = Tokenizer(load(document()))
    tokenizer.save(folder_of(tmp_path, {"config.json": {"model_type": "mistral"}, "tekken.json": {}}))
    assert f"{tmp_path / 'tekken.json'}: for the model_type 'mistral'" in caplog.text
    assert_agree(tokenizer, tmp_path)


def test_the_forced_classes_are_those_of_transformers():
    from transformers.models.auto import tokenization_auto as auto
    from transformers.models.qwen3_5.tokenization_qwen3_5 import PRETOKENIZE_REGEX

    from bpe_toolkit.formats.config.classes import CLASSES, FORCED_CLASSES

    for model_type, name in FORCED_CLASSES.items():
        assert model_type in auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS
        assert auto.TOKENIZER_MAPPING_NAMES[model_type] == f"{name}Tokenizer"
    assert CLASSES["Qwen3_5"].pattern == PRETOKENIZE_REGEX


def test_one_file_tells_what_it_cannot_hold(tmp_path, caplog):
    content = document(added_tokens=[added("<x>", 258)], post_processor=template("A x", "A B", x=258))
    Tokenizer(load(content)).save(tmp_path / "t.json")
    assert not caplog.text
    Tokenizer.from_file(SMOL).save(tmp_path / "t.json")
    assert "cannot hold the bos token '<|im_start|>', eos token '<|im_end|>'" in caplog.text
