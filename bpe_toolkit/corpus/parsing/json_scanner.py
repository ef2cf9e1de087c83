"""A kernel that checks lines of JSON, and copies out the strings at one path.

orjson would do, but it holds the GIL throughout, so that no number of threads would read faster than one. On two cores,
training takes 1.3 times as long with it on the benchmark's records, and 2.4 times on records of one line of prose.
The kernel declines any line that it is not sure of, and `json_lines.py` hands that to Python's json module.
"""

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s
from bpe_toolkit._runtime.intrinsics import bytes_within, load64, stack_array, store64, trailing_zeros
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.corpus.parsing.fields import BLANK, EMPTY, MISSING, NULL, PARTIAL, TEXT

_DECLINED = PARTIAL + 1
_VALUE, _KEY, _COLON, _COMMA = range(4)  # what must come next
_OFF_PATH = -1
_DEPTHS = 60  # each open object or array takes a bit of an integer

QUOTE, BACKSLASH, COLON, COMMA, OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY = b'"\\:,{}[]'
SPACE, TAB, NEWLINE, RETURN, MINUS, PLUS, POINT, ZERO, NINE, LOWER_E, LOWER_U = b" \t\n\r-+.09eu"
_NULL, _TRUE, _FALSE = (int.from_bytes(word, "little") for word in (b"null", b"true", b"false"))
_ESCAPED = np.zeros(256, np.uint8)
_ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -1, np.int64)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


@kernel
def scan_lines(data: Bytes, lines: Int64s, first: int, path: Bytes, out: Bytes, starts: Int64s, states: Bytes) -> int:
    """Append each line's strings to `out`, joined by newlines, from line `first` on. Return the first one declined."""
    steps = stack_array(_DEPTHS)
    for line in range(first, len(states)):
        state, size = _scan_line(data, lines[line], lines[line + 1], path, steps, out, starts[line])
        if state == _DECLINED:
            return line
        states[line], starts[line + 1] = state, size
    return len(states)


@inline
def _scan_line(data: Bytes, i: int, end: int, path: Bytes, steps: Int64s, out: Bytes, size: int) -> tuple[int, int]:
    """The state of a line, and the new size of `out`. Every string is copied there, but only those on the path stay.

    `step` is how much of the path leads to the next value, and `steps` has that for what each open container holds.
    """
    state, expected, previous = BLANK, _VALUE, 0
    depth = step = 0
    lacks_key = False
    objects = matched = 0  # a bit for each depth: whether an object is open there, and has had a key on the path
    while i < end:
        byte = data[i]
        i += 1
        if (byte == SPACE) | (byte == NEWLINE) | (byte == RETURN) | (byte == TAB):
            continue
        if depth == 0 and (state != BLANK or byte != OPEN_OBJECT):
            return _DECLINED, size
        in_object = objects >> depth & 1
        if byte == QUOTE and expected <= _KEY:
            start = size + (state == TEXT)
            out[size] = NEWLINE
            i, copied = _string(data, i, end, out, start)
            if expected == _KEY:
                step, expected = _after_key(path, steps[depth], out, start, copied), _COLON
                if step != _OFF_PATH:
                    if matched >> depth & 1:
                        return _DECLINED, size
                    matched |= 1 << depth
            elif step == len(path):
                state, size, expected = TEXT, copied, _COMMA
            elif step == _OFF_PATH:
                expected = _COMMA
            else:
                return _DECLINED, size
        elif byte == COLON and expected == _COLON:
            expected = _VALUE
        elif byte == COMMA and expected == _COMMA:
            step, expected = steps[depth], _KEY if in_object else _VALUE
        elif byte == (CLOSE_OBJECT if in_object else CLOSE_ARRAY) and (expected == _COMMA or previous == byte - 2):
            if previous == OPEN_ARRAY and step != _OFF_PATH:
                state = max(state, EMPTY)
            if in_object and steps[depth] != _OFF_PATH and not matched >> depth & 1:
                lacks_key = True
            objects, matched = objects & ~(1 << depth), matched & ~(1 << depth)
            depth, expected = depth - 1, _COMMA
        elif expected != _VALUE or depth + 1 == _DEPTHS:
            return _DECLINED, size
        elif (byte == OPEN_OBJECT) | (byte == OPEN_ARRAY):
            if step != _OFF_PATH:
                if step == len(path) or path[step] != (POINT if byte == OPEN_OBJECT else OPEN_ARRAY):
                    return _DECLINED, size
                step += 1 if byte == OPEN_OBJECT else 2
            depth, state = depth + 1, max(state, MISSING)
            steps[depth] = step
            if byte == OPEN_OBJECT:
                objects, expected = objects | 1 << depth, _KEY
        else:
            if step != _OFF_PATH:
                if load64(data, i - 1) & 0xFFFFFFFF != _NULL:
                    return _DECLINED, size
                state = max(state, NULL if step == len(path) else EMPTY)
            i, expected = _scalar_end(data, i - 1, end), _COMMA
        previous = byte
    if lacks_key and state == TEXT:
        state = PARTIAL
    return state if depth == 0 and i == end else _DECLINED, size


@inline
def _after_key(path: Bytes, step: int, out: Bytes, start: int, end: int) -> int:
    """The step after the key in out[start:end], if that is what the path has at `step`."""
    after = step + end - start
    if step == _OFF_PATH or after > len(path):
        return _OFF_PATH
    for k in range(end - start):
        if out[start + k] != path[step + k]:
            return _OFF_PATH
    is_list = after + 1 < len(path) and path[after] == OPEN_ARRAY and path[after + 1] == CLOSE_ARRAY
    return after if after == len(path) or path[after] == POINT or is_list else _OFF_PATH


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
