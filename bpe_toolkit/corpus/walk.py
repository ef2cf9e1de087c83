"""Inputs, as a list of files: folders are walked in sorted order, and what git would ignore is left out."""

import logging
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.sources import Source, unreadable
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.notices import Notices

_log = logging.getLogger("bpe_toolkit")
_VERSION_CONTROL = {".git", ".hg", ".svn"}

# Given a path within a folder: True if the globs select it, False if a ! takes it back, None if they say nothing.
Globs = Callable[[str], bool | None]


def find_sources(inputs: Iterable[object], options: ReadOptions, notices: Notices) -> list[Source]:
    sources = []
    for given in inputs:
        if not isinstance(given, str | os.PathLike):
            raise OptionError(f"an input must be a path, not {type(given).__name__}")
        if (path := os.fspath(given)) == "-":
            if sys.stdin is None:
                raise CorpusError("standard input is closed; pipe text into it, or name a file")
            sources.append(Source(path, None))
            continue
        try:
            status = os.stat(path)  # noqa: PTH116 (Path would take "" for ".")
            if stat.S_ISDIR(status.st_mode):
                sources += _Walk(path, options, notices).files(path, "", [])
            elif not os.access(path, os.R_OK):
                raise PermissionError("Permission denied")
            else:
                sources.append(Source(path, status.st_size if stat.S_ISREG(status.st_mode) else None))
        except FileNotFoundError as error:
            raise CorpusError(f"{error.filename}: no such file or folder; check the path") from None
        except OSError as error:
            raise unreadable(error.filename or path, error) from None
    if options["exclude"] and (named := [source.path for source in sources if not source.found]):
        excluded = _globs(_within(".", options["exclude"]))
        if example := next((path for path in named if excluded(os.path.normpath(path))), None):
            _log.warning(f"{example} is read although --exclude matches it, since it is named as an input.")
    return sources


class _Walk:
    def __init__(self, root: str, options: ReadOptions, notices: Notices) -> None:
        self.notices = notices
        self.include = _globs(_within(root, options["include"])) if options["include"] else None
        self.exclude = _globs(_within(root, options["exclude"])) if options["exclude"] else None
        self.trees = [Path(root).resolve()]  # the root, and the folders that links have led to

    def files(self, folder: str, prefix: str, ignores: list[tuple[str, Globs]]) -> Iterator[Source]:
        """`prefix` leads from the root to the folder. `ignores` has each .gitignore above it, nearest first."""
        entries = sorted(os.scandir(folder), key=attrgetter("name"))
        if any(entry.name == ".gitignore" and entry.is_file() for entry in entries):
            lines = Path(folder, ".gitignore").read_text("utf-8-sig", "surrogateescape").splitlines()
            ignores = [(prefix, _ignore_rules(lines)), *ignores]
        for entry in entries:
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
            path = prefix + entry.name + "/" * is_folder
            if reason := self._reason_to_skip(entry, path, is_folder, ignores):
                self.notices.add(f"Skipped {reason}", [entry.path])
            elif is_folder:
                yield from self.files(entry.path, path, ignores)
            else:
                yield Source(entry.path, entry.stat().st_size, found=True)

    def _reason_to_skip(
        self, entry: os.DirEntry[str], path: str, is_folder: bool, ignores: list[tuple[str, Globs]]
    ) -> str | None:
        if entry.name in _VERSION_CONTROL:
            return "version control folders"
        if entry.name.startswith("._") and not is_folder:
            return "macOS resource files (._*)"
        for prefix, globs in ignores:
            if (ignored := globs(path[len(prefix) :])) is not None:
                if ignored:
                    return "paths ignored by .gitignore"
                break
        if self.exclude and self.exclude(path):
            return "paths matching --exclude"
        if not is_folder:
            if self.include and not self.include(path):
                return "files not matching --include"
            is_file = os.path.isfile(entry) if entry.is_symlink() else entry.is_file()  # noqa: PTH113
            return None if is_file else "broken links and special files"
        if entry.is_symlink():
            target = Path(entry).resolve()
            if any(target.is_relative_to(tree) or tree.is_relative_to(target) for tree in self.trees):
                return "links that loop or repeat a folder"
            self.trees.append(target)
        return None


def _within(root: str, globs: Iterable[str]) -> Iterator[str]:
    """The globs; and those that a shell has completed, as to ./a.txt or ROOT/a.txt, also as paths in the root."""
    leads = "|".join(re.escape(Path(lead).as_posix()) for lead in (root, os.path.relpath(root), Path(root).resolve()))
    for glob in globs:
        yield glob
        if match := re.fullmatch(rf"(!?)(?:(?:\./)?(?:{leads})|\.)(/.+)", glob):
            yield match[1] + match[2]


def _globs(lines: Iterable[str]) -> Globs:
    """These select a folder with all that is in it."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines).match_file
    except (ValueError, re.error) as error:
        raise OptionError(f"{error}; write --include and --exclude as lines of a .gitignore") from None


def _ignore_rules(lines: list[str]) -> Globs:
    """All the lines as one regex, since a tree has many files. The last line that matches decides."""
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in reversed(lines):
        with suppress(ValueError, re.error):  # as in git, a malformed line matches nothing
            patterns += [pattern for pattern in GitIgnoreSpec.from_lines([line]).patterns if pattern.regex]
    regex = re.compile("|".join(f"({_path_alone(pattern.regex.pattern)})" for pattern in patterns) or "(?!)")
    return lambda path: patterns[(match.lastindex or 0) - 1].include if (match := regex.match(path)) else None


def _path_alone(regex: str) -> str:
    """pathspec matches all that is below a folder too, but in git a nearer rule can bring the folder back."""
    regex = regex if regex.startswith("^") else ".*" + regex
    return regex + "." if regex.endswith("/") else regex.replace("(?P<ps_d>/)", "/$")
