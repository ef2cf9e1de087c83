"""The text that the pipeline's steps work on, and the one way to edit it: replace these ranges by these strings."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, Uint32s, offsets, padded
from bpe_toolkit._runtime.intrinsics import load64, store64
from bpe_toolkit._runtime.kernels import inline, kernel, signed
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.errors import CorpusError, FormatError
from bpe_toolkit.text.words import Words

MAX_SIZE = (1 << 32) - 2 * PADDING
MAX_GROWTH = 64  # real pipelines stay under 25: NFKC can make 33 bytes of 3, and ByteLevel can double them
_GROWTH_ALLOWANCE = 1 << 20
_NO_POSITIONS, _NO_IDS = np.empty(0, np.uint32), np.empty(0, np.int32)

Sides = tuple[str, str]  # the characters before and after a cut


class Step(Protocol):
    """One normalizer, pre-tokenizer or pass of added tokens, or a part of one."""

    def apply(self, text: "PreTokenizedText") -> None:
        """Edit the text, or split its segments."""

    def cut(self, before: str, after: str) -> list[Sides] | None:
        """What the step does at a cut between these characters, where a document might be divided into two blocks.

        The result lists the characters that may meet there afterwards. It is empty if a segment always ends there,
        and None if the step might treat the halves otherwise than the whole.
        """


class Replacements(NamedTuple):
    """A table of strings to put into the text: string i is data[starts[i] : starts[i + 1]]."""

    data: Bytes
    starts: Int64s
    longest: int
    # Per byte of data: it takes the origin of the byte this far before the end of the range that it replaces,
    # or else of the range's first.
    anchors: Int64s

    @classmethod
    def of(cls, strings: Sequence[bytes], anchors: int | Sequence[int] = 1) -> "Replacements":
        lengths = list(map(len, strings))
        starts = offsets(np.array(lengths, np.int64))
        return cls(padded(*strings), starts, max(lengths), np.full(starts[-1], anchors, np.int64))


class PreTokenizedText:
    """A block of documents, as far as it has been normalized and split.

    Segment i is data[starts[i] : ends[i]]. Each step treats every segment on its own; after the last, they are words.
    Steps replace these arrays, and never write to them.
    """

    def __init__(self, block: Block, tracing: bool = False) -> None:
        self.block, self.data, self.size = block, block.data, int(block.starts[-1])
        if self.size > MAX_SIZE:
            raise CorpusError(f"{block.locate(MAX_SIZE)}: 4 GiB of text with no place to cut; use shorter documents")
        self.document_starts = block.starts.astype(np.uint32)
        self.set_segments(self.document_starts[:-1], self.document_starts[1:])
        self.added_starts, self.added_ends, self.added_ids = _NO_POSITIONS, _NO_POSITIONS, _NO_IDS
        self._tracing = tracing
        # Once text has moved: where the block's characters start, and for each byte of data, which one it came from.
        self._characters = self._sources = _NO_POSITIONS

    def set_segments(self, starts: Uint32s, ends: Uint32s) -> None:
        """Take these segments, but for the empty ones."""
        filled = starts < ends
        every = np.count_nonzero(filled) == len(filled)
        self.starts, self.ends = (starts, ends) if every else (starts[filled], ends[filled])

    def continues_at(self, starts: Uint32s) -> np.ndarray:
        """Which of these are not true starts, as their document began in the block before."""
        return (starts == 0) & (self.block.continues and self.block.starts[1] > 0)

    def goes_on_at(self, ends: Uint32s) -> np.ndarray:
        """Which of these are not true ends, as their document goes on in the block after."""
        return (ends == self.size) & (self.block.unfinished and self.document_starts[-2] < self.size)

    def opens_document(self, starts: Uint32s) -> np.ndarray:
        """Which of these bytes came from the first character of a document."""
        origins = self._characters[self._sources[starts]] if len(self._characters) else starts
        opening = self.block.starts[np.searchsorted(self.block.starts, origins)] == origins
        return opening & ~self.continues_at(origins)

    def replace(self, starts: Uint32s, ends: Uint32s, strings: Replacements, choices: Uint32s | None = None) -> None:
        """Put strings[choices[i]], or else the only string, in place of data[starts[i] : ends[i]].

        Ranges ascend and cross no segment's edge. What replaces an empty range joins the text after it.
        """
        if not len(starts):
            return
        choices = np.zeros(len(starts), np.uint32) if choices is None else choices
        limit = min(MAX_SIZE, MAX_GROWTH * int(self.block.starts[-1]) + _GROWTH_ALLOWANCE)
        data = np.empty(min(limit, self.size + len(starts) * strings.longest) + PADDING, np.uint8)
        shifts = np.empty(len(starts) + 1, np.uint32)
        size = _splice(self.data, self.size, starts, ends, choices, strings.data, strings.starts, data, shifts)
        if size < 0:
            raise FormatError(
                f"the tokenizer's pipeline grows {self.block.starts[-1]:,} bytes of text past the limit of {limit:,}: "
                "check its Replace and Prepend steps, or use shorter documents"
            )
        if self._tracing:
            if not len(self._characters):
                self._number_characters()
            sources = np.empty(size, np.uint32)
            _trace(self._sources, starts, ends, choices, strings.anchors, strings.starts, sources)
            self._sources = sources

        def moved(positions: Uint32s) -> Uint32s:
            result = np.empty_like(positions)
            _move(positions, starts, shifts, result)
            return result

        self.data, self.size = data[: size + PADDING], size
        self.set_segments(moved(self.starts), moved(self.ends))
        self.document_starts = moved(self.document_starts)
        if len(self.added_ids):
            self.added_starts, self.added_ends = moved(self.added_starts), moved(self.added_ends)

    def words(self, origins: bool) -> Words:
        """The segments as the final words. `origins` adds where each byte came from, if any has moved."""
        added = self.added_starts, self.added_ends, self.added_ids
        words = Words(self.data, self.starts, self.ends, self.document_starts, *added)
        if not origins or not len(self._characters):
            return words
        starts, ends = self._characters.take(self._sources), self._characters[1:].take(self._sources)
        return words._replace(origin_starts=starts, origin_ends=ends)

    def _number_characters(self) -> None:
        begins = self.block.data[: self.size + 1] & 0xC0 != 0x80
        begins[0] = begins[self.block.starts] = True
        self._characters = np.flatnonzero(begins).astype(np.uint32)
        self._sources = np.cumsum(begins[:-1], dtype=np.uint32) - np.uint32(1)


@inline
def _copy(source: Bytes, start: int, end: int, target: Bytes, at: int) -> int:
    """Copy a range, and up to 16 bytes more, so that short ranges need no loop. Return where it ends."""
    store64(target, at, load64(source, start))
    store64(target, at + 8, load64(source, start + 8))
    done = 16
    while done < end - start:
        store64(target, at + done, load64(source, start + done))
        done += 8
    return at + end - start


@kernel
def _splice(
    data: Bytes,
    size: int,
    starts: Uint32s,
    ends: Uint32s,
    choices: Uint32s,
    strings: Bytes,
    string_starts: Int64s,
    out: Bytes,
    shifts: Uint32s,
) -> int:
    """Write the edited text, and return its size or -1 if it does not fit. The first i edits add shifts[i] bytes."""
    kept = at = shifts[0] = 0
    room = len(out) - PADDING
    for i in range(len(starts)):
        start, first, last = signed(starts[i]), string_starts[choices[i]], string_starts[choices[i] + 1]
        if at + start - kept + last - first > room:
            return -1
        at = _copy(strings, first, last, out, _copy(data, kept, start, out, at))
        kept = signed(ends[i])
        shifts[i + 1] = at - kept  # modulo 2**32, like the positions that it is added to
    return -1 if at + size - kept > room else _copy(data, kept, size, out, at)


@kernel
def _move(positions: Uint32s, edit_starts: Uint32s, shifts: Uint32s, out: Uint32s) -> None:
    """Shift ascending positions by the edits that start before them."""
    edits = 0
    for i in range(len(positions)):
        while edits + 32 < len(edit_starts) and edit_starts[edits + 32] < positions[i]:
            edits += 32
        while edits < len(edit_starts) and edit_starts[edits] < positions[i]:
            edits += 1
        out[i] = positions[i] + shifts[edits]


@kernel
def _trace(
    sources: Uint32s,
    starts: Uint32s,
    ends: Uint32s,
    choices: Uint32s,
    anchors: Int64s,
    string_starts: Int64s,
    out: Uint32s,
) -> None:
    """Edit the sources of the bytes as _splice edits the bytes."""
    kept = at = 0
    for i in range(len(starts) + 1):
        for j in range(kept, signed(starts[i]) if i < len(starts) else len(sources)):
            out[at] = sources[j]
            at += 1
        if i < len(starts):
            kept = signed(ends[i])
            for j in range(string_starts[choices[i]], string_starts[choices[i] + 1]):
                out[at] = sources[max(kept - anchors[j], signed(starts[i]))]
                at += 1
