"""The files of a token folder while it is written: which are ours, which can be kept, and when they change.

Workers write shards in a hidden work folder. They get their numbers, by renaming, in input order. Until the first one
does, the folder is as the last run left it; from then on it holds no stale shard, and no manifest until the end.

A shard's description is the first of its files to come and the last to go, so that a kill at any moment leaves none of
our files without the proof that it is ours.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bpe_toolkit._runtime.atomic import remove_if_empty, remove_leftovers, write_files
from bpe_toolkit.errors import FormatError, OutputError
from bpe_toolkit.token_files.description import Description
from bpe_toolkit.token_files.token_folder import FORMAT, HELD_OUT, MANIFEST, Manifest, ShardEntry, shard_name
from bpe_toolkit.token_files.writers.shard_writer import PartTask, Receipt

WORK = ".resume"

_SHARD_DESCRIPTION = re.compile(r"\d{5,}\.(npy|bin)\.json")
_WORK_FILE = re.compile(r"[0-9a-f]{32}(\.receipt|-\d+\..+)")


class FolderFiles:
    """Numbers, keeps and removes the files of a token folder while it is written. The caller holds its lock."""

    def __init__(self, folder: Path, blank: Description, tasks: list[PartTask]) -> None:
        self._blank, self._tasks = blank, tasks
        self.work, self._sides = folder / WORK, {False: folder, True: folder / HELD_OUT}
        self._entries: dict[bool, list[ShardEntry]] = {False: [], True: []}  # of the shards that have their numbers
        # The shards that earlier runs numbered, and that this run has not confirmed.
        self._old = {path: found for side in self._sides.values() for path, found in _our_shards(side).items()}
        self._unclaimed: dict[ShardEntry, list[Path]] = defaultdict(list)
        for path in sorted(self._old, reverse=True):
            self._unclaimed[ShardEntry.of(self._old[path])].append(path)
        self._kept: dict[Path, Path] = {}  # from a shard's path in the work folder to where it lies instead
        self._is_cleared = False

    def check_room(self) -> None:
        """Refuse, before any work, to replace a file that is not ours."""
        ours = {file for path, description in self._old.items() for file in description.files(path)}
        for held_out in {task.held_out > 0 for task in self._tasks} | {False}:
            side = self._sides[held_out]
            if os.path.lexists(side) and not side.is_dir():
                raise _in_the_way(side)
            if os.path.lexists(side / MANIFEST) and not _is_our_manifest(side / MANIFEST):
                raise _in_the_way(side / MANIFEST)
            for number in range(len(self._tasks)):
                _check_free(set(self._blank.files(side / shard_name(number, self._blank))) - ours)

    def find(self, task: PartTask) -> tuple[Receipt, list[Path]] | None:
        """If an earlier run finished the task: its receipt, and where its shards should be."""
        try:
            receipt = Receipt.read(task.receipt_path(self.work))
        except FormatError:
            return None
        paths = [task.shard_path(self.work, index, self._blank) for index in range(len(receipt.shards))]
        for index, (entry, _) in enumerate(receipt.shards):
            if not paths[index].exists() and self._unclaimed[entry]:
                paths[index] = self._unclaimed[entry].pop()
        return receipt, paths

    def keep(self, task: PartTask, paths: list[Path]) -> None:
        """Use these shards, which `find` gave, for the task."""
        for index, path in enumerate(paths):
            if path in self._old:
                self._kept[task.shard_path(self.work, index, self._blank)] = path

    def number(self, task: PartTask, receipt: Receipt) -> None:
        """Give a finished task's shards the next numbers."""
        for index, (entry, held_out) in enumerate(receipt.shards):
            source = task.shard_path(self.work, index, self._blank)
            target = self._sides[held_out] / shard_name(len(self._entries[held_out]), self._blank)
            self._entries[held_out].append(entry)
            if self._kept.get(source) == target:
                del self._kept[source], self._old[target]
                continue
            self._clear()
            description = Description.read(source)
            _check_free(description.files(target))
            target.parent.mkdir(exist_ok=True)
            for old, new in zip(description.files(source), description.files(target), strict=True):
                old.replace(new)

    def finish(self, notes: list[str]) -> None:
        """Write the manifests, the main one last, and empty the work folder of all but the receipts."""
        has_held_out = any(task.held_out for task in self._tasks)
        manifests = {}
        for held_out in (True, False) if has_held_out else (False,):
            description = replace(self._blank, notes=notes)
            manifest = Manifest.of(description, self._entries[held_out], has_held_out and not held_out)
            manifests[self._sides[held_out] / MANIFEST] = manifest.to_json()
        if self._old or any(not path.is_file() or path.read_bytes() != data for path, data in manifests.items()):
            self._clear()
            write_files(manifests)
        receipts = {task.receipt_path(self.work).name for task in self._tasks}
        _remove_work_files(self.work, spared=receipts)
        remove_leftovers(self.work)

    def _clear(self) -> None:
        """Before the first change: remove the manifests and what is stale, and take the numbers off the rest."""
        if self._is_cleared:
            return
        self._is_cleared = True
        for side in self._sides.values():
            if _is_our_manifest(side / MANIFEST):
                (side / MANIFEST).unlink()
        kept = {path: in_work for in_work, path in self._kept.items()}
        for path, description in self._old.items():
            for index, file in reversed(list(enumerate(description.files(path)))):
                if path in kept:
                    file.replace(description.files(kept[path])[index])
                else:
                    file.unlink(missing_ok=True)
        self._old, self._kept = {}, {}
        _remove_work_files(self.work, spared={task.key for task in self._tasks})
        remove_if_empty(self._sides[True])


def _our_shards(folder: Path) -> dict[Path, Description]:
    """The shards that a manifest lists or that describe themselves as such."""
    shards = {}
    with suppress(FormatError):
        listed = Manifest.read(folder)
        names = (shard_name(number, listed.description) for number in range(len(listed.shards)))
        shards = {folder / name: replace(listed.description, headers_crc32=0) for name in names}
    for file in folder.iterdir() if folder.is_dir() else ():
        if _SHARD_DESCRIPTION.fullmatch(file.name):
            with suppress(FormatError):
                if (description := Description.read(file.with_suffix(""))).shard:
                    shards[file.with_suffix("")] = description
    return shards


def _is_our_manifest(path: Path) -> bool:
    """Whether it begins as ours do, though it may be cut short."""
    if not path.is_file():
        return False
    opening = f'{{\n  "format": "{FORMAT}"'.encode()
    with path.open("rb") as file:
        start = file.read(1 << 10)
    return FORMAT.encode() in start or opening.startswith(start)


def _remove_work_files(work: Path, spared: Collection[str]) -> None:
    """Remove our files from the work folder, but for those whose name, or whose task's key, is spared."""
    for file in work.iterdir():
        if _WORK_FILE.fullmatch(file.name) and file.name not in spared and file.name[:32] not in spared:
            file.unlink(missing_ok=True)


def _check_free(paths: Iterable[Path]) -> None:
    for path in sorted(paths):
        if os.path.lexists(path):
            raise _in_the_way(path)


def _in_the_way(path: Path) -> OutputError:
    return OutputError(
        f"{path}: was not written by `bpe encode`, which needs this name; move it or choose another output"
    )
