"""Format 2.0, which `tokenizers` 1.0 saves, restated as format 1.0."""

from typing import Any

from bpe_toolkit.formats.byte_level import with_byte_level
from bpe_toolkit.formats.component_builders import in_sequence, split_on
from bpe_toolkit.formats.components import PRE_TOKENIZER, STAGES, prepend_scheme
from bpe_toolkit.formats.reading import naming
from bpe_toolkit.formats.schema import (
    MAX_DEPTH,
    Default,
    anything,
    character,
    flag,
    list_of,
    map_of,
    one_of,
    optional,
    record,
    refuse,
    string,
    token_id,
)
from bpe_toolkit.model import Component, Model, steps
from bpe_toolkit.presets import GPT2_PATTERN
from bpe_toolkit.text.pattern.translate import to_oniguruma

_NEW_FIELDS = record(
    model=record(byte_level=Default(flag, False)),
    piece_normalizer=optional(record(type=one_of("PrefixSpace", "Metaspace"))),
    role_to_token=optional(map_of(string)),
)
_METASPACE = record(
    replacement=character,
    prepend=prepend_scheme,
    whitespace_match=Default(one_of("only_space", "any_unicode"), "only_space"),
)
_REGEX = record(pattern=string, syntax=one_of("oniguruma", "fancy_regex"))
_TEMPLATE_ITEMS = list_of(record(ids=optional(list_of(token_id)), seq=optional(string), type_id=Default(anything, 0)))


def as_version_1(document: dict[str, Any], model: Model) -> tuple[dict[str, Any], dict[str, str]]:
    """The document with its pipeline in format 1.0, and its roles. `model` has the tokens that templates name."""
    new = _NEW_FIELDS(document, "")
    stages = {name: _restate(document.get(name), name, model) for name in STAGES}
    splits = list(steps(optional(PRE_TOKENIZER).read(stages["pre_tokenizer"], "pre_tokenizer")))
    prefix = new["piece_normalizer"] and new["piece_normalizer"]["type"]
    if prefix == "Metaspace":
        splits = _with_metaspace(splits, _METASPACE(document["piece_normalizer"], "piece_normalizer"))
    if new["model"]["byte_level"]:
        splits = with_byte_level(splits)
    if prefix == "PrefixSpace":
        splits = _with_prefix_space(splits)
    return document | stages | {"pre_tokenizer": in_sequence(splits)}, new["role_to_token"] or {}


def _with_metaspace(splits: list[Component], settings: dict[str, Any]) -> list[Component]:
    """Metaspace comes first, and takes over a first split if that is its own."""
    mark = settings["replacement"]
    split = splits[:1] == [split_on({"String": mark}, "MergedWithNext")]
    metaspace = {"type": "Metaspace", "replacement": mark, "prepend_scheme": settings["prepend"], "split": split}
    if settings["whitespace_match"] == "only_space":
        return [metaspace, *(splits[1:] if split else splits)]
    if not split:
        refuse("piece_normalizer", f"'any_unicode' is supported only with a first Split on {mark!r}; add that Split")
    return [{"type": "WhitespaceSplit"}, metaspace, *splits[1:]]


def _with_prefix_space(splits: list[Component]) -> list[Component]:
    if [split["type"] for split in splits] == ["ByteLevel"]:
        return [splits[0] | {"add_prefix_space": True}]
    # ByteLevel would put a space before every word, not before the first alone.
    return [{"type": "Metaspace", "replacement": " ", "prepend_scheme": "always", "split": False}, *splits]


def _restate(value: Any, path: str, model: Model, depth: int = 0) -> Any:
    """Restate patterns, splits and templates wherever they are. What is malformed is left for the schema to refuse."""
    if depth > 2 * MAX_DEPTH + 2:
        return value
    if type(value) is list:
        return [_restate(item, f"{path}[{index}]", model, depth + 1) for index, item in enumerate(value)]
    if type(value) is not dict:
        return value
    if type(value.get("Regex")) is dict:
        return value | {"Regex": _oniguruma(value["Regex"], f"{path}.Regex")}
    if value.get("type") == "TemplateProcessing" and "special_tokens" not in value:
        return _template(value, path, model)
    value = {key: _restate(item, f"{path}.{key}", model, depth + 1) for key, item in value.items()}
    return split_on({}) | value if value.get("type") == "Split" else value


def _oniguruma(value: dict[str, Any], path: str) -> str:
    regex = _REGEX(value, path)
    if regex["syntax"] == "oniguruma" or regex["pattern"] == GPT2_PATTERN:
        return regex["pattern"]
    with naming(path):
        return to_oniguruma(regex["pattern"])


def _template(value: dict[str, Any], path: str, model: Model) -> Component:
    """Format 2.0 lists ids; format 1.0 lists names, and has a table of their ids."""
    template: Component = {"type": "TemplateProcessing", "single": [], "pair": [], "special_tokens": {}}
    for layout, items in record(single=_TEMPLATE_ITEMS, pair=_TEMPLATE_ITEMS)(value, path).items():
        for index, item in enumerate(items):
            if (item["ids"] is None) == (item["seq"] is None):
                refuse(f"{path}.{layout}[{index}]", "expected either 'ids' or 'seq'")
            if item["ids"] is None:
                template[layout].append({"Sequence": {"id": item["seq"], "type_id": item["type_id"]}})
            for number in item["ids"] or ():
                if (name := model.tokens.get(number)) is None:
                    refuse(f"{path}.{layout}[{index}]", f"no token has id {number}; correct the id")
                template[layout].append({"SpecialToken": {"id": name, "type_id": item["type_id"]}})
                template["special_tokens"][name] = {"id": name, "ids": [number], "tokens": [name]}
    return template
