"""Windows: slices of a document's ids, each with the range of characters that it came from.

With room for 3 ids and an overlap of 1, the tokens of "GA TT AC A G" make two windows:

    GA TT AC       characters 0 to 6
          AC A G   characters 4 to 8

A window ends where its last token does, and starts where the token before its first one ends. So characters that have
no token of their own, such as those that a normalizer removes, belong to a window too, and windows cover all the text.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Int64s, Matrix, Unsigned, offsets
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.options import check_count
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.texts import text_chunks
from bpe_toolkit.encoding.compiled_model import CompiledModel
from bpe_toolkit.encoding.encoder import Encoded, Encoder
from bpe_toolkit.errors import CorpusError, EncodingError, OptionError

WHOLE = (1 << 31) - 1  # the size of a window that holds all of a section, if any list of ids can
NO_CUT = 0  # in place of a token's end, if the next token holds part of the same character; none needs to end there

_BATCH_IDS = 1 << 20
_LOWEST_MARK = 0xCC  # the first byte of U+0300, before which nothing combines with the character before it
_JAMO_AND_VOICING = re.compile("[\u1160-\u11ff\uff9e\uff9f]")  # they combine too, though they count as letters


class Window(NamedTuple):
    """The ids of `text[start:end]`, with the tokenizer's template around them."""

    ids: list[int]
    start: int
    end: int


class Sections(NamedTuple):
    """A block's ids, in the parts that no window may cross: documents, or what lies between their gaps.

    Section i is ids[starts[i] : starts[i + 1]]. Positions count characters of the source, and may be negative.
    """

    ids: Unsigned
    ends: Int64s  # for each id, the position after its token, or NO_CUT
    starts: Int64s
    ranges: Matrix[Int64s]  # for each section, its first position and the one after its last
    documents: Int64s  # for each section, its document in the block
    unfinished: bool  # the last section goes on as the first of the next block


class WindowBatch(NamedTuple):
    """Window i is ids[starts[i] : starts[i + 1]]. It covers ranges[i] of document documents[i] of the block."""

    ids: Int32s
    starts: Int64s
    ranges: Matrix[Int64s]
    documents: Int64s


def text_windows(
    compiled: CompiledModel, encoder: Encoder, text: str, size: int, overlap: int, add_special_tokens: bool
) -> list[Window]:
    """The windows of one string."""
    if not isinstance(text, str):
        raise OptionError(f"windows count characters, so the text must be a str, not {type(text).__name__}")
    template = (compiled.template.before, compiled.template.after) if add_special_tokens else ((), ())
    cutter = WindowCutter(check_count("size", size), check_count("overlap", overlap, 0), *template)
    windows: list[Window] = []
    position = 0
    try:
        for chunk in text_chunks([text], encoder.splitter.find_cut, _BATCH_IDS):
            block = chunk.read()
            sections = sections_of(block, encoder.encode(block, spans=True), np.array([position]), np.arange(1))
            position = int(sections.ranges[-1, 1])
            for batch in cutter.cut(sections, ["the text"]):
                ids = [batch.ids[first:last].tolist() for first, last in pairwise(batch.starts.tolist())]
                windows += map(Window, ids, *batch.ranges.T.tolist())
    except CorpusError as error:
        raise EncodingError(str(error)) from None
    return windows


def sections_of(block: Block, encoded: Encoded, positions: Int64s, documents: Int64s) -> Sections:
    """A block's documents as sections, given the position at which each starts. Without spans, none can be cut."""
    ends, ranges = np.zeros(len(encoded.ids), np.int64), np.empty((len(positions), 2), np.int64)
    is_ascii = bool(block.data[: block.size].max(initial=0) < 0x80)
    spans, starts = encoded.spans, encoded.starts
    if spans is None:
        spans, starts = np.empty((0, 2), np.int64), np.zeros_like(starts)
    elif not is_ascii:
        _extend_over_marks(spans, block)
    _locate(block.data, block.starts, is_ascii, spans, starts, positions, ends, ranges)
    return Sections(encoded.ids, ends, encoded.starts, ranges, documents, block.unfinished)


