"""One parser for two syntaxes: Oniguruma's, which files hold, and that of `regex` and tiktoken, which users write."""

import functools
import re

from bpe_toolkit.text import unicode
from bpe_toolkit.text.pattern.cursor import CASELESS_RANGES, PatternCursor
from bpe_toolkit.text.pattern.tree import (
    Alternation,
    Atomic,
    Backreference,
    Capture,
    CharClass,
    Concat,
    Look,
    Node,
    Repeat,
    character_sets,
    unrolled_length,
)

MAX_UNROLLED_LENGTH = 100_000
MAX_SETS = 1_000  # different characters and classes

_NOT_NEWLINE = CharClass(unicode.complement(unicode.of("\n")))
_TEXT_START = Look(CharClass(unicode.ANY), behind=True, negated=True)
_TEXT_END = Look(CharClass(unicode.ANY), negated=True)
_LINE_START = Look(_NOT_NEWLINE, behind=True, negated=True)
_LINE_END = Look(_NOT_NEWLINE, negated=True)
_SIMPLE_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_COUNTED_REPEAT = r"\{(?=,?[0-9])([0-9]{0,9})(,?)([0-9]{0,9})\}"
_IOTA_SUBSCRIPT = unicode.of("\u0345")  # the one mark that is a case of a letter


