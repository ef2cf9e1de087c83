"""Which files of a folder are left out for their names: hidden ones, excluded ones, and a data set's notes."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from bpe_toolkit.corpus.opening.sources import Source, peek
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.reading.detection import FORMATS_WITH_FIELD, WITHOUT_FIELD, format_by_name
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.notices import Notices

_VERSION_CONTROL = {".git", ".hg", ".svn"}
_NOTES = re.compile(
    r"(?:readme|licen[cs]e|copying|notice|citation)(?:[-_.][\w-]+)?(?:\.(?:md|txt|rst|cff|html?))?"
    r"|(?:md5|sha\d+)sums?(?:\.txt)?|dataset_(?:infos?|dict)\.json",
    re.IGNORECASE,
)


class FolderFilter:
    """Decides by name which files of a folder, local or remote, are read. Paths are relative to it."""

    def __init__(self, root: str, options: ReadOptions, notices: Notices) -> None:
        self._options, self._notices = options, notices
        self._include = globs(root, options["include"]) if options["include"] else None
        self._exclude = globs(root, options["exclude"]) if options["exclude"] else None
        self._included_names = [part for glob in options["include"] for part in glob.split("/")]

    def reason_to_skip(self, path: str, is_folder: bool) -> str | None:
        """Why to leave out this path, given that the folders above it are read."""
        name = path.rpartition("/")[2]
        if name in _VERSION_CONTROL:
            return "version control folders"
        if name.startswith(".") and not self._is_named(name):
            return "hidden paths, which --include can name"
        if self._exclude and self._exclude(f"{path}/" if is_folder else path):
            return "paths matching --exclude"
        if self._include and not is_folder and not self._include(path):
            return "files not matching --include"
        return None

    def data_files(self, files: dict[str, Source]) -> list[Source]:
        """The files; but if most of their bytes are records, not a README, a licence or a writer's own `_` paths."""
        files = self._without_saved_state(files)
        half, by_suffixes = _size(files.values()) / 2, defaultdict(list)
        for source in files.values():
            by_suffixes[source.suffixes].append(source)
        records, tables = [], []
        for (suffix, _), group in by_suffixes.items():
            if self._holds_records(group[0]):
                records += group
            elif suffix in FORMATS_WITH_FIELD and not self._options["format"]:
                tables += group
        if _size(tables) > half:
            self._notices.add(WITHOUT_FIELD, (source.name for source in tables), len(tables))
        if _size(records) <= half:
            return list(files.values())
        notes = {path for path, source in files.items() if self._is_not_data(path, source)}
        names = (source.name for path, source in files.items() if path in notes)
        self._notices.add("Skipped a data set's notes and paths that start with _", names, len(notes))
        return [source for path, source in files.items() if path not in notes]

    def _without_saved_state(self, files: dict[str, Source]) -> dict[str, Source]:
        """Of each folder that `datasets` saved, only the files that its state.json lists. The others are caches."""
        files = dict(files)
        for state in [path for path in files if path.rpartition("/")[2] == "state.json"]:
            folder = state.removesuffix("state.json")
            if f"{folder}dataset_info.json" not in files or (names := _listed_files(files[state])) is None:
                continue
            rows = {folder + name for name in names}
            if missing := [path for path in sorted(rows - files.keys()) if not self.reason_to_skip(path, False)]:
                raise CorpusError(f"{files[state].name}: lists {missing[0]}, which cannot be read; copy it again")
            own = [path for path in files if path.rpartition("/")[0] == folder[:-1] and path not in rows]
            self._notices.add("Skipped the other files of saved data sets", (files[it].name for it in own), len(own))
            for path in own:
                del files[path]
        return files

    def _is_not_data(self, path: str, source: Source) -> bool:
        parts = path.split("/")
        if is_note(parts[-1]) and (parts[-1].startswith("dataset_") or not self._holds_records(source)):
            return not self._is_named(parts[-1])
        return any(part.startswith("_") and not self._is_named(part) for part in parts)

    def _holds_records(self, source: Source) -> bool:
        return format_by_name(source, self._options) not in (None, "text")

    def _is_named(self, name: str) -> bool:
        """Whether --include matches this name with its first character written out, as a shell requires of a dot."""
        return any(part[:1] == name[:1] and fnmatchcase(name, part) for part in self._included_names)


def is_note(name: str) -> bool:
    """Whether this is the name of a README, a licence or the like."""
    return bool(_NOTES.fullmatch(name))


def globs(root: str, lines: Iterable[str]) -> Callable[[str], bool]:
    """Whether these lines, as in a .gitignore, select a path. They select a folder with all that is in it."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(_within(root, lines)).match_file
    except (ValueError, re.error) as error:
        raise OptionError(f"{error}; write --include and --exclude as lines of a .gitignore") from None


def _within(root: str, lines: Iterable[str]) -> Iterator[str]:
    """The globs; and those that a shell has completed, as to ./a.txt or ROOT/a.txt, also as paths in the root."""
    leads = "|".join(re.escape(Path(lead).as_posix()) for lead in (root, os.path.relpath(root), Path(root).resolve()))
    for glob in lines:
        yield glob
        if match := re.fullmatch(rf"(!?)(?:(?:\./)?(?:{leads})|\.)(/.+)", glob):
            yield match[1] + match[2]


def _listed_files(state: Source) -> list[str] | None:
    import json

    try:
        return [str(file["filename"]) for file in json.loads(peek(state, None))["_data_files"]]
    except (ValueError, LookupError, TypeError):  # another program's state.json
        return None


def _size(sources: Iterable[Source]) -> int:
    return sum(source.size or 0 for source in sources)
