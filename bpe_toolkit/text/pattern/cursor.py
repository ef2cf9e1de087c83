"""The parts of a pattern that stand for one character: literals, escapes and classes."""

import re
from typing import NoReturn

from bpe_toolkit._runtime.escaping import printable
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.text import unicode
from bpe_toolkit.text.unicode import Ranges

MAX_LENGTH = 20_000  # characters
MAX_DEPTH = 40  # groups, classes and repeats within one another
MAX_RANGES = 500_000  # in all the classes that a pattern names; \p{L} has 677
CASELESS_RANGES = 2_000  # what a class counts for when it ignores case

_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v", "a": "\a", "e": "\x1b"}
_PUNCTUATION = r"\.+*?()|[]{}^$#&-~"  # what every syntax lets a backslash escape
_POSIX = r"\[:(\^?)(alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):\]"


def escape(text: str) -> str:
    r"""A pattern for exactly this text, in either syntax: 'a.b' gives 'a\.b'."""
    return "".join("\\" + character if character in _PUNCTUATION else character for character in text)


class PatternCursor:
    """Reads a pattern from left to right, and notes the edits that would put it into the other syntax."""

    def __init__(self, source: str, oniguruma: bool) -> None:
        self.source = source
        self.oniguruma = oniguruma  # otherwise the syntax of `regex` and tiktoken
        self.at = 0
        self.edits: list[tuple[int, int, str]] = []
        self.problems: list[str] = []  # what tokenizers 0.23 and 1.0 read differently
        self._ranges = 0
        if len(source) > MAX_LENGTH:
            self.refuse(0, f"it has more than {MAX_LENGTH:,} characters")
        if not source.isascii() and (surrogate := re.search("[\ud800-\udfff]", source)):
            self.refuse(surrogate.start(), "a lone surrogate is not a character")

    def take(self, expected: str) -> re.Match[str] | None:
        """Step over a regular expression, if it comes next."""
        if found := re.compile(expected, re.DOTALL).match(self.source, self.at):
            self.at = found.end()
        return found

    def sees(self, *texts: str) -> bool:
        """Whether one of these comes next."""
        return self.source.startswith(texts, self.at)

    def skip(self, text: str) -> bool:
        """Step over this text, if it comes next."""
        found = self.sees(text)
        if found:
            self.at += len(text)
        return found

    def translate(self, start: int, text: str) -> None:
        """Note how the other syntax writes what was just read."""
        self.edits.append((start, self.at, text))

    def refuse(self, start: int, cause: str) -> NoReturn:
        shown = self.source if len(self.source) <= 60 else self.source[:60] + "..."
        message = f"pattern '{shown}', character {start + 1}: {cause}"
        raise (FormatError if self.oniguruma else OptionError)(printable(message))

    def unportable(self, start: int, remedy: str) -> None:
        """Refuse what was just read in a user's pattern, or note it in a file's."""
        problem = f"tokenizers 0.23 and 1.0 read {self.source[start : self.at]} differently: {remedy}"
        if not self.oniguruma:
            self.refuse(start, problem)
        self.problems.append(problem)

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            self.refuse(self.at, f"it is nested more than {MAX_DEPTH} deep")

    def count_ranges(self, count: int) -> None:
        self._ranges += count
        if self._ranges > MAX_RANGES:
            self.refuse(self.at, f"its classes hold more than {MAX_RANGES:,} ranges of characters")

    def character(self) -> str:
        """A literal or escaped character."""
        start = self.at
        self.at += 2 if self.sees("\\") else 1
        if self.at > len(self.source):
            self.refuse(start, "it ends too soon: a ] or an escaped character is missing")
        letter = self.source[self.at - 1]
        if self.at == start + 1 or letter in _PUNCTUATION:
            return letter
        if not (letter.isascii() and letter.isalnum()):
            if letter in "<>" or not letter.isascii():  # to tiktoken, \< starts a word
                self.translate(start, letter)
            return letter
        if letter == "e":
            self.translate(start, r"\x1B")
        return _CONTROLS.get(letter) or self._numbered(start)

    def _numbered(self, start: int) -> str:
        self.at = start + 1
        wide = "" if self.oniguruma else r"|U([\da-fA-F]{8})"
        found = self.take(r"(?a)(0[0-7]{0,2})|x\{([\da-fA-F]{1,8})\}|x([\da-fA-F]{2})|u([\da-fA-F]{4})" + wide)
        if not found:
            self.refuse(start, f"the escape {self.source[start : start + 2]} is malformed or not supported")
        point = int(found[found.lastindex or 0], 8 if found[1] else 16)
        if point > unicode.LAST_CODE_POINT or 0xD800 <= point <= 0xDFFF:
            self.refuse(start, f"\\{found[0]} is not a character")
        is_byte = found[3] and point > 0x7F
        if is_byte and self.oniguruma:
            self.refuse(start, rf"\{found[0]} is a byte, not a character: write \u{point:04X}")
        if is_byte or not (found[3] or found[4]):
            self.translate(start, rf"\u{point:04X}" if point <= 0xFFFF else chr(point))
        return chr(point)

    def named_class(self, bracketed: bool) -> Ranges | None:
        r"""An escape such as \s or \p{L}, if one comes next."""
        start = self.at
        found = self.take(r"\\(?:[dDsSwWhH]|[pP](?:\{(\^?)([\w =-]+)\}|.?))") if self.sees("\\") else None
        if not found:
            return None
        letter = found[0][1]
        negated = letter.isupper() != bool(found[1])
        name = {"d": "Nd", "s": "Space", "w": "Word", "h": "XDigit"}.get(letter.lower(), found[2])
        if name is None and not self.oniguruma and found[0][2:].isupper():  # \pL
            name = found[0][2:]
            self.translate(start, rf"\{letter}{{{name}}}")
        if name is None:
            self.refuse(start, rf"{found[0][:2]} needs a name in braces, as in \p{{L}}")
        if letter in "hH":
            if not self.oniguruma:
                self.refuse(start, r"\h is a blank to regex and a hex digit to tiktoken: write the class out")
            self._translate_class(start, "0-9A-Fa-f", negated, bracketed)
        elif name.lower() == "word":
            self._translate_class(start, self.word_members(bracketed), negated, bracketed)
            name = name if bracketed else "@word"
        elif not self.oniguruma and (found[1] or "=" in name):
            name = re.sub(r"(?i)^(script|sc|general_category|gc)=", "", name)
            self.translate(start, rf"\{'P' if negated else 'p'}{{{name}}}")
        return self._lookup(start, name, negated)

    def word_members(self, bracketed: bool = False) -> str:
        r"""What \w stands for, in the other syntax. The two disagree on eight characters."""
        if not self.oniguruma:
            return r"\w\u200C\u200D"
        return r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}" + ("" if bracketed else "²³¹¼½¾")

    def _translate_class(self, start: int, members: str, negated: bool, bracketed: bool) -> None:
        self.translate(start, f"[^{members}]" if negated else members if bracketed else f"[{members}]")

    def _lookup(self, start: int, name: str, negated: bool) -> Ranges:
        try:
            ranges = unicode.ranges(name)
        except KeyError:
            self.refuse(start, f"{self.source[start : self.at]} is not a known category, script or property")
        self.count_ranges(len(ranges))
        return unicode.complement(ranges) if negated else ranges

    def bracketed_class(self, depth: int, ignore_case: bool = False) -> Ranges:
        """A class such as [^a-z[0-9]&&[^5]], from its opening bracket."""
        self.check_depth(depth)
        start = self.at
        self.at += 1
        negated = self.skip("^")
        operands: list[list[Ranges]] = [[]]
        while not (operands != [[]] and self.skip("]")):
            if self.at == len(self.source):
                self.refuse(start, r"this [ is never closed; a literal one is \[, also within a class")
            if self.skip("&&"):
                operands.append([])
            else:
                operands[-1].append(self._member(depth))
        if not all(operands):
            self.refuse(start, "&& needs a class on either side")
        ranges = unicode.intersection(*(unicode.union(*members) for members in operands))
        if ignore_case:
            self.count_ranges(CASELESS_RANGES)
            if not negated and unicode.intersection(ranges, unicode.ranges("@expanding")):
                self.refuse_expansion(start)
            ranges = unicode.ignoring_case(ranges)
        return unicode.complement(ranges) if negated else ranges

    def refuse_expansion(self, start: int) -> NoReturn:
        cause = "ignoring case may match one letter with two here (ß, ﬁ), which tokenizers 0.23 and 1.0 do differently"
        self.refuse(start, f"{cause}: keep (?i:...) to the letters that need it, or write them as in [sS][sS]")

    def _member(self, depth: int) -> Ranges:
        start = self.at
        if self.sees("[:") and (posix := self.take(_POSIX)):
            self.unportable(start, r"write a class such as \p{L} or [A-Za-z]")
            name = {"punct": "PosixPunct"}.get(posix[2], posix[2])
            self.translate(start, rf"\{'P' if posix[1] else 'p'}{{{name}}}".replace(r"p{PosixPunct}", r"p{P}\p{S}"))
            return self._lookup(start, name, bool(posix[1]))
        if self.sees("["):
            return self.bracketed_class(depth + 1)
        if (named := self.named_class(bracketed=True)) is not None:
            if self._starts_range():
                self.refuse(start, r"a range cannot start with a class; a literal hyphen is \-")
            return named
        first = last = self._class_character()
        if self._starts_range():
            if self.sees("[", "-") or self.named_class(bracketed=True) is not None:
                self.refuse(start, r"this range does not end with a plain character; a literal hyphen is \-")
            last = self._class_character()
        if first > last:
            self.refuse(start, f"the range {self.source[start : self.at]} runs backwards")
        return ((first, last),)

    def _starts_range(self) -> bool:
        return not self.sees("-]", "-&&") and self.skip("-")

    def _class_character(self) -> int:
        if self.sees("--", "~~"):  # operators to tiktoken
            if not self.oniguruma:
                self.refuse(self.at, "-- and ~~ are not supported in a class: write [a-z&&[^x]], or escape them")
            self.translate(self.at, "\\")  # an insertion, since nothing was read
        if self.skip(r"\b"):
            self.translate(self.at - 2, r"\x08")
            return 8
        return ord(self.character())
