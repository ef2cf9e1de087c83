"""A simple pipeline in one kernel: find the added tokens, and then split and encode the text a window at a time.

A window is small, so that its words and their ids never leave the processor's cache. The kernel *declines* a text that
needs more: a normalizer, a huge word, or an error message. The general path, in encoder.py, then takes it.
"""

from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Int64s, Matrix, Uint32s, Unsigned
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit.encoding.assembly import END, Boundaries, IdBuffers, Surround, assemble
from bpe_toolkit.encoding.bpe.word_batches import BpeScratch, BpeTables, WordsAndIds, encode_words, new_bpe_scratch
from bpe_toolkit.encoding.bpe.word_cache import SPARE_IDS, CacheGeneration
from bpe_toolkit.encoding.bpe.word_encoder import WordEncoder
from bpe_toolkit.text.added_tokens import TokenTables, find_tokens
from bpe_toolkit.text.pattern import scan
from bpe_toolkit.text.scanning import any_passes, byte_filter
from bpe_toolkit.text.splitter import SimplePipeline

MAX_ADDED = 1 << 16  # added tokens in one call

_WINDOW, _MAX_WINDOW = 1 << 14, 1 << 17  # bytes: a window ends at the first safe place after the former


class PassTables(NamedTuple):
    """All the tables of a model that the single pass reads."""

    changing_bytes: Bytes  # a byte filter, or empty
    earlier_tokens: TokenTables
    tokens: TokenTables
    split: scan.ScanTables
    safe_cuts: Matrix[Bools]  # by the bytes before and after: the pattern always splits between them
    bpe: BpeTables


class PassScratch(NamedTuple):
    """The scratch of the single pass, which one thread at a time may use."""

    bpe: BpeScratch
    splitting: scan.ScanScratch
    added: Matrix[Uint32s]  # the starts, ends and ids of the added tokens
    segments: Matrix[Uint32s]  # the starts and ends of the text between them and the documents' ends, in one window
    ids: Unsigned  # of one window
    first_ids: Uint32s


def pass_tables(pipeline: SimplePipeline | None, bpe: BpeTables) -> PassTables | None:
    """The tables, if there is a simple pipeline and its pattern has an automaton."""
    if pipeline is None or (split := pipeline.pattern.tables()) is None:
        return None
    safe_cuts = np.zeros((256, 256), np.bool_)
    for before in [*filter(str.isalnum, map(chr, range(128))), *".,;"]:
        for after in " \n":
            safe_cuts[ord(before), ord(after)] = pipeline.pattern.always_splits(before, after)
    changing = byte_filter(pipeline.changing_bytes) if pipeline.changing_bytes else np.empty(0, np.uint8)
    return PassTables(changing, pipeline.earlier_tokens, pipeline.tokens, split, safe_cuts, bpe)


def new_pass_scratch(words: WordEncoder, generation: CacheGeneration) -> PassScratch:
    added, segments = np.empty((3, MAX_ADDED + 1), np.uint32), np.empty((2, _WINDOW), np.uint32)
    ids = np.empty(_MAX_WINDOW * words.growth + SPARE_IDS, words.dtype)
    first_ids = np.empty(_MAX_WINDOW + SPARE_IDS, np.uint32)
    bpe, splitting = new_bpe_scratch(generation, words.dtype), scan.new_scratch(_MAX_WINDOW + 1)
    return PassScratch(bpe, splitting, added, segments, ids, first_ids)


@kernel
def encode_in_one_pass(
    tables: PassTables, scratch: PassScratch, data: Bytes, documents: Int64s, surround: Surround, out: IdBuffers
) -> bool:
    """Encode each document data[documents[i] : documents[i + 1]], or else return False."""
    size, starts, ends = documents[len(documents) - 1], documents[: len(documents) - 1], documents[1:]
    if any_passes(data, size, tables.changing_bytes):
        return False
    if len(tables.earlier_tokens.ids) and find_tokens(tables.earlier_tokens, data, starts, ends, scratch.added):
        return False
    added = find_tokens(tables.tokens, data, starts, ends, scratch.added) if len(tables.tokens.ids) else 0
    if added > MAX_ADDED:
        return False
    boundaries = Boundaries(documents, scratch.added[0][:added], scratch.added[2][:added], surround)
    progress = out.progress[0]
    progress.ids = progress.documents = progress.added = progress.unknown = 0
    at = documents[0]
    while True:
        segments, at = _next_window(tables, scratch, data, boundaries, at, progress.documents, progress.added)
        if segments < 0:
            return False
        words = _split(tables, scratch, data, segments)
        if encode_words(tables.bpe, scratch.bpe, words, 0, 0)[1] < 0:
            return False
        assemble(words, tables.bpe.rules.unk, boundaries, out, END if at == size else at)
        if at == size:
            return True


@inline
def _next_window(
    tables: PassTables, scratch: PassScratch, data: Bytes, boundaries: Boundaries, start: int, document: int, added: int
) -> tuple[int, int]:
    """List the segments of the window that starts here. Return their number, or -1 if it is too long; and its end.

    `document` and `added` count the boundaries and the added tokens before it.
    """
    documents, at, count = boundaries.document_starts, start, 0
    while at < min(start + _WINDOW, documents[len(documents) - 1]):
        added_at = signed(boundaries.added_starts[added]) if added < len(boundaries.added_ids) else END
        if added_at == at:
            at, added = signed(scratch.added[1, added]), added + 1
            continue
        while documents[document] <= at:
            document += 1
        last = min(documents[document], added_at)
        end = min(last, start + _WINDOW)
        while end < last and not tables.safe_cuts[data[end - 1], data[end]]:
            end += 1
            if end - start > _MAX_WINDOW:
                return -1, at
        scratch.segments[0, count], scratch.segments[1, count] = at, end
        at, count = end, count + 1
    return count, at


@inline
def _split(tables: PassTables, scratch: PassScratch, data: Bytes, segments: int) -> WordsAndIds:
    """The words of a window, with room for their ids."""
    starts, ends, found = scratch.segments[0][:segments], scratch.segments[1][:segments], scratch.splitting
    count, has_gaps = 0, False
    for segment in range(1, segments):
        has_gaps |= starts[segment] != ends[segment - 1]
    if segments:
        low, high = signed(starts[0]), signed(ends[segments - 1])
        count, _ = scan.scan(tables.split, found, data, starts, ends, low, high + 1, 0, 0, has_gaps)
        found.starts[count] = high
    scratch.first_ids[0] = 0
    word_ends = found.ends[:count] if has_gaps else found.starts[1 : count + 1]
    return WordsAndIds(data, found.starts[:count], word_ends, scratch.ids, scratch.first_ids)
