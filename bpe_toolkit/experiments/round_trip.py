"""Which documents decode to their own text, found a block at a time."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s
from bpe_toolkit._runtime.jit import kernel
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.block import Block


class Part(NamedTuple):
    """The part of a document that lies in one block: whether it came back, or else what is needed to find out."""

    outcome: bool | tuple[Uint32s, bytes]
    is_last: bool


class Verdict(NamedTuple):
    intact: int  # of the documents that are whole in the block
    parts: list[Part]  # of the others


class RoundTrip:
    """Any thread may `check` a block. A `Jury` then takes the verdicts in order."""

    def __init__(self, tokenizer: Tokenizer, ignore_case: bool) -> None:
        self.tokenizer = tokenizer
        self.fold: Callable[[bytes], bytes] = bytes.upper if ignore_case else bytes
        self._decoder = tokenizer._decoder
        chain = self._decoder.chain
        self._plain = chain.usual and not chain.positional and not chain.finishing  # a token's bytes never vary

    def check(self, block: Block, ids: Uint32s, starts: Int64s) -> Verdict:
        text, last = self.fold(block.data[: block.size].tobytes()), len(starts) - 2
        cut = sorted({*[0] * block.continues, *[last] * block.unfinished})

        def document(index: int) -> tuple[Uint32s, bytes]:
            return ids[starts[index] : starts[index + 1]], text[block.starts[index] : block.starts[index + 1]]

        if self._plain:
            same = self._compare(text, block.starts, ids, starts)
        else:
            same = np.array([index not in cut and self._comes_back(*document(index)) for index in range(last + 1)])
        parts = [Part(bool(same[i]) if self._plain else document(i), i < last or not block.unfinished) for i in cut]
        return Verdict(int(same.sum() - same[cut].sum()), parts)

    def _comes_back(self, ids: Uint32s, text: bytes) -> bool:
        return self.fold(self.tokenizer.decode_bytes(ids)) == text

    def _compare(self, text: bytes, text_starts: Int64s, ids: Uint32s, starts: Int64s) -> np.ndarray:
        decoded = self.fold(self._decoder.gather(ids).tobytes())
        same = np.full(len(starts) - 1, decoded == text)
        if len(same) > 1 and not same[0]:
            found, wanted = np.frombuffer(decoded, np.uint8), np.frombuffer(text, np.uint8)
            _compare_each(found, self._lengths, ids, starts, wanted, text_starts, same)
        return same

    @cached_property
    def _lengths(self) -> Int64s:
        model = self.tokenizer.model
        lengths = np.zeros(model.id_limit, np.int64)
        lengths[list(model.tokens)] = [len(self._decoder.spell(number, False, False)) for number in model.tokens]
        return lengths


class Jury:
    """Counts the intact documents, following those that run over several blocks."""

    _good: bool  # so far, of the present document

    def __init__(self, round_trip: RoundTrip) -> None:
        self.intact = 0
        self._round_trip = round_trip
        self._begin()

    def add(self, verdict: Verdict) -> None:
        self.intact += verdict.intact
        for outcome, is_last in verdict.parts:
            self._good = self._good and (outcome if isinstance(outcome, bool) else self._follows(*outcome, is_last))
            if is_last:
                self.intact += self._good
                self._begin()

    def _begin(self) -> None:
        self._good, self._found, self._wanted = True, b"", b""
        self._stream = self._round_trip.tokenizer.decode_bytes_stream()

    def _follows(self, ids: Uint32s, text: bytes, is_last: bool) -> bool:
        """A decoder may put the space between two words on either side of a cut, so what is left over waits."""
        decoded = self._stream.step(ids) + (self._stream.flush() if is_last else b"")
        found, wanted = self._found + self._round_trip.fold(decoded), self._wanted + text
        shared = min(len(found), len(wanted))
        self._found, self._wanted = found[shared:], wanted[shared:]
        return found == wanted if is_last else found[:shared] == wanted[:shared]


@kernel
def _compare_each(
    found: Bytes, lengths: Int64s, ids: Uint32s, starts: Int64s, wanted: Bytes, wanted_starts: Int64s, same: np.ndarray
) -> None:
    end = 0
    for document in range(len(same)):
        start, first = end, wanted_starts[document]
        for token in range(starts[document], starts[document + 1]):
            end += lengths[ids[token]]
        differing = end - start != wanted_starts[document + 1] - first
        if not differing:
            for offset in range(end - start):
                differing |= found[start + offset] != wanted[first + offset]
        same[document] = not differing
