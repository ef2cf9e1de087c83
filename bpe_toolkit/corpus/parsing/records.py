"""What the parsers of all formats share: how bad records are reported, and the counts that outlast a block."""

from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit.corpus.block import BASES, GAPS, RECORDS, Block, Metadata
from bpe_toolkit.corpus.parsing.places import LinePlaces, RecordOrigin, RowPlaces
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.corpus.scan import count_byte
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.notices import Notices

# Keys of Notices.found, for the checks that end a pass.
FILES = "files"  # that were not skipped
WITH_FIELDS = "records with fields"  # of JSON or of tables
CHOSEN = "records chosen by name"
HAVE_FIELD, MATCH_GLOB = "field {}", "name {}"  # records

Problems = dict[int, str]  # what is wrong with some records, by their line or row


class ContinuedDocument(NamedTuple):
    """What the earlier chunks know of the document that a chunk continues."""

    header: str = ""
    position: int = 0  # in characters
    is_chosen: bool = True


def report(problems: Problems, places: LinePlaces | RowPlaces, settings: ReadSettings) -> Notices:
    """Raise the first problem, or under `--on-error skip` give the notice of them all."""
    if problems and not settings.skips_errors:
        first = min(problems)
        raise CorpusError(f"{places.locate(first)}: {problems[first]}, or pass --on-error skip")
    notices = Notices()
    notices.add("Skipped bad records", map(places.mention, sorted(problems)), len(problems))
    return notices


def note_empty(block: Block) -> None:
    """Add a notice of the records that have become documents with no text."""
    assert isinstance(block.origin, RecordOrigin)
    empty = block.origin.indices[block.starts[1:] == block.starts[:-1]]
    block.notices.add("Empty documents", map(block.origin.places.mention, map(int, empty)), len(empty))


def metadata(names: list[str], columns: dict[str, Any], settings: ReadSettings) -> Metadata:
    """The Metadata of whole documents with these names, and these of the columns to keep."""
    from bpe_toolkit.corpus.parsing.columns import column_table

    table = column_table(columns, len(names), settings.schema) if settings.keep else None
    return Metadata(names, np.zeros(len(names), np.int64), table)


def finish_records(block: Block, settings: ReadSettings) -> Block:
    """The last steps for a block of any format: count its bases, and add its reverse strands."""
    if settings.sequences and not settings.before_sampling:
        gaps = count_byte(block.data, block.size, ord("N")) + count_byte(block.data, block.size, ord("n"))
        block.notices.found |= {RECORDS: len(block.starts) - 1 - block.continues, BASES: block.size, GAPS: gaps}
    if settings.adds_strands and block.records:
        from bpe_toolkit.corpus.strands import with_reverse_strands

        return with_reverse_strands(block)
    return block
