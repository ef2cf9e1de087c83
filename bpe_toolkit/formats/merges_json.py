"""The merges of a tokenizer.json, copied together from the text of its vocabulary.

Every token file records the hash of its tokenizer.json. Giving orjson a pair of strings for each merge takes three
times as long as this, all of it under the GIL.
"""

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int32s, Int64s, Matrix
from bpe_toolkit._runtime.kernels import inline, kernel

_VOCAB, _NO_MERGES, _END = b'\n    "vocab": {\n', b'\n    },\n    "merges": []\n  }\n}', b"\n    ]\n  }\n}"
_OPEN, _BETWEEN, _CLOSE = (
    np.frombuffer(text, np.uint8) for text in (b"\n      [\n        ", b",\n        ", b"\n      ],")
)
_NEWLINE, _QUOTE, _ZERO, _NINE = b'\n"09'
_INDENT = 6  # of a line of the vocabulary


def with_merges(document: bytes, merges: Matrix[Int32s], id_limit: int) -> bytes:
    """Fill in the merges of a document that is indented by two, and ends with its vocab and an empty list of them."""
    if not len(merges):
        return document
    assert document.endswith(_NO_MERGES)
    lines = np.frombuffer(bytearray(document), np.uint8)[document.rindex(_VOCAB) + len(_VOCAB) : 1 - len(_NO_MERGES)]
    starts, ends = np.zeros((2, id_limit), np.int64)
    _find_tokens(lines, starts, ends)
    pairs = merges[:, :2].astype(np.int64, order="C")
    out = np.empty((ends - starts)[pairs].sum() + len(pairs) * (len(_OPEN) + len(_BETWEEN) + len(_CLOSE)), np.uint8)
    _write_pairs(lines, starts, ends, pairs, out)
    return b"".join((document[: document.rindex(b"]")], out[:-1].data, _END))


@kernel
def _find_tokens(lines: Bytes, starts: Int64s, ends: Int64s) -> None:
    """For each line `      "token": id,` write, by its id, the range of the token with its quotes."""
    line = quote = id = 0
    for at in range(len(lines)):
        if lines[at] == _QUOTE:
            quote, id = at, 0
        elif _ZERO <= lines[at] <= _NINE:
            id = 10 * id + lines[at] - _ZERO
        elif lines[at] == _NEWLINE:
            starts[id], ends[id], line = line + _INDENT, quote + 1, at + 1


@kernel
def _write_pairs(lines: Bytes, starts: Int64s, ends: Int64s, pairs: Matrix[Int64s], out: Bytes) -> None:
    size = 0
    for row in range(len(pairs)):
        left, right = pairs[row, 0], pairs[row, 1]
        size = _append(out, _append(out, size, _OPEN), lines[starts[left] : ends[left]])
        size = _append(out, _append(out, size, _BETWEEN), lines[starts[right] : ends[right]])
        size = _append(out, size, _CLOSE)


@inline
def _append(out: Bytes, size: int, text: Bytes) -> int:
    for i in range(len(text)):
        out[size + i] = text[i]
    return size + len(text)
