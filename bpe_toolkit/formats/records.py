"""Where a saved tokenizer and its records are: the id map, and training.json."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.folders import TOKENIZER, TRAINING
from bpe_toolkit.formats.reading import read_json_object

ID_MAP_FORMAT = "bpe_toolkit.ids"

Record = dict[str, Any]


def tokenizer_path(out: PathName) -> Path:
    """The tokenizer.json of a name that is itself one, or a folder."""
    return Path(out) if is_file_name(out) else Path(out, TOKENIZER)


def id_map_path(out: PathName) -> Path:
    """small.json has its id map in small.ids.json, and the folder small in small/tokenizer.ids.json."""
    return tokenizer_path(out).with_suffix(".ids.json")


def stored_id_map(out: PathName) -> Record | None:
    """The id map beside a saved tokenizer, if there is one of ours."""
    stored = _stored(id_map_path(out))
    return stored if stored.get("format") == ID_MAP_FORMAT else None


def stored_training(out: PathName) -> Record | None:
    """The training.json of a folder, if it has one of ours."""
    stored = _stored(Path(out, TRAINING))
    return stored if {"format_version", "version"} <= stored.keys() else None


def _stored(path: Path) -> Record:
    with suppress(FormatError):
        if os.path.isfile(path):  # noqa: PTH113 - Path's may raise
            return read_json_object(path)
    return {}


def is_file_name(out: PathName) -> bool:
    """Whether an output stands for one file, and not for a folder."""
    return os.fspath(out).lower().endswith(".json")
