"""Which inputs get the dna preset by default."""

from itertools import permutations

import pytest

from bpe_toolkit import BpeError, train
from tests.corpus.reading import write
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


def test_sequences_that_are_learnt_as_text_are_announced(tmp_path, caplog):
    write(tmp_path / "genome.fa", GENOME)
    write(tmp_path / "main.py", "print('hello')\n" * 100)
    for path in tmp_path, CORPORA / "protein.fa":
        caplog.clear()
        assert learnt([path])[0] == "text"
        assert "--preset dna or protein" in caplog.text
