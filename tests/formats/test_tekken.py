import functools
import json

import pytest
from hypothesis import given
from mistral_common.tokens.tokenizers.tekken import Tekkenizer

from bpe_toolkit import BpeError, FormatError, Tokenizer
from bpe_toolkit.formats.reading import parse_json
from bpe_toolkit.formats.tekken import is_tekken, read_tekken
from tests.formats.shipped import DOCUMENTS, MISTRAL, damaged, hard_texts, in_tokenizers
from tests.oracles import FIXTURES

FILES = sorted(MISTRAL.glob("tekken*.json"))


@functools.cache
def loaded(path):
    return Tokenizer(read_tekken(parse_json(path.read_bytes()))), Tekkenizer.from_file(path)


@functools.cache
def small():
    document = parse_json(FILES[0].read_bytes())
    config = document["config"] | {"default_vocab_size": 630, "default_num_special_tokens": 30}
    return {"config": config, "vocab": document["vocab"][:700]}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_tokens_and_ids_are_mistrals(path):
    ours, theirs = loaded(path)
    ids = [row.tolist() for row in ours.encode_batch(DOCUMENTS, split_special_tokens=True)]
    assert ids == [theirs.encode(text, bos=False, eos=False) for text in DOCUMENTS]
    assert ours.decode_batch(ids) == DOCUMENTS
    assert dict(ours.special_tokens) == {theirs.id_to_piece(number): number for number in range(1000)}
    assert (ours.vocab_size, ours.bos_id, ours.eos_id, ours.pad_id) == (theirs.n_words, 1, 2, theirs.pad_id)


@given(hard_texts)
def test_any_text_gets_mistrals_ids(text):
    ours, theirs = loaded(FILES[0])
    assert ours.encode(text, split_special_tokens=True) == theirs.encode(text, bos=False, eos=False)


def test_tokenizers_gives_the_same_ids():
    ours, _ = loaded(FILES[0])
    expected = [encoding.ids for encoding in in_tokenizers(ours).encode_batch_fast(DOCUMENTS[::2])]
    assert [row.tolist() for row in ours.encode_batch(DOCUMENTS[::2], split_special_tokens=True)] == expected


def test_a_later_version_lists_its_special_tokens(tmp_path):
    listed = [{"rank": n, "token_str": name, "is_control": True} for n, name in enumerate(["<unk>", "<s>", "[THINK]"])]
    document = small() | {"config": small()["config"] | {"version": "v13"}}
    with pytest.raises(FormatError, match="'v13' must list them"):
        read_tekken(document)
    (tmp_path / "tekken.json").write_text(json.dumps(document | {"special_tokens": listed}))
    ours, theirs = loaded(tmp_path / "tekken.json")
    assert dict(ours.special_tokens) == {theirs.id_to_piece(number): number for number in range(30)}
    assert ours.encode("[THINK]the thing") == [2, *theirs.encode("the thing", bos=False, eos=False)]


def test_it_is_told_from_other_json_by_content():
    assert is_tekken(small())
    assert not any(
        map(is_tekken, ([], {"vocab": 3, "config": 4}, parse_json((FIXTURES / "english.json").read_bytes())))
    )


def test_a_damaged_file_works_or_is_refused():
    outcomes = set()
    for data in damaged(json.dumps(small()).encode(), 150):
        try:
            tokenizer = Tokenizer(read_tekken(parse_json(data)))
            tokenizer.decode(tokenizer.encode(DOCUMENTS[0]))
            outcomes.add("works")
        except BpeError:
            outcomes.add("refused")
    assert outcomes == {"works", "refused"}
