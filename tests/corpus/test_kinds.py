"""Inputs that could pass for text, and are not what the user meant to be read as such."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError
from tests.corpus.reading import notes, read, write
from tests.oracles import FIXTURES

RECORDS = b'{"text": "a"}\r\n{"text": "b"}\r\n'


@pytest.mark.parametrize("encoding", [None, "latin-1"])
@pytest.mark.parametrize("kind", ["tar", "gztar", "zip"])
def test_an_archive_of_files_is_refused(tmp_path, kind, encoding):
    write(tmp_path / "tree/a.txt", "text")
    with pytest.raises(CorpusError, match="unpack it"):
        read(shutil.make_archive(tmp_path / "all", kind, tmp_path / "tree"), encoding=encoding)


def test_a_table_is_known_by_its_content(tmp_path):
    table, path = pa.table({"text": ["a"]}), tmp_path / "data"
    pq.write_table(table, path)
    with pytest.raises(CorpusError, match="data: this is Parquet; pass --format parquet"):
        read(path)
    for new_writer in pa.ipc.new_file, pa.ipc.new_stream:
        with new_writer(path, table.schema) as writer:
            writer.write(table)
        with pytest.raises(CorpusError, match="data: this is Arrow"):
            read(path)


def test_a_counts_file_is_called_one(tmp_path):
    path = shutil.copy(FIXTURES / "english-v1.counts", tmp_path)
    with pytest.raises(CorpusError, match="this is a counts file"):
        read(path)
    assert notes(Corpus(tmp_path)) == [f"Skipped counts files that were not named one by one, such as {path}: 1"]


@pytest.mark.parametrize("name", ["train.json", "shard"])
def test_json_lines_under_another_name_need_a_format(tmp_path, name):
    path = write(tmp_path / name, RECORDS)
    with pytest.raises(CorpusError, match="looks like JSON Lines; pass --format jsonl"):
        read(path)
    assert read(path, format="jsonl") == read(path, field="text") == [b"a", b"b"]
    assert read(path, format="text") == read(tmp_path) == read(path.rename(tmp_path / "a.txt")) == [RECORDS]


@pytest.mark.parametrize("record", [b">CAT\n%s\n", b"@CAT\n%s\n+\n" + b"I" * 20 + b"\n"])
def test_nucleotides_without_a_telling_name_lose_their_headers_under_any_tokenizer(tmp_path, record):
    bases = b"ACGTa" * 4
    assert read(write(tmp_path / "pipe", record % bases)) == [bases]
    assert read(write(tmp_path / "a.txt", record % bases)) == [record % bases]
    assert read(write(tmp_path / "mail", "> hello\nact\n")) == [b"> hello\nact\n"]
