"""Write bpe_toolkit/text/unicode.txt by asking `tokenizers` 0.23 about every code point.

Python's and `regex`'s classes move with each release; Hugging Face's ids depend on the versions that it was built with.

    python scripts/freeze_unicode.py [OUT]
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from regex import _regex_core  # only as a list of names to ask about
from sentencepiece import SentencePieceNormalizer, sentencepiece_model_pb2
from tokenizers import Regex, normalizers, pre_tokenizers

EVERYTHING = "".join(chr(point) for point in range(0x110000) if not 0xD800 <= point <= 0xDFFF)
# The other planes hold only ideographs and private use.
SCRIPTS_AND_SYMBOLS = "".join(c for c in EVERYTHING if c < "\U00020000" or "\U000e0000" <= c < "\U000e1000")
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


def as_ranges(characters: Iterable[str]) -> str:
    """'abcx' gives '61-63 78'."""
    runs = groupby(enumerate(map(ord, characters)), lambda pair: pair[1] - pair[0])
    ranges = ([point for _, point in run] for _, run in runs)
    return " ".join(f"{run[0]:X}" if len(run) == 1 else f"{run[0]:X}-{run[-1]:X}" for run in ranges)


def normalization_lines() -> Iterator[tuple[str, str]]:
    """The characters that the Unicode forms and BertNormalizer act on. Their tables are older than the patterns'."""
    nfd, nfkd = normalizers.NFD().normalize_str, normalizers.NFKD().normalize_str
    last_mark = "\u0345"  # every other combining mark is sorted before it
    known = {last_mark, *(c for c in EVERYTHING if nfkd(last_mark + c) != last_mark + c)}
    yield "@normalized", as_ranges(sorted(known.union(*(nfd(character)[1:] for character in known))))

    clean = normalizers.BertNormalizer(True, False, False, False).normalize_str
    yield "@bert-controls", as_ranges(character for character in EVERYTHING if not clean(character))
    strip = normalizers.BertNormalizer(False, False, True, False).normalize_str
    yield "@bert-accents", as_ranges(character for character in SCRIPTS_AND_SYMBOLS if not strip(character))


def grapheme_lines() -> Iterator[tuple[str, str]]:
    """The classes by which Precompiled finds graphemes. It drops the rest of a short one that starts with a rule."""
    ruled = "a©\u0915\u0300"
    with tempfile.TemporaryDirectory() as folder:
        (rules := Path(folder, "rules.tsv")).write_text("".join(f"{ord(character):X}\t21\n" for character in ruled))
        spec = SentencePieceNormalizer(rule_tsv=str(rules)).serialized_normalizer_spec()
    precompiled = normalizers.Precompiled(sentencepiece_model_pb2.NormalizerSpec.FromString(spec).precompiled_charsmap)

    def keeping_last_mark(before: str, after: str) -> set[str]:
        texts = ((character, f"{before}{character}{after}\u0301") for character in SCRIPTS_AND_SYMBOLS)
        return {character for character, text in texts if precompiled.normalize_str(text).endswith("\u0301")}

    prepend = keeping_last_mark("", "a")
    joining = {character for character in SCRIPTS_AND_SYMBOLS if precompiled.normalize_str("a" + character) == "!"}
    classes = {
        "prepend": prepend,
        "joining": joining,
        "control": set(SCRIPTS_AND_SYMBOLS) - keeping_last_mark("", "\u0300") - set(ruled),
        "extend": keeping_last_mark("©", "\u200d©") & joining,
        "pictographic": keeping_last_mark("", "\u200d©"),
        "consonant": keeping_last_mark("", "\u094d\u0915"),
        "linker": keeping_last_mark("\u0915", "\u0915") & joining,
        "in-conjunct": keeping_last_mark("\u0915\u094d", "\u0915") & joining,
    }
    return ((f"@grapheme-{name}", as_ranges(sorted(members))) for name, members in classes.items())


def lines() -> Iterator[tuple[str, str]]:
    assigned = matching(r"[^\p{Cn}\p{Co}]", EVERYTHING)
    for names in [*aliases("GC"), *map(str.split, PROPERTIES)]:
        yield " ".join(names), as_ranges(matching(rf"[\p{{{names[0]}}}]", EVERYTHING))
    for names in aliases("SCRIPT"):
        yield " ".join(names), as_ranges(matching(rf"\p{{{names[0]}}}", EVERYTHING if "ZZZZ" in names else assigned))
    yield "@word", as_ranges(matching(r"\w", EVERYTHING))
    yield "@whitespace-word", as_ranges(grouped_with("a", pre_tokenizers.Whitespace()))
    yield "@digits", as_ranges(grouped_with("1", pre_tokenizers.Digits()))
    yield "@punctuation", as_ranges(grouped_with("!", pre_tokenizers.Punctuation("contiguous")))

    cased = matching(r"[\p{Changes_When_Casemapped}\p{Changes_When_Casefolded}]", assigned)
    same = (pre_tokenizers.Split(Regex(f"(?i:{letter})"), "removed", invert=True) for letter in cased)
    groups = {"".join(match for match, _ in split.pre_tokenize_str(" ".join(cased))) for split in same}
    yield "@cases", " ".join(sorted(group for group in groups if len(group) > 1))
    lower, strip = normalizers.Lowercase().normalize_str, normalizers.StripAccents().normalize_str
    yield "@lowercase", " ".join(letter + lower(letter) for letter in EVERYTHING if lower(letter) != letter)
    yield "@accents", as_ranges(character for character in EVERYTHING if not strip(character))
    yield "@expanding", as_ranges(letter for letter in cased if len(letter.casefold()) > 1)
    yield from normalization_lines()
    yield from grapheme_lines()


if __name__ == "__main__":
    out = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "bpe_toolkit/text/unicode.txt"
    out.write_bytes("".join(f"{names.lower().replace('_', '')}: {value}\n" for names, value in lines()).encode())
