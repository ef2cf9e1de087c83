"""Inputs as a list of files: paths, folders, globs, URLs and standard input."""

import os
import stat
import sys
from collections.abc import Iterable
from pathlib import PurePosixPath

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.corpus.globs import has_wildcards
from bpe_toolkit.corpus.opening.sources import Source, unreadable
from bpe_toolkit.corpus.outputs import refuse_replacing
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.urls import is_url
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.notices import Notices, notify


def find_sources(
    inputs: Iterable[PathName], options: ReadOptions, notices: Notices, outputs: Iterable[PathName] = ()
) -> list[Source]:
    """The files that the inputs stand for, in order. What is left out of folders is added to `notices`.

    `outputs` are the files and folders that the caller will write. In a folder they are passed over, and as an input
    they are refused.
    """
    sources, existing = [], [out for out in outputs if os.path.exists(out)]  # noqa: PTH110
    written = set(map(os.path.realpath, existing))
    for given in inputs:
        if not isinstance(given, str | os.PathLike):
            raise OptionError(f"an input must be a path, not {type(given).__name__}")
        if is_url(given):
            sources += _remote(os.fspath(given), options, notices)
        else:
            refuse_replacing(existing, [given] if existing else [])
            sources += _local(os.fspath(given), options, notices, written)
    if options["exclude"] and (named := [source.path for source in sources if not source.found]):
        from bpe_toolkit.corpus.finding.folder_filter import globs

        is_excluded = globs(".", options["exclude"])
        if example := next((path for path in named if is_excluded(os.path.normpath(path))), None):
            notify(f"{example} is read although --exclude matches it, since it is named as an input.")
    return sources


def _local(path: str, options: ReadOptions, notices: Notices, written: set[str]) -> list[Source]:
    if path == "-":
        if sys.stdin is None:
            raise CorpusError("standard input is closed; pipe text into it, or name a file")
        return [Source(path, None)]
    try:
        status = os.stat(path)  # noqa: PTH116 (Path would take "" for ".")
        if stat.S_ISDIR(status.st_mode):
            from bpe_toolkit.corpus.finding.walk import walk

            return walk(path, options, notices, written)
        if not os.access(path, os.R_OK):
            raise PermissionError("Permission denied")
        return [Source.of_file(path, os.path.abspath(path), status, found=False)]  # noqa: PTH100
    except FileNotFoundError as error:
        problem = "no file matches this glob" if has_wildcards(path) else "no such file or folder"
        raise CorpusError(f"{error.filename}: {problem}; check the path") from None
    except OSError as error:
        raise unreadable(error.filename or path, error) from None


def _remote(url: str, options: ReadOptions, notices: Notices) -> list[Source]:
    from bpe_toolkit.corpus.finding.folder_filter import FolderFilter
    from bpe_toolkit.corpus.opening.remote import list_url

    listed = list_url(url)
    sources = [Source(it.name, it.size, it.within is not None, location=it.file, date=it.version) for it in listed]
    if listed[0].within is None:
        return sources
    files = {str(it.within): source for it, source in zip(listed, sources, strict=True)}
    folder, kept = FolderFilter(".", options, notices), {}
    for path, source in files.items():
        reasons = (folder.reason_to_skip(str(above), True) for above in reversed(PurePosixPath(path).parents[:-1]))
        if reason := next(filter(None, reasons), None) or folder.reason_to_skip(path, False):
            notices.add(f"Skipped {reason}", [source.name])
        else:
            kept[path] = source
    return folder.data_files(kept)
