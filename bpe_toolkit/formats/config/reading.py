"""Reading what a folder says about its tokenizer: added tokens, roles, chat templates and settings.

It follows `AutoTokenizer`, whichever file holds the vocabulary.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.chat_templates import DEFAULT, templates_in, with_templates
from bpe_toolkit.formats.component_builders import template_around
from bpe_toolkit.formats.config.classes import CLASSES, RENUMBERING_CLASSES, class_name, default_class
from bpe_toolkit.formats.folders import (
    ADDED_TOKENS,
    CHAT_TEMPLATE,
    CONFIG,
    MODEL_CONFIG,
    MORE_CHAT_TEMPLATES,
    SPECIAL_TOKENS_MAP,
    TOKENIZER,
    Folder,
)
from bpe_toolkit.formats.reading import naming, read_json_object, read_text
from bpe_toolkit.formats.roles import GENERIC_CLASSES, role_tokens, token_text
from bpe_toolkit.formats.schema import Default, any_object, brief, flag, id_key, map_of, record, token_id, token_string
from bpe_toolkit.formats.vocabulary import notify_of_moved_ids, with_added_tokens
from bpe_toolkit.model import AddedToken, Component, Model, steps
from bpe_toolkit.notices import NAMED, notify

TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens", "model_specific_special_tokens")

_UNSET = Default(flag, False)
_FLAGS = record(content=token_string, single_word=_UNSET, lstrip=_UNSET, rstrip=_UNSET, special=_UNSET)


def read_model_config(folder: Folder) -> dict[str, Any]:
    """The folder's config.json. The name is so common that one which cannot be read is taken to be no model's."""
    if path := folder.find(MODEL_CONFIG):
        with suppress(FormatError):
            return read_json_object(path)
    return {}


def read_config(folder: Folder) -> dict[str, Any]:
    """The folder's tokenizer_config.json, with what its other files add to it."""
    config = read_json_object(path) if (path := folder.find(CONFIG)) else {}
    config.pop(ADDED_TOKENS, None)  # the key under which that file's tokens are passed on
    if "added_tokens_decoder" not in config:
        if path := folder.find(SPECIAL_TOKENS_MAP):
            config |= read_json_object(path)
        if path := folder.find(ADDED_TOKENS):
            later_tokens = read_json_object(path)
            with naming(folder.place(ADDED_TOKENS)):
                config[ADDED_TOKENS] = map_of(token_id)(later_tokens, "")
    if not config.get("tokenizer_class") and (name := default_class(read_model_config(folder))):
        config["tokenizer_class"] = name
    with naming(folder.place(CONFIG)):
        templates = templates_in(config)
    if files := template_files(folder):
        stated_default = {DEFAULT: templates[DEFAULT]} if DEFAULT in templates else {}
        templates = stated_default | {name: read_text(path) for name, path in files.items()}
    return with_templates(config, templates)


def template_files(folder: Folder) -> dict[str, Path]:
    """The folder's files of chat templates, by the name of the template. They outrank those in its config."""
    more = [name for name in folder.names(MORE_CHAT_TEMPLATES) if name.endswith(".jinja") and not name.startswith(".")]
    files = {DEFAULT: CHAT_TEMPLATE} | {name.removesuffix(".jinja"): f"{MORE_CHAT_TEMPLATES}/{name}" for name in more}
    return {name: path for name, file in files.items() if (path := folder.find(file))}


def with_folder_config(model: Model, folder: Folder, file: str) -> Model:
    """The model, which came from this file of the folder, with all that the folder's config says."""
    config, place = read_config(folder), folder.place(CONFIG)
    model = with_listed_tokens(with_config(model, config), config, place)
    if file == TOKENIZER:
        return model
    if class_name(config) in RENUMBERING_CLASSES:
        raise FormatError(f"{place}: its class gives the tokens of {file} other ids; use the model's {TOKENIZER}")
    if config.get("add_prefix_space") is False:
        model = _without_prefix(model)
    return with_stated_template(model, config, place)


def with_config(model: Model, config: Mapping[str, Any]) -> Model:
    """The model with the config's settings and roles, and the default roles of the config's class."""
    merged = model.config | {key: value for key, value in config.items() if key != ADDED_TOKENS}
    if known := CLASSES.get(class_name(config) or ""):
        listed = listed_contents(config)
        defaults = {f"{role}_token": it for role, it in known.roles.items() if it in model.ids or it in listed}
        merged = defaults | merged | {"tokenizer_class": GENERIC_CLASSES[0]}  # nothing more follows from the class
        prefix_space = config.get("add_prefix_space")
        if known.pattern and type(prefix_space) is bool and "add_prefix_space" in (model.pre_tokenizer or {}):
            model = replace(model, pre_tokenizer={**(model.pre_tokenizer or {}), "add_prefix_space": prefix_space})
    return replace(model, config=merged)


