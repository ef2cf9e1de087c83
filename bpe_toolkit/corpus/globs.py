"""Globs among the inputs, expanded as a shell would."""

import os
from collections.abc import Iterable
from pathlib import Path

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.corpus.urls import is_url


def has_wildcards(path: str) -> bool:
    return any(character in path for character in "*?[")


def expand_globs(paths: Iterable[PathName]) -> list[PathName]:
    """The paths, with each local glob replaced by its matches, as a shell would. A name that exists is no glob."""
    expanded: list[PathName] = []
    for path in paths:
        name = os.fspath(path) if isinstance(path, str | os.PathLike) else ""
        is_glob = has_wildcards(name) and not is_url(path) and not os.path.lexists(name)
        matches = _matches(name) if is_glob else []
        expanded += sorted(matches, key=lambda match: Path(match).parts) or [path]
    return expanded


def _matches(pattern: str) -> list[str]:
    import glob

    matches = glob.glob(pattern, recursive=True)  # noqa: PTH207 (Path.glob takes hidden files)
    return list(filter(os.path.isfile, matches)) if "**" in pattern else matches  # ** takes a folder and its files too
