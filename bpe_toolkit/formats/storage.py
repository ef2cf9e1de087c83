"""Saving a tokenizer as a .json file or a folder, with its records. A user's own files are never replaced.

The code for a config is imported only for a folder, so that a command starts quickly.
"""

import os
from dataclasses import replace
from pathlib import Path

from bpe_toolkit import __version__
from bpe_toolkit._runtime.atomic import check_writable, write_files
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.corpus.outputs import refuse_replacing
from bpe_toolkit.errors import OptionError, OutputError
from bpe_toolkit.formats.chat_templates import templates_in
from bpe_toolkit.formats.folders import (
    CHAT_TEMPLATE,
    CONFIG,
    HUB_PREFIX,
    MORE_CHAT_TEMPLATES,
    TOKENIZER,
    TRAINING,
    LocalFolder,
)
from bpe_toolkit.formats.reading import json_bytes, read_bytes
from bpe_toolkit.formats.records import (
    Record,
    id_map_path,
    is_file_name,
    stored_id_map,
    stored_training,
    tokenizer_path,
)
from bpe_toolkit.formats.roles import role_tokens
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.model import Model
from bpe_toolkit.notices import notify


def check_output(out: PathName, *, with_training: bool = False, with_id_map: bool = False) -> None:
    """Raise now the error that saving a tokenizer here, with these records, would raise after the work is done."""
    if not isinstance(out, str | os.PathLike):
        raise OptionError(f"the output must be a path, not {type(out).__name__}")
    if os.fspath(out) in ("", "-") or os.fspath(out).startswith(HUB_PREFIX):
        raise OutputError(f"cannot save to {os.fspath(out)!r}; give a local folder, or a name that ends in .json")
    check_writable(out if is_file_name(out) else tokenizer_path(out))
    if (suffix := Path(out).suffix.lower()) in (".gguf", ".tiktoken") and not Path(out).is_dir():
        raise OptionError(f"{out}: this saves a folder or a .json file; then use bpe convert --to {suffix[1:]}")
    if with_id_map:
        _check_record(id_map_path(out), stored_id_map(out), "an id map")
    if not is_file_name(out):
        from bpe_toolkit.formats.config.reading import read_config

        check_writable(Path(out, CONFIG))
        read_config(LocalFolder(Path(out)))
        if with_training:
            _check_record(Path(out, TRAINING), stored_training(out), "a record of training")


def _check_record(path: Path, stored: Record | None, kind: str) -> None:
    check_writable(path)
    if stored is None and path.exists():
        raise OutputError(f"{path}: is not {kind} that bpe wrote, and would be replaced; move it, or save elsewhere")


def save_model(model: Model, out: PathName, training: Record | None = None, id_map: Record | None = None) -> None:
    """Write one file if `out` ends in .json, and otherwise a folder that transformers opens."""
    check_output(out, with_training=training is not None, with_id_map=id_map is not None)
    path, data = tokenizer_path(out), dump(model)
    # Records of how the present file came about stay for as long as it does, and no longer.
    is_unchanged = path.exists() and path.stat().st_size == len(data) and read_bytes(path) == data
    files: dict[Path, bytes | None] = {path: data}
    if id_map is not None:
        files[id_map_path(out)] = json_bytes(id_map)
    elif not is_unchanged and stored_id_map(out):
        files[id_map_path(out)] = None
    if is_file_name(out):
        _notify_of_lone_file(model, path)
    else:
        from bpe_toolkit.formats.config.writing import transformers_files

        folder = Path(out)
        files |= transformers_files(model, folder)
        is_stale = not is_unchanged and stored_training(out) is not None
        if training is not None or is_stale or not (folder / TRAINING).exists():
            files[folder / TRAINING] = json_bytes({"format_version": 1, "version": __version__} | (training or {}))
    _refuse_replacing_inputs(list(files), training or {})
    write_files({file: content for file, content in files.items() if content is not None})
    for file in (file for file, content in files.items() if content is None):
        file.unlink()
        notify(f"Removed {file}, which belonged to the tokenizer that was there before.")


def _notify_of_lone_file(model: Model, path: Path) -> None:
    """Tell what a lone tokenizer.json cannot hold, and of a config beside it that no longer fits."""
    kept = role_tokens(replace(model, config={}))
    roles = {role: token for role, token in role_tokens(model).items() if role in ("bos", "eos", "pad")}
    lost = [f"{role} token {brief(token)}" for role, token in roles.items() if kept.get(role) != token]
    if templates_in(model.config):
        lost.append("chat template")
    if lost:
        notify(f"{path}: one file cannot hold the {', '.join(lost)}; save to a folder to keep roles and templates.")
    if path.name == TOKENIZER and (path.parent / CONFIG).exists():
        from bpe_toolkit.formats.config.writing import notify_of_stale_config

        notify_of_stale_config(model, path.parent)


def _refuse_replacing_inputs(files: list[Path], training: Record) -> None:
    """Refuse to replace a file that the tokenizer was learnt from or checked on."""
    sizes = {file.stat().st_size for file in files if file.exists()}  # sizes rule out most of a large corpus at once
    inputs = [entry["path"] for entry in training.get("inputs", ()) if entry.get("size") in sizes]
    refuse_replacing(files, inputs + training.get("options", {}).get("check", []))


def checked_outputs(out: PathName | None, *, with_id_map: bool = False) -> list[PathName]:
    """The files that a job which saves its tokenizer here must not read, once it is known that it can save."""
    if out is None:
        return []
    check_output(out, with_training=True, with_id_map=with_id_map)
    in_folder = () if is_file_name(out) else (CONFIG, TRAINING, CHAT_TEMPLATE, MORE_CHAT_TEMPLATES)
    return [tokenizer_path(out), id_map_path(out), *(Path(out, name) for name in in_folder)]
