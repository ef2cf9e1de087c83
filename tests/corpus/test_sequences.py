import gzip
import io
import sys
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError
from tests.corpus.reading import BLOCK_SIZES, blocks, joined, notes, nowhere, read, write
from tests.oracles import CORPORA

SEQUENCES = st.lists(st.text("ACGTNacg", max_size=200), min_size=1, max_size=5)
LINE_ENDS = st.sampled_from(["\n", "\r\n", " \t\n"])
SIZES = st.sampled_from(BLOCK_SIZES)


def saved(folders, name, text, compressed):
    return write(folders.mktemp("sequences") / name, gzip.compress(text.encode()) if compressed else text)


@given(SEQUENCES, st.integers(1, 90), LINE_ENDS, st.integers(0, 2), st.booleans(), st.booleans(), SIZES)
def test_fasta_framing_changes_nothing(tmp_path_factory, sequences, width, end, blanks, ended, compressed, block_size):
    lines = []
    for sequence in sequences:
        lines += [""] * blanks + [">r1 cat > ACGT"] + [sequence[i : i + width] for i in range(0, len(sequence), width)]
    path = saved(tmp_path_factory, "a.FA", end.join(lines) + end * ended, compressed)
    assert read([path, path], block_size) == [sequence.encode() for sequence in sequences] * 2


@given(SEQUENCES, st.sampled_from("@+I>"), LINE_ENDS, st.integers(0, 2), st.booleans(), st.booleans(), SIZES)
def test_fastq_framing_changes_nothing(tmp_path_factory, sequences, quality, end, blanks, ended, compressed, size):
    lines = [line for read in sequences for line in (*[""] * blanks, "@r", read, "+", quality * len(read))]
    path = saved(tmp_path_factory, "a.fq", end.join(lines) + end * ended, compressed)
    assert read([path, path], size) == [sequence.encode() for sequence in sequences] * 2


@given(SEQUENCES, st.sampled_from(["\n", "\r\n"]), st.booleans(), SIZES)
def test_a_line_is_a_sequence_without_its_end(tmp_path_factory, sequences, end, compressed, block_size):
    path = saved(tmp_path_factory, "a.txt", end.join([*sequences, "A C"]), compressed)
    assert read([path, path], block_size, sequences=True) == [line.encode() for line in (*sequences, "A C")] * 2


@pytest.mark.parametrize("content", [">r1 cat\nacG\nTNNac\n>r2\ngt\n", "\n@r1\nacGTNNac\n+\nIIIIIIII\n@r2\ngt\n+\nII"])
def test_among_sequences_the_content_tells_the_format(tmp_path, content):
    path = write(tmp_path / "a.txt", content)
    assert read([path], sequences=True) == [b"acGTNNac", b"gt"]
    assert read([path]) == [content.encode()]


@pytest.mark.parametrize("block_size", [10, 1 << 20])
@pytest.mark.parametrize("rest", ["@b\nACGT\n+\nII", "@b\nACGT\n", "@b", "@b\nAC\nGT\n+\nII\nII\n", "b\nA\n+\nI\n"])
def test_a_broken_fastq_record_is_named(tmp_path, rest, block_size):
    whole = "@a\nACGT\n+\nIIII\n" * 3
    with pytest.raises(CorpusError, match=r"b\.fq, line 13: truncated or damaged"):
        read([write(tmp_path / "a.fq", whole), write(tmp_path / "b.fq", whole + rest)], block_size)


def test_fasta_must_open_with_a_header(tmp_path):
    with pytest.raises(CorpusError, match=r"a\.fa, line 2: FASTA must start with >"):
        read([write(tmp_path / "a.fa", "\nACGT\n>r\nAC\n")])


def test_carriage_returns_alone_are_not_taken_for_one_long_header(tmp_path):
    with pytest.raises(CorpusError, match=r"a\.fa, line 1: lines end in a carriage return alone"):
        read([write(tmp_path / "a.fa", ">r\rACGT\r")])


def test_a_long_header_is_never_taken_for_sequence(tmp_path):
    assert read([write(tmp_path / "a.fa", (">" + "ACGT " * 2000 + "\nGG\nCC\n") * 3)], 100) == [b"GGCC"] * 3


def test_a_long_record_is_cut_where_its_letters_allow(tmp_path):
    path = write(tmp_path / "a.fa", ">r\n" + ("ACGTACGTAC\n" * 99 + "ACGNACGTAC\n") * 20)
    parts = blocks(Corpus([path]), 2000, lambda window: window.find(b"N") if b"N" in window else None)
    assert joined(parts) == [(b"ACGTACGTAC" * 99 + b"ACGNACGTAC") * 20]
    assert len(parts) > 5 and all(block.data[0] == ord("N") for block in parts[1:])
    assert parts[-1].locate(parts[-1].size - 1).startswith(f"{path}, line 2001")


@pytest.mark.parametrize("compressed", [False, True])
def test_a_chromosome_costs_little_more_than_a_byte_per_base(tmp_path_factory, compressed):
    path = saved(tmp_path_factory, "a.fa", ">chr\n" + ("ACGTT" * 12 + "\n") * 700_000, compressed)
    read([CORPORA / "dna.fa"])  # compile first
    tracemalloc.start()
    (size,) = (shard.read().size for shard in Corpus([path]).shards(nowhere))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 42_000_000 and peak < 1.5 * size


def test_locate_in_wrapped_records(tmp_path):
    paths = [write(tmp_path / "a.fa", ">a\nAC"), write(tmp_path / "b.fa", ">b\nAC\n\n>c\nACGT\nAXGT\n")]
    (block,) = blocks(Corpus(paths))
    assert block.locate(block.size - 3) == f"{paths[1]}, line 6, column 2"
    assert block.locate(2) == f"{paths[1]}, line 2, column 1"


def test_nucleotides_are_told_from_proteins_and_text(tmp_path, monkeypatch):
    def looks(*inputs):
        return Corpus(inputs).looks_like_nucleotides()

    assert looks(CORPORA / "dna.fa") and looks(write(tmp_path / "a.fq", "@r\nACGU\n+\nEFIL\n"))
    assert looks(write(tmp_path / "gap.fa", ">chr1\n" + "N" * 2_000_000))
    assert not looks(CORPORA / "protein.fa") and not looks(CORPORA / "prose.txt") and not looks()
    assert not looks(CORPORA / "dna.fa", CORPORA / "prose.txt")
    assert not looks(write(tmp_path / "mail.txt", "> quoted\nand a reply\n"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b">r\nacgt\n"))))
    assert looks("-") and read(["-"], sequences=True) == [b"acgt"]


def test_a_folder_of_sequences_may_hold_other_files(tmp_path):
    write(tmp_path / "README.txt", "About this genome\n")
    write(tmp_path / "chr1.fa", ">chr1\n" + "ACGT" * 100)
    assert Corpus([tmp_path]).looks_like_nucleotides()
    corpus = Corpus([tmp_path], sequences=True)
    assert joined(blocks(corpus)) == [b"ACGT" * 100]
    assert notes(corpus) == [f"Skipped files that hold no sequences, such as {tmp_path / 'README.txt'}: 1"]
