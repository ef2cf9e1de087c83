import gzip
import tracemalloc
from textwrap import fill, wrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit.corpus.block import BASES, GAPS, RECORDS
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.notices import Notices
from tests.corpus.reading import BLOCK_SIZES, blocks, described, for_dna, joined, nowhere, read, whole_pass, write
from tests.oracles import CORPORA

SEQUENCES = st.lists(st.text("ACGTNacg", max_size=200), min_size=1, max_size=5)
LINE_ENDS = st.sampled_from(["\n", "\r\n", " \t\n"])
SIZES = st.sampled_from(BLOCK_SIZES)


def saved(folders, name, text, compressed):
    return write(folders.mktemp("sequences") / name, gzip.compress(text.encode(), 1) if compressed else text)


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


@given(SEQUENCES, LINE_ENDS, st.booleans(), SIZES)
def test_a_line_is_a_sequence_without_its_end(tmp_path_factory, sequences, end, compressed, block_size):
    path = saved(tmp_path_factory, "a.txt", end.join([*sequences, "A C"]), compressed)
    assert read([path, path], block_size, sequences=True) == [line.encode() for line in (*sequences, "A C")] * 2


def test_a_blank_line_keeps_its_place_among_sequences_and_is_named(tmp_path):
    path = write(tmp_path / "a.txt", "AC\n \nGT\n")
    assert whole_pass(for_dna(Corpus(path))) == ([b"AC", b"", b"GT"], [f"Empty documents: 1 ({path}, line 2)"])


@pytest.mark.parametrize("content", [">r1 cat\nacG\nTNNac\n>r2\ngt\n", "\n@r1\nacGTNNac\n+\nIIIIIIII\n@r2\ngt\n+\nII"])
def test_among_sequences_the_content_tells_the_format(tmp_path, content):
    path = write(tmp_path / "a.txt", content)
    assert read([path], sequences=True) == [b"ACGTNNAC", b"GT"]
    assert read([path]) == [content.encode()]


@pytest.mark.parametrize("block_size", [10, 1 << 20])
@pytest.mark.parametrize(
    ("rest", "fault"),
    [
        ("@b\nACGT\n+\nII", "2 qualities for 4 letters"),
        ("@b\nACGT\n", "ends before its"),
        ("@b", "ends before its"),
        ("@b\nAC\nGT\n+\nII\nIII\n", "5 qualities for 4 letters"),
        ("b\nA\n+\nI\n", "not start with @"),
    ],
)
def test_a_broken_fastq_record_is_named_and_can_be_skipped(tmp_path, rest, fault, block_size):
    whole = "@a\nACGT\n+\nIIII\n" * 3
    with pytest.raises(CorpusError, match=rf"b\.fq, line 13: truncated or damaged.*{fault}"):
        read([write(tmp_path / "a.fq", whole), write(tmp_path / "b.fq", whole + rest)], block_size)
    path = write(tmp_path / "b.fq", whole + rest + "\n" + whole)
    expected = [b"ACGT"] * 6, [f"Skipped bad records: 1 ({path}, line 13)"]
    assert whole_pass(Corpus(path, {"on_error": "skip"}), block_size) == expected


def test_fasta_must_open_with_a_header(tmp_path):
    with pytest.raises(CorpusError, match=r"a\.fa, line 2: FASTA must start with >"):
        read([write(tmp_path / "a.fa", "\nACGT\n>r\nAC\n")])


