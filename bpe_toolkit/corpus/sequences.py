"""FASTA, FASTQ and one sequence per line. Letters move down within the buffer, so a chromosome is never copied."""

import numpy as np

from bpe_toolkit._runtime.arrays import Bools, Bytes, Int64s
from bpe_toolkit._runtime.intrinsics import bytes_within, load64, store64
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.places import LineError

HEADER, READ_HEADER, QUALITY_HEADER = b">@+"
SPACE, TAB, NEWLINE, RETURN = b" \t\n\r"


def parse_sequences(data: Bytes, lines: Int64s, layout: str, continues: bool) -> Block:
    r"""b">a\nAC\nG\n>b\nT\n" holds the documents ACG and T."""
    if layout == "sequences":
        _keep_lines(data, lines, np.ones(len(lines) - 1, np.bool_), True)
        return Block(data, lines)
    if layout == "fasta":
        opens = data[lines[:-1]] == HEADER
        wanted = ~opens
        opens[:1] |= continues
    else:
        opens = wanted = np.zeros(len(lines) - 1, np.bool_)
        if (broken := _mark_reads(data, lines, wanted)) >= 0:
            shape = "@name, the sequence, + and as many qualities as letters, on four lines"
            raise LineError(broken, f"truncated or damaged FASTQ record; each must be {shape}")
    _keep_lines(data, lines, wanted, False)
    return Block(data, lines[np.append(opens, True)])


@inline
def is_blank(byte: int) -> bool:
    return (byte == SPACE) | ((byte >= TAB) & (byte <= RETURN))


@inline
def _trimmed_length(data: Bytes, lines: Int64s, line: int) -> int:
    end = lines[line + 1]
    while end > lines[line] and is_blank(data[end - 1]):
        end -= 1
    return end - lines[line]


@kernel
def _mark_reads(data: Bytes, lines: Int64s, is_sequence: Bools) -> int:
    """Return the first line of the first broken record, or -1."""
    line, count = 0, len(is_sequence)
    while line < count:
        if _trimmed_length(data, lines, line) == 0:
            line += 1
            continue
        if line + 2 >= count or data[lines[line]] != READ_HEADER or data[lines[line + 2]] != QUALITY_HEADER:
            return line
        letters = _trimmed_length(data, lines, line + 1)
        if letters and (line + 3 == count or _trimmed_length(data, lines, line + 3) != letters):
            return line
        is_sequence[line + 1] = True
        line += 4 if letters else 3
    return -1


@kernel
def _keep_lines(data: Bytes, lines: Int64s, wanted: Bools, keep_blanks: bool) -> None:
    """Close up the wanted lines, without their line ends, and leave in `lines` where each now starts."""
    size = 0
    for line in range(len(wanted)):
        i, end = lines[line], lines[line + 1]
        lines[line] = size
        if not wanted[line]:
            continue
        if data[end - 1] == NEWLINE:
            end -= 2 if end - 1 > i and data[end - 2] == RETURN else 1
        while i < end:
            if i + 8 <= end and bytes_within(data, i, SPACE + 1, 0xFF) & 0xFF == 0xFF:
                store64(data, size, load64(data, i))
                i, size = i + 8, size + 8
            else:
                byte = data[i]
                data[size] = byte
                i, size = i + 1, size + (keep_blanks | (not is_blank(byte)))
    lines[len(wanted)] = size