def with_listed_tokens(model: Model, config: Mapping[str, Any], place: str, keep_ids: bool = False) -> Model:
    """The model with each token that the config lists or gives a role, and with the flags that it states.

    As in transformers, a new token takes the next id whichever one is stated; but beside a rank file, `keep_ids`.
    """
    added = {token.content: token for token in model.added_tokens}
    ids: dict[str, int] = {}
    next_id = model.id_limit
    with naming(place):
        mentioned = list(_mentioned_tokens(model.config))
        listed = _listed_tokens(config, {token.content for token in mentioned}, added)
        stated = {token.content: token.id for token in listed}
        known = added.keys() | stated.keys()
        for token in [*listed, *(token for token in mentioned if token.content not in known)]:
            if token.content not in ids:
                is_pinned = keep_ids and token.content in stated
                ids[token.content] = model.ids.get(token.content, token.id if is_pinned else next_id)
                next_id = max(next_id, ids[token.content] + 1)
                added[token.content] = replace(token, id=ids[token.content])
        notify_of_moved_ids(place, stated, ids)
        if unnumbered := [token for token in ids if token not in stated and token not in model.ids]:
            names = ", ".join(f"{brief(token)} as {ids[token]}" for token in unnumbered[:NAMED])
            notify(f"{place}: names {len(unnumbered):,} token(s) that had no id; as in transformers, added {names}.")
        if keep_ids:
            return with_added_tokens(model, added.values())
        token_id(max(next_id - 1, 0), "added_tokens_decoder")
    tokens = tuple(sorted(added.values(), key=lambda token: token.id))
    return model if tokens == model.added_tokens else replace(model, added_tokens=tokens)


def with_stated_template(model: Model, config: Mapping[str, Any], place: str) -> Model:
    """The model with the post-processor that the config stands for, where no tokenizer.json holds one."""
    roles, known = role_tokens(model), CLASSES.get(class_name(config) or "")
    if known and known.adds_cls_and_sep:
        if "cls" not in roles or "sep" not in roles:
            raise FormatError(f"{place}: its class adds a cls_token and a sep_token; name two special tokens as those")
        ends = {role: [roles[role], model.ids[roles[role]]] for role in ("sep", "cls")}
        flags = {"trim_offsets": config.get("trim_offsets") is not False}
        flags["add_prefix_space"] = config.get("add_prefix_space") is True
        return replace(model, post_processor={"type": "RobertaProcessing", **ends, **flags})
    if config.get("add_bos_token") is None and config.get("add_eos_token") is None:
        return model
    bos = roles.get("bos") if config.get("add_bos_token") else None
    eos = roles.get("eos") if config.get("add_eos_token") else None
    return replace(model, post_processor=template_around(bos, eos, model.ids) if bos or eos else None)


def _without_prefix(model: Model) -> Model:
    """A SentencePiece model that puts no space before a text, for a config with add_prefix_space false."""

    def without(stage: Component | None, members: str, kind: str) -> Component | None:
        return stage and {"type": "Sequence", members: [step for step in steps(stage) if step["type"] != kind]}

    if all(step["type"] != "Prepend" for step in steps(model.normalizer)):
        return model
    normalizer, decoder = (
        without(model.normalizer, "normalizers", "Prepend"),
        without(model.decoder, "decoders", "Strip"),
    )
    return replace(model, normalizer=normalizer, decoder=decoder)


def listed_contents(config: Mapping[str, Any]) -> set[str]:
    """The tokens that the config lists with an id."""
    listed = config.get("added_tokens_decoder")
    entries = listed.values() if isinstance(listed, dict) else ()
    return {*filter(None, map(token_text, entries)), *config.get(ADDED_TOKENS, ())}


def mentions(config: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each key that names special tokens, with each token that it names, in the order in which they get ids."""
    roles = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
    for key in dict.fromkeys([*roles, *(key for key in config if key.endswith("_token"))]):
        if token_text(config.get(key)):
            yield key, config[key]
    for key in TOKEN_LISTS:
        tokens = config.get(key)
        if isinstance(tokens, dict | list):
            yield from ((key, token) for token in (tokens.values() if isinstance(tokens, dict) else tokens))


def _mentioned_tokens(config: Mapping[str, Any]) -> Iterator[AddedToken]:
    for key, mention in mentions(config):
        if token_text(mention):
            entry = mention if isinstance(mention, dict) else {"content": mention}
            yield _added_token(0, entry | {"special": True}, key)


def _listed_tokens(config: Mapping[str, Any], special: set[str], added: Mapping[str, AddedToken]) -> list[AddedToken]:
    """The tokens that come with an id, in its order."""
    tokens = [
        _added_token(number, {"content": content, "special": content in special}, ADDED_TOKENS)
        for content, number in config.get(ADDED_TOKENS, {}).items()
        if content not in added
    ]
    for key, entry in map_of(any_object)(config.get("added_tokens_decoder") or {}, "added_tokens_decoder").items():
        path = f"added_tokens_decoder[{brief(key)}]"
        tokens.append(_added_token(id_key(key, path), entry, path))
    return sorted((token for token in tokens if token.content), key=lambda token: token.id)


def _added_token(number: int, entry: dict[str, Any], path: str) -> AddedToken:
    flags = _FLAGS(entry, path)
    return AddedToken(number, **flags, normalized=flag(entry.get("normalized", not flags["special"]), path))
