"""The byte-level layout: the characters that stand for bytes in its tokens, and its pre-tokenizer."""

import codecs

from bpe_toolkit.model import BYTE_CHARACTERS, CHARACTER_BYTES, Component
from bpe_toolkit.presets import GPT2_PATTERN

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


def split_on(pattern: dict[str, str], behavior: str = "Isolated", invert: bool = False) -> Component:
    """A Split step. The pattern is {"String": ...} or {"Regex": ...}."""
    return {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": invert}


def byte_level_split(pattern: str, behavior: str = "Isolated", invert: bool = False) -> Component | None:
    """The pre-tokenizer that splits by this one pattern, in the form that the most libraries load."""
    return in_sequence(with_byte_level([split_on({"Regex": pattern}, behavior, invert)]))


def with_byte_level(splits: list[Component]) -> list[Component]:
    """The splits and then ByteLevel, which takes over the last of them if that is its own, GPT-2's."""
    if splits[-1:] == [split_on({"Regex": GPT2_PATTERN})]:
        return [*splits[:-1], dict(BYTE_LEVEL)]
    return [*splits, BYTE_LEVEL | {"use_regex": False}]


def in_sequence(splits: list[Component]) -> Component | None:
    """The pre-tokenizer that runs these steps in order."""
    return {"type": "Sequence", "pretokenizers": splits} if len(splits) > 1 else next(iter(splits), None)
