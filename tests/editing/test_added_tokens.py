import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit import BpeError, Tokenizer, edit, inspect, train, train_from_iterator
from bpe_toolkit.formats.roles import role_tokens
from tests.editing.toys import oracle
from tests.formats.documents import LAYOUTS, LENGTHS, added, document, load, template
from tests.oracles import FIXTURES, TRANSFORMERS, tokenizers_1

SMOL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT = [{"role": "user", "content": "abc <think> ab"}, {"role": "assistant", "content": " ab c"}]
TEMPLATE = "{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content }}{{ eos_token }}\n{% endfor %}"
WITH_GAPS = document(added_tokens=[added("<s>", 300)])
WITH_GAPS["model"]["vocab"]["<s>"] = 300
SOURCES = LAYOUTS | {"gaps": WITH_GAPS}


@pytest.fixture(scope="module")
def jinja(tmp_path_factory):
    path = tmp_path_factory.mktemp("chat") / "chat.jinja"
    path.write_text(TEMPLATE)
    return path


def assert_chats_alike(tokenizer, folder):
    for library in TRANSFORMERS:
        theirs = library.describe(folder, chat=CHAT)
        assert theirs["chat_ids"] == tokenizer.encode(theirs["chat_text"], add_special_tokens=False, unknown="drop")
        assert (theirs["vocab"], theirs["roles"]) == (tokenizer.vocab, role_tokens(tokenizer._model))
    return theirs["chat_text"]


@pytest.mark.parametrize("name", SOURCES)
def test_old_ids_stay_and_transformers_renders_a_chat_to_our_ids(tmp_path, jinja, name):
    old = Tokenizer(load(SOURCES[name]))
    new = edit(old, add_special=["<|turn|>"], add_tokens=["<think>"], eos="<|end|>", chat_template=jinja, out=tmp_path)
    tokens = {token: old.id_limit + at for at, token in enumerate(["<|turn|>", "<think>", "<|end|>"])}
    assert new.vocab == {**old.vocab, **tokens}
    assert new.eos_id == tokens["<|end|>"] and "<think>" not in new.special_tokens
    assert new.encode("abc ab", unknown="drop") == old.encode("abc ab", unknown="drop")
    assert assert_chats_alike(new, tmp_path).startswith("<|turn|>user\nabc <think> ab<|end|>\n")


def test_the_command_renames_a_token_in_the_roles_and_the_template(bpe, tmp_path):
    renames = ["--rename", "<|im_end|>", "<|eot|>", "--rename", "<repo_name>", "<think>"]
    done = bpe("edit", SMOL, "-o", tmp_path, *renames, "--add-token", "<x>", "--pad", "<|endoftext|>", "--json")
    assert json.loads(done.stdout).items() >= {"added": 1, "renamed": 2, "eos_id": 2, "pad_id": 0}.items()
    old, new = Tokenizer.from_file(SMOL), Tokenizer.from_file(tmp_path)
    assert set(new.vocab.items()) - set(old.vocab.items()) == {("<|eot|>", 2), ("<think>", 3), ("<x>", 49152)}
    assert assert_chats_alike(new, tmp_path).endswith(" ab c<|eot|>\n")
    assert json.loads((tmp_path / "tokenizer.ids.json").read_bytes())["new_to_old"] == {"49152": old.encode("<x>")}


def test_reserved_tokens_become_a_chat_format_in_place(tmp_path, jinja):
    train(FIXTURES / "english.txt", 280, reserve=2).save(tmp_path)
    record = (tmp_path / "training.json").read_bytes()
    names = {"<|reserved_0|>": "<|turn|>", "<|reserved_1|>": "<|end|>"}
    new = edit(tmp_path, rename=names, eos="<|end|>", chat_template=jinja, out=tmp_path)
    assert (new.vocab_size, new.bos_id, new.eos_id) == (280, 0, 2)
    assert (tmp_path / "training.json").read_bytes() == record
    assert_chats_alike(new, tmp_path)


@settings(max_examples=20)
@given(st.sampled_from(["roberta", "template"]), st.permutations(["<s>", "</s>", "A", "<new>", "Sequence"]))
def test_renaming_reaches_the_post_processor_the_padding_and_the_unk_token(layout, names):
    content = document(
        alphabet="abcĠ",
        extra=["<s>", "</s>"],
        added_tokens=[added("<s>", 6), added("</s>", 7)],
        model={"unk_token": "<s>"},
        padding=LENGTHS["padding"] | {"strategy": {"Fixed": 9}, "pad_id": 7, "pad_token": "</s>"},
        post_processor=template("s A", "s A s B", s=6),
    )
    if layout == "roberta":
        content["post_processor"] = {"type": "BertProcessing", "sep": ["</s>", 7], "cls": ["<s>", 6]}
    old, renames = Tokenizer(load(content)), {"<s>": names[0], "</s>": names[1]}
    new = edit(old, rename=renames)
    before, after = oracle(old).encode("ab?", "</s>"), oracle(new).encode("ab?", names[1])
    assert (after.ids, after.tokens) == (before.ids, [renames.get(token, token) for token in before.tokens])
    assert (new.bos_id, new.eos_id, new.pad_id) == (old.bos_id, old.eos_id, old.pad_id)


