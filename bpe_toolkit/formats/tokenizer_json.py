"""Hugging Face's tokenizer.json: formats 1.0 and 2.0 are read, and 1.0 is written as `tokenizers` 0.23 writes it."""

from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from bpe_toolkit._runtime.collector import collection_paused
from bpe_toolkit.formats.components import ADDED_TOKEN, BPE, BPE_SETTINGS, PIPELINE, STAGES, patterns
from bpe_toolkit.formats.merges_json import with_merges
from bpe_toolkit.formats.reading import naming, parse_json
from bpe_toolkit.formats.schema import Default, any_object, brief, list_of, one_of, record, refuse
from bpe_toolkit.formats.vocabulary import (
    check_added_tokens,
    covers_all_text,
    notify_of_moved_ids,
    number_added_tokens,
    read_merges,
    read_vocab,
)
from bpe_toolkit.model import AddedToken, Model, steps
from bpe_toolkit.text.pattern.compiled import compile_pattern

_KEYS = ("version", "truncation", "padding", "added_tokens", *STAGES, "model")
_VERSION_2_KEYS = ("piece_normalizer", "role_to_token")
_HEADER = record(version=Default(one_of("1.0", "2.0"), "1.0"), added_tokens=Default(list_of(ADDED_TOKEN), []))


@collection_paused()
def parse(data: bytes, name: str) -> Model:
    """The model in a tokenizer.json, checked so that later stages can trust it. Errors call the file `name`."""
    with naming(name):
        return read_document(parse_json(data), name)


def read_document(document: Any, name: str) -> Model:
    """As `parse`, from parsed JSON. Only notices name the file."""
    any_object(document, "")
    if type(document.get("model")) is not dict:
        refuse("", "there is no 'model' object, so this is not a tokenizer.json; a vocab.json needs its merges.txt")
    header = _HEADER(document, "")
    is_version_2 = header["version"] == "2.0"
    for key in sorted(document.keys() - {*_KEYS, *(_VERSION_2_KEYS if is_version_2 else ())}):
        refuse("", f"the key {brief(key)} is unknown, and `tokenizers` refuses it too; remove it")
    model = _read_bpe(document["model"])
    added = (AddedToken(**token) for token in header["added_tokens"])
    model = replace(model, added_tokens=number_added_tokens(added, model.vocab))
    check_added_tokens(model, "added_tokens")
    if is_version_2:
        from bpe_toolkit.formats.version2 import as_version_1

        document, roles = as_version_1(document, model)
        model = replace(model, config=roles)
    model = replace(model, **PIPELINE(document, ""))
    _check_references(model)
    for place, pattern in patterns(model):
        with naming(place):
            compile_pattern(pattern)
    added_ids = {token.content: token.id for token in model.added_tokens}
    notify_of_moved_ids(name, {token["content"]: token["id"] for token in header["added_tokens"]}, added_ids)
    return model


def _read_bpe(settings: dict[str, Any]) -> Model:
    kind = settings.get("type") or _infer_type(settings)
    if kind != "BPE":
        refuse("model.type", f"{brief(kind)} is not supported; give a BPE tokenizer")
    fields = BPE(settings, "model")
    vocab = read_vocab(fields["vocab"], "model.vocab")
    merges = read_merges(fields["merges"], vocab, fields["continuing_subword_prefix"] or "", "model.merges[{}]".format)
    return Model(**fields | {"vocab": vocab, "merges": merges})


def _infer_type(settings: dict[str, Any]) -> str:
    """The kind of model in an old file, which does not state it."""
    if "max_input_chars_per_word" in settings:
        return "WordPiece"
    return "Unigram" if "unk_id" in settings else "BPE"


def _check_references(model: Model) -> None:
    if model.unk_token is not None and model.unk_token not in model.vocab and not covers_all_text(model):
        refuse("model.unk_token", f"{brief(model.unk_token)} is not in model.vocab; add it, or set unk_token to null")
    for step in steps(model.post_processor):
        named = [(name, number) for name, entry in step.get("special_tokens", {}).items() for number in entry["ids"]]
        for name, number in named + [step[role] for role in ("cls", "sep") if role in step]:
            if number not in model.tokens:
                refuse("post_processor", f"{brief(name)} has id {number}, which no token has; correct the id")


def dump(model: Model) -> bytes:
    """The bytes of the model's tokenizer.json."""
    added_tokens = tuple(sorted(model.added_tokens, key=lambda token: token.id))
    vocab = model.vocab
    if number_added_tokens(added_tokens, vocab) != added_tokens:  # only the vocabulary can hold them at their ids
        vocab = {token: number for number, token in sorted(model.tokens.items())}
    document = {
        "version": "1.0",
        "truncation": model.truncation,
        "padding": model.padding,
        "added_tokens": added_tokens,
        **{name: getattr(model, name) for name in STAGES},
        "model": {
            "type": "BPE",
            **settings_of(model),
            "dropout": None if model.dropout is None else np.float32(model.dropout),
            "vocab": vocab,
            "merges": [],
        },
    }
    text = orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY)
    return with_merges(text, model.merges, model.id_limit)


def fingerprint(model: Model) -> str:
    """The SHA-256 of the tokenizer.json as we save it, so that the layout of the original does not matter."""
    from hashlib import sha256  # slow to import, and loading does not need it

    return sha256(dump(model)).hexdigest()


def settings_of(model: Model) -> dict[str, Any]:
    """The settings of BPE itself, in the order in which they are saved."""
    return {name: getattr(model, name) for name in BPE_SETTINGS}
