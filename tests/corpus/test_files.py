"""What holds alike for every format of records."""

import csv
import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bpe_toolkit import train
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError
from tests.corpus.reading import BLOCK_SIZES, blocks, described, for_dna, read, whole_pass, write
from tests.oracles import CORPORA

NESTING = ["jsonl", "json", "parquet", "arrow", "arrows"]
SUFFIXES = [*NESTING, "csv", "tsv"]


def saved(folder, suffix, records):
    path = folder / f"a.{suffix}"
    if suffix == "jsonl":
        write(path, "".join(json.dumps(record) + "\n" for record in records))
    elif suffix == "json":
        write(path, json.dumps(records, indent=1))
    elif suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(records), path, row_group_size=3)
    elif suffix in ("arrow", "arrows"):
        table = pa.Table.from_pylist(records)
        with (pa.ipc.new_file if suffix == "arrow" else pa.ipc.new_stream)(path, table.schema) as writer:
            writer.write_table(table, 3)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, records[0], delimiter="," if suffix == "csv" else "\t")
            writer.writeheader()
            writer.writerows(records)
    return path


def test_the_same_documents_give_the_same_tokenizer_in_every_format(tmp_path):
    text = (CORPORA / "multilingual.txt").read_text("utf-8")[:30_000]
    records = [{"id": start, "text": text[start : start + 700]} for start in range(0, len(text), 700)]
    paths = [saved(tmp_path, suffix, records) for suffix in SUFFIXES]
    assert all(read(path, field="text") == [record["text"].encode() for record in records] for path in paths)
    first, *others = (train([path], 400, field="text").merges for path in paths)
    assert all(merges == first for merges in others)


@pytest.mark.parametrize("block_size", [1, 1 << 20])
@pytest.mark.parametrize("suffix", NESTING)
def test_the_values_at_several_paths_are_joined_in_order(tmp_path, suffix, block_size):
    records = [
        {"turns": [{"content": "a"}, {"content": None}, {"content": ""}, {"content": "é"}], "meta": {"title": "T"}},
        {"turns": [], "meta": {"title": "U"}},
        {"turns": None, "meta": None},
        {"turns": [None, {"content": "b"}], "meta": {"title": None}},
    ]
    corpus = Corpus(path := saved(tmp_path, suffix, records), {"field": ["meta.title", "turns[].content"]})
    documents, notes = whole_pass(corpus, block_size)
    assert documents == ["T\na\n\né".encode(), b"U", b"b"]
    place = f"{path}, {({'jsonl': 'line', 'json': 'record'}).get(suffix, 'row')}"
    assert notes == [
        f"Records with no 'meta.title': 1 ({place} 4)",
        f"Records with no 'turns[].content': 1 ({place} 2)",
        f"Skipped records with no 'meta.title' or 'turns[].content': 1 ({place} 3)",
    ]


@pytest.mark.parametrize("on_error", ["stop", "skip"])
@pytest.mark.parametrize("fields", [["a", "typo"], ["typo"]])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_field_that_no_record_has_is_an_error(tmp_path, suffix, fields, on_error):
    with pytest.raises(CorpusError, match=r"no (record has|key|column) 'typo'"):
        whole_pass(Corpus(saved(tmp_path, suffix, [{"a": "x"}]), {"field": fields, "on_error": on_error}))


@pytest.mark.parametrize("block_size", [1, 1 << 20])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_kept_columns_have_one_type_whatever_a_block_holds(tmp_path, suffix, block_size):
    rows = [(None, 1, "7", True), (0, 2, "007", False), (-3, 2.5, "NA", None)]
    columns = [dict(zip(("label", "score", "code", "flag"), row, strict=True)) for row in rows]
    path = saved(tmp_path, suffix, [{"text": "a"} | row for row in columns])
    corpus = Corpus(path, {"field": "text"}).with_metadata(list(columns[0]))
    assert list(map(str, corpus.reader.schema.types)) == ["int64", "double", "string", "bool"]
    assert described(corpus, block_size) == [(str(path), 0, "+", "a", row) for row in columns]
    with pytest.raises(CorpusError, match=rf"a\.{suffix}: no record has 'lable' to keep"):
        corpus.with_metadata(["lable"])


@pytest.mark.parametrize("suffix", NESTING)
def test_a_kept_column_may_be_a_member_and_is_null_for_files_without_it(tmp_path, suffix):
    paths = [saved(tmp_path, suffix, [{"text": "a", "meta": {"tags": [1, 2]}}]), write(tmp_path / "b.txt", "b")]
    kept = [columns for *_, columns in described(Corpus(paths, {"field": "text"}).with_metadata(["meta.tags"]))]
    assert kept == [{"meta.tags": [1, 2]}, {"meta.tags": None}]


