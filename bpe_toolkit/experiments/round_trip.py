"""Which documents decode to their own text, found a block at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Int64s, Uint32s, offsets, padded
from bpe_toolkit._runtime.intrinsics import load64
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.block import Block

_FEW = 64  # documents in a block, up to which each is simply decoded
_FIRST, _LAST = 1, 2


class DocumentPart(NamedTuple):
    """The part of a document in one block: whether it decodes to its text, or else what is needed to find out."""

    outcome: bool | tuple[Uint32s, bytes]
    size: int
    is_last: bool


class BlockRoundTrips(NamedTuple):
    """How many documents of a block decode to their own text."""

    whole: int  # how many documents lie wholly in the block
    intact: int  # of those
    parts: list[DocumentPart]  # of the others


class RoundTripChecker:
    """Compares decoded ids with their text. Any thread may `check` a block; a RoundTripCounter adds up the outcomes."""

    def __init__(self, tokenizer: Tokenizer, ignore_case: bool) -> None:
        self.tokenizer = tokenizer
        self.fold: Callable[[bytes], bytes] = bytes.upper if ignore_case else bytes
        self._decoder = tokenizer._compiled.decoder
        chain = self._decoder.chain
        self._plain = chain.plain
        # Decoders like Llama-2's strip one space from the start, which only changes the first token.
        strips_space = chain.finishing == [{"type": "Strip", "content": " ", "start": 1, "stop": 0}]
        self._stripped = b" " if strips_space else b""
        self._edges_alone_vary = chain.streamable and (strips_space or not chain.finishing)

    def check(self, block: Block, ids: Uint32s, starts: Int64s) -> BlockRoundTrips:
        text, count = self.fold(block.data[: block.size].tobytes()), len(starts) - 1
        cut = sorted({index for index, is_cut in [(0, block.continues), (count - 1, block.unfinished)] if is_cut})

        def document(index: int) -> tuple[Uint32s, bytes]:
            return ids[starts[index] : starts[index + 1]], text[block.starts[index] : block.starts[index + 1]]

        if self._plain and self._round_trips(ids, text):
            same = np.ones(count, np.bool_)
        elif self._edges_alone_vary and count > _FEW:
            same = self._compare(ids, starts, text, block.starts)
        else:
            same = np.array([self._round_trips(*document(index)) for index in range(count)], np.bool_)
        parts = []
        for index in cut:
            outcome = bool(same[index]) if self._plain else document(index)
            parts.append(DocumentPart(outcome, len(document(index)[1]), index + block.unfinished < count))
        return BlockRoundTrips(count - len(cut), int(same.sum() - same[cut].sum()), parts)

    def _round_trips(self, ids: Uint32s, text: bytes) -> bool:
        return self.fold(self.tokenizer.decode_bytes(ids)) == text

    def _compare(self, ids: Uint32s, starts: Int64s, text: bytes, text_starts: Int64s) -> np.ndarray:
        """Which documents round-trip, in one kernel. Decoding each alone makes evaluating on lines 20 times as slow.

        Each token that begins or ends a document is given a new id, past the others, for its bytes there.
        """
        places, filled = np.zeros(len(ids), np.uint8), np.diff(starts) > 0
        places[starts[:-1][filled]] = _FIRST
        places[starts[1:][filled] - 1] |= _LAST
        edges = np.flatnonzero(places)
        kinds, which = np.unique(ids[edges] << 2 | places[edges], return_inverse=True)
        (inner, lengths), decoded = self._inner_bytes, list(map(self._edge_bytes, kinds.tolist()))
        renumbered, same = ids.copy(), np.empty(len(filled), np.bool_)
        renumbered[edges] = len(lengths) + which
        bounds = offsets(np.append(lengths, np.fromiter(map(len, decoded), np.int64)))
        _compare_each(padded(inner, *decoded), bounds, renumbered, starts, padded(text), text_starts, same)
        return same

    def _edge_bytes(self, kind: int) -> bytes:
        decoded = self._decoder.token_bytes(kind >> 2, bool(kind & _FIRST), bool(kind & _LAST))
        return self.fold(decoded.removeprefix(self._stripped) if kind & _FIRST else decoded)

    @cached_property
    def _inner_bytes(self) -> tuple[bytes, Int64s]:
        model = self.tokenizer._model
        decoded = self._decoder.chain.token_bytes([model.tokens.get(number, "") for number in range(model.id_limit)])
        for token in model.added_tokens:
            decoded[token.id] = self._decoder.token_bytes(token.id)
        return self.fold(b"".join(decoded)), np.fromiter(map(len, decoded), np.int64)


class RoundTripCounter:
    """Counts the intact documents, following those that run over several blocks."""

    _good: bool  # so far, of the present document
    _size: int

    def __init__(self, round_trip: RoundTripChecker) -> None:
        self._documents = self._intact = 0
        self._round_trip = round_trip
        self._begin()

    @property
    def rate(self) -> float:
        return self._intact / self._documents

    def add(self, block: BlockRoundTrips) -> None:
        self._documents += block.whole
        self._intact += block.intact
        for outcome, size, is_last in block.parts:
            if self._good:
                self._good = outcome if isinstance(outcome, bool) else self._still_matches(*outcome, is_last)
            self._size += size
            if is_last:
                if self._size:  # else it only marks a gap between two blocks
                    self._documents += 1
                    self._intact += self._good
                self._begin()

    def _begin(self) -> None:
        self._good, self._size, self._found, self._wanted = True, 0, b"", b""
        self._stream = self._round_trip.tokenizer.decode_bytes_stream()

    def _still_matches(self, ids: Uint32s, text: bytes, is_last: bool) -> bool:
        """A decoder may put the space between two words on either side of a cut, so what is left over waits."""
        decoded = self._stream.step(ids) + (self._stream.flush() if is_last else b"")
        found, wanted = self._found + self._round_trip.fold(decoded), self._wanted + text
        shared = min(len(found), len(wanted))
        self._found, self._wanted = found[shared:], wanted[shared:]
        return found == wanted if is_last else found[:shared] == wanted[:shared]


@kernel
def _compare_each(
    token_bytes: Bytes, bounds: Int64s, ids: Uint32s, starts: Int64s, text: Bytes, text_starts: Int64s, same: Bools
) -> None:
    """Eight bytes at a time, of which those past the token's end are shifted away."""
    for document in range(len(same)):
        at, end, difference = text_starts[document], text_starts[document + 1], 0
        for token in range(starts[document], starts[document + 1]):
            start = bounds[ids[token]]
            length = bounds[ids[token] + 1] - start
            if difference or at + length > end:
                difference = 1
                break
            for done in range(0, length, 8):
                bits = load64(token_bytes, start + done) ^ load64(text, at + done)
                difference |= bits << 8 * max(done + 8 - length, 0)
            at += length
        same[document] = at == end and not difference
