"""SentencePiece's normalization rules, as normalizers that `tokenizers` runs too.

SentencePiece applies the longest rule at each position. Precompiled alone does not: it drops the accent of ａ + ´, and
never composes Korean. NFKC alone sorts marks that SentencePiece leaves in order, as is common in Arabic. So:

1. A barrier goes before each mark, which makes Precompiled map one character at a time.
2. The barrier comes out where the mark may compose, and NFC composes it.
3. The other barriers come out.
"""

import base64
import functools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.component_builders import replacing
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.sentencepiece.safe_splits import class_of
from bpe_toolkit.model import Component
from bpe_toolkit.text import unicode
from bpe_toolkit.text.charsmap import Charsmap

MAX_REPLACED = 100  # texts that need a Replace step of their own
# Noncharacters, which Unicode keeps for internal use. It takes two in a row, so that no text has them by chance.
_BARRIER, _PLACEHOLDER = "\ufdd0\ufdef", "\ufdd1{}\ufdef"
_PRIVATE_USE = 0xF0000
_COMPOSING_RULE_SETS = ("nmt_nfkc", "nfkc", "nmt_nfkc_cf", "nfkc_cf")  # built into SentencePiece


def rule_normalizers(name: str, data: bytes, symbols: Sequence[str], collapses_spaces: bool) -> list[Component]:
    """The steps that apply a charsmap of this name. User-defined symbols are exempt from it."""
    charsmap = Charsmap(data)
    if charsmap.replacement(" ") not in (None, " "):
        raise _unmatched("one of them replaces the space")
    if collapses_spaces and any(b"  " in replacement for replacement in charsmap.replacements):
        raise _unmatched("one of them writes two spaces, which alone would not be reduced to one")
    composes, long_rules = (True, {}) if name in _COMPOSING_RULE_SETS else _sort_long_rules(charsmap.rules())
    exempt = {symbol: symbol for symbol in symbols if _may_change(symbol, charsmap, long_rules)}
    replaced = sorted((long_rules | exempt).items(), key=lambda rule: (rule[0] not in exempt, -len(rule[0]), rule))
    if len(replaced) > MAX_REPLACED:
        raise _unmatched(f"over {MAX_REPLACED} are for several characters, or would change a user-defined symbol")
    placeholders = [_PLACEHOLDER.format(chr(_PRIVATE_USE + number)) for number in range(len(replaced))]

    steps = [replacing(old, placeholder) for (old, _), placeholder in zip(replaced, placeholders, strict=True)]
    steps.append(replacing(rf"(?<=[\s\S])(?={_marks()})", _BARRIER, "Regex"))
    if charsmap.replacement("\r") is not None:  # CR LF is one grapheme too
        steps.append(replacing("\r", "\r" + _BARRIER))
    if composes:  # what a rule expands or deletes takes no mark: with two barriers, one stays
        steps.append(replacing(f"(?<={_resized_class(charsmap)}){_BARRIER}", _BARRIER * 2, "Regex"))
        words = [symbol for symbol in symbols if symbol[-1].isalpha() and symbol not in exempt]  # nor does a symbol
        steps += (replacing(word + _BARRIER, word + _BARRIER * 2) for word in words[: MAX_REPLACED - len(replaced)])
    steps.append({"type": "Precompiled", "precompiled_charsmap": base64.b64encode(data).decode()})
    if composes:
        steps += [replacing(_barriers_within_characters(), "", "Regex"), {"type": "NFC"}]
    steps.append(replacing(_BARRIER, ""))
    return steps + [replacing(placeholder, new) for (_, new), placeholder in zip(replaced, placeholders, strict=True)]


def space_class(data: bytes) -> str:
    """The class of the characters that become one space. The charsmap may be empty."""
    rules = Charsmap(data).rules() if data else {}
    return class_of([" ", *(old for old, new in rules.items() if (len(old), new) == (1, " "))])


def _resized_class(charsmap: Charsmap) -> str:
    """The class of the characters that become several or none."""
    latin_1, korean_syllables = ((0, 0xFF),), ((0xAC00, 0xD7A3),)
    candidates = unicode.union(latin_1, unicode.ranges("@normalized"))
    characters = unicode.members(unicode.intersection(candidates, unicode.complement(korean_syllables)))
    resized = (old for old in characters if (new := charsmap.replacement(old)) is not None and len(new) != 1)
    return class_of("".join(resized) or _BARRIER[0])


def _may_change(symbol: str, charsmap: Charsmap, long_rules: Iterable[str]) -> bool:
    return (
        any(charsmap.replacement(character) is not None for character in symbol)
        or not unicodedata.is_normalized("NFC", symbol)
        or any(old in symbol for old in long_rules)
    )


def _sort_long_rules(rules: dict[str, str]) -> tuple[bool, dict[str, str]]:
    """Whether the rules compose accents as NFC does, and the rules for several characters that this leaves."""
    composes = "e\u0301" in rules and "\u1100\u1161" in rules
    short = str.maketrans({old: new for old, new in rules.items() if len(old) == 1})

    def follows(old: str, new: str) -> bool:
        return composes and new == unicodedata.normalize("NFC", old.translate(short))

    long_rules = {old: new for old, new in rules.items() if len(old) > 1 and not follows(old, new)}
    if len(long_rules) <= MAX_REPLACED:
        _refuse_overlaps(list(long_rules))
    return composes, long_rules


def _refuse_overlaps(texts: Sequence[str]) -> None:
    """Where two overlap, SentencePiece takes the first in the text, and Replace steps the first in their order."""
    for first in texts:
        for second in texts:
            endings = (first[cut:] for cut in range(1, len(first)))
            if first != second and any(second.startswith(ending) and second != ending for ending in endings):
                raise _unmatched(f"those for {brief(first)} and {brief(second)} overlap")


def _unmatched(reason: str) -> FormatError:
    return FormatError(f"no tokenizer.json can match its normalization rules: {reason}; use the sentencepiece library")


@functools.cache
def _marks() -> str:
    """The class of the characters that may share a grapheme with the one before, or compose with it."""
    korean_letters = (0x1160, 0x11FF), (0x3131, 0x318E), (0xFFA0, 0xFFDC)
    return unicode.as_class(unicode.union(unicode.ranges("@grapheme-joining"), korean_letters))


@functools.cache
def _barriers_within_characters() -> str:
    """A pattern for a barrier between what may be two parts of one character, fully decomposed and in order."""
    closed, marks_after = "", defaultdict(set)  # closed: the characters that begin no composition
    later_parts: set[str] = set()
    for character in unicode.members(unicode.ranges("@normalized")):
        parts = unicodedata.normalize("NFD", character)
        if parts != character or unicodedata.combining(character):
            closed += character
        if unicodedata.is_normalized("NFC", character):
            later_parts.update(parts[1:])
            for mark, following in pairwise(parts[1:]):
                if unicodedata.combining(mark):
                    marks_after[mark].add(following)

    options = [f"(?<!{class_of(closed)}){_BARRIER}(?={class_of(later_parts)})"]
    options += (f"(?<={class_of(mark)}){_BARRIER}(?={class_of(marks_after[mark])})" for mark in sorted(marks_after))
    return "|".join(options)
