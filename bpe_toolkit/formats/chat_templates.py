"""Chat templates. A config holds one as a string, or several as a list of objects with a name and a template."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.reading import naming, parse_json, read_text
from bpe_toolkit.formats.roles import USUAL_NAMES, role_tokens
from bpe_toolkit.formats.schema import any_object, brief, list_of, map_of, record, string
from bpe_toolkit.model import Model
from bpe_toolkit.notices import notify

DEFAULT = "default"  # the name of the template that apply_chat_template takes unless told

_NAMED_TEMPLATES = list_of(record(name=string, template=string))


def templates_in(config: Mapping[str, Any]) -> dict[str, str]:
    """A config's chat templates by name."""
    stated = config.get("chat_template")
    if stated is None:
        return {}
    if isinstance(stated, list):
        return {entry["name"]: entry["template"] for entry in _NAMED_TEMPLATES(stated, "chat_template")}
    return dict(map_of(string)(stated if isinstance(stated, dict) else {DEFAULT: stated}, "chat_template"))


def with_templates(config: Mapping[str, Any], templates: Mapping[str, str]) -> dict[str, Any]:
    """The config with these chat templates and no others."""
    if not templates:
        return {key: value for key, value in config.items() if key != "chat_template"}
    named = [{"name": name, "template": template} for name, template in templates.items()]
    return {**config, "chat_template": templates[DEFAULT] if list(templates) == [DEFAULT] else named}


def read_chat_template(path: PathName) -> str:
    """The template in a Jinja file, or the default one of a config in JSON."""
    template = read_text(Path(path))
    if Path(path).suffix.lower() == ".json":
        with naming(path):
            template = templates_in(any_object(parse_json(template.encode()), "")).get(DEFAULT, "")
    if "{{" not in template and "{%" not in template:
        raise FormatError(f"{path}: has no {{{{ or {{%, so it is not a chat template; give a Jinja file")
    _check_syntax(template, path)
    return template


def _check_syntax(template: str, path: PathName) -> None:
    try:
        import jinja2
    except ImportError:  # only those who render a chat need it
        return
    try:  # transformers adds the tag `generation`, which has the syntax of a bare `with`
        plain = re.sub(r"(\{%[-+]?\s*(?:end)?)generation\b", r"\1with", template)
        jinja2.Environment(extensions=["jinja2.ext.loopcontrols"]).parse(plain)
    except jinja2.TemplateSyntaxError as error:
        raise FormatError(f"{path}: line {error.lineno} of the template is not valid Jinja: {error.message}") from None


def with_chat_template(model: Model, template: str) -> Model:
    """The model with this as its default chat template."""
    if unknown := [token for token in dict.fromkeys(re.findall(r"<\|\w+\|>", template)) if token not in model.ids]:
        notify(f"The chat template writes {', '.join(unknown)}, which will be ordinary text unless made special.")
    return replace(model, config=with_templates(model.config, templates_in(model.config) | {DEFAULT: template}))


def with_config_of(source: Model, model: Model) -> Model:
    """The model with the source's config, less each chat template that writes a token which only the source has."""
    markup = {token.content for token in source.added_tokens if is_markup(token.content, token.special)}
    gone = sorted(markup - _added(model))
    config = dict(source.config)
    if _added(model) != _added(source):  # what the config leaves unset says nothing of other tokens
        unset = {f"{role}_token" for role in USUAL_NAMES if config.get(f"{role}_token") is None}
        config = {key: value for key, value in config.items() if key not in {"tokenizer_class", *unset}}
    model = replace(model, config=config)
    lost_roles = role_tokens(source).keys() - role_tokens(model).keys()
    return replace(model, config=with_templates(config, usable_templates(templates_in(config), gone, lost_roles)))


def usable_templates(
    templates: Mapping[str, str], gone: Collection[str], lost_roles: Collection[str]
) -> dict[str, str]:
    """The templates that use none of these tokens and roles. Each of the others gets a notice."""
    kept = {}
    for name, template in templates.items():
        missing = [token for token in gone if token in template]
        missing += [f"{role}_token" for role in sorted(lost_roles) if re.search(rf"\b{role}_token\b", template)]
        if missing:
            which = "the chat template" if name == DEFAULT else f"the chat template {brief(name)}"
            notify(f"Dropped {which}: it writes {brief(missing[0])}, which this tokenizer does not have.")
        else:
            kept[name] = template
    return kept


def is_markup(token: str, is_special: bool) -> bool:
    """Whether a template that holds this added token's text means the token, as with <think> and unlike with "user"."""
    return bool(token.strip()) and (is_special or token.startswith(("<", "[")))


def _added(model: Model) -> set[str]:
    return {token.content for token in model.added_tokens}
