"""Finding lines, counting bytes and checking UTF-8. Kernels take 64 bytes of padded text at a time, a bit for each."""

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.intrinsics import below, bytes_within, count_ones, trailing_zeros
from bpe_toolkit._runtime.kernels import kernel

NEWLINE = 10


def line_starts(data: Bytes, size: int) -> Int64s:
    r"""Where each line of data[:size] starts, then the size: b"a\n\nbc" gives [0, 2, 3, 5]."""
    if size == 0:
        return np.zeros(1, np.int64)
    count = count_byte(data, size - 1, NEWLINE) + 1
    starts = np.empty(count + 4, np.int64)
    _find_newlines(data, size - 1, starts[1:])
    starts[0], starts[count] = 0, size
    return starts[: count + 1]


def first_invalid_byte(data: Bytes, starts: Int64s) -> int | None:
    """Where the texts between these starts stop being UTF-8, if they do. No character may span two of them."""
    size = _first_start_within_a_character(data, starts)
    if (near := _check_utf8(data, size)) < 0:
        return size if size < starts[-1] else None
    start = max(near - 4, 0)
    while start and data[start] & 0xC0 == 0x80:
        start -= 1
    try:
        str(data[start : min(near + 68, size)].data, "utf-8")
    except UnicodeDecodeError as error:
        return start + error.start
    raise AssertionError("Python accepts what the kernel refuses")


@kernel
def count_byte(data: Bytes, size: int, byte: int) -> int:
    """How often a byte occurs in data[:size]."""
    count = 0
    for i in range(0, size, 64):
        count += count_ones(below(bytes_within(data, i, byte, byte), size - i))
    return count


@kernel
def count_characters(data: Bytes, start: int, end: int) -> int:
    """How many characters of UTF-8 start in data[start:end]."""
    count = 0
    for i in range(start, end, 64):
        count += count_ones(below(~bytes_within(data, i, 0x80, 0xBF), end - i))
    return count


@kernel
def _find_newlines(data: Bytes, size: int, after: Int64s) -> None:
    """Store the position after each newline: four at a time, wanted or not, which spares a branch per line."""
    found = 0
    for i in range(0, size, 64):
        newlines = below(bytes_within(data, i, NEWLINE, NEWLINE), size - i)
        slot = found
        found += count_ones(newlines)
        while True:
            for k in range(4):
                after[slot + k] = i + trailing_zeros(newlines) + 1
                newlines &= newlines - 1
            slot += 4
            if newlines == 0:
                break


@kernel
def _first_start_within_a_character(data: Bytes, starts: Int64s) -> int:
    """The first start that is at a continuation byte, or else the last one."""
    k = 0
    while k + 1 < len(starts) and data[starts[k]] & 0xC0 != 0x80:
        k += 1
    return starts[k]


@kernel
def _check_utf8(data: Bytes, size: int) -> int:
    """The start of the first 64 bytes that show a fault, or -1."""
    owed = 0  # the continuation bytes that the previous 64 call for
    for i in range(0, size, 64):
        high = below(bytes_within(data, i, 0x80, 0xFF), size - i)
        if high | owed == 0:
            continue
        # The first bytes of characters at least two, three and four bytes long.
        two = bytes_within(data, i, 0xC0, 0xFF) & high
        three = bytes_within(data, i, 0xE0, 0xFF) & high
        four = bytes_within(data, i, 0xF0, 0xFF) & high
        misplaced = (owed | two << 1 | three << 2 | four << 3) ^ (high & ~two)
        owed = (two >> 63 & 1) | (three >> 62 & 3) | (four >> 61 & 7)
        next_90, next_a0 = bytes_within(data, i + 1, 0x90, 0xFF), bytes_within(data, i + 1, 0xA0, 0xFF)
        overlong = bytes_within(data, i, 0xC0, 0xC1)
        overlong |= bytes_within(data, i, 0xE0, 0xE0) & ~next_a0 | bytes_within(data, i, 0xF0, 0xF0) & ~next_90
        surrogate = bytes_within(data, i, 0xED, 0xED) & next_a0
        too_high = bytes_within(data, i, 0xF4, 0xF4) & next_90 | bytes_within(data, i, 0xF5, 0xFF)
        if misplaced | (overlong | surrogate | too_high) & high:
            return i
    return size if owed else -1
