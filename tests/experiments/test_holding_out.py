import re
from collections import Counter
from itertools import pairwise

import pytest

from bpe_toolkit import BpeError
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.experiments.holding_out import split_corpora
from bpe_toolkit.notices import Notices
from tests.oracles import CORPORA, sample_bases


def documents(corpus):
    blocks = (chunk.read() for chunk in corpus.chunks(lambda _: None, 1 << 20, Notices()))
    return [block.data[start:end].tobytes() for block in blocks for start, end in pairwise(block.starts)]


def divide(inputs, share=0.1, seed=0, threads=2, **options):
    with split_corpora({"c": Corpus(inputs, options)}, {"c": share}, seed, threads) as split:
        return documents(split.training["c"]), documents(split.held_out["c"])


def size(texts):
    return sum(map(len, texts))


@pytest.mark.parametrize("lines", [100, 400_000])
@pytest.mark.parametrize("unit", ["file", "line"])
def test_every_line_of_one_file_is_on_exactly_one_side(lines, unit, tmp_path):
    text = [f"строка {number}\n".encode() for number in range(lines)]
    (tmp_path / "one.txt").write_bytes(b"".join(text))
    training, held_out = divide(tmp_path / "one.txt", documents=unit)
    assert sorted(line for passage in training + held_out for line in passage.splitlines(True)) == sorted(text)
    assert size(held_out) / size(text) == pytest.approx(0.1, abs=0.015)


def test_one_fasta_record(tmp_path):
    bases = sample_bases()
    (tmp_path / "one.fa").write_text(">chr\n" + re.sub("(.{60})", "\\1\n", bases))
    training, held_out = divide(tmp_path / "one.fa", 0.25)
    assert b"".join(sorted(training + held_out, key=bases.encode().find)) == bases.encode()
    assert size(held_out) / len(bases) == pytest.approx(0.25, abs=0.005)


def reverse_complement(bases):
    return bases[::-1].translate(bytes.maketrans(b"ACGT", b"TGCA"))


def with_reverses(texts):
    return [strand for text in texts for strand in (text, reverse_complement(text))]


@pytest.mark.parametrize("length", [50, 10**6])
def test_both_strands_fall_on_the_same_side(length, tmp_path):
    records = re.findall(f".{{1,{length}}}", sample_bases())
    (tmp_path / "genome.fa").write_text("".join(f">r\n{record}\n" for record in records))
    one_strand = divide(tmp_path / "genome.fa", 0.25)
    assert divide(tmp_path / "genome.fa", 0.25, both_strands=True) == tuple(map(with_reverses, one_strand))


def test_a_record_whose_reverse_is_held_out_is_not_learnt(tmp_path):
    records = with_reverses(re.findall(b".{40}", sample_bases().encode()[:8000]))
    (tmp_path / "reads.fa").write_bytes(b"".join(b">r\n%b\n" % record for record in records))
    training, held_out = divide(tmp_path / "reads.fa", 0.25, both_strands=True)
    assert set(training) == set(records) - set(held_out) != set()


def test_records_are_held_out_by_name(tmp_path):
    (tmp_path / "genome.fa").write_text(">chr1\nAAC\n>chr7 x\nAAG\n>chr70\nACC\n>chrM\nAGG\n>chr10\nCCC\n")
    training, held_out = divide(tmp_path / "genome.fa", ["chr7", "chr10"], both_strands=True, skip_records="chrM")
    assert (training, held_out) == (with_reverses([b"AAC", b"ACC"]), with_reverses([b"AAG", b"CCC"]))


def test_text_without_spaces_is_cut_between_characters(tmp_path):
    text = "".join(map(chr, range(0x4E00, 0x6000)))
    (tmp_path / "han.txt").write_text(text, "utf-8")
    training, held_out = divide(tmp_path / "han.txt")
    assert "".join(sorted(map(bytes.decode, training + held_out))) == text


def test_files_stay_whole_and_only_the_seed_decides():
    files = sorted((CORPORA / "code" / "go").iterdir())
    training, held_out = divide(files, 0.3)
    assert sorted(training + held_out) == sorted(path.read_bytes() for path in files)
    assert divide(files[::-1], 0.3, threads=1)[1] == held_out[::-1]
    assert divide(files, 0.3, seed=1)[1] != held_out


def test_copies_are_never_on_both_sides_even_across_corpora():
    texts = [f"document {number}".encode() for number in range(300)]
    corpora = {"a": Corpus.of_texts(texts * 2), "b": Corpus.of_texts(texts)}
    with split_corpora(corpora, {"a": 0.1, "b": 0.5}, 0, 2) as split:
        training, held_out = ({name: Counter(documents(corpus)) for name, corpus in side.items()} for side in split)
    assert set(held_out["a"].values()) == {2}
    assert training["a"].keys() == training["b"].keys() == set(texts) - held_out["a"].keys() - held_out["b"].keys()


@pytest.mark.parametrize("text", ["", "short", "same\n" * 50])
def test_too_little_to_divide(text, tmp_path):
    (tmp_path / "tiny.txt").write_text(text)
    with pytest.raises(BpeError, match="c: has too little distinct text"):
        divide(tmp_path / "tiny.txt", documents="line")
