"""Writing tokenizer_config.json and the chat templates, so that `AutoTokenizer` 4.57 and 5 give the model's ids."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.byte_level import byte_level_split
from bpe_toolkit.formats.chat_templates import DEFAULT, is_markup, templates_in, usable_templates, with_templates
from bpe_toolkit.formats.config.classes import CLASSES, FORCED_CLASSES
from bpe_toolkit.formats.config.reading import (
    TOKEN_LISTS,
    listed_contents,
    mentions,
    read_config,
    read_model_config,
    template_files,
    with_config,
)
from bpe_toolkit.formats.folders import (
    ADDED_TOKENS,
    CHAT_TEMPLATE,
    CONFIG,
    MODEL_CONFIG,
    MORE_CHAT_TEMPLATES,
    SPECIAL_TOKENS_MAP,
    TOKENIZER,
    LocalFolder,
)
from bpe_toolkit.formats.reading import json_bytes, read_json_object
from bpe_toolkit.formats.roles import (
    GENERIC_CLASSES,
    USUAL_NAMES,
    role_tokens,
    roles_as_config,
    roles_by_use,
    token_text,
)
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.model import Component, Model, steps
from bpe_toolkit.notices import notify

# These send transformers to other code or another vocabulary, or make it change the split.
_REDIRECTIONS = ("auto_map", "fast_tokenizer_files", "tokenizer_file", "from_slow", "fix_mistral_regex")
_MISTRAL_TYPES = ("mistral", "ministral", "mixtral", "pixtral", "voxtral")  # how their model_type starts
# transformers 5 forces no class on a config with an auto_map. It runs the module only under trust_remote_code.
_OWN_MODULE = "tokenization_as_saved"
_OWN_CLASS = b'''from transformers import PreTrainedTokenizerFast


class SavedTokenizer(PreTrainedTokenizerFast):
    """Runs tokenizer.json as it is."""
'''


def config_for(model: Model, folder: Path) -> dict[str, Any]:
    """The config to save with a model: what the folder has now, brought into line with it."""
    existing = read_config(LocalFolder(folder))
    config = _merged(model, existing)
    roles = role_tokens(replace(model, config=config))
    config |= roles_as_config(roles)
    config["tokenizer_class"] = GENERIC_CLASSES[0]  # a model's own class would rebuild the pipeline
    config = _without_unknown_tokens(config, model)
    if "vocab_size" in config:
        config["vocab_size"] = len(model.ids)
    has_old_files = any((folder / name).exists() for name in (SPECIAL_TOKENS_MAP, ADDED_TOKENS))
    if "added_tokens_decoder" in config or has_old_files:
        config["added_tokens_decoder"] = added_tokens_decoder(model)

    own = templates_in(model.config)
    inherited = {name: template for name, template in templates_in(existing).items() if name not in own}
    if inherited:
        lost_roles = [role for role in USUAL_NAMES if existing.get(f"{role}_token") and role not in roles]
        gone = sorted(_markup_in(folder, existing) - {token.content for token in model.added_tokens})
        inherited = usable_templates(inherited, gone, lost_roles)
    return with_templates(_for_version_4(config, model), own | inherited)


def _config_files(config: Mapping[str, Any], folder: Path) -> dict[Path, bytes | None]:
    """The files that hold a config. A template's file that would outrank it and is to go has None.

    A lone chat template goes in the config, unless the folder keeps it in a file; several get a file each.
    """
    templates = templates_in(config)
    files: dict[Path, bytes | None] = dict.fromkeys(template_files(LocalFolder(folder)).values())
    if (files or len(templates) > 1) and all(re.fullmatch(r"\w[\w .-]{0,99}", name) for name in templates):
        for name, template in templates.items():
            file = CHAT_TEMPLATE if name == DEFAULT else f"{MORE_CHAT_TEMPLATES}/{name}.jinja"
            files[folder / file] = template.encode(errors="backslashreplace")
        config = with_templates(config, {})
    return files | {folder / CONFIG: json_bytes(config)}


def added_tokens_decoder(model: Model) -> dict[str, Any]:
    """The added tokens as a config lists them."""
    return {str(entry.pop("id")): entry for entry in map(asdict, model.added_tokens)}


def transformers_files(model: Model, folder: Path) -> dict[Path, bytes | None]:
    """The files beside tokenizer.json from which `AutoTokenizer` gets the model, whatever else the folder holds."""
    config, overruling = config_for(model, folder), None
    model_type = str(read_model_config(LocalFolder(folder)).get("model_type"))
    if model_type.startswith(_MISTRAL_TYPES) and (folder / "tekken.json").exists():
        overruling = "tekken.json"
    elif model_type in FORCED_CLASSES:
        forced = CLASSES[FORCED_CLASSES[model_type]]
        config = {f"{role}_token": None for role in forced.roles} | config  # or the class would add its own tokens
        theirs = Model(normalizer=forced.normalizer, pre_tokenizer=byte_level_split(forced.pattern or ""))
        if _splitting(model) != _splitting(theirs) or len(list(steps(model.decoder))) > 1:
            overruling = MODEL_CONFIG
    if overruling is None:
        return _config_files(config, folder)
    module = folder / f"{_OWN_MODULE}.py"
    notify(
        f"{folder / overruling}: for the model_type {model_type!r}, it would overrule this tokenizer in AutoTokenizer "
        f"of transformers 5. To prevent that, {CONFIG} names {module.name} in its auto_map."
    )
    config["auto_map"] = {"AutoTokenizer": [None, f"{_OWN_MODULE}.SavedTokenizer"]}
    return _config_files(config, folder) | {module: _OWN_CLASS}


def notify_of_stale_config(model: Model, folder: Path) -> None:
    """Tell if the config, which stays as it is, names a token that the folder's new tokenizer.json lacks."""
    with suppress(FormatError):
        if gone := _markup_in(folder, read_config(LocalFolder(folder))) - model.ids.keys():
            notify(f"{folder / CONFIG}: still names {brief(min(gone))}; save to the folder instead.")


