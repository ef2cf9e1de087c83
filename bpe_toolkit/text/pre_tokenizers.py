"""Hugging Face's pre-tokenizers, as steps."""

import functools

from bpe_toolkit.errors import FormatError
from bpe_toolkit.model import BYTE_CHARACTERS, Component, steps
from bpe_toolkit.presets import GPT2_PATTERN
from bpe_toolkit.text.byte_map import ByteMap
from bpe_toolkit.text.edges import Prefix
from bpe_toolkit.text.match_finder import MATCHES
from bpe_toolkit.text.matching import Split, pattern_of
from bpe_toolkit.text.pattern.compiled import Pattern, compile_pattern, literal_pattern
from bpe_toolkit.text.pretokenized import Step
from bpe_toolkit.text.unicode import as_class, ranges

WORD_CLASS = r"[\w\u200C\u200D]"  # what Whitespace takes for a letter


def pre_tokenizer_steps(pre_tokenizer: Component | None) -> list[Step]:
    """The steps in order. A final ByteLevel leaves the bytes unmapped, as no step would see the difference."""
    result: list[Step] = []
    components = list(steps(pre_tokenizer))
    for number, component in enumerate(components, 1):
        result += _steps_of(component, after_split=any(isinstance(step, Split) for step in result))
        if component["type"] == "ByteLevel" and number < len(components):
            result.append(_byte_characters())
    return result


def _steps_of(component: Component, after_split: bool) -> list[Step]:
    match component:
        case {"type": "ByteLevel", "add_prefix_space": prefix, "use_regex": split}:
            return [
                *([Prefix(" ", unless=" ", after_split=after_split)] if prefix else []),
                *([Split(compile_pattern(GPT2_PATTERN))] if split else []),
            ]
        case {"type": "Metaspace", "replacement": mark, "prepend_scheme": scheme, "split": split}:
            return [
                *([] if scheme == "never" else [Prefix(mark, " " + mark, scheme == "first", after_split)]),
                ByteMap({ord(" "): mark.encode()}),
                *([Split(literal_pattern(mark), "MergedWithNext")] if split else []),
            ]
        case {"type": "Split", "behavior": behavior, "invert": invert}:
            return [Split(pattern_of(component), behavior, invert)]
        case {"type": "Whitespace"}:
            return [Split(compile_pattern(rf"{WORD_CLASS}+|[^{WORD_CLASS}\s]+"), *MATCHES)]
        case {"type": "WhitespaceSplit"}:
            return [Split(compile_pattern(r"\s"), "Removed")]
        case {"type": "Digits", "individual_digits": individual}:
            return [Split(_one_of("@digits"), "Isolated" if individual else "Contiguous")]
        case {"type": "Punctuation", "behavior": behavior}:
            return [Split(_one_of("@punctuation"), behavior)]
        case {"type": "BertPreTokenizer"}:
            return [Split(compile_pattern(r"\s"), "Removed"), Split(_one_of("@punctuation"))]
    raise FormatError(
        f"the pre-tokenizer {component['type']!r} is not supported: use the tokenizers library for this file"
    )


def _one_of(name: str) -> Pattern:
    return compile_pattern(as_class(ranges(name)))


@functools.cache
def _byte_characters() -> ByteMap:
    return ByteMap(dict(enumerate(map(str.encode, BYTE_CHARACTERS))))
