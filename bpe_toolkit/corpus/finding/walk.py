"""The files of a local folder, in sorted order, without those that git would ignore or that lie outside it."""

import os
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from bpe_toolkit._runtime.atomic import is_temporary
from bpe_toolkit.corpus.finding.folder_filter import FolderFilter, is_note
from bpe_toolkit.corpus.finding.ignore_rules import IgnoreRules
from bpe_toolkit.corpus.opening.sources import Source
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.notices import Notices

# The rules of each .gitignore above a folder, nearest first, each with the path from the root to its own folder.
Ignores = list[tuple[str, IgnoreRules]]


def walk(root: str, options: ReadOptions, notices: Notices, written: set[str]) -> list[Source]:
    """The files to read. What is left out is added to `notices`, except the real paths in `written`, which are ours."""
    walker = _Walker(root, options, notices, written)
    files = dict(walker.files(root, "", []))
    if walker.first_ignored and all(is_note(path.rpartition("/")[2]) for path in files):
        path, rule = walker.first_ignored
        raise CorpusError(f"{root}: nothing to read is left, as git ignores {path} ({rule}); pass --no-ignore")
    if not files:
        notices.add("Folders with no file to read", [root])
    return walker.filter.data_files(files)


class _Walker:
    """One walk down a folder, which remembers where links have led."""

    def __init__(self, root: str, options: ReadOptions, notices: Notices, written: set[str]) -> None:
        self._options, self._notices, self._written = options, notices, written
        self.filter = FolderFilter(root, options, notices)
        self.first_ignored: tuple[str, str] | None = None  # a path, and the rule
        self._root = Path(root).resolve()
        self._trees = [self._root]  # and the folders that links have led to

    def files(self, folder: str, prefix: str, ignores: Ignores) -> Iterator[tuple[str, Source]]:
        """Each file with its path from the root. `prefix` leads from the root to this folder."""
        entries = {entry.name: entry for entry in sorted(os.scandir(folder), key=attrgetter("name"))}
        if not self._options["no_ignore"] and (rules := entries.get(".gitignore")) and rules.is_file():
            ignores = [(prefix, IgnoreRules(rules.path, Path(rules).read_bytes())), *ignores]
        absolute = os.path.realpath(folder) + os.sep
        for name, entry in entries.items():
            if absolute + name in self._written or is_temporary(name):
                continue
            path, is_folder = prefix + name, os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
            reason = self.filter.reason_to_skip(path, is_folder) or self._ignored(entry, path, is_folder, ignores)
            if reason := reason or self._unusable(entry, is_folder):
                self._notices.add(f"Skipped {reason}", [entry.path])
            elif is_folder:
                yield from self.files(entry.path, f"{path}/", ignores)
            else:
                yield path, Source.of_file(entry.path, absolute + name, entry.stat(), found=True)

    def _ignored(self, entry: os.DirEntry[str], path: str, is_folder: bool, ignores: Ignores) -> str | None:
        matches = (rules.last_match(path.removeprefix(prefix), is_folder) for prefix, rules in ignores)
        if (rule := next(filter(None, matches), None)) is None or not rule.ignores:
            return None
        self.first_ignored = self.first_ignored or (entry.path, rule.place)
        return "paths ignored by .gitignore, which --no-ignore reads"

    def _unusable(self, entry: os.DirEntry[str], is_folder: bool) -> str | None:
        if not (is_folder or (os.path.isfile(entry) if entry.is_symlink() else entry.is_file())):  # noqa: PTH113
            return "broken links and special files"
        if not entry.is_symlink():
            return None
        target = Path(entry).resolve()
        if is_folder and any(target.is_relative_to(tree) or tree.is_relative_to(target) for tree in self._trees):
            return "links that loop or repeat a folder"
        if not (self._options["follow_links"] or self._is_visible(target) or _is_cached_blob(Path(entry), target)):
            return "links that leave the folder or lead to hidden paths, which --follow-links reads"
        if is_folder:
            self._trees.append(target)
        return None

    def _is_visible(self, target: Path) -> bool:
        is_inside = target.is_relative_to(self._root)
        return is_inside and not any(part.startswith(".") for part in target.relative_to(self._root).parts)


def _is_cached_blob(link: Path, target: Path) -> bool:
    """In the Hugging Face Hub's cache, each file of CACHE/REPOSITORY/snapshots is a link to a blob of that cache."""
    snapshots = (folder for folder in link.parent.resolve().parents if folder.name == "snapshots")
    stores = (home / "blobs" for folder in snapshots for home in (folder.parent, folder.parent.parent))
    return any(map(target.is_relative_to, stores))
