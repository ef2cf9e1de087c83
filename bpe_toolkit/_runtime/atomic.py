"""Writing that either succeeds whole or leaves everything as it was."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import OutputError

if sys.platform != "win32":
    import fcntl

_HUB_CACHE = re.compile(r"/(?:models|datasets|spaces)--[^/]+/(?:snapshots|blobs)/")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")  # a Path keeps only one of the two slashes
_TEMPORARY = re.compile(r"\.bpe-[0-9a-f]{16}\.tmp")


def check_writable(path: PathName, name: PathName | None = None) -> None:
    """Raise now the OutputError that writing this file would raise after the work is done. Changes nothing."""
    if url := _URL.match(os.fspath(path)):  # the rest may hold credentials
        raise OutputError(f"{url[0]}/...: the output must be a path on this machine; write it here, and copy it there")
    with _reporting(name or path):
        target = _target(path)
        if any(_HUB_CACHE.search(place.as_posix()) for place in (Path(path).absolute(), target)):
            raise OutputError(f"{path}: is in the Hugging Face cache, whose files are shared; choose another output")
        if target.is_dir() or os.fspath(path).endswith(os.sep):
            raise OutputError(f"{path}: is a folder; give the name of a file")
        if target.is_symlink() or (target.exists() and not target.is_file()):
            raise OutputError(f"{path}: is a device, a pipe or a loop of links; give the name of an ordinary file")
        if target.exists() and not os.access(target, os.W_OK):
            raise OutputError(f"{path}: is read-only; change its permissions or choose another output")
        folder = next(parent for parent in target.parents if os.path.lexists(parent))
        if not folder.is_dir():
            raise OutputError(f"{path}: {folder} is not a folder; choose another output")
        with _temporary_file(folder):
            pass


@contextmanager
def atomic_files(*paths: PathName, tidy: bool = True, name: PathName | None = None) -> Iterator[list[BinaryIO]]:
    """One open file per path. They take their names together, and only if the block ends without an exception.

    Missing folders are made, and removed again on failure. A link is written through; a file keeps its permissions.
    With `tidy`, the temporary files that killed runs left in the same folders are removed first.
    A failure to write is reported under `name`, or else under the first path.
    """
    for path in paths:
        check_writable(path, name)
    targets = [_target(path) for path in paths]
    for folder in {target.parent for target in targets if tidy}:
        remove_leftovers(folder)
    with _reporting(name or paths[0]), ExitStack() as undo:
        files: list[BinaryIO] = []
        for target in targets:
            for folder in reversed(target.parents):
                if not folder.exists():
                    undo.callback(remove_if_empty, folder)
                    folder.mkdir(exist_ok=True)
            files.append(undo.enter_context(_temporary_file(target.parent)))
            if target.exists():
                Path(files[-1].name).chmod(target.stat().st_mode)
        sources = [Path(file.name) for file in files]
        yield files
        for file, target in zip(files, targets, strict=True):
            file.flush()
            if target.exists():  # only then is there something that a power cut could destroy
                os.fsync(file.fileno())
            file.close()
        try:
            _move(sources, targets)
        except KeyboardInterrupt:  # too late to go back, and a mixture of old and new files is worst of all
            _move(sources, targets)
            raise


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all of these files, or none."""
    with atomic_files(*contents) as files:
        for file, data in zip(files, contents.values(), strict=True):
            file.write(data)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs from writing in an existing folder. The lock ends with the process, and leaves no file."""
    with ExitStack() as stack, _reporting(folder):
        if sys.platform != "win32":
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise OutputError(f"{folder}: another run is writing to it; wait for that, or choose another") from None
            except OSError:  # the file system has no locks
                pass
        yield


def is_temporary(name: str) -> bool:
    """Whether this is the name that `atomic_files` gives a file until it is finished."""
    return bool(_TEMPORARY.fullmatch(name))


def remove_leftovers(folder: PathName) -> None:
    """Remove the unfinished files that killed runs left here. A live run holds a lock on each of its own."""
    with suppress(OSError):
        for path in [Path(folder, name) for name in os.listdir(folder) if is_temporary(name)]:  # noqa: PTH208
            with suppress(OSError):
                if sys.platform == "win32":  # where a file that is open cannot be removed
                    path.unlink()
                    continue
                with path.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    path.unlink()


@contextmanager
def _temporary_file(folder: Path) -> Iterator[BinaryIO]:
    """A new file, locked until the block ends, even once it is closed. It is then removed, unless it was renamed."""
    with ExitStack() as stack:
        while True:
            path = folder / f".bpe-{os.urandom(8).hex()}.tmp"
            stack.callback(path.unlink, missing_ok=True)
            file = stack.enter_context(path.open("x+b"))
            if sys.platform != "win32":
                stack.callback(os.close, lock := os.dup(file.fileno()))
                with suppress(OSError):  # on a file system without locks, no run can take it for a leftover either
                    fcntl.flock(lock, fcntl.LOCK_EX)
            if path.exists():  # or another run took it for a leftover, before it was locked
                break
        yield file


def _target(path: PathName) -> Path:
    return Path(os.path.realpath(path))


def _move(sources: list[Path], targets: list[Path]) -> None:
    for source, target in zip(sources, targets, strict=True):
        if source.exists():
            source.replace(target)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _reporting(path: PathName) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise OutputError(f"{path}: cannot write: {cause}; put that right or choose another output") from error
