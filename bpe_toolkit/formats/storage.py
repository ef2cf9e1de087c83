"""Where tokenizers live: a .json file, a folder, or a repository of the Hugging Face Hub."""

import json
import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bpe_toolkit import __version__
from bpe_toolkit._runtime.atomic import check_writable, write_files
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import FormatError, OutputError, import_extra
from bpe_toolkit.formats.reading import Finder, read_bytes
from bpe_toolkit.formats.tokenizer_json import dump, parse
from bpe_toolkit.formats.transformers_config import CONFIG, config_for, gather_config, read_config
from bpe_toolkit.model import Model

HUB_PREFIX = "hf:"
TOKENIZER = "tokenizer.json"
TRAINING = "training.json"


def load_model(source: PathName) -> Model:
    """The tokenizer in a tokenizer.json, in a folder that holds one, or at hf:OWNER/NAME."""
    name = os.fspath(source)
    find = finder(name)
    if name.endswith(".tiktoken") and find is None:
        raise FormatError(f"{name}: is a rank file; make a {TOKENIZER} of it with `bpe convert`")
    if find is None:
        return parse(read_bytes(Path(name)), name)
    path = find(TOKENIZER)
    if path is None:
        raise FormatError(f"{name}: has no {TOKENIZER}; `bpe convert` makes one from other formats")
    model = parse(read_bytes(path), f"{name.rstrip('/')}/{TOKENIZER}")
    return replace(model, config=model.config | gather_config(find))


def finder(source: str) -> Finder | None:
    """What finds the files of a folder or of hf:OWNER/NAME. None if the source is itself a file."""
    if source.startswith(HUB_PREFIX):
        return partial(_download, source.removeprefix(HUB_PREFIX))
    if not os.path.lexists(source):
        raise FormatError(f"{source}: no such file or folder; check the path, or write hf:OWNER/NAME for the Hub")
    return partial(_find_in, Path(source)) if os.path.isdir(source) else None  # noqa: PTH112 - Path's may raise


def _find_in(folder: Path, file: str) -> Path | None:
    return folder / file if os.path.lexists(folder / file) else None


def _download(repository: str, file: str) -> Path | None:
    hub = import_extra("huggingface_hub", "hub")
    try:
        return Path(hub.hf_hub_download(repository, file))
    except Exception as error:  # its errors, and those of the HTTP clients of its versions, share no other root
        is_offline = isinstance(error, hub.errors.LocalEntryNotFoundError)
        if isinstance(error, hub.errors.EntryNotFoundError) and not (is_offline and file == TOKENIZER):
            return None
        cause = str(error).strip().partition("\n")[0]
        raise FormatError(
            f"{HUB_PREFIX}{repository}: cannot download {file} ({cause}); "
            "check the name and the connection, and run `hf auth login` if it is gated or private"
        ) from error


def check_output(out: PathName) -> None:
    """Raise now the OutputError that saving a tokenizer here would raise after the work is done."""
    if not os.fspath(out) or os.fspath(out).startswith(HUB_PREFIX):
        raise OutputError(f"cannot save to {os.fspath(out)!r}; give a local folder, or a name that ends in .json")
    if _is_file_name(out):
        check_writable(out)
        return
    for name in (TOKENIZER, CONFIG, TRAINING):
        check_writable(Path(out, name))
    if Path(out, CONFIG).exists():
        read_config(Path(out, CONFIG))


def save_model(
    model: Model, out: PathName, training: dict[str, Any] | None = None, id_map: dict[Any, Any] | None = None
) -> None:
    """Write one file if `out` ends in .json, and otherwise a folder that transformers opens."""
    check_output(out)
    path, data = tokenizer_path(out), dump(model)
    # Records of how the present file came about stay for as long as it does, and no longer.
    is_unchanged = path.exists() and path.stat().st_size == len(data) and read_bytes(path) == data
    files = {path: data}
    if id_map is not None:
        files[id_map_path(out)] = json_bytes(id_map)
    if not _is_file_name(out):
        files[Path(out, CONFIG)] = json_bytes(config_for(model, Path(out)))
        if training is not None or not (is_unchanged and Path(out, TRAINING).exists()):
            files[Path(out, TRAINING)] = json_bytes({"format_version": 1, "version": __version__} | (training or {}))
    write_files(files)
    if id_map is None and not is_unchanged and id_map_path(out).is_file():
        id_map_path(out).unlink()


def tokenizer_path(out: PathName) -> Path:
    return Path(out) if _is_file_name(out) else Path(out, TOKENIZER)


def id_map_path(out: PathName) -> Path:
    """small.json has its id map in small.ids.json, and the folder small in small/tokenizer.ids.json."""
    return tokenizer_path(out).with_suffix(".ids.json")


def _is_file_name(out: PathName) -> bool:
    return os.fspath(out).lower().endswith(".json")


def json_bytes(value: Any) -> bytes:
    """Readable JSON. A path becomes a string, and a surrogate from an undecodable file name becomes an escape."""
    return json.dumps(value, indent=2, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"
