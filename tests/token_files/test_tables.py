"""Parquet outputs."""

import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit import Tokenizer, encode_files, encode_texts
from bpe_toolkit.errors import CorpusError, EncodingError, OptionError
from bpe_toolkit.token_files.writers import table_writer
from tests.corpus.reading import write
from tests.oracles import FIXTURES
from tests.token_files.helpers import DOCUMENTS, dna_tokenizer, json_lines, small_tokenizer, use_small_steps

SEQUENCES = st.lists(st.lists(st.sampled_from(["ACGT", "g", "TTa", "N", "nNN", "NNNNNNNNN"])).map("".join), min_size=1)


def rows_of(table):
    return pq.read_table(table).to_pylist()


def fasta(sequences):
    lines = [[f">chr{i} a note", *re.findall(".{1,7}", sequence)] for i, sequence in enumerate(sequences)]
    return "".join(line + "\n" for record in lines for line in record)


def reverse_complement(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


@settings(max_examples=60)
@given(SEQUENCES, st.sampled_from([None, 5, 12]), st.integers(0, 2), st.sampled_from([None, 1, 4]), st.booleans())
def test_rows_are_the_genome_at_their_coordinates(tmp_path_factory, monkeypatch, sequences, window, overlap, gap, both):
    folder, tokenizer = tmp_path_factory.mktemp("genome"), dna_tokenizer()
    source = write(folder / "a.fa", fasta(sequences))
    options = {"window": window, "overlap": overlap if window else 0, "skip_gaps": gap, "both_strands": both}
    monkeypatch.setattr(table_writer, "_GROUP_IDS", 100)
    for name, block_size, threads in ("a.parquet", 10, 3), ("b.parquet", 1 << 20, 1):
        use_small_steps(monkeypatch, block_size)
        table = encode_files(tokenizer, source, folder / name, threads=threads, **options)
    assert (folder / "a.parquet").read_bytes() == (folder / "b.parquet").read_bytes()

    genome, covered = {f"chr{i}": sequence.upper() for i, sequence in enumerate(sequences)}, set()
    for row in (rows := rows_of(table)):
        cls, *ids, sep = row["input_ids"]
        letters, strand = genome[row["name"]][row["start"] : row["end"]], row["strand"] if both else "+"
        assert tokenizer.decode(ids) == (letters if strand == "+" else reverse_complement(letters))
        assert [cls, sep] == tokenizer.encode("") and len(ids) + 2 <= (window or 1e9)
        covered |= {(row["name"], strand, position) for position in range(row["start"], row["end"])}
    masked = {name: re.sub(f"N{{{gap or 10**6},}}", lambda m: "-" * len(m[0]), it) for name, it in genome.items()}
    wanted = [(name, i) for name, letters in masked.items() for i, letter in enumerate(letters) if letter != "-"]
    assert covered == {(name, strand, i) for name, i in wanted for strand in "+-"[: 1 + both]}
    assert (len(table), table.description.tokens) == (len(rows), sum(len(row["input_ids"]) for row in rows))


@pytest.mark.parametrize("block_size", [50, 1 << 20])
def test_text_has_the_rows_that_its_string_has_windows(tmp_path, monkeypatch, block_size):
    use_small_steps(monkeypatch, block_size)
    tokenizer, text = small_tokenizer(), "é 語 ".join(DOCUMENTS[:3])
    source, expected = write(tmp_path / "a.txt", text), tokenizer.windows(text, 20, 4)
    for name, table in [
        (str(source), encode_files(tokenizer, source, tmp_path / "a.parquet", window=20, overlap=4)),
        ("1", encode_texts(tokenizer, ["", text], tmp_path / "b.parquet", window=20, overlap=4)),
    ]:
        assert rows_of(table) == [{"name": name, "start": s, "end": e, "input_ids": ids} for ids, s, e in expected]


def test_labels_become_model_inputs(tmp_path, caplog):
    tokenizer, source = dna_tokenizer(), write(tmp_path / "a.csv", "sequence,label\nGATTACA,1\nNNN,0\nACNNNGT,2\n")
    table = encode_files(tokenizer, source, tmp_path / "a.parquet", field="sequence", keep="label")
    assert pq.read_schema(table).names == ["name", "start", "end", "input_ids", "label"]
    expected = [(tokenizer.encode(text), label) for text, label in [("GATTACA", 1), ("NNN", 0), ("ACNNNGT", 2)]]
    assert [(row["input_ids"], row["label"]) for row in rows_of(table)] == expected and not caplog.messages

    table = encode_files(tokenizer, source, table, field="sequence", keep="label", skip_gaps=3)
    assert [(row["start"], row["end"], row["label"]) for row in rows_of(table)] == [(0, 7, 1), (0, 2, 2), (5, 7, 2)]
    assert caplog.messages == [f"Documents with no row, being empty or all gap: 1 ({source})"]


def test_corpora_share_the_types_of_their_kept_columns(tmp_path):
    pq.write_table(pa.table({"body": ["a"], "score": [1]}), tmp_path / "a.parquet")
    write(tmp_path / "b.jsonl", json.dumps({"text": "b", "score": 0.5}))
    inputs = [{"inputs": tmp_path / "a.parquet", "field": "body"}, tmp_path / "b.jsonl"]
    table = encode_files(small_tokenizer(), inputs, tmp_path / "out.parquet", keep="score")
    assert [row["score"] for row in rows_of(table)] == [1, 0.5]


def test_a_gap_needs_no_token_and_errors_keep_their_place(tmp_path):
    tokenizer, source = Tokenizer.from_file(FIXTURES / "dna.json"), write(tmp_path / "a.fa", ">a\nACNNN\nGTNAC\n")
    assert len(encode_files(tokenizer, source, tmp_path / "a.parquet", skip_gaps=1)) == 3
    with pytest.raises(EncodingError, match=r"a\.fa, line 3, column 3: .*'N'"):
        encode_files(tokenizer, source, tmp_path / "a.parquet", skip_gaps=2)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"window": 8, "overlap": 8}, OptionError, "overlap, 8, must be less"),
        ({"overlap": 2}, OptionError, "give a window too"),
        ({"keep": "start"}, OptionError, "cannot keep 'start'"),
        ({"keep": "lable"}, CorpusError, "lable"),
        ({"layout": "bin"}, OptionError, "layout applies only to"),
        ({"window": 3}, EncodingError, r"a\.jsonl, character 1: a window of 3"),
    ],
)
def test_wrong_calls_write_nothing(tmp_path, options, error, message):
    source = write(tmp_path / "a.jsonl", json_lines(["a🙂"]))
    with pytest.raises(error, match=message):
        encode_files(small_tokenizer(), source, tmp_path / "a.parquet", **options)
    assert list(tmp_path.iterdir()) == [source]
