"""The reverse complements of nucleotide records."""

from dataclasses import replace

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Int64s
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.corpus.block import REVERSED, Block
from bpe_toolkit.corpus.excerpts import excerpts
from bpe_toolkit.notices import Notices

_FOREIGN, _THYMINE, _URACIL = 1, 2, 4  # what a document holds, as bits
_LETTERS = b"ACGTURYSWKMBDHVNX-.acgturyswkmbdhvnx"
_CLASSES = np.full(256, _FOREIGN, np.uint8)
_CLASSES[list(_LETTERS)] = 0
_CLASSES[list(b"Tt")], _CLASSES[list(b"Uu")] = _THYMINE, _URACIL
_DNA = np.frombuffer(bytes.maketrans(_LETTERS, b"TGCAAYRSWMKVHDBNX-.tgcaayrswmkvhdbnx"), np.uint8).copy()
_RNA = _DNA.copy()
_RNA[list(b"Aa")] = list(b"Uu")


def with_reverse_strands(block: Block) -> Block:
    """A block of whole documents, each followed by its reverse complement if it holds only nucleotides.

    >>> from bpe_toolkit._runtime.arrays import padded
    >>> both = with_reverse_strands(Block(padded(b"AACNg", b"AAU"), np.array([0, 5, 8])))
    >>> both.data[: both.size].tobytes(), both.reverse.tolist()
    (b'AACNgcNGTTAAUAUU', [False, True, False, True])
    """
    classes = np.empty(len(block.starts) - 1, np.uint8)
    _classify(block.data, block.starts, classes)
    is_foreign = classes & _FOREIGN != 0
    documents = np.repeat(np.arange(len(classes)), 2 - is_foreign)
    reverse = np.diff(documents, prepend=-1) == 0
    starts, ends = block.starts[documents], block.starts[documents + 1]
    both = excerpts(block, documents, starts, ends, np.where(reverse, ends - starts, 0))
    _reverse_complement(both.data, both.starts, reverse, classes[documents] == _URACIL)

    notices = Notices(found={REVERSED: both.size - block.size})
    notices.update(block.notices)
    foreign = np.flatnonzero(is_foreign)
    names = (block.headers[i] if block.headers else block.origin.name(block, block.starts[i]) for i in foreign)
    notices.add("Records that are not nucleotides, and have no reverse strand", names, len(foreign))
    return replace(both, notices=notices, framing=block.consumed - both.size, reverse=reverse)


@kernel
def _classify(data: Bytes, starts: Int64s, classes: Bytes) -> None:
    for document in range(len(classes)):
        bits = 0
        for i in range(starts[document], starts[document + 1]):
            bits |= _CLASSES[data[i]]
        classes[document] = bits


@kernel
def _reverse_complement(data: Bytes, starts: Int64s, reverse: Bools, is_rna: Bools) -> None:
    """Overwrite each reverse document with the complement of the one before it, backwards."""
    for document in range(len(reverse)):
        if reverse[document]:
            start = starts[document]
            for k in range(starts[document + 1] - start):
                base = data[start - 1 - k]
                data[start + k] = _RNA[base] if is_rna[document] else _DNA[base]
