"""The byte-level layout: the characters that stand for bytes in its tokens, and its pre-tokenizer."""

import codecs
from dataclasses import replace

from bpe_toolkit.formats.component_builders import in_sequence, replacing, split_on
from bpe_toolkit.model import BYTE_CHARACTERS, CHARACTER_BYTES, Component, Model, steps
from bpe_toolkit.presets import GPT2_PATTERN
from bpe_toolkit.text.pattern.cursor import escape

BYTE_LEVEL: Component = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}

_BYTE_OF = {ord(character): byte for character, byte in CHARACTER_BYTES.items()}


def to_byte_level(data: bytes) -> str:
    """The token that stands for these bytes: "Ġa" for b" a"."""
    return data.decode("latin-1").translate(BYTE_CHARACTERS)


def from_byte_level(token: str) -> bytes | None:
    """The bytes that a token stands for, or None if one of its characters stands for no byte."""
    try:
        return codecs.charmap_encode(token, "strict", _BYTE_OF)[0]
    except UnicodeEncodeError:
        return None


def is_misread(added_token: str) -> bool:
    """Whether Hugging Face's ByteLevel decoder takes this text for the characters of other bytes, as with "señor"."""
    return from_byte_level(added_token) not in (None, added_token.encode())


def escape_step(added_token: str) -> Component:
    """The decoder step that rewrites a misread token, and no other, as the characters of its own bytes."""
    return replacing(rf"\A{escape(added_token)}\z", to_byte_level(added_token.encode()), "Regex")


def is_escape_step(step: Component) -> bool:
    """Whether a decoder step is the `escape_step` of some token."""
    data = step["type"] == "Replace" and from_byte_level(step["content"])
    return bool(data and not data.isascii() and step == escape_step(data.decode(errors="replace")))


def with_escape_steps(model: Model, added_tokens: list[str]) -> Model:
    """The model with a decoder that gives these added tokens back as they are, in Hugging Face too."""
    decoders = list(steps(model.decoder))
    escapes = [escape_step(token) for token in added_tokens if is_misread(token) and escape_step(token) not in decoders]
    if not escapes or all(step["type"] != "ByteLevel" for step in decoders):
        return model
    return replace(model, decoder={"type": "Sequence", "decoders": escapes + decoders})


def byte_level_split(pattern: str, behavior: str = "Isolated", invert: bool = False) -> Component | None:
    """The pre-tokenizer that splits by this one pattern, in the form that the most libraries load."""
    return in_sequence(with_byte_level([split_on({"Regex": pattern}, behavior, invert)]))


def with_byte_level(splits: list[Component]) -> list[Component]:
    """The splits and then ByteLevel, which takes over the last of them if that is its own, GPT-2's."""
    if splits[-1:] == [split_on({"Regex": GPT2_PATTERN})]:
        return [*splits[:-1], dict(BYTE_LEVEL)]
    return [*splits, BYTE_LEVEL | {"use_regex": False}]
