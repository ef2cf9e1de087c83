"""A worker's job in writing a folder: read one part of the corpus, write its shards, and leave a receipt."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Int64s
from bpe_toolkit._runtime.atomic import atomic_files
from bpe_toolkit.corpus.mapping import ShardReader
from bpe_toolkit.notices import Notices
from bpe_toolkit.token_files.description import Description, checksummed_json, read_checksummed
from bpe_toolkit.token_files.layouts import suffix_of
from bpe_toolkit.token_files.token_folder import ShardEntry
from bpe_toolkit.token_files.writers.encoded_blocks import BlockEncoder, EncodedBlock
from bpe_toolkit.token_files.writers.file_writer import TokenWriter, writing_token_file
from bpe_toolkit.token_files.writers.held_out import with_hashes, with_sides

_FORMAT, _VERSION = "bpe_toolkit receipt", 1


class PartTask(NamedTuple):
    """The task of encoding one part of a corpus to the shards of a token folder."""

    key: str  # a hash of all that its shards depend on, which names its files in the work folder
    held_out: float  # the share of its documents
    seed: int
    text_per_shard: int | None  # in bytes, if it is cut as it is read
    is_repeatable: bool  # a later run can tell whether it has the same input, as it cannot of a pipe

    def receipt_path(self, work: Path) -> Path:
        return work / f"{self.key}.receipt"

    def shard_path(self, work: Path, index: int, description: Description) -> Path:
        """Where one of its shards waits for a number."""
        return work / f"{self.key}-{index}{suffix_of(description.layout)}"


class Receipt(NamedTuple):
    """The saved record of a finished task, by which a later run skips it."""

    shards: list[tuple[ShardEntry, bool]]  # each with whether it is held out; none if there are no documents
    notices: Notices

    @classmethod
    def read(cls, path: Path) -> "Receipt":
        fields = read_checksummed(path, _FORMAT, _VERSION)
        shards = [(ShardEntry(*entry), held_out) for *entry, held_out in fields["shards"]]
        return cls(shards, Notices(**json.loads(fields["notices"])))

    def write(self, path: Path, folder: Path) -> None:
        shards = [[*entry, held_out] for entry, held_out in self.shards]
        notices = json.dumps(asdict(self.notices))  # which, unlike orjson, takes a file name that is not UTF-8
        with atomic_files(path, tidy=False, name=folder) as (file,):
            file.write(checksummed_json(_FORMAT, _VERSION, {"shards": shards, "notices": notices}))


@dataclass(frozen=True)
class ShardWriter:
    """Encodes one part of a corpus and writes its shards, as a job for `map_shards`. It pickles."""

    encoder: BlockEncoder
    blank: Description  # of a shard with no documents yet
    work: Path  # the work folder, as every worker sees it
    folder: Path  # the output, as errors name it
    tasks: list[PartTask]
    block_size: int

    def __call__(self, reader: ShardReader) -> Receipt:
        task = self.tasks[reader.index]
        self.encoder.expect([reader.shard])
        written: list[tuple[Description, bool]] = []
        writers: dict[bool, TokenWriter] = {}  # by whether it is held out
        with ExitStack() as open_files:
            current = 0
            for block, number, held_out in _divided(self._blocks(reader, task), task.text_per_shard):
                if number != current:
                    open_files.close()
                    current, writers = number, {}
                if held_out not in writers:
                    path, description = task.shard_path(self.work, len(written), self.blank), deepcopy(self.blank)
                    writers[held_out] = open_files.enter_context(writing_token_file(path, description, self.folder))
                    written.append((description, held_out))
                writers[held_out].add(block)
        receipt = Receipt([(ShardEntry.of(description), held_out) for description, held_out in written], reader.notices)
        if task.is_repeatable:
            receipt.write(task.receipt_path(self.work), self.folder)
        return receipt

    def _blocks(self, reader: ShardReader, task: PartTask) -> Iterator[tuple[EncodedBlock, Bools]]:
        """The encoded blocks that hold any documents, and which of those are held out."""
        is_divided = 0 < task.held_out < 1
        encode = partial(with_hashes, self.encoder.encode) if is_divided else self.encoder.encode
        blocks = (block for block in reader.map(encode, self.encoder.find_cut, self.block_size) if len(block.sizes))
        if is_divided:
            return with_sides(blocks, task.held_out, task.seed, self.work)
        return ((block, np.full(len(block.sizes), task.held_out == 1)) for block in blocks)


def _divided(
    blocks: Iterable[tuple[EncodedBlock, Bools]], text_per_shard: int | None
) -> Iterator[tuple[EncodedBlock, int, bool]]:
    """The documents in groups that go to one file, with the number of the shard and whether it is held out.

    A document's shard follows from how much text came before it, so it never depends on where blocks end.
    """
    text_before = number = 0
    for block, held_out in blocks:
        numbers: Int64s = np.zeros(len(held_out), np.int64)
        if text_per_shard:
            numbers = (text_before + np.cumsum(block.sizes) - block.sizes) // text_per_shard
            if block.continues:
                numbers[0] = number
            text_before += int(block.sizes.sum())
        for number in np.unique(numbers).tolist() if text_per_shard else [0]:
            in_shard = numbers == number
            first_side = bool(held_out[in_shard.argmax()])
            for side in (first_side, not first_side):
                if (chosen := in_shard & (held_out == side)).any():
                    yield block.select(chosen), number, side