def test_a_learnt_token_keeps_its_id_when_made_special_and_roles_stay(tmp_path):
    new = edit(Tokenizer(load(LAYOUTS["gpt2"])), add_special=["abc", "</s>", "</s>"], out=tmp_path)
    assert new.special_tokens == {"abc": 257, "<|endoftext|>": 258, "</s>": 259}
    assert new.eos_id == 258
    assert tokenizers_1.encode(tmp_path, ["cabc</s>"]) == [new.encode("cabc</s>")] == [[99, 257, 259]]


def test_added_tokens_with_accents_decode_to_themselves_in_every_library(tmp_path):
    text = "¿el señor? <año> café ñ"
    old = Tokenizer(load(LAYOUTS["gpt2"]))
    new = edit(old, add_tokens=["señor", "café"], rename={"<|endoftext|>": "<año>"}, out=tmp_path)
    ids = new.encode(text)
    assert {258, 259, 260} < set(ids) and ids == oracle(new).encode(text).ids
    assert new.decode(ids) == oracle(new).decode(ids, skip_special_tokens=False) == text
    assert tokenizers_1.decode(tmp_path, [ids]) == [text]
    assert not inspect(new)["health"]["warnings"]


def test_a_space_that_follows_each_added_token_gets_a_notice(caplog):
    edit(Tokenizer(load(LAYOUTS["gpt2"])), add_tokens=["<x>"])
    assert not caplog.text
    spaced = edit(Tokenizer(load(document(normalizer={"type": "Prepend", "prepend": " "}))), add_tokens=["<x>"])
    assert spaced.decode(spaced.encode("<x>a")) == "<x> a" and "a space after each added token" in caplog.text


def test_a_template_must_parse_as_in_transformers(tmp_path):
    tokenizer, path = Tokenizer(load(document())), tmp_path / "chat.jinja"
    path.write_text("{% for m in messages %}{%- generation %}a{% endgeneration -%}{% break %}\n{% endfor %}")
    edit(tokenizer, chat_template=path, out=tmp_path / "out")
    assert assert_chats_alike(tokenizer, tmp_path / "out") == "a"
    path.write_text("{% for m in messages %}\n{{ m.content }{% endfor %}")
    with pytest.raises(BpeError, match=r"chat\.jinja: line 2 of the template is not valid Jinja"):
        edit(tokenizer, chat_template=path)


def test_a_template_that_writes_unknown_tokens_gets_a_notice(jinja, caplog):
    edit(Tokenizer(load(LAYOUTS["gpt2"])), chat_template=jinja)
    assert "writes <|turn|>, which will be ordinary text" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rename": {"abc": "<x>"}}, "it is a learnt token"),
        ({"rename": {"<none>": "<x>"}}, "it is not a token"),
        ({"rename": {"ab": "<x>"}}, "the merges use it"),
        ({"rename": {"<|turn|>": "abc"}}, "that token exists"),
        ({"rename": {"<|turn|>": "<x>", "<y>": "<x>"}}, "that token exists"),
        ({"rename": {"<|turn|>": "<it's>"}}, "in the chat template"),
        ({"rename": {"<y>": 1}}, "both as strings"),
        ({"add_special": [""]}, "is empty"),
        ({"add_tokens": ["é"]}, "spells other bytes"),
        ({"add_special": "<x>"}, "a list of strings"),
        ({"chat_template": "absent.jinja"}, "absent.jinja: cannot read"),
        ({"chat_template": FIXTURES / "english.txt"}, "not a chat template"),
    ],
)
def test_refusals(jinja, options, message):
    old = edit(Tokenizer(load(document())), add_special=["<|turn|>", "<y>", "ab"], chat_template=jinja)
    with pytest.raises(BpeError, match=message):
        edit(old, **options)


def test_a_new_token_of_unknown_characters_gets_no_notice(caplog):
    old = train_from_iterator(["ACGT"], 23, preset="dna")
    new = edit(old, add_special=["<A>"])
    assert new.id_map["new_to_old"] == {23: [0, old.vocab["A"], 0]} and not caplog.text
