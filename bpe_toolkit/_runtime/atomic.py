"""Writing that either succeeds whole or leaves everything as it was."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import OutputError


def check_writable(path: PathName) -> None:
    """Raise now the OutputError that writing this file would raise after the work is done. Changes nothing."""
    with _reporting(path):
        target = _target(path)
        if target.is_dir() or os.fspath(path).endswith(os.sep):
            raise OutputError(f"{path}: is a folder; give the name of a file")
        if target.is_symlink() or (target.exists() and not target.is_file()):
            raise OutputError(f"{path}: is a device, a pipe or a loop of links; give the name of an ordinary file")
        if target.exists() and not os.access(target, os.W_OK):
            raise OutputError(f"{path}: is read-only; change its permissions or choose another output")
        folder = next(parent for parent in target.parents if os.path.lexists(parent))
        if not folder.is_dir():
            raise OutputError(f"{path}: {folder} is not a folder; choose another output")
        tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def atomic_files(*paths: PathName) -> Iterator[list[BinaryIO]]:
    """One open file per path. They take their names together, and only if the block ends without an exception.

    Missing folders are made, and removed again on failure. A link is written through; a file keeps its permissions.
    """
    for path in paths:
        check_writable(path)
    targets = [_target(path) for path in paths]
    drafts = [target.with_name(f".bpe-{os.urandom(8).hex()}.tmp") for target in targets]
    with _reporting(paths[0]), ExitStack() as undo:
        files: list[BinaryIO] = []
        for draft, target in zip(drafts, targets, strict=True):
            for folder in reversed(target.parents):
                if not folder.exists():
                    undo.callback(_remove_if_empty, folder)
                    folder.mkdir(exist_ok=True)
            undo.callback(draft.unlink, missing_ok=True)
            files.append(undo.enter_context(draft.open("x+b")))
            if target.exists():
                shutil.copymode(target, draft)
        yield files
        for file, target in zip(files, targets, strict=True):
            file.flush()
            if target.exists():  # only then is there something that a power cut could destroy
                os.fsync(file.fileno())
            file.close()
        try:
            _move(drafts, targets)
        except KeyboardInterrupt:  # too late to go back, and a mixture of old and new files is worst of all
            _move(drafts, targets)
            raise


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all of these files, or none."""
    with atomic_files(*contents) as files:
        for file, data in zip(files, contents.values(), strict=True):
            file.write(data)


def _target(path: PathName) -> Path:
    return Path(os.path.realpath(path))


def _move(drafts: list[Path], targets: list[Path]) -> None:
    for draft, target in zip(drafts, targets, strict=True):
        if draft.exists():
            draft.replace(target)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _reporting(path: PathName) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise OutputError(f"{path}: cannot write: {cause}; put that right or choose another output") from error