@pytest.mark.parametrize("content", [">a\rAC\rGT\r>b\rT\r", "@a\rACGT\r+\rIIII\r@b\rT\r+\rI", "ACGT\rT\r"])
def test_carriage_returns_alone_end_lines(tmp_path, content):
    assert read(write(tmp_path / "a.seq", content), sequences=True) == [b"ACGT", b"T"]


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
    read([CORPORA / "dna.fa"])  # load the kernels first
    tracemalloc.start()
    (size,) = (chunk.read().size for chunk in Corpus([path]).chunks(nowhere, 1 << 20, Notices()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 42_000_000 and peak < 1.5 * size


def test_locate_in_wrapped_records(tmp_path):
    paths = [write(tmp_path / "a.fa", ">a\nAC"), write(tmp_path / "b.fa", ">b\nAC\n\n>c\nACGT\nAXGT\n")]
    (block,) = blocks(Corpus(paths))
    assert block.locate(block.size - 3) == f"{paths[1]}, line 6, column 2"
    assert block.locate(2) == f"{paths[1]}, line 2, column 1"


def test_a_folder_of_sequences_may_hold_other_files(tmp_path):
    readme = write(tmp_path / "about.txt", "About this genome\n")
    write(tmp_path / "chr1.fa", ">chr1\n" + "ACGT" * 100)
    expected = [b"ACGT" * 100], [f"Skipped files that hold no sequences: 1 ({readme})"]
    assert whole_pass(for_dna(Corpus([tmp_path]))) == expected


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("name", ["a.fa", "a.a3m"])
def test_comments_are_skipped_before_the_first_record_too(tmp_path, name, block_size):
    record = ">a\n;a cat gene\n" + "ACGT\n#CAT\nAC\nGT\n! >CAT\n" * 60
    path = write(tmp_path / name, "#120\t1\n\n;CAT\n" + record * 2)
    assert whole_pass(for_dna(Corpus([path, path])), block_size) == ([b"ACGT" * 120] * 4, [])


def test_a_remark_before_the_first_record_is_skipped_and_named(tmp_path):
    path = write(tmp_path / "a.fa", "From the lab\n>a\nACGT\n")
    expected = [b"ACGT"], [f"Skipped lines before the first FASTA record: 1 ({path}, line 1)"]
    assert whole_pass(Corpus(path)) == expected


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("middle", "problem"), [(">b\nACGT>c cat\nAC\n", "line 5: > within"), (">b\rAC\rGT\n", "line 4: a carriage return")]
)
def test_files_that_were_joined_badly_are_refused_or_skipped(tmp_path, middle, problem, block_size):
    path = write(tmp_path / "a.fa", ";\n>a>\nAA\n" + middle + ">d\nTT\n")
    with pytest.raises(CorpusError, match=rf"a\.fa, {problem}"):
        read(path, block_size)
    assert read(path, block_size, on_error="skip") == [b"AA", b"TT"]


def test_case_is_kept_only_for_a_vocabulary_that_has_it(tmp_path):
    corpus = Corpus(write(tmp_path / "a.fa", ">a\nACgtn\n"))
    assert joined(blocks(corpus.for_vocabulary("ACGT"))) == [b"ACGTN"]
    assert joined(blocks(corpus.for_vocabulary("ACGTacgt"))) == joined(blocks(corpus.for_vocabulary(()))) == [b"ACgtn"]


@given(st.lists(st.text("@+I", min_size=1, max_size=30), min_size=1, max_size=9), st.integers(1, 9), SIZES)
def test_wrapped_fastq_whatever_its_qualities_start_with(tmp_path_factory, qualities, width, block_size):
    sequences = [("GATTACA" * 5)[: len(quality)] for quality in qualities]
    lines = []
    for sequence, quality in zip(sequences, qualities, strict=True):
        lines += ["@I", *wrap(sequence, width), "+I", *wrap(quality, width)]
    path = saved(tmp_path_factory, "a.fq", "\n".join(lines), False)
    assert whole_pass(Corpus(path), block_size, 20) == ([sequence.encode() for sequence in sequences], [])


GENOME_BLOCK_SIZES = [23, 100, 1 << 20]  # below a line, below a record, and above all
GENOME = {"chr1": "AACGNNé" * 300, "chr10": "", "chrM": "acgu", "[1]": "GATTACA" * 400}


def genome(folder):
    return write(folder / "a.fa", "".join(f">{name} of a cat\r\n{fill(it, 60)}\n" for name, it in GENOME.items()))


@pytest.mark.parametrize("block_size", GENOME_BLOCK_SIZES)
@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"records": "chr1"}, ["chr1"]),
        ({"records": ["chrM", "[1]"]}, ["chrM", "[1]"]),
        ({"skip_records": "chr1*"}, ["chrM", "[1]"]),
        ({"records": "chr*", "skip_records": ["chrM", "[1]"]}, ["chr1", "chr10"]),
    ],
)
def test_records_are_chosen_by_name(tmp_path, options, names, block_size):
    documents, (note,) = whole_pass(Corpus(genome(tmp_path), options), block_size)
    assert documents == [GENOME[name].encode() for name in names]
    others = [name for name in GENOME if name not in names]
    assert note == f"Skipped records by name: {len(others)} ({'; '.join(others)})"


