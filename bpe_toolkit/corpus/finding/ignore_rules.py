"""The lines of a .gitignore, matched as git matches them."""

import os
import re
from codecs import BOM_UTF8
from contextlib import suppress
from typing import NamedTuple

# pathspec lets a pattern match all that lies below a folder too, whereas git asks of each path alone. So every pattern
# and every path gets one more part, which no real name can have, and which also tells folders from files.
_FILE, _FOLDER, _EITHER = "/\0f", "/\0d", "/\0?"
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "cntrl": "\x01-\x1f\x7f",
    "digit": "0-9",
    "graph": "0-~!-.",
    "lower": "a-z",
    "print": "0-~ -.",
    "punct": ":-@!-.[-`{-~",
    "space": " \t\r",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


class IgnoreRule(NamedTuple):
    """A line of a .gitignore, which decides whether a path is ignored."""

    place: str  # the file, the line's number and its text
    ignores: bool  # False after a !


class IgnoreRules:
    """The rules of one .gitignore, as one regex, since a tree has many files."""

    def __init__(self, path: str, content: bytes) -> None:
        from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

        self._rules: list[IgnoreRule] = []
        regexes = []
        lines = content.removeprefix(BOM_UTF8).decode("latin-1").split("\n")  # git matches bytes
        for number, line in reversed(list(enumerate(lines, 1))):
            line = re.sub(r"(?<!\\) +\Z", "", line.removesuffix("\r"))
            if line.lstrip("!").strip("/") and not line.startswith("#"):
                with suppress(ValueError, re.error):  # as in git, a malformed line matches nothing
                    regex, _ = GitIgnoreBasicPattern.pattern_to_regex(_for_one_path(line.removeprefix("!")))
                    regexes.append(f"({re.compile(_within_names(regex or '(?!)')).pattern})")
                    shown = os.fsdecode(line.encode("latin-1"))
                    self._rules.append(IgnoreRule(f"{path}, line {number}: {shown}", not line.startswith("!")))
        self._regex = re.compile("|".join(regexes) or "(?!)", re.DOTALL)

    def last_match(self, path: str, is_folder: bool) -> IgnoreRule | None:
        """The rule that decides for a path, which is relative to the .gitignore's folder."""
        match = self._regex.match(os.fsencode(path).decode("latin-1") + (_FOLDER if is_folder else _FILE))
        return self._rules[(match.lastindex or 0) - 1] if match else None


def _for_one_path(line: str) -> str:
    """A pattern that matches a path with its added part, and nothing below it."""
    pattern = re.sub(r"\[:(\w+):\]", lambda name: _CLASSES.get(name[1], "\0"), line.removesuffix("/"))
    if "/" not in pattern:
        pattern = f"**/{pattern}"
    if pattern.endswith("**") and pattern[-3] == "/":
        pattern += "/*"
    return "/" + pattern.removeprefix("/") + (_FOLDER if line.endswith("/") else _EITHER)


def _within_names(regex: str) -> str:
    """The regex with no class that matches a slash, as pathspec's for [!x] does and git's does not."""
    return re.sub(r"\\.|\[\^/]|(\[\^?]?[^]]*])", lambda part: f"(?!/){part[1]}" if part[1] else part[0], regex)
