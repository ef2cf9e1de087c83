"""JSON Lines: one object per line, with the document under one key.

A library would hold the GIL and build an object per value, so a kernel checks each line and copies out the one string.
It declines whatever it is not sure of, and Python's json module then has the last word on that line.
"""

import json

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.intrinsics import bytes_within, load64, store64, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.places import LineError
from bpe_toolkit.notices import Notices

BLANK, TEXT, NO_TEXT, DECLINED = range(4)  # what a line holds
_VALUE, _KEY, _COLON, _COMMA = range(4)  # what must come next

QUOTE, BACKSLASH, COLON, COMMA, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b'"\\:,{}[]'
SPACE, TAB, NEWLINE, RETURN, MINUS, PLUS, POINT, ZERO, NINE, LOWER_E, LOWER_U = b" \t\n\r-+.09eu"
_NULL, _TRUE, _FALSE = (int.from_bytes(word, "little") for word in (b"null", b"true", b"false"))
_ESCAPED = np.zeros(256, np.uint8)
_ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -1, np.int64)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


def parse_json_lines(data: Bytes, lines: Int64s, key: str, openings: list[int]) -> Block:
    """`openings` are the lines where files begin: the first record of each must have the key."""
    out, wanted = np.empty_like(data), np.frombuffer(bytearray(key, "utf-8", "surrogatepass"), np.uint8)
    kinds, starts = np.empty(len(lines) - 1, np.uint8), np.zeros_like(lines)

    def record(line: int) -> dict[str, object]:
        return _load(data[lines[line] : lines[line + 1]].tobytes(), line)

    line = 0
    while (line := _parse(data, lines, line, wanted, out, starts, kinds)) < len(kinds):
        value = record(line).get(key)
        text = np.frombuffer(_encoded(value, key, line), np.uint8)
        kinds[line], starts[line + 1] = NO_TEXT if value is None else TEXT, starts[line] + len(text)
        out[starts[line] : starts[line + 1]] = text
        line += 1
    for line in openings:
        while line < len(kinds) and kinds[line] == BLANK:
            line += 1
        if line < len(kinds) and kinds[line] == NO_TEXT and key not in (keys := record(line)):
            raise LineError(
                line, f"no key {key!r}, only {list(keys)[:30]}; name one with --field, or pass --format text"
            )
    lines[:] = starts
    notices = Notices()
    notices.add(f"Skipped records with no {key!r}", (), int(np.count_nonzero(kinds == NO_TEXT)))
    return Block(out, starts[np.append(kinds == TEXT, True)], notices=notices)


def _load(text: bytes, line: int) -> dict[str, object]:
    remedy = "JSON Lines needs one whole object per line; repair it, or pass --format text"
    try:
        record = json.loads(text.decode().removeprefix("\ufeff").rstrip("\r\n"))
    except json.JSONDecodeError as error:
        raise LineError(line, f"broken JSON at column {error.colno} ({error.msg}): {remedy}") from None
    except (RecursionError, ValueError):
        raise LineError(line, "JSON nested too deeply, or with too long a number; remove the line") from None
    if not isinstance(record, dict):
        raise LineError(line, f"not an object: {remedy}")
    return record


def _encoded(value: object, key: str, line: int) -> bytes:
    if not isinstance(value, str | None):
        raise LineError(
            line, f"{key!r} holds {type(value).__name__}, not text; repair it, or name another key with --field"
        )
    try:
        return (value or "").encode()
    except UnicodeEncodeError as error:
        raise LineError(line, f"a lone surrogate at position {error.start} of the text; remove or replace it") from None


@kernel
def _parse(data: Bytes, lines: Int64s, first: int, key: Bytes, out: Bytes, starts: Int64s, kinds: Bytes) -> int:
    """Append the text of each line from `first` on to `out`. Return the line at which it stopped."""
    for line in range(first, len(kinds)):
        kinds[line], starts[line + 1] = _record(data, lines[line], lines[line + 1], key, out, starts[line])
        if kinds[line] == DECLINED:
            return line
    return len(kinds)


