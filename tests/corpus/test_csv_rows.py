import csv
import io
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError
from tests.corpus.reading import BLOCK_SIZES, read, whole_pass, write

CELLS = st.text('a é,;\t"\r\n', max_size=90) | st.sampled_from(["007", "NA", "null", "1e3"])


@given(
    st.lists(CELLS, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
    st.sampled_from(BLOCK_SIZES),
)
def test_whatever_the_csv_module_writes_comes_back(tmp_path_factory, texts, delimiter, quoting, encoding, block_size):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        rows = [("id, or name", "text", ""), *((number, text, "") for number, text in enumerate(texts))]
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert read([path, path], block_size, field="text") == [text.encode() for text in texts] * 2


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_titles_and_empty_rows_of_a_spreadsheet_are_no_records(tmp_path, end, block_size):
    rows = ["sep=;", "My table;", "", "id; text ", "1;a, b", ";", "", " ", "2;", '3;5" disk']
    path = write(tmp_path / "a.csv", end.join(rows))
    expected = [b"a, b", b"", b'5" disk'], [f"Skipped the rows above the header: 1 ({path})"]
    expected[1].insert(0, f"Empty documents: 1 ({path}, line 9)")
    assert whole_pass(Corpus(path, {"field": "text"}), block_size) == expected


def test_tsv_without_quoting_keeps_its_quotes(tmp_path):
    texts = ['"Well," she said', '"unclosed', 'a "b"', '"whole"']
    path = write(tmp_path / "a.tsv", "text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts))
    assert read(path, field="text") == [text.encode() for text in texts]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (b"2,a,b", "line 4: 3 cells where the header has 2"),
        (b"id,text", "line 4: the header again"),
        (b"2", "line 4: 1 cells"),
        (b'2,"Well," she said', "line 4: a quoted cell"),
        (b'2,"two\nlines \xe9"', "byte offset 29: not UTF-8"),
    ],
)
def test_a_bad_row_is_named_and_can_be_skipped(tmp_path, row, problem, block_size):
    path = write(tmp_path / "a.csv", b'id,text\n1,"a\nb"\n' + row + b"\n3,c\n")
    with pytest.raises(CorpusError, match=rf"a\.csv, {problem}"):
        read(path, block_size, field="text")
    expected = [b"a\nb", b"c"], [f"Skipped bad records: 1 ({path}, line 4)"]
    assert whole_pass(Corpus(path, {"field": "text", "on_error": "skip"}), block_size) == expected


@pytest.mark.parametrize("last", ["3,c", '3,"c"'])
def test_a_quote_that_swallows_rows_is_never_skipped(tmp_path, last):
    with pytest.raises(CorpusError, match=r"a\.csv, line 2: a quoted cell is not closed"):
        read(write(tmp_path / "a.csv", f'id,text\n1,"a\n2,b\n{last}\n'), field="text", on_error="skip")


def test_the_header_must_name_the_column_once(tmp_path):
    with pytest.raises(CorpusError, match=r"a\.csv, line 1: no column 'text', only \['id', 'body'\]"):
        read(write(tmp_path / "a.csv", "id;body\n1;a\n"), field="text")
    with pytest.raises(CorpusError, match="no column 'text'"):
        read(write(tmp_path / "a.csv", "id,kind\n1,text\n2,image\n"), field="text")
    with pytest.raises(CorpusError, match="two columns are named 'text'"):
        read(write(tmp_path / "a.csv", "text,text\na,b\n"), field="text")
    assert read(write(tmp_path / "a.csv", "text\n"), field="text") == []


def test_a_pipe_with_a_field_may_be_csv_and_a_row_may_be_long(monkeypatch):
    text = b"a line\n" * 500_000
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'text\n"' + text + b'"\nb')))
    assert read("-", field="text") == [text, b"b"]


def test_spaces_after_delimiters_are_dropped_only_if_the_header_has_them(tmp_path):
    assert read(write(tmp_path / "a.csv", "id, text\n1, a b\n2,c\n"), field="text") == [b"a b", b"c"]
    assert read(write(tmp_path / "a.csv", "id,text\n1, a b\n"), field="text") == [b" a b"]
    with pytest.raises(CorpusError, match="line 2: a space before a quoted cell"):
        read(write(tmp_path / "a.csv", 'id, text\n1, "a"\n'), field="text")


def test_the_cell_that_makes_a_kept_column_text_is_named(tmp_path):
    path = write(tmp_path / "a.csv", "text,label,kind\na,1,x\nb,#DIV/0!,y\nc,,2\nd,0,z\n")
    _, notes = whole_pass(Corpus(path, {"field": "text"}).with_metadata(["label", "kind"]))
    assert notes == [f"Cells that are not numbers, so that 'label' is text: 1 ({path}, line 3)"]
