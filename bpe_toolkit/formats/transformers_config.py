"""tokenizer_config.json, which lets `transformers.AutoTokenizer` open a folder and tells it the tokens' roles."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.components import ADDED_TOKEN
from bpe_toolkit.formats.reading import Finder, read_bytes
from bpe_toolkit.formats.schema import any_object, map_of
from bpe_toolkit.model import AddedToken, Model, steps

CONFIG = "tokenizer_config.json"
# transformers reads these older files, and adds their tokens, unless the config has an added_tokens_decoder.
_OLD_FILES = ("special_tokens_map.json", "added_tokens.json")
_TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens", "model_specific_special_tokens")
_REDIRECTIONS = ("auto_map", "fast_tokenizer_files", "tokenizer_file")  # to other code or another vocabulary
USUAL_NAMES = {  # the most likely first
    "bos_token": ("<s>", "<bos>", "[bos]", "<|bos|>", "<|begin_of_text|>", "<|startoftext|>", "<|endoftext|>"),
    "eos_token": ("</s>", "<eos>", "[eos]", "<|eos|>", "<|end_of_text|>", "<|endoftext|>"),
    "unk_token": ("<unk>", "[unk]", "<|unk|>"),
    "pad_token": ("<pad>", "[pad]", "<|pad|>", "<|padding|>"),
    "cls_token": ("[cls]", "<cls>", "<|cls|>"),
    "sep_token": ("[sep]", "<sep>", "<|sep|>"),
    "mask_token": ("<mask>", "[mask]", "<|mask|>"),
}


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(read_bytes(path))  # unlike orjson, keeps the usual model_max_length of 10**30 an integer
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path}: not valid JSON ({error}); repair or remove it") from error
    if type(config) is not dict:
        raise FormatError(f"{path}: expected a JSON object; repair or remove it")
    return config


def gather_config(find: Finder) -> dict[str, Any]:
    """A source's roles, chat template and other settings."""
    config = read_config(path) if (path := find(CONFIG)) else {}
    if "added_tokens_decoder" not in config and (path := find(_OLD_FILES[0])):
        config |= read_config(path)
    if path := find("chat_template.jinja"):
        config["chat_template"] = read_bytes(path).decode(errors="replace")
    return config


def config_for(model: Model, folder: Path) -> dict[str, Any]:
    """The config to save with a model: what the folder has now, brought into line with it."""
    existing = read_config(folder / CONFIG) if (folder / CONFIG).exists() else {}
    added = {token.content for token in model.added_tokens}
    config: dict[str, Any] = {"tokenizer_class": None}
    for settings in (_roles_by_name(model), existing, _roles_by_use(model), model.config):
        config |= _without_strangers(settings, added)
    config["tokenizer_class"] = "PreTrainedTokenizerFast"  # a model's own class would rebuild the pipeline
    if "vocab_size" in config:
        config["vocab_size"] = len(model.ids)
    if "added_tokens_decoder" in config or any((folder / name).exists() for name in _OLD_FILES):
        config["added_tokens_decoder"] = added_tokens_decoder(model)
    return config


def added_tokens_decoder(model: Model) -> dict[str, Any]:
    return {str(entry.pop("id")): entry for entry in map(asdict, model.added_tokens)}


def listed_added_tokens(config: dict[str, Any]) -> list[AddedToken]:
    """The reverse, for a source that has no tokenizer.json."""
    entries = map_of(any_object)(config["added_tokens_decoder"], "added_tokens_decoder")
    return [
        AddedToken(**ADDED_TOKEN(entry | {"id": _number(key)}, f"added_tokens_decoder[{key!r}]"))
        for key, entry in entries.items()
    ]


def _number(key: str) -> int | str:
    return int(key) if key.isdecimal() and len(key) < 20 else key


def _roles_by_name(model: Model) -> dict[str, str]:
    special = {token.content.lower(): token.content for token in model.added_tokens if token.special}
    found = {role: [special[name] for name in names if name in special] for role, names in USUAL_NAMES.items()}
    return {role: tokens[0] for role, tokens in found.items() if tokens}


def _roles_by_use(model: Model) -> dict[str, str]:
    roles = {"unk_token": model.unk_token, "pad_token": model.padding and model.tokens.get(model.padding["pad_id"])}
    for step in steps(model.post_processor):
        if "cls" in step:
            roles |= {"cls_token": model.tokens.get(step["cls"][1]), "sep_token": model.tokens.get(step["sep"][1])}
        elif step.get("single"):
            first, last = (step["single"][end].get("SpecialToken", {}).get("id") for end in (0, -1))
            is_bert = (first, last) == ("[CLS]", "[SEP]")
            roles |= {"cls_token" if is_bert else "bos_token": first, "sep_token" if is_bert else "eos_token": last}
    return {role: token for role, token in roles.items() if isinstance(token, str)}


def _without_strangers(settings: dict[str, Any], added: set[str]) -> dict[str, Any]:
    """Drop each mention of a token that is not an added one: transformers would add it, and so change ids."""

    def known(token: Any) -> str | None:
        content = token.get("content") if isinstance(token, dict) else token
        return content if isinstance(content, str) and content in added else None

    kept: dict[str, Any] = {}
    for key, value in settings.items():
        if key in _TOKEN_LISTS and isinstance(value, list):
            kept[key] = list(filter(None, map(known, value)))
        elif key in _TOKEN_LISTS and isinstance(value, dict):
            kept[key] = {role: known(token) for role, token in value.items() if known(token)}
        elif key.endswith("_token") and isinstance(value, str | dict):
            if known(value):
                kept[key] = known(value)
        elif key not in _REDIRECTIONS:
            kept[key] = value
    return kept