@inline
def _record(data: Bytes, i: int, end: int, key: Bytes, out: Bytes, size: int) -> tuple[int, int]:
    """The kind of a line, and the new size of `out`. Every string is copied there, but only the text is kept."""
    kind, expected, previous = BLANK, _VALUE, 0
    nesting = 1  # after this leading bit, a 1 for each open object and a 0 for each open array
    is_text = False  # whether the value to come is that of our key
    while i < end:
        byte = data[i]
        i += 1
        if (byte == SPACE) | (byte == NEWLINE) | (byte == RETURN) | (byte == TAB):
            continue
        if nesting == 1 and (kind != BLANK or byte != OPEN_OBJECT):
            return DECLINED, size
        if byte == QUOTE and expected <= _KEY:
            i, copied = _string(data, i, end, out, size)
            if expected == _KEY:
                is_text, expected = nesting == 3 and _holds(out, size, copied, key), _COLON
                if is_text and kind == TEXT:
                    return DECLINED, size
            else:
                if is_text:
                    kind, size = TEXT, copied
                expected = _COMMA
        elif byte == COLON and expected == _COLON:
            expected = _VALUE
        elif byte == COMMA and expected == _COMMA:
            expected = _KEY if nesting & 1 else _VALUE
        elif byte == (CLOSE_OBJECT if nesting & 1 else CLOSE_ARRAY) and (expected == _COMMA or previous == byte - 2):
            nesting, expected, is_text = nesting >> 1, _COMMA, False
        elif expected != _VALUE or nesting >> 60 or (is_text and load64(data, i - 1) & 0xFFFFFFFF != _NULL):
            return DECLINED, size
        elif byte == OPEN_OBJECT:
            nesting, expected, kind = 2 * nesting + 1, _KEY, kind if kind else NO_TEXT
        elif byte == OPEN_ARRAY:
            nesting *= 2
        else:
            i, expected = _scalar_end(data, i - 1, end), _COMMA
        previous = byte
    return kind if nesting == 1 and i == end else DECLINED, size


@inline
def _holds(out: Bytes, start: int, end: int, key: Bytes) -> bool:
    same = end - start == len(key)
    for k in range(len(key) if same else 0):
        same &= out[start + k] == key[k]
    return same


@inline
def _string(data: Bytes, i: int, end: int, out: Bytes, size: int) -> tuple[int, int]:
    """Unescape up to the closing quote. Return the position after it (past `end` on failure) and the new size."""
    while i < end:
        if data[i] != BACKSLASH:
            stops = bytes_within(data, i, QUOTE, QUOTE) | bytes_within(data, i, BACKSLASH, BACKSLASH)
            plain = trailing_zeros(stops | bytes_within(data, i, 0, SPACE - 1))
            for k in range(0, 64, 8):
                store64(out, size + k, load64(data, i + k))
            i, size = i + plain, size + plain
            if plain < 64 and (i >= end or data[i] != BACKSLASH):
                return i + 1 if i < end and data[i] == QUOTE else end + 1, size
        elif _ESCAPED[data[i + 1]]:
            out[size] = _ESCAPED[data[i + 1]]
            i, size = i + 2, size + 1
        else:
            code, i = _code_unit(data, i), i + 6
            if code >> 10 == 0xD800 >> 10 and _code_unit(data, i) >> 10 == 0xDC00 >> 10:
                code, i = 0x10000 + ((code & 0x3FF) << 10) + (_code_unit(data, i) & 0x3FF), i + 6
            if code < 0 or code >> 11 == 0xD800 >> 11:
                break
            size = _put_utf8(out, size, code)
    return end + 1, size


@inline
def _code_unit(data: Bytes, i: int) -> int:
    """The value of a \\uXXXX escape, or a negative number."""
    code = _HEX[data[i + 2]] << 12 | _HEX[data[i + 3]] << 8 | _HEX[data[i + 4]] << 4 | _HEX[data[i + 5]]
    return code if (data[i] == BACKSLASH) & (data[i + 1] == LOWER_U) else -1


@inline
def _put_utf8(out: Bytes, size: int, code: int) -> int:
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    out[size] = code >> 6 * more | (0xFF80 >> more if more else 0)
    for k in range(more):
        out[size + more - k] = 0x80 | code >> 6 * k & 0x3F
    return size + more + 1


@inline
def _scalar_end(data: Bytes, i: int, end: int) -> int:
    """The end of the number, true, false or null at i; past `end` if there is none."""
    word = load64(data, i)
    if word & 0xFFFFFFFF == _NULL or word & 0xFFFFFFFF == _TRUE:
        return i + 4
    if word & 0xFFFFFFFFFF == _FALSE:
        return i + 5
    i += data[i] == MINUS
    i = i + 1 if data[i] == ZERO else _digits_end(data, i, end)
    if i < end and data[i] == POINT:
        i = _digits_end(data, i + 1, end)
    if i < end and data[i] | 0x20 == LOWER_E:
        i = _digits_end(data, i + 1 + ((data[i + 1] == PLUS) | (data[i + 1] == MINUS)), end)
    return i


@inline
def _digits_end(data: Bytes, i: int, end: int) -> int:
    count = trailing_zeros(~bytes_within(data, min(i, end), ZERO, NINE))
    return i + count if count else end + 1
