"""Which tokenizers and inputs are about sequences."""

import gzip
import io
import sys
from itertools import permutations
from string import ascii_letters, ascii_uppercase

import pytest

from bpe_toolkit import BpeError, train
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.reading.sequence_kinds import sequence_kind, vocabulary_kind
from tests.corpus.reading import read, write
from tests.oracles import CORPORA

GENOME = ">chr1\n" + "GATTACACCGTA\n" * 100
COMPANIONS = {
    "genome.fa.bwt": bytes(100_000),
    "genome.dict": "@HD\tVN:1.0\n@SQ\tSN:chr1\tLN:1200\n",
    "CITATION.bib": "@article{genome,\n  year = 2001\n}\n",
    "README.md": "> Note: soft-masked\n\nSee the paper.\n",
    "._genome.fa": b"\0\5\x16\7" + bytes(4092),
}


def learnt(inputs, **options):
    tokenizer = train(inputs, 270, **options)
    return tokenizer.training["options"]["preset"], tokenizer.merges


@pytest.mark.parametrize("weights", [None, [1, 1]])
@pytest.mark.parametrize("small", ["", "\n", ">empty\n", ">primer\nNNNNRYSWKMBDHVRYSW\n"])
def test_a_small_odd_file_does_not_decide_wherever_it_stands(tmp_path, small, weights):
    paths = write(tmp_path / "genome.fa", GENOME), write(tmp_path / "a.fa", small)
    for inputs in permutations(paths):
        assert learnt(inputs, weights=weights) == learnt(paths[:1], preset="dna")


@pytest.mark.parametrize("name", COMPANIONS)
def test_what_lies_beside_a_genome_changes_nothing(tmp_path, name):
    genome = write(tmp_path / "genome.fa", GENOME)
    write(tmp_path / name, COMPANIONS[name])
    assert learnt([tmp_path]) == learnt([genome], preset="dna")


@pytest.mark.parametrize("line", ["GATTACAXXXCA", "  61 gattacaccg"])
def test_masks_and_position_numbers_are_errors_and_not_text(tmp_path, line):
    with pytest.raises(BpeError, match=r"a\.fa, line 2, column \d+: '[X6]' is not one of the letters"):
        train([write(tmp_path / "a.fa", ">a\n" + f"{line}\n" * 10)], 270)


def kind(*inputs, **options):
    corpus = Corpus(inputs)
    return sequence_kind([(source, corpus.options) for source in corpus.sources], **options)


def test_a_test_genome_does_not_make_a_source_tree_dna(tmp_path):
    write(tmp_path / "genome.fa", GENOME)
    write(tmp_path / "main.py", "print('hello')\n" * 100)
    assert learnt([tmp_path])[0] == "text"


@pytest.mark.parametrize("name", ["a.fa", "a.pep", "a.seq", "a.txt"])
def test_proteins_get_their_preset_under_any_name_and_in_a_folder(tmp_path, name):
    path = write(tmp_path / name, (CORPORA / "protein.fa").read_bytes())
    write(tmp_path / "README", "About these proteins\n")
    assert learnt([path]) == learnt([tmp_path]) == learnt([CORPORA / "protein.fa"], preset="protein")


def test_nucleotides_are_told_from_proteins_and_text(tmp_path, monkeypatch):
    assert kind(CORPORA / "dna.fa") == kind(write(tmp_path / "a.fq", "@r\nACGU\n+\nEFIL\n")) == "dna"
    assert kind(write(tmp_path / "wrapped.fq", "@r\nACGT\nACGT\n+\n@;\n<<;;\n+;\n")) == "dna"
    assert kind(write(tmp_path / "gap.fa", ">chr1\n" + "N" * 2_000_000)) == "dna"
    assert kind(CORPORA / "prose.txt") is kind() is kind(CORPORA / "dna.fa", CORPORA / "prose.txt") is None
    assert kind(write(tmp_path / "mail.txt", "> quoted\nand a reply\n")) is None
    lines = write(tmp_path / "lines.txt", "GATTACA\n" * 9)
    assert (kind(lines), kind(lines, bare_lines=True)) == (None, "dna")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b">r\nacgt\n"))))
    assert kind("-") == "dna" and read(["-"], sequences=True) == [b"ACGT"]


@pytest.mark.parametrize(
    ("characters", "expected"),
    [
        ("ACGT", "dna"),
        ("ACGT-N", "dna"),
        ("ACGU▁", "dna"),
        ("ACGTNacgtn\n", "dna"),
        ("ACDEFGHIKLMNPQRSTVWYX", "protein"),
        (ascii_letters, None),
        (ascii_uppercase + "'▁", None),
        ("abc", None),
        ("", None),
    ],
)
def test_a_tokenizer_is_told_by_its_characters(characters, expected):
    assert vocabulary_kind([*characters, "[UNK]", "<mask>", "AC"]) == expected