@pytest.mark.parametrize("option", ["records", "skip_records"])
def test_a_name_that_matches_nothing_is_an_error(tmp_path, option):
    with pytest.raises(CorpusError, match="no FASTA or FASTQ record is named 'chr2'"):
        whole_pass(Corpus(genome(tmp_path), {option: ["chr1", "chr2"]}))


def test_both_strands_of_no_record_blames_the_names(tmp_path):
    with pytest.raises(CorpusError, match="leave no record"):
        whole_pass(Corpus(genome(tmp_path), {"skip_records": "*", "both_strands": True}))


def test_reads_have_names_too(tmp_path):
    path = write(tmp_path / "a.fq", "@a 1\nAC\n+\nII\n@b\nGT\n+\nII\n")
    assert described(Corpus(path, {"records": "b"}).with_metadata()) == [("b", 0, "+", "GT", None)]


@pytest.mark.parametrize("block_size", GENOME_BLOCK_SIZES)
@pytest.mark.parametrize("options", [{}, {"both_strands": True}, {"on_error": "skip"}, {"sample": "50%"}])
def test_every_part_of_a_record_knows_its_name_and_position(tmp_path, options, block_size):
    parts = described(Corpus(genome(tmp_path), options).with_metadata(), block_size)
    assert len(parts) >= len(GENOME)
    for name, position, strand, text, _ in parts:
        if strand == "+":
            assert text == GENOME[name][position : position + len(text)]
        else:
            forward = GENOME[name][position - len(text) : position]
            assert text == forward[::-1].translate(str.maketrans("ACGTacgu", "TGCAugca"))


def test_headers_come_whole_and_unasked(tmp_path):
    (block,) = blocks(Corpus(genome(tmp_path)))
    assert block.headers == [f"{name} of a cat" for name in GENOME] and block.metadata is None


@pytest.mark.parametrize("block_size", GENOME_BLOCK_SIZES)
def test_a_reverse_strand_follows_its_record_however_that_is_cut(tmp_path, block_size):
    corpus = Corpus(genome(tmp_path), {"both_strands": True})
    documents, notes = whole_pass(corpus, block_size, 1000)
    assert documents == [GENOME["chr1"].encode(), b"", b"", b"acgu", b"acgu", b"GATTACA" * 400, b"TGTAATC" * 400]
    assert notes == ["Records that are not nucleotides, and have no reverse strand: 1 (chr1 of a cat)"]
    assert max(block.size for block in blocks(corpus, block_size)) <= max(4 * block_size, 600)


def test_both_strands_needs_nucleotides():
    with pytest.raises(CorpusError, match="--both-strands found no record of nucleotides"):
        whole_pass(Corpus(CORPORA / "prose.txt", {"both_strands": True}))


@pytest.mark.parametrize("block_size", GENOME_BLOCK_SIZES)
@pytest.mark.parametrize("both_strands", [False, True])
def test_records_bases_and_gaps_are_counted(tmp_path, both_strands, block_size):
    path = write(tmp_path / "a.fa", ">a\n" + "ACNn\n" * 300 + ">b\nN\n>c\nNN\n")
    corpus, notices = for_dna(Corpus(path, {"skip_records": "c", "both_strands": both_strands})), Notices()
    notices.update(*(block.notices for block in blocks(corpus, block_size)))
    assert [notices.found[key] for key in (RECORDS, BASES, GAPS)] == [2, 1201, 601]
