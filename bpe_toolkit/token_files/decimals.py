"""Ids as text: decimals with spaces between them, one line per document."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s, Unsigned
from bpe_toolkit._runtime.intrinsics import store64, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.decoding.decoder import Decoder
from bpe_toolkit.errors import EncodingError, FormatError

SPACE, NEWLINE, MINUS, ZERO, NINE = b" \n-09"
_MAX_ID = (1 << 32) - 1
_LONGEST_WORD = 32  # bytes; no id is longer
_SEPARATORS = b" \t,[]"  # so that a printed list can be pasted
_IS_SEPARATOR = np.array([byte in _SEPARATORS for byte in range(256)])


def write_decimals(ids: Unsigned, starts: Int64s, unfinished: bool) -> Bytes:
    r"""[7, 12, 3] with starts [0, 2, 2, 3] gives "7 12\n\n3\n". An unfinished last line gets no line end."""
    out = np.empty(len(ids) * (len(str(np.iinfo(ids.dtype).max)) + 1) + len(starts) + 8, np.uint8)
    size = _write(ids.astype(np.uint32, copy=False), starts, out)
    return out[: size - 1 if unfinished else size]


def read_decimals(reads: Iterable[bytes], name: str, lenient: bool = False) -> Iterator[tuple[Uint32s, Int64s]]:
    """Batches of ids, and the places among them where lines end. The last line's end is not given.

    If `lenient`, a whole number that cannot be an id, such as -100, is read as one that no token has.
    """
    held, line = b"", 1
    for text in _with_line_feeds(reads):
        text = held + text
        # Hold back a number that may go on, and a line end that may be the last.
        size = len(text) - 1 if text.endswith(b"\n") else max(_word_start(text, len(text)), len(text) - _LONGEST_WORD)
        ids, ends = _parse(text[:size], name, line, lenient)
        held, line = text[size:], line + len(ends)
        yield ids, ends
    yield _parse(held.removesuffix(b"\n"), name, line, lenient)


def checked_lines(
    batches: Iterable[tuple[Uint32s, Int64s]], decoder: Decoder, name: str
) -> Iterator[tuple[Uint32s, Int64s]]:
    """The same batches, but an id that has no token is an error that names its line."""
    line, position = 1, 0
    for ids, ends in batches:
        try:
            decoder.check(ids)
        except EncodingError:
            for index, row in enumerate(np.split(ids, ends)):
                try:
                    decoder.check(row, 0 if index else position)
                except EncodingError as error:
                    raise EncodingError(f"{name}, line {line + index}: {error}") from None
        yield ids, ends
        line, position = line + len(ends), len(ids) - ends[-1] if len(ends) else position + len(ids)


def _with_line_feeds(reads: Iterable[bytes]) -> Iterator[bytes]:
    """The same text, with LF for each CR or CRLF."""
    follows_return = False
    for data in filter(None, reads):
        yield (data.removeprefix(b"\n") if follows_return else data).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        follows_return = data.endswith(b"\r")


def _word_start(text: bytes, position: int) -> int:
    return max(text.rfind(separator, 0, position) for separator in _SEPARATORS + b"\n") + 1


def _parse(text: bytes, name: str, line: int, lenient: bool) -> tuple[Uint32s, Int64s]:
    data = np.frombuffer(bytearray(text + b" "), np.uint8)
    ids, ends = np.empty(len(data) // 2, np.uint32), np.empty(np.count_nonzero(data == NEWLINE), np.int64)
    count, fault = _read(data, lenient, ids, ends)
    if fault >= 0:
        start = _word_start(text, fault)
        word = (text[start : start + _LONGEST_WORD].split() or [b""])[0].decode(errors="replace")
        line += text.count(b"\n", 0, fault)
        remedy = "if the file is UTF-16, save it as UTF-8" if "\0" in word else "give decimals, or a .npy or .bin"
        if word.rstrip(",]").removeprefix("-").isdecimal():
            remedy = 'to leave such numbers out, pass unknown="drop" or --unknown drop'
        raise FormatError(f"{name}, line {line}: {word!r} is not an id; {remedy}")
    return ids[:count], ends


@inline
def _put_digits(out: Bytes, size: int, number: int, padded: bool) -> int:
    """Write a number below 10^8. Its digits are parted within one word: halves, then pairs, then singles."""
    high = number // 10_000
    word = high | (number - 10_000 * high) << 32
    high = word * 10_486 >> 20 & 0x7F_0000_007F
    word = high | (word - 100 * high) << 16
    high = word * 103 >> 10 & 0x000F_000F_000F_000F
    word = high | (word - 10 * high) << 8
    zeros = 0 if padded else trailing_zeros(word | 1 << 56) >> 3
    store64(out, size, (word | 0x3030_3030_3030_3030) >> 8 * zeros)
    return size + 8 - zeros


@kernel
def _write(ids: Uint32s, starts: Int64s, out: Bytes) -> int:
    """Write a line per document, and return the size of the text."""
    size = 0
    for document in range(len(starts) - 1):
        for index in range(starts[document], starts[document + 1]):
            id: Any = np.int64(ids[index])
            long = id >= 100_000_000
            if long:
                size = _put_digits(out, size, id // 100_000_000, False)
                id %= 100_000_000
            size = _put_digits(out, size, id, long)
            out[size] = SPACE
            size += 1
        if starts[document] == starts[document + 1]:  # no space to replace
            size += 1
        out[size - 1] = NEWLINE
    return size


@kernel
def _read(data: Bytes, lenient: bool, ids: Uint32s, ends: Int64s) -> tuple[int, int]:
    """How many ids there are, and the position of any byte that spoils one, or -1."""
    count = lines = value = digits = 0
    for i in range(len(data)):
        byte: Any = np.int64(data[i])
        if ZERO <= byte <= NINE:
            value, digits = 10 * value + byte - ZERO, digits + 1
            if value > _MAX_ID:
                if not lenient:
                    return count, i
                value = _MAX_ID
            continue
        if lenient and byte == MINUS and not digits and ZERO <= data[i + 1] <= NINE:
            value = _MAX_ID
            continue
        if digits:
            ids[count] = value
            count, value, digits = count + 1, 0, 0
        if byte == NEWLINE:
            ends[lines] = count
            lines += 1
        elif not _IS_SEPARATOR[byte]:
            return count, i
    return count, -1
