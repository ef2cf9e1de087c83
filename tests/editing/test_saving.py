"""Edits in place compose their id maps, and saving spares what is not ours to replace."""

import json
import shutil
from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit import BpeError, Tokenizer, edit, extend, prune, train
from tests.editing.toys import written
from tests.formats.documents import added, document, load
from tests.oracles import CORPORA, FIXTURES

TEXT = FIXTURES / "english.txt"


@pytest.fixture(scope="module")
def base():
    return train(TEXT, 290)


@pytest.fixture(scope="module")
def russian(tmp_path_factory):
    return written(tmp_path_factory.mktemp("russian"), (CORPORA / "russian.txt").read_text("utf-8")[:3000])


def stored(path):
    return json.loads(path.read_bytes())


def assert_maps_from(base, new, id_map):
    """Each new id has exactly one entry, and that stands for the same bytes in the base."""
    made = {int(id_): old_ids for id_, old_ids in id_map.get("new_to_old", {}).items()}
    same = {id_: id_ for id_ in range(new.id_limit) if id_ not in made}
    rows = {id_: [int(old)] for old, id_ in id_map.get("old_to_new", same).items()}
    assert sorted([*rows, *made]) == list(range(new.id_limit))
    assert all(base.decode_bytes(old_ids) == new.decode_bytes([id_]) for id_, old_ids in (rows | made).items())


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from("+-e"), st.sampled_from(["reload", "save", "go on"])), min_size=2, max_size=5)
)
def test_any_mix_of_edits_in_place_maps_from_the_first_base(tmp_path_factory, base, russian, steps):
    folder = tmp_path_factory.mktemp("mix")
    base.save(folder)
    base_hash, tokenizer = sha256((folder / "tokenizer.json").read_bytes()).hexdigest(), Tokenizer.from_file(folder)
    for number, (kind, then) in enumerate(steps):
        if kind == "+":
            tokenizer = extend(tokenizer, russian, 12)
        elif kind == "-":
            tokenizer = prune(tokenizer, russian, tokenizer.vocab_size - 6)
        else:
            tokenizer = edit(tokenizer, add_special=[f"<the {number}>"])
        if then != "go on":
            tokenizer.save(folder)
        if then == "reload":
            tokenizer = Tokenizer.from_file(folder)
    for _ in range(2):  # saving again changes nothing
        tokenizer.save(folder)
        assert_maps_from(base, tokenizer, stored(folder / "tokenizer.ids.json"))
        assert stored(folder / "tokenizer.ids.json")["base_sha256"] == base_hash


def test_the_command_composes_in_place_and_says_so(bpe, tmp_path, base):
    base.save(path := tmp_path / "t.json")
    assert "composed" not in bpe("prune", path, "--vocab-size=280", "-o", path).stderr
    assert "composed" in bpe("extend", path, TEXT, "--add=15", "-o", path).stderr
    assert_maps_from(base, Tokenizer.from_file(path), stored(tmp_path / "t.ids.json"))


def test_an_edit_to_another_place_maps_from_its_source_even_over_a_copy_of_it(tmp_path, base):
    source = prune(base, CORPORA / "code.txt", 280, out=tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    new = prune(tmp_path / "a", vocab_size=270, out=tmp_path / "b")
    assert_maps_from(source, new, stored(tmp_path / "b" / "tokenizer.ids.json"))


def test_ids_with_gaps_fit_embeddings_of_id_limit_rows(tmp_path, russian):
    content = document(added_tokens=[added("<s>", 300)])
    content["model"]["vocab"]["<s>"] = 300
    old = Tokenizer(load(content))
    new = extend(old, russian, 5, out=tmp_path)
    assert (old.vocab_size, old.id_limit, new.vocab_size, new.id_limit) == (259, 301, 264, 306)
    assert list(new.id_map["new_to_old"]) == list(range(301, 306))
    assert_maps_from(old, prune(tmp_path, russian, 262, out=tmp_path), stored(tmp_path / "tokenizer.ids.json"))


def test_truncating_in_place_keeps_the_map(tmp_path, base, russian):
    extend(base, russian, 20, out=tmp_path)
    for size in (300, 280):
        Tokenizer.from_file(tmp_path).truncated(size).save(tmp_path)
        assert_maps_from(base, Tokenizer.from_file(tmp_path), stored(tmp_path / "tokenizer.ids.json"))


@pytest.mark.parametrize(
    ("name", "ids"), [("pruned.json", "pruned.ids.json"), ("extended", "extended/tokenizer.ids.json")]
)
def test_a_map_of_version_1_composes(tmp_path, russian, name, ids):
    folder = shutil.copytree(FIXTURES / "stored-v1", tmp_path / "stored")
    extend(folder / name, russian, 9, out=folder / name)
    new = prune(folder / name, russian, 268, out=folder / name)
    assert_maps_from(Tokenizer.from_file(folder / "english"), new, stored(folder / ids))
    assert stored(folder / ids)["base_sha256"] is None


def test_a_damaged_map_stops_an_edit_in_place(tmp_path, base):
    prune(base, vocab_size=280, out=(path := tmp_path / "t.json"))
    (tmp_path / "t.ids.json").write_text(json.dumps(stored(tmp_path / "t.ids.json") | {"old_to_new": {"x": 1}}))
    with pytest.raises(BpeError, match=r"t\.ids\.json: old_to_new: expected an integer"):
        prune(path, vocab_size=270, out=path)
    assert Tokenizer.from_file(path).vocab_size == 280


@pytest.mark.parametrize("content", ["[1, 2]", '{"mine": 1}', "not JSON"])
def test_a_users_own_files_are_left_alone(bpe, tmp_path, base, content):
    own = [tmp_path / "my.ids.json", tmp_path / "training.json"]
    for path in own:
        path.write_text(content)
    assert bpe("train", TEXT, "--vocab-size=270", "-o", tmp_path / "my.json").exit_code == 0
    assert (
        "my.ids.json: is not an id map"
        in bpe("extend", tmp_path / "my.json", TEXT, "--add=1", "-o", tmp_path / "my.json").stderr
    )
    with pytest.raises(BpeError, match=r"my\.ids\.json: is not an id map"):
        prune(base, vocab_size=280).save(tmp_path / "my.json")
    with pytest.raises(BpeError, match=r"training\.json: is not a record"):
        base.save(tmp_path)
    Tokenizer.from_file(tmp_path / "my.json").save(tmp_path)
    assert [path.read_text() for path in own] == [content, content]
    assert Tokenizer.from_file(tmp_path).vocab_size == 270


def test_python_never_replaces_an_input(tmp_path, base):
    text = shutil.copy(TEXT, tmp_path / "text.json")
    for job in (
        lambda: train(text, 270).save(text),
        lambda: extend(base, TEXT, 1, check=text).save(text),
        lambda: prune(base, text, 280, out=text),
    ):
        with pytest.raises(BpeError, match="would replace one of the inputs"):
            job()
    assert text.read_bytes() == TEXT.read_bytes()


def test_python_does_not_read_its_earlier_output(tmp_path, base, russian):
    shutil.copy(russian, tmp_path)
    first, second = (extend(base, tmp_path, 30, out=tmp_path / "out") for _ in range(2))
    assert first.training == second.training
