"""Adding and renaming added tokens, and setting roles and the chat template. Every old id stays."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from bpe_toolkit.editing.edit_options import EditOptions
from bpe_toolkit.editing.history import Edited, History
from bpe_toolkit.editing.id_map import new_id_map
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.byte_level import with_escape_steps
from bpe_toolkit.formats.chat_templates import (
    DEFAULT,
    is_markup,
    read_chat_template,
    templates_in,
    with_chat_template,
    with_templates,
)
from bpe_toolkit.formats.config.reading import TOKEN_LISTS, mentions
from bpe_toolkit.formats.roles import role_tokens, roles_as_config, with_roles
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.vocabulary import check_token_text, with_new_tokens
from bpe_toolkit.model import FALLBACK_TOKENS, Component, Model, steps
from bpe_toolkit.notices import notify


def edit_model(old: Model, history: History, options: EditOptions, old_ids: Callable[[str], list[int]]) -> Edited:
    """Rename, then add, then give roles. `old_ids` encodes a text with the old model, for the id map."""
    template = None if options["chat_template"] is None else read_chat_template(options["chat_template"])
    # Once stated, the roles cannot pass to a new token with a likelier name, nor be lost with an old name.
    config = old.config | roles_as_config(role_tokens(old))
    if template is not None:
        others = {name: text for name, text in templates_in(config).items() if name != DEFAULT}
        config = with_templates(config, others)
    model = _renamed(replace(old, config=config), options["rename"] or {})

    specials = list(options["add_special"] or ())
    model = with_new_tokens(model, specials, special=True)
    model = with_new_tokens(model, options["add_tokens"] or (), special=False)
    if options["add_tokens"] and _adds_space_after_tokens(model):
        notify("This pipeline puts a space after each added token; `bpe extend` learns words that need none.")
    if specials:
        listed = [token for key, token in mentions(model.config) if key == "additional_special_tokens"] + specials
        model = replace(model, config=model.config | {"additional_special_tokens": listed})
    model = with_roles(model, bos=options["bos"], eos=options["eos"], pad=options["pad"])
    if template is not None:
        model = with_chat_template(model, template)

    new_to_old = {token.id: old_ids(token.content) for token in model.added_tokens if token.id >= old.id_limit}
    id_map = new_id_map(old, new_to_old=new_to_old)
    return Edited(model, None, id_map, History(history, id_map))


def _adds_space_after_tokens(model: Model) -> bool:
    """Whether the prefix for the start of a text also goes before the text that follows an added token."""
    pipeline = *steps(model.normalizer), *steps(model.pre_tokenizer)
    return any(
        step["type"] == "Prepend" or step.get("prepend_scheme") == "always" or step.get("add_prefix_space")
        for step in pipeline
    )


def _renamed(model: Model, names: Mapping[str, str]) -> Model:
    """The model with these added tokens renamed all at once, wherever it mentions them."""
    names = {old: new for old, new in names.items() if old != new or old not in model.ids}
    if not names:
        return model
    _check_renames(model, names)
    roles = {key: value for key, value in model.config.items() if key.endswith("_token") or key in TOKEN_LISTS}
    templates = {name: _renamed_template(text, model, names) for name, text in templates_in(model.config).items()}
    return replace(
        with_escape_steps(model, list(names.values())),
        vocab={names.get(token, token): number for token, number in model.vocab.items()},
        added_tokens=tuple(replace(it, content=names.get(it.content, it.content)) for it in model.added_tokens),
        unk_token=_renamed_strings(model.unk_token, names),
        padding=model.padding and model.padding | {"pad_token": _renamed_strings(model.padding["pad_token"], names)},
        post_processor=model.post_processor and _renamed_processor(model.post_processor, names),
        config=with_templates(model.config | _renamed_strings(roles, names), templates),
    )


def _check_renames(model: Model, names: Mapping[str, str]) -> None:
    added = {token.content for token in model.added_tokens}
    merged, taken = set(model.merges.ravel().tolist()), model.ids.keys() - names.keys()
    for old, new in names.items():
        if old not in added:
            what = "is a learnt token" if old in model.ids else "is not a token"
            raise OptionError(f"cannot rename {brief(old)}: it {what}; only added tokens can be renamed")
        is_symbol = old in model.vocab and (len(old) == 1 or (model.byte_fallback and old in FALLBACK_TOKENS))
        if is_symbol or model.ids[old] in merged:
            raise OptionError(f"cannot rename {brief(old)}: the alphabet or the merges use it too; add a token instead")
        check_token_text(new, may_be_learnt=False)  # one that is learnt is among the taken
        if new in taken:
            raise OptionError(f"cannot rename {brief(old)} to {brief(new)}: that token exists; choose another name")
        taken.add(new)


def _renamed_strings(value: Any, names: Mapping[str, str]) -> Any:
    """A JSON value with each string that is an old name replaced. Keys stay."""
    if isinstance(value, dict):
        return {key: _renamed_strings(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed_strings(item, names) for item in value]
    return names.get(value, value) if isinstance(value, str) else value


def _renamed_processor(step: Component, names: Mapping[str, str]) -> Component:
    if step["type"] == "Sequence":
        return step | {"processors": [_renamed_processor(member, names) for member in step["processors"]]}
    if step["type"] != "TemplateProcessing":
        return step | {role: _renamed_strings(step[role], names) for role in ("sep", "cls") if role in step}
    layouts = {
        layout: [_renamed_strings(item, names) if "SpecialToken" in item else item for item in step[layout]]
        for layout in ("single", "pair")
    }
    table = {names.get(name, name): _renamed_strings(entry, names) for name, entry in step["special_tokens"].items()}
    return step | layouts | {"special_tokens": dict(sorted(table.items()))}


def _renamed_template(template: str, model: Model, names: Mapping[str, str]) -> str:
    """The chat template with each token that it writes renamed. As in encoding, the longest token matches."""
    markup = [it.content for it in model.added_tokens if it.content in template and is_markup(it.content, it.special)]

    def new_name(match: re.Match[str]) -> str:
        old, new = match[0], names.get(match[0], match[0])
        if new != old and (old.isidentifier() or re.search(r"""['"\\]|\{[{%#]""", new)):  # either may be Jinja's own
            raise OptionError(f"cannot safely write {brief(new)} for {brief(old)} in the chat template; give a new one")
        return new

    longest_first = sorted(markup, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, longest_first)), new_name, template) if markup else template
