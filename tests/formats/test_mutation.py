"""A damaged tokenizer.json gives a working tokenizer or a BpeError. BPE_MUTATIONS sets the number of tries."""

import copy
import json
import os
import random

import pytest

from bpe_toolkit import BpeError, Tokenizer, inspect
from bpe_toolkit.errors import EncodingError, OptionError
from bpe_toolkit.formats.tokenizer_json import dump
from tests.formats.documents import LAYOUTS, LENGTHS, TEXTS, load
from tests.oracles import tokenizers_1

TRIES = int(os.environ.get("BPE_MUTATIONS", 100))
ODD_VALUES = [
    None,
    True,
    False,
    0,
    1,
    -1,
    300,
    65_536,
    2**32,
    2**63,
    0.5,
    "",
    " ",
    "a",
    "ab",
    "é",
    "\0",
    "(",
    "a*",
    [],
    {},
]
TEXT = " ".join(TEXTS[:5])


def places(value):
    """Each container with each of its keys, but only the ends of a long one."""
    keys = list(value) if isinstance(value, dict) else list(range(len(value))) if isinstance(value, list) else []
    for key in keys if len(keys) < 20 else keys[:3] + keys[-5:]:
        yield value, key
        yield from places(value[key])


def mutated(content, donors, rng):
    content = copy.deepcopy(content)
    for _ in range(rng.choice([1, 1, 2, 3])):
        parent, key = rng.choice(list(places(content)))
        alike = [donor[name] for donor, name in donors if name == key] or ODD_VALUES
        same_type = [value for value in ODD_VALUES if type(value) is type(parent[key])] or ODD_VALUES
        value = copy.deepcopy(rng.choice(rng.choice([ODD_VALUES, same_type, alike, alike])))
        match rng.randrange(8):
            case 0:
                del parent[key]
            case 1 if isinstance(parent, list):
                parent.insert(key, copy.deepcopy(rng.choice(parent)))
            case 1:
                parent[rng.choice(["", "a", "é", "<s>", "ab ", "type"])] = parent.pop(key)
            case _:
                parent[key] = value
    data = bytearray(json.dumps(content).encode())
    if rng.random() < 0.05:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data)


def exercise(tokenizer):
    options = {"unknown": "drop", "dropout": 0.0}
    ids = tokenizer.encode(TEXT, **options)
    assert all(tokenizer.id_to_token(id) is not None for id in ids)
    tokens = tokenizer.tokenize(TEXT, **options)
    assert [token.id for token in tokens] == ids
    assert all(0 <= token.start <= token.end <= len(TEXT) for token in tokens)
    assert isinstance(tokenizer.decode([*ids, *tokenizer.vocab.values()]), str)
    assert Tokenizer(load(dump(tokenizer._model))).encode(TEXT, **options) == ids
    json.dumps(inspect(tokenizer))
    try:
        batch = tokenizer.encode_batch(["a b", TEXT], [TEXT, "c"], truncation=True, padding=True)
    except (EncodingError, OptionError):
        return
    assert batch.ids.max(initial=0) < tokenizer._model.id_limit


@pytest.mark.parametrize("name", LAYOUTS)
def test_mutants_work_or_are_refused(name, tmp_path):
    rng, path = random.Random(name), tmp_path / "mutant.json"
    originals = [json.loads(dump(load(LAYOUTS[name] | LENGTHS))), json.loads(tokenizers_1.resave(LAYOUTS[name]))]
    donors = list(places([*LAYOUTS.values(), *originals]))
    worked = 0
    for attempt in range(TRIES):
        path.write_bytes(mutated(originals[attempt % 2], donors, rng))
        try:
            tokenizer = Tokenizer.from_file(path)
        except BpeError as error:
            assert str(error).startswith(f"{path}: ") and "\n" not in str(error)
        else:
            exercise(tokenizer)
            worked += 1
    assert TRIES / 10 < worked < TRIES
