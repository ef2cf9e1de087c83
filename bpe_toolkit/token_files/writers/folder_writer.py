"""Writing a token folder, so that a run can resume.

1. The inputs are divided into *parts*, and each gets a task, whose key is a hash of all that its ids depend on.
2. A task is skipped if an earlier run left a Receipt under that key, and the shards that it lists are intact.
3. Workers do the other tasks. A part gives one shard, or several if it is large or some of it is held out.
4. The shards get their numbers in input order, and the manifest is written last.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile

from bpe_toolkit import __version__
from bpe_toolkit._runtime.atomic import check_writable, locked, remove_if_empty, remove_leftovers
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import large_block_size, map_shards
from bpe_toolkit.errors import FormatError, OutputError
from bpe_toolkit.notices import Notices, logger
from bpe_toolkit.token_files.description import Description
from bpe_toolkit.token_files.token_file import open_token_file
from bpe_toolkit.token_files.token_folder import MANIFEST, ShardEntry, TokenFolder
from bpe_toolkit.token_files.writers.encoded_blocks import TEXT_PER_COMPRESSED_BYTE, BlockEncoder
from bpe_toolkit.token_files.writers.folder_files import WORK, FolderFiles
from bpe_toolkit.token_files.writers.in_order import LABEL
from bpe_toolkit.token_files.writers.input_corpora import InputCorpus
from bpe_toolkit.token_files.writers.shard_writer import PartTask, Receipt, ShardWriter

_OVERSIZE = 1.5  # shards' worth, from which a part that the plan could not cut is cut as it is read


def write_folder(
    folder: Path, inputs: Sequence[InputCorpus], encoder: BlockEncoder, blank: Description, size: int, workers: Workers
) -> TokenFolder:
    """Encode the inputs to shards from about `size` stored bytes each."""
    blank = replace(blank, shard=True)
    plans = [_plan(it, size, repr((__version__, blank, encoder.settings))) for it in inputs]
    parts = _with_distinct_keys([part for plan in plans for part in plan])
    with _work_folder(folder) as work:
        files = FolderFiles(folder, blank, list(parts))
        files.check_room()
        _check_shared(folder, work, workers)
        receipts = _finished(files, list(parts), workers)
        to_do = [task for task in parts if task not in receipts]
        if receipts:
            logger.info(f"Resuming: {len(receipts):,} of {len(parts):,} parts of the input are already encoded")

        corpora = [parts[task] for task in to_do]
        job = ShardWriter(encoder, blank, work, folder, to_do, large_block_size(corpora, workers))
        with closing(map_shards(job, corpora, workers, LABEL)) as results:
            for task in parts:
                if task not in receipts:
                    receipts[task] = next(results)
                files.number(task, receipts[task])

        notes, tasks = [], iter(parts)
        for (corpus, _), plan in zip(inputs, plans, strict=True):
            notices = Notices()
            notices.update(*(receipts[next(tasks)].notices for _ in plan))
            notes += encoder.finish(corpus, notices)
        files.finish(notes)
    return TokenFolder(folder)


def _plan(source: InputCorpus, size: int, settings: str) -> list[tuple[PartTask, Corpus]]:
    """A task for each part of a corpus."""
    seed = source.corpus.options["seed"] if 0 < source.held_out < 1 else 0
    plan = []
    for part in source.corpus.shards(size):
        identity = part.identity
        task = PartTask("", float(source.held_out), seed, _text_per_shard(part, size), identity is not None)
        plan.append((task._replace(key=_key(settings, task, identity)), part))
    return plan


def _text_per_shard(part: Corpus, size: int) -> int | None:
    if part.stored_size is None or part.options["sample"] is not None:
        return size
    if part.stored_size < _OVERSIZE * size:
        return None
    return size * TEXT_PER_COMPRESSED_BYTE if part.size is None else size


def _with_distinct_keys(plan: list[tuple[PartTask, Corpus]]) -> dict[PartTask, Corpus]:
    """An input may be given twice, but two workers must not write one file."""
    seen: Counter[str] = Counter()
    parts = {}
    for task, part in plan:
        parts[task._replace(key=_key(task.key, seen[task.key]))] = part
        seen[task.key] += 1
    return parts


def _key(*values: object) -> str:
    return sha256(ascii(values).encode()).hexdigest()[:32]


@contextmanager
def _work_folder(folder: Path) -> Iterator[Path]:
    """Make the folders and lock them. If the run fails with nothing finished, those that it made are removed."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise OutputError(f"{folder}: is not a folder; choose another output, or a name that ends in .npy or .bin")
    check_writable(folder / MANIFEST)
    work = folder.resolve() / WORK
    with ExitStack() as stack:
        for missing in reversed([path for path in (work, *work.parents) if not path.exists()]):
            stack.callback(remove_if_empty, missing)
        folder.resolve().mkdir(parents=True, exist_ok=True)
        with locked(folder):
            work.mkdir(exist_ok=True)
            remove_leftovers(work)
            yield work


def _check_shared(folder: Path, work: Path, workers: Workers) -> None:
    with NamedTemporaryFile(dir=work) as probe:
        if not workers.can_see([probe.name]):
            raise OutputError(
                f"{folder}: the workers cannot see this folder; "
                "put it on storage that they share, at the same path, or write one .npy or .bin"
            )


def _finished(files: FolderFiles, tasks: list[PartTask], workers: Workers) -> dict[PartTask, Receipt]:
    """The tasks that earlier runs finished, and whose shards are still intact."""
    found = {task: finding for task in tasks if (finding := files.find(task))}
    shards = [
        [(path.absolute(), entry) for path, (entry, _) in zip(paths, receipt.shards, strict=True)]
        for receipt, paths in found.values()
    ]
    receipts = {}
    with workers.progress_bar("Checking", len(found), " parts") as advance:
        for (task, (receipt, paths)), is_intact in zip(found.items(), workers.map(_are_intact, shards), strict=True):
            advance(1)
            if is_intact:
                files.keep(task, paths)
                receipts[task] = receipt
    return receipts


def _are_intact(shards: list[tuple[Path, ShardEntry]]) -> bool:
    try:
        for path, entry in shards:
            shard = open_token_file(path)
            if ShardEntry.of(shard.description) != entry:
                return False
            shard.verify()
    except FormatError:
        return False
    return True
