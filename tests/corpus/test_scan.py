from itertools import accumulate, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit._runtime.arrays import PADDING
from bpe_toolkit.corpus.scan import first_invalid_byte, line_starts

EDGES = bytes.fromhex("00 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e1 ed ef f0 f1 f4 f5 ff")


def buffer(data, padding):
    return np.frombuffer(bytearray(data + padding * PADDING), np.uint8)


def python_says(data):
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return None


def test_utf8_is_judged_as_python_judges_it_across_every_edge_of_a_wide_load():
    for lead, second, tail in product(EDGES, EDGES, (b"", b"a", b"\x80", b"\xbfa", b"\x80\xbf", b"\x80\x80\x80")):
        for before in (0, 60, 61, 62, 63, 64):
            data = b"a" * before + bytes([lead, second]) + tail
            assert first_invalid_byte(buffer(data, b"\x80"), np.array([0, len(data)])) == python_says(data), data


@given(st.text(min_size=40), st.binary(max_size=3), st.text())
def test_utf8_with_a_fault_anywhere(before, fault, after):
    data = before.encode() + fault + after.encode()
    assert first_invalid_byte(buffer(data, b"\xff"), np.array([0, len(data)])) == python_says(data)


@given(st.lists(st.sampled_from([b"\n", b"\n" * 70, b"a", b"b" * 61])).map(b"".join))
def test_line_starts(data):
    expected = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    assert line_starts(buffer(data, b"\n"), len(data)).tolist() == expected
