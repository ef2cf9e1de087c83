"""Write bpe_toolkit/text/unicode.txt by asking `tokenizers` 0.23 about every code point.

Python's and `regex`'s classes move with each release; Hugging Face's ids depend on those of Unicode 16.

    python scripts/freeze_unicode.py [OUT]
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from regex import _regex_core  # only as a list of names to ask about
from tokenizers import Regex, normalizers, pre_tokenizers

EVERYTHING = "".join(chr(point) for point in range(0x110000) if not 0xD800 <= point <= 0xDFFF)
PROPERTIES = [
    *("Any", "ASCII", "Alnum", "Blank", "Graph", "Print", "Word", "XDigit", "PosixPunct", "Cased", "Math", "Dash"),
    *("Alphabetic Alpha", "Lowercase Lower", "Uppercase Upper", "White_Space Space WSpace", "Ideographic Ideo"),
    *("Emoji", "Emoji_Presentation", "Emoji_Modifier", "Emoji_Modifier_Base", "Emoji_Component"),
    *("Extended_Pictographic", "Regional_Indicator", "ID_Start", "ID_Continue", "XID_Start", "XID_Continue"),
]


def matching(pattern: str, text: str) -> str:
    return normalizers.Replace(Regex(f"(?:(?!{pattern})(?m:.))+"), "").normalize_str(text)


def grouped_with(member: str, splitter: pre_tokenizers.PreTokenizer) -> str:
    """The characters that a pre-tokenizer keeps in one run with `member`."""
    runs = (run for run, _ in splitter.pre_tokenize_str(EVERYTHING))
    return "".join(run for run in runs if splitter.pre_tokenize_str(member + run[0])[0][0] != member)


def aliases(property_name: str) -> Iterator[list[str]]:
    """The names of each value of a property, where Oniguruma knows them."""
    names = defaultdict(list)
    for name, value in _regex_core.PROPERTIES[property_name][1].items():
        try:
            Regex(rf"\p{{{name}}}")
        except Exception:
            continue
        names[value].append(name)
    return iter(names.values())


def spelled(characters: Iterable[str]) -> str:
    """'abcx' gives '61-63 78'."""
    runs = groupby(enumerate(map(ord, characters)), lambda pair: pair[1] - pair[0])
    ranges = ([point for _, point in run] for _, run in runs)
    return " ".join(f"{run[0]:X}" if len(run) == 1 else f"{run[0]:X}-{run[-1]:X}" for run in ranges)


def lines() -> Iterator[tuple[str, str]]:
    assigned = matching(r"[^\p{Cn}\p{Co}]", EVERYTHING)
    for names in [*aliases("GC"), *map(str.split, PROPERTIES)]:
        yield " ".join(names), spelled(matching(rf"[\p{{{names[0]}}}]", EVERYTHING))
    for names in aliases("SCRIPT"):
        yield " ".join(names), spelled(matching(rf"\p{{{names[0]}}}", EVERYTHING if "ZZZZ" in names else assigned))
    yield "@word", spelled(matching(r"\w", EVERYTHING))
    yield "@whitespace-word", spelled(grouped_with("a", pre_tokenizers.Whitespace()))
    yield "@digits", spelled(grouped_with("1", pre_tokenizers.Digits()))
    yield "@punctuation", spelled(grouped_with("!", pre_tokenizers.Punctuation("contiguous")))

    cased = matching(r"[\p{Changes_When_Casemapped}\p{Changes_When_Casefolded}]", assigned)
    same = (pre_tokenizers.Split(Regex(f"(?i:{letter})"), "removed", invert=True) for letter in cased)
    groups = {"".join(match for match, _ in split.pre_tokenize_str(" ".join(cased))) for split in same}
    yield "@cases", " ".join(sorted(group for group in groups if len(group) > 1))
    lower, strip = normalizers.Lowercase().normalize_str, normalizers.StripAccents().normalize_str
    yield "@lowercase", " ".join(letter + lower(letter) for letter in EVERYTHING if lower(letter) != letter)
    yield "@accents", spelled(character for character in EVERYTHING if not strip(character))
    yield "@expanding", spelled(letter for letter in cased if len(letter.casefold()) > 1)


if __name__ == "__main__":
    out = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "bpe_toolkit/text/unicode.txt"
    out.write_bytes("".join(f"{names.lower().replace('_', '')}: {value}\n" for names, value in lines()).encode())
