"""JSON Lines and Parquet."""

import gzip
import io
import json
import random
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit._runtime.arrays import padded
from bpe_toolkit.corpus import json_lines
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.places import LineError
from bpe_toolkit.corpus.scan import line_starts
from bpe_toolkit.errors import CorpusError
from tests.corpus.reading import BLOCK_SIZES, blocks, joined, notes, nowhere, read, write

TEXTS = st.text() | st.text('"\\/\n\té🙂 a', min_size=60)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "", "é"]), inner),
    max_leaves=6,
)


def parse(line):
    return joined([json_lines.parse_json_lines(padded(line), line_starts(padded(line), len(line)), "text", [])])


@given(TEXTS, VALUES, VALUES, st.booleans(), st.sampled_from([(",", ":"), (" ,\t", " : ")]))
def test_the_kernel_alone_reads_what_python_writes(monkeypatch, text, before, after, ascii_only, separators):
    monkeypatch.setattr(json_lines, "_load", None)
    line = json.dumps({"tex": before, "text": text, "texts": after}, ensure_ascii=ascii_only, separators=separators)
    assert parse(line.encode()) == [text.encode()]


def test_mutated_lines_are_accepted_exactly_when_python_accepts_them():
    original = r'{"a": [1, -0.5e+3, {"text": true}, [], {}], "text": "x\n\u00e9\ud83d\ude42", "b": null, "c": false}'
    generator, accepted = random.Random(0), 0
    for _ in range(20_000):
        line = original
        for _ in range(generator.randint(1, 2)):
            at = generator.randrange(len(line))
            line = (
                line[:at]
                + generator.choice([*'{}[]",:\\u0e.-d \t', "", '"text"'])
                + line[at + generator.randrange(3) :]
            )
        try:
            text = json.loads(line).get("text")
            expected = [] if text is None else [text.encode()]
        except (ValueError, AttributeError):
            with pytest.raises(LineError):
                parse(line.encode())
        else:
            assert parse(line.encode()) == expected, line
            accepted += 1
    assert accepted > 2000


@pytest.mark.parametrize(
    "line",
    [
        '{"score": NaN, "text": "a"}',
        '{"text": "b", "text": "a"}',
        '{"te\\u0078t": "a"}',
        '\ufeff{"text": "a"}',
        '{"x": "\\ud800", "text": "a"}',
        '{"x": ' + "[" * 99 + "]" * 99 + ', "text": "a"}',
        '{"x": ' + "9" * 99 + ', "text": "a"}',
    ],
)
def test_rare_json(line):
    assert parse(f'{{"text": "first"}}\n{line}\n{{"text": "last"}}'.encode()) == [b"first", b"a", b"last"]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("name", ["a.jsonl", "a.NDJSON", "a.json.gz"])
def test_framing_changes_nothing_and_records_without_text_are_counted(tmp_path, name, block_size):
    content = b'\xef\xbb\xbf\r\n{"text": "a\\r\\n"}\r\n \n{"text": null}\n{"id": 1}\n{"text": ""}\n{"text": "b"}'
    path = write(tmp_path / name, gzip.compress(content) if name.endswith("gz") else content)
    assert read([path, path], block_size) == [b"a\r\n", b"", b"b"] * 2
    assert notes(Corpus([path])) == ["Skipped records with no 'text': 2"]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
def test_the_first_record_of_each_file_must_have_the_key(tmp_path, block_size):
    paths = [write(tmp_path / "a.jsonl", '{"text": "a"}'), write(tmp_path / "b.jsonl", '\n\n{"id": 1, "body": "b"}\n')]
    with pytest.raises(CorpusError, match=r"b\.jsonl, line 3: no key 'text', only \['id', 'body'\].*--field"):
        read(paths, block_size)
    assert read(paths[1:], block_size, field="body") == [b"b"]


@pytest.mark.parametrize("block_size", [50, 1 << 20])
@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('{"text": "cut off', "broken JSON at column 10"),
        ('{"text": "a"}{"text": "b"}', "broken JSON"),
        ('["text"]', "not an object"),
        ('{"text": 5}', "'text' holds int"),
        ('{"text": "a\\ud800"}', "a lone surrogate at position 1"),
        ('{"x": ' + "[" * 100_000, "JSON nested too deeply"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named(tmp_path, line, problem, block_size):
    with pytest.raises(CorpusError, match=rf"a\.jsonl, line 21: {problem}"):
        read([write(tmp_path / "a.jsonl", '{"text": "a"}\n' * 20 + line + '\n{"text": "a"}\n')], block_size)


def test_a_field_makes_json_lines_of_any_name_but_a_source_tree_keeps_its_json(tmp_path):
    path = write(tmp_path / "a.json", '{"text": "a"}')
    assert read([path], field="text") == read([write(tmp_path / "shard", path.read_bytes())], field="text") == [b"a"]
    assert read([tmp_path]) == [b'{"text": "a"}'] * 2


def parquet(path, column, **options):
    pq.write_table(pa.table({"id": range(len(column)), "text": column}), path, **options)
    return path


@pytest.mark.parametrize("block_size", [10, 1 << 20])
@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.binary(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())]
)
def test_parquet_rows(tmp_path, kind, block_size):
    texts = ["é\r\n", None, "", "a long row " * 20, *map(str, range(300)), None]
    corpus = Corpus([parquet(tmp_path / "a.parquet", pa.array(texts, kind), row_group_size=70)])
    parts = blocks(corpus, block_size)
    assert joined(parts) == [text.encode() for text in texts if text is not None]
    assert parts[-1].locate(parts[-1].size - 1).endswith("a.parquet, row 304, byte 2")
    assert max(block.size for block in parts) <= 2 * block_size
    assert notes(corpus) == ["Skipped records with no 'text': 2"]


def test_a_large_row_group_is_read_in_bounded_memory(tmp_path):
    path = parquet(
        tmp_path / "a.parquet", pa.array(["ab " * 10_000]).dictionary_encode().take([0] * 2000), store_schema=False
    )
    before = pa.total_allocated_bytes()
    sizes = [(shard.size, pa.total_allocated_bytes() - before) for shard in Corpus([path]).shards(nowhere)]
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
        with pytest.raises(CorpusError, match=r"a\.parquet, row 2, byte .: not UTF-8"):
            read([parquet(path, rows)])
