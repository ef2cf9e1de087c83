import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit._runtime.arrays import offsets
from bpe_toolkit.errors import FormatError
from bpe_toolkit.token_files.decimals import read_decimals, write_decimals

ROWS = st.lists(st.lists(st.integers(0, 2**32 - 1) | st.sampled_from([0, 10**4, 10**8 - 1, 10**8])), min_size=1)


def as_text(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


def written(rows, dtype):
    ids = np.array([id for row in rows for id in row], dtype)
    return write_decimals(ids, offsets(np.array([len(row) for row in rows])), False).tobytes()


def read(text, size):
    rows = [[]]
    for ids, ends in read_decimals((text[i : i + size] for i in range(0, len(text), size)), "ids.txt"):
        first, *others = (row.tolist() for row in np.split(ids, ends))
        rows[-1] += first
        rows += others
    return rows


def test_every_short_id_is_written_as_python_writes_it():
    assert written([range(65536)], np.uint16) == as_text([range(65536)])


@given(ROWS, st.integers(1, 40))
def test_rows_survive_being_read_in_pieces_of_any_size(rows, size):
    assert written(rows, np.uint32) == as_text(rows)
    assert read(as_text(rows), size) == rows


def test_a_printed_list_and_other_line_ends():
    assert read(b"[1, 22,\t3]\r\n 4", 100) == [[1, 22, 3], [4]]


@pytest.mark.parametrize("word", ["-100", "1.5", "12a", "4294967296", "<s>"])
def test_what_is_not_an_id_is_named(word):
    with pytest.raises(FormatError, match=rf"ids\.txt, line 2: '{word}' is not an id"):
        read(f"1 2\n3 {word} 4\n".encode(), 100)


@given(ROWS, st.sampled_from([b"\r", b"\r\n"]), st.integers(1, 40))
def test_any_line_end_ends_a_document(rows, line_end, size):
    assert read(as_text(rows).replace(b"\n", line_end), size) == rows
