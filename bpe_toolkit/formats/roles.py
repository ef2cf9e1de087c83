"""Roles: which special token begins a text (bos), ends it (eos), pads a batch or stands for unknown text (unk)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from bpe_toolkit.formats.vocabulary import with_new_tokens
from bpe_toolkit.model import Model, steps

Role = Literal["bos", "eos", "unk", "pad", "cls", "sep", "mask"]

USUAL_NAMES: dict[Role, tuple[str, ...]] = {  # in lower case, the most likely first
    "bos": ("<s>", "<bos>", "[bos]", "<|bos|>", "<|begin_of_text|>", "<|startoftext|>", "<|endoftext|>"),
    "eos": ("</s>", "<eos>", "[eos]", "<|eos|>", "<|end_of_text|>", "<|endoftext|>"),
    "unk": ("<unk>", "[unk]", "<|unk|>"),
    "pad": ("<pad>", "[pad]", "<|pad|>", "<|padding|>"),
    "cls": ("[cls]", "<cls>", "<|cls|>"),
    "sep": ("[sep]", "<sep>", "<|sep|>"),
    "mask": ("<mask>", "[mask]", "<|mask|>"),
}
# The classes of transformers that run a tokenizer.json as it is, and give no role a default.
GENERIC_CLASSES = ("PreTrainedTokenizerFast", "TokenizersBackend")


def role_tokens(model: Model) -> dict[Role, str]:
    """The token of each role that has one: as the config says, else as the pipeline uses it, else by its name.

    >>> from bpe_toolkit.model import AddedToken
    >>> role_tokens(Model(added_tokens=(AddedToken(0, "<pad>"), AddedToken(1, "</s>"))))
    {'eos': '</s>', 'pad': '<pad>'}
    """
    is_complete = model.config.get("tokenizer_class") in GENERIC_CLASSES
    roles = ({} if is_complete else _roles_by_name(model)) | roles_by_use(model)
    for role in USUAL_NAMES:
        stated = model.config.get(f"{role}_token", "")
        if stated is None:
            roles.pop(role, None)
        elif (token := token_text(stated)) and token in model.ids:
            roles[role] = token
    return roles


def roles_as_config(roles: Mapping[Role, str]) -> dict[str, str]:
    """The roles under the keys that a config has for them, such as eos_token."""
    return {f"{role}_token": token for role, token in roles.items()}


def role_id(model: Model, role: Role) -> int | None:
    """The id of a role's token, if it has one."""
    token = role_tokens(model).get(role)
    return None if token is None else model.ids[token]


def with_roles(model: Model, *, bos: str | None = None, eos: str | None = None, pad: str | None = None) -> Model:
    """The model with these roles in its config. Each token becomes special; a new one follows the highest id."""
    given = {"bos_token": bos, "eos_token": eos, "pad_token": pad}
    roles = {key: token for key, token in given.items() if token is not None}
    model = with_new_tokens(model, roles.values(), special=True)
    if pad is not None and model.padding:
        model = replace(model, padding=model.padding | {"pad_id": model.ids[pad], "pad_token": pad})
    return replace(model, config=model.config | roles)


def token_text(mention: Any) -> str | None:
    """The token that a config mentions, as a string or as an object with its flags."""
    content = mention.get("content") if isinstance(mention, dict) else mention
    return content if isinstance(content, str) else None


def _roles_by_name(model: Model) -> dict[Role, str]:
    special = {token.content.lower(): token.content for token in model.added_tokens if token.special}
    found = {role: [special[name] for name in names if name in special] for role, names in USUAL_NAMES.items()}
    return {role: tokens[0] for role, tokens in found.items() if tokens}


def roles_by_use(model: Model) -> dict[Role, str]:
    """The roles that the unk token, the padding and the post-processor show."""
    added = {token.id: token.content for token in model.added_tokens}
    roles: dict[Role, str | None] = {"unk": model.unk_token}
    if model.padding:
        roles["pad"] = added.get(model.padding["pad_id"])
    for step in steps(model.post_processor):
        if "cls" in step:
            roles |= {"cls": added.get(step["cls"][1]), "sep": added.get(step["sep"][1])}
        elif step.get("single"):
            first, last = (step["single"][end].get("SpecialToken", {}).get("id") for end in (0, -1))
            if (first, last) == ("[CLS]", "[SEP]"):
                roles |= {"cls": first, "sep": last}
            else:
                roles |= {"bos": first, "eos": last}
    contents = set(added.values())
    return {role: token for role, token in roles.items() if token is not None and token in contents}
