"""Inputs that could pass for text, and are not what the user meant to be read as such."""

import gzip
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError
from tests.corpus.reading import for_dna, notes, read, write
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
    assert notes(Corpus(tmp_path)) == [f"Skipped counts files that were not named one by one: 1 ({path})"]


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


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("a.csv", "sequence\nACGT\n", "CSV"),
        ("a.txt", "sequence,label\nACGT,1\n", "CSV"),
        ("table", "ACGT\t0\r\nACGT\t1\r\n", "CSV or TSV"),
        ("a.gb", "LOCUS       X 4 bp\nORIGIN\n        1 acgt\n//\n", "GenBank"),
        ("a.seq", "ID   X56734; SV 1;\n", "EMBL"),
        ("a.sam", "@HD\tVN:1.6\n", "SAM"),
        ("b.sam", "r1\t0\tchr1\t1\t60\t4M\t*\t0\t0\tACGT\tIIII\n", "SAM"),
        ("a.phy", " 2 4\na  ACGT\nb  ACGA\n", ".* PHYLIP"),
        ("a.pir", ">DL;a\nA cat gene\nACGT*\n", "PIR"),
        ("a.vcf", "##fileformat=VCFv4.2\n", "VCF"),
        ("a.json", '[{"sequence": "ACGT"}]', "JSON"),
        ("a.2bit", b"\x43\x27\x41\x1a" + bytes(12), "2bit"),
        ("a.bam", gzip.compress(b"BAM\1" + bytes(8)), "BAM"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_other_formats_are_named_under_a_tokenizer_for_sequences(tmp_path, name, content, format):
    with pytest.raises(CorpusError, match=f"{name}: this is {format}"):
        read(write(tmp_path / name, content), sequences=True)


def test_a_folder_with_no_sequences_is_an_error_that_names_their_format(tmp_path):
    write(tmp_path / "a.gb", "LOCUS       X 4 bp\nORIGIN\n        1 acgt\n//\n")
    with pytest.raises(CorpusError, match=r"a\.gb: this is GenBank"):
        notes(for_dna(Corpus(tmp_path)))


def test_utf16_in_a_folder_is_named_with_its_remedy(tmp_path):
    path = write(tmp_path / "a.txt", "some text".encode("utf-16"))
    assert notes(Corpus(tmp_path)) == [f"Skipped files in UTF-16 (pass --encoding utf-16): 1 ({path})"]


def test_a_table_without_a_field_is_text_and_that_is_said(tmp_path):
    path = write(tmp_path / "a.csv", "id,text\n1,a\n")
    assert read(path) == [path.read_bytes()]
    assert notes(Corpus(path)) == [f"Read as plain text, for want of --field: 1 ({path})"]


def test_a_folder_that_is_mostly_tables_says_so_too(tmp_path):
    path = write(tmp_path / "train.json", RECORDS)
    assert notes(Corpus(tmp_path)) == [f"Read as plain text, for want of --field: 1 ({path})"]
    write(tmp_path / "main.py", "pass\n" * 10)
    assert notes(Corpus(tmp_path)) == []


def test_text_that_a_field_does_not_apply_to_is_named(tmp_path):
    path = write(tmp_path / "records.txt", RECORDS)
    for given in path, tmp_path:
        (note,) = notes(Corpus(given, {"field": "text"}))
        assert note == f"Read as plain text, although there is a --field (see --format): 1 ({path})"