def _splitting(model: Model) -> list[Component]:
    """The steps that decide the words, without the setting that only affects offsets."""
    return [step | {"trim_offsets": None} for stage in (model.normalizer, model.pre_tokenizer) for step in steps(stage)]


def _merged(model: Model, existing: Mapping[str, Any]) -> dict[str, Any]:
    """The folder's settings, then the roles that the pipeline shows, then the model's own settings."""
    of_folder = with_config(Model(added_tokens=model.added_tokens), existing).config | {"tokenizer_class": None}
    by_use = roles_as_config(roles_by_use(model))
    config: dict[str, Any] = {"tokenizer_class": None}
    for settings in (of_folder, by_use, model.config):
        config |= _without_unknown_tokens(settings, model)
    return config


def _for_version_4(config: dict[str, Any], model: Model) -> dict[str, Any]:
    """State what transformers 5 takes for granted, and 4.57 takes otherwise."""
    config = dict(config)
    config.setdefault("model_input_names", ["input_ids", "attention_mask"])  # 4.57 would add token_type_ids
    prefix_space = bool((model.pre_tokenizer or {}).get("add_prefix_space"))
    if prefix_space or "add_prefix_space" in config:  # 4.57 sets a lone ByteLevel's flag from it
        config["add_prefix_space"] = prefix_space
    named: dict[str, str] = {}
    unnamed: list[str] = []
    for key in TOKEN_LISTS:
        tokens = config.pop(key, None)
        if isinstance(tokens, dict):
            named |= tokens
        elif isinstance(tokens, list):
            unnamed += tokens
    lists = {"extra_special_tokens": named, "additional_special_tokens": list(dict.fromkeys(unnamed))}
    return config | {key: tokens for key, tokens in lists.items() if tokens}


def _markup_in(folder: Path, config: Mapping[str, Any]) -> set[str]:
    """The tokens of the folder's present tokenizer that its chat templates may write."""
    added = listed_contents(config)
    with suppress(FormatError, TypeError):  # a damaged tokenizer may be replaced
        added.update(filter(None, map(token_text, read_json_object(folder / TOKENIZER).get("added_tokens", ()))))
    special = set(filter(None, (token_text(mention) for _, mention in mentions(config))))
    return {token for token in added | special if is_markup(token, token in special)}


def _without_unknown_tokens(settings: Mapping[str, Any], model: Model) -> dict[str, Any]:
    """Drop each mention of a token that is not an added one: transformers would add it, and so change ids."""
    added = {token.content for token in model.added_tokens}
    kept: dict[str, Any] = {}
    for key, value in settings.items():
        if key in TOKEN_LISTS and isinstance(value, list):
            kept[key] = [token for token in map(token_text, value) if token in added]
        elif key in TOKEN_LISTS and isinstance(value, dict):
            kept[key] = {role: token_text(token) for role, token in value.items() if token_text(token) in added}
        elif key.endswith("_token") and isinstance(value, str | dict):
            if token_text(value) in added:
                kept[key] = token_text(value)
        elif key not in _REDIRECTIONS:
            kept[key] = value
    return kept
