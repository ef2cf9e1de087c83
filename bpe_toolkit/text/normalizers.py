"""Hugging Face's normalizers, as steps."""

import functools
import re
from collections.abc import Callable

from bpe_toolkit.errors import FormatError
from bpe_toolkit.model import Component, steps
from bpe_toolkit.text import unicode
from bpe_toolkit.text.byte_map import ByteMap
from bpe_toolkit.text.edges import WHITESPACE, Prefix, Strip, Suffix
from bpe_toolkit.text.matching import Insert, Replace, characters_in, pattern_of
from bpe_toolkit.text.pattern.compiled import compile_pattern
from bpe_toolkit.text.pretokenized import Step
from bpe_toolkit.text.rewriting import CharacterMap, UnicodeForm

_BERT_IDEOGRAPHS = (
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2A6DF),
    (0x2A700, 0x2B81F),
    (0x2B920, 0x2CEAF),
    (0x2F800, 0x2FA1F),
)
_unicode_form = functools.cache(UnicodeForm)  # shared, as they learn about characters


def normalizer_steps(normalizer: Component | None) -> list[Step]:
    """The steps in order. A run of letter-for-letter replacements, as in the dna preset, folds into one table."""
    result: list[Step] = []
    letters: dict[int, bytes] = {}
    for component in steps(normalizer):
        if component["type"] == "Replace":
            old, new = component["pattern"].get("String", "").encode(), component["content"].encode()
            if len(old) == len(new) == 1:
                letters = {old[0]: new} | {byte: new if now == old else now for byte, now in letters.items()}
                continue
        result += [ByteMap(letters)] if letters else []
        result += _steps_of(component)
        letters = {}
    return [*result, ByteMap(letters)] if letters else result


def _steps_of(component: Component) -> list[Step]:
    match component:
        case {"type": "NFC" | "NFD" | "NFKC" | "NFKD" as form}:
            return [_unicode_form(form)]
        case {"type": "Lowercase"}:
            return _each_character(unicode.lowercase)
        case {"type": "StripAccents"}:
            return _each_character(_drop_mark)
        case {"type": "Strip", "strip_left": left, "strip_right": right}:
            return [Strip(left, right)]
        case {"type": "Prepend", "prepend": text}:
            return [Prefix(text)] if text else []
        case {"type": "Replace", "pattern": {"String": old}, "content": new} if len(old.encode()) == 1:
            return [ByteMap({ord(old): new.encode()})]
        case {"type": "Replace", "pattern": {"Regex": regex}, "content": new}:
            return [_regex_replacement(regex, new)]
        case {"type": "Replace", "content": new}:
            return [Replace(pattern_of(component), new)]
        case {"type": "Precompiled", "precompiled_charsmap": charsmap}:
            return [_precompiled(charsmap)]
        case {"type": "BertNormalizer", "lowercase": lowercase, "strip_accents": strip_accents}:
            strip_accents = lowercase if strip_accents is None else strip_accents
            return [
                *(_each_character(_clean) if component["clean_text"] else []),
                *(_each_character(_space_ideograph) if component["handle_chinese_chars"] else []),
                *([_unicode_form("NFD"), *_each_character(_drop_nonspacing_mark)] if strip_accents else []),
                *(_each_character(unicode.lowercase) if lowercase else []),
            ]
    raise FormatError(
        f"the normalizer {component['type']!r} is not supported: use the tokenizers library for this file"
    )


def _regex_replacement(regex: str, new: str) -> Step:
    """The step for a Replace by pattern. Some that imported SentencePiece models use have steps of their own."""
    one_class = r"(\[[^][]+\])"
    if regex == r"\z":
        return Suffix(new)
    if before := re.fullmatch(re.escape(r"(?<=[\s\S])(?=") + one_class + r"\)", regex):
        return Insert(before[1], new)
    if not new and (final_run := re.fullmatch(one_class + re.escape(r"+\z"), regex)):
        return Strip(left=False, right=True, characters=characters_in(compile_pattern(final_run[1])))
    if (regex, new) == (r"\s+", " "):
        regex = r"\s\s+|[^\S ]"  # the same, without an edit for each lone space
    return Replace(compile_pattern(regex), new)


@functools.lru_cache(4)
def _precompiled(charsmap: str) -> Step:
    from bpe_toolkit.text.precompiled import Precompiled

    return Precompiled(charsmap)


@functools.cache
def _each_character(function: Callable[[str], str]) -> list[Step]:
    changes = {byte: new.encode() for byte in range(128) if (new := function(chr(byte))) != chr(byte)}
    return [ByteMap(changes), CharacterMap(function)] if changes else [CharacterMap(function)]


def _drop_mark(character: str) -> str:
    return "" if unicode.is_in("@accents", character) else character


def _drop_nonspacing_mark(character: str) -> str:
    return "" if unicode.is_in("@bert-accents", character) else character


def _clean(character: str) -> str:
    if unicode.is_in("@bert-controls", character):
        return ""
    return " " if character in WHITESPACE else character


def _space_ideograph(character: str) -> str:
    return f" {character} " if any(first <= ord(character) <= last for first, last in _BERT_IDEOGRAPHS) else character
