import functools

import pytest
from tokenizers import pre_tokenizers

from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text import unicode
from bpe_toolkit.text.pre_tokenizers import WORD_CLASS
from tests.text.pattern.helpers import MATCHES, hugging_face, ours


@functools.cache
def every_character():
    return "".join(chr(point) for point in range(0x110000) if not 0xD800 <= point <= 0xDFFF)


@pytest.mark.parametrize("name", [name for name, preset in PRESETS.items() if preset.pattern])
def test_presets_split_every_code_point_as_hugging_face_does(name):
    assert ours(PRESETS[name].pattern, [every_character()]) == hugging_face(PRESETS[name].pattern, [every_character()])


def test_so_do_categories_and_scripts():
    names = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co Cn"
    classes = [rf"\p{{{name}}}+" for name in f"Han Hiragana Cyrillic Arab Thai Emoji {names}".split()]
    for pattern in ["|".join(classes[::-1]), "|".join(classes), r"\w+|\s+|\d+", r"[\w]+"]:
        assert ours(pattern, [every_character()]) == hugging_face(pattern, [every_character()])


@pytest.mark.parametrize(
    ("pattern", "mode", "oracle"),
    [
        (rf"{WORD_CLASS}+|[^{WORD_CLASS}\s]+", MATCHES, pre_tokenizers.Whitespace()),
        (unicode.as_class(unicode.ranges("@digits")), ("Contiguous", False), pre_tokenizers.Digits()),
        (unicode.as_class(unicode.ranges("@punctuation")), ("Isolated", False), pre_tokenizers.Punctuation()),
    ],
    ids=["Whitespace", "Digits", "Punctuation"],
)
def test_the_classes_of_the_pre_tokenizers(pattern, mode, oracle):
    assert ours(pattern, [every_character()], mode) == [
        piece for piece, _ in oracle.pre_tokenize_str(every_character())
    ]


@pytest.mark.parametrize("pattern", ["(?i)[a-z]", "(?i)[^k-s]+", "(?i:σ|ǆ|å|ꭰ|i)", "(?i)[а-я𐐨-𐑏]"])
def test_ignoring_case(pattern):
    text = every_character()[:0x11000]
    assert ours(pattern, [text], MATCHES) == hugging_face(pattern, [text], MATCHES)


def test_the_classes_are_those_of_unicode_16():
    sizes = {
        name: sum(last - first + 1 for first, last in unicode.ranges(name)) for name in ("L", "N", "M", "White_Space")
    }
    assert sizes == {"L": 141_028, "N": 1_911, "M": 2_501, "White_Space": 25}
