"""What an experiment has finished, so that a rerun can skip it. Everything is known by its content, not its date."""

import hashlib
import json
from pathlib import Path
from typing import Any

from bpe_toolkit import __version__
from bpe_toolkit._runtime.atomic import write_files
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit._runtime.pool import ordered_map
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.opening.sources import Source, stored_bytes, unreadable

FILE = "finished.json"

_HEADER = {"format_version": 1, "version": __version__}


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, default=repr, sort_keys=True).encode()).hexdigest()


def file_digest(path: PathName) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise unreadable(str(path), error) from None


def corpus_digest(corpus: Corpus, threads: int) -> str:
    """Of its files' names, without their folders, and their bytes."""
    return digest(list(ordered_map(_source_digest, corpus.sources, threads)))


def _source_digest(source: Source) -> tuple[str, str]:
    content = hashlib.sha256()
    for part in stored_bytes(source):
        content.update(part)
    return Path(source.name).name, content.hexdigest()


class ResultCache:
    """Stores results by the digest of all they depend on. If damaged, or from another release, it reads as empty."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._entries: dict[str, Any] = {}
        self._wanted: set[str] = set()
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["sha256"] == digest(_HEADER, stored["entries"]):
                self._entries = stored["entries"]
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            pass

    def get(self, key: str) -> Any:
        self._wanted.add(key)
        return self._entries.get(key)

    def put(self, key: str, value: Any) -> None:
        self._wanted.add(key)
        self._entries[key] = value

    def save(self, forget_the_rest: bool = False) -> None:
        entries = {key: value for key, value in self._entries.items() if key in self._wanted or not forget_the_rest}
        stored = _HEADER | {"sha256": digest(_HEADER, entries), "entries": entries}
        write_files({self._path: json.dumps(stored).encode()})
