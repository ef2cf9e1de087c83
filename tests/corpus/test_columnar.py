"""Parquet and Arrow."""

import gzip
import io
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.notices import Notices
from tests.corpus.reading import blocks, joined, notes, nowhere, read, write


def parquet(path, column, **options):
    pq.write_table(pa.table({"id": range(len(column)), "text": column}), path, **options)
    return path


@pytest.mark.parametrize("block_size", [10, 1 << 20])
@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.binary(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())]
)
def test_parquet_rows(tmp_path, kind, block_size):
    texts = ["é\r\n", None, "", "a long row " * 20, *map(str, range(300)), None]
    corpus = Corpus([path := parquet(tmp_path / "a.parquet", pa.array(texts, kind), row_group_size=70)])
    parts = blocks(corpus, block_size)
    assert joined(parts) == [text.encode() for text in texts if text is not None]
    last = next(block for block in reversed(parts) if block.size)
    assert last.locate(last.size - 1).endswith("a.parquet, row 304, byte 2 of the text")
    assert max(block.size for block in parts) <= 2 * block_size
    assert notes(corpus) == [f"Skipped records with no 'text': 2 ({path}, row 2; {path}, row 305)"]


def test_a_large_row_group_is_read_in_bounded_memory(tmp_path):
    path = parquet(
        tmp_path / "a.parquet", pa.array(["ab " * 10_000]).dictionary_encode().take([0] * 2000), store_schema=False
    )
    before = pa.total_allocated_bytes()
    sizes = [
        (it.size, pa.total_allocated_bytes() - before) for it in Corpus([path]).chunks(nowhere, 1 << 20, Notices())
    ]
    assert sum(size for size, _ in sizes) == 60_000_000 and max(held for _, held in sizes) < 15_000_000


def test_parquet_from_a_pipe_or_an_archive(tmp_path, monkeypatch):
    content = parquet(tmp_path / "a.parquet", ["a", "b"]).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert read(["-"], format="parquet") == [b"a", b"b"]
    assert read([write(tmp_path / "a.parquet.gz", gzip.compress(content))]) == [b"a", b"b"]


def test_bad_parquet(tmp_path):
    path = parquet(tmp_path / "a.parquet", ["some text"] * 9, write_page_checksum=True, write_statistics=False)
    content = path.read_bytes()
    with pytest.raises(CorpusError, match=r"a\.parquet: no column 'body', only \['id', 'text'\].*--field"):
        read([path], field="body")
    with pytest.raises(CorpusError, match="'id' holds int64"):
        read([path], field="id")
    for damaged in (b"", content[:-5], content.replace(b"some text", b"same text")):
        with pytest.raises(CorpusError, match=r"a\.parquet: truncated or damaged"):
            read([write(path, damaged)])
    for rows in ([b"a", b"b\xff"], [b"a", b"\xa9"], [b"a", b"b\xc3", b"\xa9"]):
        with pytest.raises(CorpusError, match=r"a\.parquet, row 2: not UTF-8"):
            read([parquet(path, rows)])
        assert read([path], on_error="skip") == [b"a"]


def arrow(path, new_writer, rows):
    table = pa.table({"text": [f"row {i}" for i in range(rows)]})
    with new_writer(path, table.schema) as writer:
        writer.write_table(table, 2)
    return path.read_bytes()


@pytest.mark.parametrize("new_writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_that_is_cut_anywhere_is_an_error(tmp_path, new_writer):
    content = arrow(path := tmp_path / "a.arrow", new_writer, 4)
    for size in range(0, len(content), 8):
        with pytest.raises(CorpusError, match=r"a\.arrow: truncated or damaged Arrow"):
            read(write(path, content[:size]), on_error="skip")


def test_arrow_streams_that_were_joined_are_all_read(tmp_path):
    content = arrow(path := tmp_path / "a.arrow", pa.ipc.new_stream, 2)
    assert read(write(path, content * 2)) == [b"row 0", b"row 1"] * 2


def test_lists_of_a_fixed_size_and_members_coded_by_dictionary(tmp_path):
    member = pa.struct({"body": pa.dictionary(pa.int8(), pa.string())})
    pairs = pa.array([[{"body": "a"}, None], None, [{"body": "b"}, {"body": "a"}]], pa.list_(member, 2))
    with pa.ipc.new_file(path := tmp_path / "a.arrow", (table := pa.table({"pair": pairs})).schema) as writer:
        writer.write(table)
    assert read(path, 1, field="pair[].body") == [b"a", b"b\na"]
    with pytest.raises(CorpusError, match=r"a\.arrow, row 3: no key 'pair\[\].text', only .*body"):
        read(path, field="pair[].text")
