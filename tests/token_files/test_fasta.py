"""FASTA to tokens, and back."""

import gzip
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit import decode_file, encode_files, load_tokens
from bpe_toolkit.errors import FormatError
from tests.corpus.reading import write
from tests.token_files.helpers import contents, decoded, dna_tokenizer, rows, small_tokenizer, use_small_steps

RECORDS = st.lists(
    st.tuples(st.text("ab é|>", max_size=9).map(str.strip), st.text("ACGTN", max_size=200)), min_size=1, max_size=20
)


def fasta(records, width=60):
    lines = [[f">{header}", *re.findall(f".{{1,{width}}}", letters)] for header, letters in records]
    return "".join(line + "\n" for record in lines for line in record)


@settings(max_examples=60)
@given(RECORDS, st.sampled_from([7, 1 << 20]), st.sampled_from(["t.npy", "t"]), st.sampled_from(["\n", "\r\n"]))
def test_records_come_back_with_their_headers(tmp_path_factory, monkeypatch, records, size, name, line_end):
    use_small_steps(monkeypatch, size)
    folder, tokenizer = tmp_path_factory.mktemp("fasta"), dna_tokenizer()
    source = write(folder / "a.fa", fasta(records, 11).replace("\n", line_end))
    tokens = encode_files(tokenizer, source, folder / name, shard_size=200 if name == "t" else None)
    decode_file(tokenizer, tokens, folder / "back.fa")
    assert (folder / "back.fa").read_text("utf-8") == fasta(records)
    assert decoded(tokenizer, tokens).decode() == "".join(letters + "\n" for _, letters in records)


def test_documents_with_no_header_are_numbered(tmp_path, caplog):
    tokenizer = dna_tokenizer()
    lines, named = write(tmp_path / "a.txt", "AC\n"), write(tmp_path / "b.fa", ">b x\nGT\n")
    tokens = encode_files(tokenizer, [lines, named, lines], tmp_path / "t.bin")
    decode_file(tokenizer, tokens, tmp_path / "back.fasta.gz")
    assert gzip.decompress((tmp_path / "back.fasta.gz").read_bytes()) == b">0\nAC\n>b x\nGT\n>2\nAC\n"

    (tmp_path / "t.bin.headers").write_bytes(b"\n>c x\n\n")
    with pytest.raises(FormatError, match=r"t\.bin\.headers: damaged"):
        load_tokens(tokens, verify=True)
    tokens = encode_files(tokenizer, lines, tokens)
    assert not (tmp_path / "t.bin.headers").exists()
    assert decoded(tokenizer, tokens, format="fasta") == b">0\nAC\n" and "no FASTA header" in caplog.text


def test_fasta_that_was_read_as_text_comes_back_as_it_was(tmp_path):
    source = write(tmp_path / "a.fa", ">a\nac\ngt\n")
    tokens = encode_files(small_tokenizer(), source, tmp_path / "t.npy", format="text")
    decode_file(small_tokenizer(), tokens, tmp_path / "back.fa")
    assert (tmp_path / "back.fa").read_bytes() == source.read_bytes()


def test_both_strands_of_a_record_are_on_one_side(tmp_path, monkeypatch):
    tokenizer, bases = dna_tokenizer(), str.maketrans("01", "AC")
    records = [(f"r{i} note", f"{i:b}N".translate(bases) * 8) for i in range(40)]
    source = write(tmp_path / "a.fa", fasta(records, 10))
    for name, size in ("a", 9), ("b", 1 << 20):
        use_small_steps(monkeypatch, size)
        tokens = encode_files(tokenizer, source, tmp_path / name, both_strands=True, held_out=0.5, shard_size=900)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") and len(tokens) + len(tokens.held_out) == 80
    for side in tokens, tokens.held_out:
        names = re.findall(r">(\S+) note", decoded(tokenizer, side, format="fasta").decode())
        assert names and names[1::2] == [name + "/rc" for name in names[::2]]


def test_a_corpus_holds_out_records_by_name(tmp_path):
    tokenizer, source = dna_tokenizer(), write(tmp_path / "a.fa", ">chr1\nAC\n>chr7\nGG\n>chr8\nTT\n")
    tokens = encode_files(tokenizer, {"inputs": source, "held_out": ["chr7"]}, tmp_path / "out")
    assert rows(tokens) == [tokenizer.encode("AC"), tokenizer.encode("TT")]
    assert decoded(tokenizer, tokens.held_out, format="fasta") == b">chr7\nGG\n"