class Parser(PatternCursor):
    """Parses a pattern into a tree: "a|b+" gives Alternation((CharClass(a), Repeat(CharClass(b), 1, None)))."""

    def __init__(self, source: str, oniguruma: bool) -> None:
        super().__init__(source, oniguruma)
        self._groups = 0
        self._closed_groups: set[int] = set()
        self._caseless_run = ""  # the latest letters in a row that ignore case, folded
        self.tree = self._alternation(frozenset(), 0)
        if self.at < len(source):
            self.refuse(self.at, r"this ) closes nothing; a literal one is \)")
        if unrolled_length(self.tree) > MAX_UNROLLED_LENGTH:
            self.refuse(0, f"with its repeats written out it is longer than {MAX_UNROLLED_LENGTH:,}")
        self.sets = set(character_sets(self.tree))
        if len(self.sets) > MAX_SETS:
            self.refuse(0, f"it has more than {MAX_SETS:,} different characters and classes")

    def _alternation(self, flags: frozenset[str], depth: int) -> Node:
        self.check_depth(depth)
        start = self.at
        if found := self.take(r"\(\?([a-z-]+)\)"):
            flags = self._flags(start, flags, found[1], "(?{})")
            return self._alternation(flags, depth + 1)
        options = [self._concat(flags, depth)]
        while self.skip("|"):
            self._caseless_run = ""
            options.append(self._concat(flags, depth))
        if len(options) == 1:
            return options[0]
        sets = [option.ranges for option in options if isinstance(option, CharClass)]
        return CharClass(unicode.union(*sets)) if len(sets) == len(options) else Alternation(tuple(options))

    def _concat(self, flags: frozenset[str], depth: int) -> Node:
        items = []
        self._skip_comments(flags)
        while self.at < len(self.source) and not self.sees("|", ")"):
            items.append(self._repeated(flags, depth))
        return items[0] if len(items) == 1 else Concat(tuple(items))

    def _skip_comments(self, flags: frozenset[str]) -> None:
        start = self.at
        blank = r"|[ \t\n\r\f]|#[^\n]*" if "x" in flags else ""
        if (blank or self.sees("(?#")) and self.take(rf"(?:\(\?#(?:\\.|[^\\)])*\){blank})+"):
            self.translate(start, "")

    def _repeated(self, flags: frozenset[str], depth: int) -> Node:
        start = self.at
        anchor = self._anchor(flags)
        node = anchor or self._atom(flags, depth)
        repeats = 0
        while True:
            self._skip_comments(flags)
            mark = self.at
            if not (bounds := self._bounds()):
                return node
            if anchor or _is_anchor(node) or node == Concat(()) or (repeats and not self.oniguruma):
                self.refuse(mark, "an anchor, an empty group or a repeat cannot be repeated")
            if repeats:
                self.edits += [(start, start, "(?:"), (mark, mark, ")")]
            repeats += 1
            self.check_depth(depth + repeats)
            node = self._repeat(Repeat(node, *bounds), start, mark, depth)

    def _bounds(self) -> tuple[int, int | None] | None:
        start = self.at
        if self.sees(*_SIMPLE_REPEATS):
            self.at += 1
            return _SIMPLE_REPEATS[self.source[start]]
        if not (found := self.sees("{") and self.take(_COUNTED_REPEAT)):
            return None
        least = int(found[1] or 0)
        most = int(found[3]) if found[3] else None if found[2] else least
        if (found[3] and not found[2]) or (most is not None and most < least):
            self.refuse(start, f"the repeat {found[0]} is too large or runs backwards")
        if not found[1]:
            self.translate(start, f"{{0,{most}}}")
        return least, most

    def _repeat(self, repeat: Repeat, start: int, mark: int, depth: int) -> Node:
        """Apply the ? or + that may follow a repeat. After braces, Oniguruma reads them as another repeat."""
        written = self.source[mark : self.at]
        if self.sees("?") and written.startswith("{") and "," not in written:
            self.at += 1
            self.unportable(mark, f"write {written} or (?:...{written})?")
            self.at -= 1
            return repeat
        if self.skip("?"):
            return repeat._replace(lazy=True)
        if (self.oniguruma and written.startswith("{")) or not self.skip("+"):
            return repeat
        if written.startswith("{"):
            if depth == 0 and (self.at == len(self.source) or self.sees("|")):  # nothing follows to backtrack for
                self.translate(self.at - 1, "")
            else:
                self.edits.append((start, start, "(?>"))
                self.translate(self.at - 1, ")")
        return Atomic(repeat)

    def _anchor(self, flags: frozenset[str]) -> Node | None:
        start = self.at
        by_line = self.oniguruma or "m" in flags
        if self.skip("$"):
            self.translate(start, r"(?![^\n])" if by_line else r"\z")
            return _LINE_END if by_line else _TEXT_END
        if self.skip("^"):
            if self.oniguruma:  # where no line starts after a last line end
                self.translate(start, r"(?:(?<![^\n])(?!\z))")
                return Concat((_LINE_START, Look(CharClass(unicode.ANY))))
            self.translate(start, r"(?<![^\n])" if by_line else r"\A")
            return _LINE_START if by_line else _TEXT_START
        if self.skip(r"\Z"):
            self.unportable(start, r"write \z")
            self.translate(start, r"(?=\n?\z)")
            return Look(Concat((Repeat(CharClass(unicode.of("\n")), 0, 1), _TEXT_END)))
        if self.skip(r"\b") or self.skip(r"\B"):
            return self._word_edge(start, wanted=self.source[start + 1] == "b")
        return _TEXT_START if self.skip(r"\A") else _TEXT_END if self.skip(r"\z") else None

    def _word_edge(self, start: int, wanted: bool) -> Node:
        word, written = CharClass(unicode.ranges("@word")), f"[{self.word_members()}]"
        self.count_ranges(4 * len(word.ranges))
        first, second = "!=" if wanted else "=!"
        self.translate(start, f"(?:(?<={written})(?{first}{written})|(?<!{written})(?{second}{written}))")
        after_word = Concat((Look(word, behind=True), Look(word, negated=wanted)))
        return Alternation(
            (after_word, Concat((Look(word, behind=True, negated=True), Look(word, negated=not wanted))))
        )

    def _atom(self, flags: frozenset[str], depth: int) -> Node:
        start = self.at
        if self.sees("("):
            return self._group(flags, depth + 1)
        if self._bounds():
            self.refuse(start, f"{self.source[start : self.at]} has nothing to repeat")
        run, self._caseless_run = self._caseless_run, ""
        if self.sees("["):
            return CharClass(self.bracketed_class(depth + 1, "i" in flags))
        if self.skip("."):
            if self.oniguruma and "m" in flags:
                self.translate(start, r"[\s\S]")
                return CharClass(unicode.ANY)
            return _NOT_NEWLINE
        if (named := self.named_class(bracketed=False)) is not None:
            if "i" in flags:
                self._check_caseless_class(start, named)
            return CharClass(named)
        if found := self.sees("\\") and self.take(r"\\([1-9][0-9]?)"):
            if "i" in flags or int(found[1]) not in self._closed_groups or re.search(r"\(\?<\w", self.source):
                self.refuse(start, f"{found[0]} must follow its group, outside (?i) and with no named groups")
            return Backreference(int(found[1]))
        character = self.character()
        if self.source[start] == "{":
            self.translate(start, r"\{")
        if "i" not in flags:
            return CharClass(unicode.of(character))
        self._caseless_run = run[-2:] + character.casefold()
        if self._caseless_run.endswith(_expansions()):
            self.refuse_expansion(start)
        return CharClass(unicode.ignoring_case(unicode.of(character)))

    def _check_caseless_class(self, start: int, ranges: unicode.Ranges) -> None:
        r"""Outside brackets, Oniguruma does not let (?i) change a class such as \p{Lu}; other engines do."""
        self.count_ranges(CASELESS_RANGES)
        inside, outside = (
            unicode.intersection(side, unicode.complement(_IOTA_SUBSCRIPT))
            for side in (ranges, unicode.complement(ranges))
        )
        if unicode.intersection(unicode.ignoring_case(inside), outside):
            self.unportable(start, "move it out of (?i)")

    def _group(self, flags: frozenset[str], depth: int) -> Node:
        start = self.at
        found = self.take(r"\((?:\?(?:(<?[=!]|>)|([a-z-]*):|(<[A-Za-z_]\w*>))|(?![?*]))")
        if not found:
            remedy = "write (?:...), (?i:...), (?>...) or a lookaround; flags such as (?i) go first in their group"
            self.refuse(start, f"a group that starts with {self.source[start : start + 4]} is not supported: {remedy}")
        kind, letters = found[1], found[2]
        if letters:
            flags = self._flags(start, flags, letters, "(?{}:")
        captures = kind is None and letters is None
        self._groups += captures
        number = self._groups
        node = self._alternation(flags, depth)
        if not self.skip(")"):
            self.refuse(start, r"this ( is never closed; a literal one is \(")
        if captures:
            self._closed_groups.add(number)
            return Capture(node)
        if kind is None:
            return node
        return Atomic(node) if kind == ">" else Look(node, behind="<" in kind, negated="!" in kind)

    def _flags(self, start: int, flags: frozenset[str], letters: str, form: str) -> frozenset[str]:
        """Apply flags such as "i-x". Only i means the same in both syntaxes, so the others are translated away."""
        on, _, off = letters.partition("-")
        if not on + off or set(on + off) - set("imx"):
            self.refuse(start, rf"the flags (?{letters}) are not supported, only i, m and x; any character is [\s\S]")
        if self.oniguruma and "m" in on:
            self.unportable(start, r"write [\s\S] for any character")
        case = "-i" if "i" in off else "i" if "i" in on else ""
        self.translate(start, form.format(case).replace("(?)", ""))
        return (flags | set(on)) - set(off)


def _is_anchor(node: Node) -> bool:
    """Oniguruma does not even repeat a choice of which one option is an anchor."""
    return isinstance(node, Look) or (isinstance(node, Alternation) and any(map(_is_anchor, node.items)))


@functools.cache
def _expansions() -> tuple[str, ...]:
    """What single letters fold to where that is several: "ss", "fi" and a hundred more."""
    return tuple(
        chr(point).casefold() for first, last in unicode.ranges("@expanding") for point in range(first, last + 1)
    )