def test_a_kept_column_of_mixed_types_is_text(tmp_path):
    corpus = Corpus(saved(tmp_path, "jsonl", [{"text": "a", "id": it} for it in (1, "x", [2])])).with_metadata(["id"])
    for block_size in 1, 1 << 20:
        assert [columns["id"] for *_, columns in described(corpus, block_size)] == ["1", "x", "[2]"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_both_strands_of_a_column_share_their_label(tmp_path, suffix):
    path = saved(tmp_path, suffix, [{"sequence": "AAC", "label": 1}, {"sequence": "G", "label": 0}])
    corpus = for_dna(Corpus(path, {"field": "sequence", "both_strands": True})).with_metadata(["label"])
    parts = [(position, strand, text, columns["label"]) for _, position, strand, text, columns in described(corpus)]
    assert parts == [(0, "+", "AAC", 1), (3, "-", "GTT", 1), (0, "+", "G", 0), (1, "-", "C", 0)]


@pytest.mark.parametrize("suffix", ["txt", "parquet"])
def test_the_parts_of_a_long_text_know_their_positions_in_characters(tmp_path, suffix):
    text = "é🙂 a" * 300
    path = write(tmp_path / "a.txt", text) if suffix == "txt" else saved(tmp_path, suffix, [{"text": text}])
    parts = described(Corpus(path).with_metadata(), 100)
    assert len(parts) > 10 and all(text[at : at + len(part)] == part for _, at, _, part, _ in parts)
    assert parts[-1][1] + len(parts[-1][3]) == len(text)


RECORDS = {  # a good record of each format, and a bad one
    "a.jsonl": ('{{"text": "{0}"}}\n', '{"text": \n'),
    "a.fa": (">r\n{0}\n;\n\n", ">r\nA>b\n"),
    "a.fq": ("@r\n{0}\n+\n{1}\n", "@broken\nACGT\n+\n"),
    "a.txt": ("{0}\r\n", "caf\udce9\n"),
}


@given(
    st.sampled_from(list(RECORDS)),
    st.lists(st.text("ACGT", max_size=40) | st.just("A" * 1500) | st.none(), min_size=1, max_size=12),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(BLOCK_SIZES),
    st.integers(1, 40),
)
@example("a.fq", [None, None], "\ufeff", 1, 40)
def test_documents_and_notices_depend_on_no_plan(tmp_path_factory, name, texts, mark, block_size, shards):
    good, bad = RECORDS[name]
    texts = ["A", *texts]
    content = mark + "".join(bad if text is None else good.format(text, "@" * len(text)) for text in texts)
    path = write(tmp_path_factory.mktemp("plans") / name, content.encode(errors="surrogateescape"))
    corpus = for_dna(Corpus(path, {"on_error": "skip" if None in texts else "stop"}))
    expected = whole_pass(corpus)
    assert expected[0] == [text.encode() for text in texts if text is not None]
    block_size = max(block_size, len(content) // 50)  # a thousand blocks would show no more than fifty
    assert whole_pass(corpus, block_size, max(len(content) // shards, 1)) == expected


def test_a_late_shard_names_the_true_line(tmp_path):
    corpus = Corpus(write(tmp_path / "a.jsonl", '{"text": "a"}\n' * 999 + '{"id": 1}\n'))
    *_, last = shards = corpus.shards(1000)
    with pytest.raises(CorpusError, match=r"a\.jsonl, line 1000: no key"):
        whole_pass(last)
    assert len(shards) >= 14


@pytest.mark.parametrize("shards", [2, 3, 50])
def test_parquet_is_cut_between_row_groups(tmp_path, shards):
    path = saved(tmp_path, "parquet", [{"text": None if i == 19 else str(i)} for i in range(20)])
    corpus, size = Corpus(path), path.stat().st_size // shards
    assert len(corpus.shards(size)) >= shards
    expected = [b"%d" % i for i in range(19)], [f"Skipped records with no 'text': 1 ({path}, row 20)"]
    assert whole_pass(corpus, shard_size=size) == expected


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl.gz"])
def test_what_cannot_be_entered_in_the_middle_stays_whole(tmp_path, name):
    assert len(Corpus(write(tmp_path / name, "text\n" * 100), {"field": "text"}).shards(10)) == 1


@pytest.mark.parametrize("block_size", [5000, 1 << 20])
@pytest.mark.parametrize("suffix", [*SUFFIXES, "jsonl.gz", "json.gz", "parquet.gz"])
def test_progress_adds_up_to_the_stored_size(tmp_path, suffix, block_size):
    path = saved(tmp_path, suffix.removesuffix(".gz"), [{"text": f"{i} " * 2000} for i in range(20)])
    if suffix.endswith(".gz"):
        path = write(tmp_path / f"a.{suffix}", gzip.compress(path.read_bytes()))
    corpus = Corpus([path, path], {"field": "text"})
    assert sum(block.consumed for block in blocks(corpus, block_size)) == pytest.approx(corpus.stored_size, rel=0.02)