class WindowCutter:
    """Cuts successive blocks into windows, which never depend on where the blocks end."""

    def __init__(
        self, size: int, overlap: int, before: Sequence[int], after: Sequence[int], keep_empty: bool = False
    ) -> None:
        """With `keep_empty`, a section with no characters has a window too."""
        self._size, self._overlap, self._keep_empty = size, overlap, keep_empty
        self._before, self._after = np.array(before, np.int32), np.array(after, np.int32)
        added = len(before) + len(after)
        self._room = min(size, WHOLE) - added
        besides = f" besides the {added} of the template and separator" if added else ""
        if self._room < 1:
            raise OptionError(f"a window of {size:,} has no room for ids{besides}; choose a larger one")
        if overlap >= self._room:
            raise OptionError(
                f"the overlap, {overlap:,}, must be less than the {self._room:,} ids that a window holds{besides}"
            )
        self._waiting: list[Sections] = []  # the end of a section that goes on, in parts

    def cut(self, sections: Sections, names: Sequence[str]) -> Iterator[WindowBatch]:
        """The windows that end in this block. `names` are those of its documents, for errors."""
        self._waiting.append(sections)
        waiting_ids = sum(len(part.ids) for part in self._waiting)
        if sections.unfinished and len(sections.ranges) == 1 and waiting_ids <= self._room:
            return
        sections, self._waiting = _joined(self._waiting), []
        cuts = np.empty((len(sections.ids) + len(sections.ranges), 3), np.int64)  # only what is used takes memory
        count, rest, is_stuck = _cut(
            sections.ends, sections.starts, sections.unfinished, self._room, self._overlap, cuts
        )
        if is_stuck:
            raise self._no_cut(sections, rest, names)
        if sections.unfinished:
            self._waiting.append(_tail(sections, rest))
        cuts = cuts[:count]
        if not self._keep_empty:
            cuts = cuts[np.less(*sections.ranges[cuts[:, 0]].T)]
        lengths = cuts[:, 2] - cuts[:, 1]
        for batch in np.split(cuts, np.flatnonzero(np.diff(np.cumsum(lengths) // _BATCH_IDS)) + 1):
            yield self._filled(sections, batch)

    def _filled(self, sections: Sections, cuts: Matrix[Int64s]) -> WindowBatch:
        numbers, firsts, lasts = cuts.T
        starts = offsets(lasts - firsts + len(self._before) + len(self._after))
        ids, ranges = np.empty(starts[-1], np.int32), sections.ranges[numbers]
        _fill(sections.ids, cuts, self._before, self._after, ids)
        for column, edges in enumerate((firsts, lasts)):
            is_inside = edges != sections.starts[numbers + column]
            ranges[is_inside, column] = sections.ends[edges[is_inside] - 1]
        return WindowBatch(ids, starts, ranges, sections.documents[numbers])

    def _no_cut(self, sections: Sections, first: int, names: Sequence[str]) -> EncodingError:
        number = int(sections.starts.searchsorted(first, "right")) - 1
        name = names[sections.documents[number]]
        if self._size == WHOLE:
            return EncodingError(f"{name}: has more than the {WHOLE:,} ids that a row holds; give a --window")
        return EncodingError(
            f"{name}, character {abs(_start_of(sections, number, first)):,}: "
            f"a window of {self._size:,} ids cannot end between whole characters here; choose a larger one"
        )


def _joined(parts: list[Sections]) -> Sections:
    """The last part, with those before it, which have one section each, as the beginning of its first section."""
    *earlier, last = parts
    if not earlier:
        return last
    starts, ranges = last.starts + sum(len(part.ids) for part in earlier), last.ranges.copy()
    starts[0], ranges[0, 0] = 0, earlier[0].ranges[0, 0]
    ids, ends = np.concatenate([part.ids for part in parts]), np.concatenate([part.ends for part in parts])
    return last._replace(ids=ids, ends=ends, starts=starts, ranges=ranges)


def _tail(sections: Sections, first: int) -> Sections:
    """The last section from one of its ids on, as a copy that does not keep the block alive."""
    ids, ends = sections.ids[first:].copy(), sections.ends[first:].copy()
    ranges = np.array([[_start_of(sections, len(sections.ranges) - 1, first), sections.ranges[-1, 1]]])
    return Sections(ids, ends, np.array([0, len(ids)]), ranges, np.zeros(1, np.int64), True)


def _start_of(sections: Sections, number: int, first: int) -> int:
    """The position of a window that starts with this id of this section."""
    return int(sections.ranges[number, 0] if first == sections.starts[number] else sections.ends[first - 1])


def _extend_over_marks(spans: Matrix[Int64s], block: Block) -> None:
    """Give each token the marks after it that are in no span, as a normalizer composed or removed them."""
    ends, next_starts = spans[:, 1], np.append(spans[1:, 0], block.size)
    gaps = np.flatnonzero(ends < next_starts)
    for token in gaps[block.data[ends[gaps]] >= _LOWEST_MARK].tolist():
        text = block.data[ends[token] : next_starts[token]].tobytes().decode(errors="ignore")
        ends[token] += len("".join(takewhile(_is_mark, text)).encode())


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M") or bool(_JAMO_AND_VOICING.match(character))


@kernel
def _locate(
    data: Bytes,
    text_starts: Int64s,
    is_ascii: bool,
    spans: Matrix[Int64s],
    starts: Int64s,
    positions: Int64s,
    ends: Int64s,
    ranges: Matrix[Int64s],
) -> None:
    """Turn the tokens' spans, in bytes of the block, into the `ends` and `ranges` of Sections."""
    for section in range(len(positions)):
        byte, last_byte, position = text_starts[section], text_starts[section + 1], positions[section]
        last_token = starts[section + 1]
        ranges[section, 0] = position
        for token in range(starts[section], last_token + 1):  # one more step reaches the end of the section
            end = min(max(spans[token, 1], byte), last_byte) if token < last_token else last_byte
            if is_ascii:
                position += end - byte
            else:
                for inside in range(byte, end):
                    position += data[inside] & 0xC0 != 0x80
            byte = end
            if token < last_token:
                shares_character = token + 1 < last_token and spans[token + 1, 0] < end
                ends[token] = NO_CUT if shares_character else position
        ranges[section, 1] = position


@kernel
def _cut(
    ends: Int64s, starts: Int64s, unfinished: bool, room: int, overlap: int, cuts: Matrix[Int64s]
) -> tuple[int, int, bool]:
    """Write each window's section, its first id, and the id after its last.

    Returns how many there are, the first id of the window that comes next, and whether that one can end nowhere.
    """
    count = first = 0
    for section in range(len(starts) - 1):
        first, stop = starts[section], starts[section + 1]
        while stop - first > room:
            last = first + room
            while last > first and ends[last - 1] == NO_CUT:
                last -= 1
            if last == first:
                return count, first, True
            cuts[count, 0], cuts[count, 1], cuts[count, 2] = section, first, last
            count += 1
            # The next window must reach at least the next place to cut, even if that leaves less overlap.
            reach = last + 1
            while reach < stop and ends[reach - 1] == NO_CUT:
                reach += 1
            first = min(max(last - overlap, reach - room, first + 1), last)
            while ends[first - 1] == NO_CUT:
                first += 1
        if not (unfinished and section == len(starts) - 2):
            cuts[count, 0], cuts[count, 1], cuts[count, 2] = section, first, stop
            count += 1
    return count, first, False


@kernel
def _fill(ids: Unsigned, cuts: Matrix[Int64s], before: Int32s, after: Int32s, out: Int32s) -> None:
    """Write the windows' ids end to end, each between `before` and `after`."""
    size = 0
    for window in range(len(cuts)):
        first, length = cuts[window, 1], cuts[window, 2] - cuts[window, 1]
        for i in range(len(before)):
            out[size + i] = before[i]
        size += len(before)
        for i in range(length):
            out[size + i] = ids[first + i]
        size += length
        for i in range(len(after)):
            out[size + i] = after[i]
        size += len(after)
