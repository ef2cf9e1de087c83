import gzip
import io
import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpe_toolkit.corpus import corpus as corpus_module
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.read_options import parse_size
from bpe_toolkit.errors import OptionError
from tests.corpus.reading import blocks, joined, notes, read, whole_pass, write
from tests.oracles import CORPORA


def test_sizes_and_shares():
    sizes = {
        "500MB": 500_000_000,
        "1.5 gb": 1_500_000_000,
        "2KiB": 2048,
        "3k": 3000,
        "1e6": 10**6,
        70: 70,
        "2.5%": 0.025,
    }
    assert {size: parse_size(size) for size in sizes} == sizes
    for wrong in ("0", "0%", "101%", "-1MB", "0.1", 0.1, "10 apples", "", "9" * 400):
        with pytest.raises(OptionError, match=r"sample must be a (size such as 500MB|string)"):
            Corpus([], {"sample": wrong})


@pytest.mark.parametrize("sample", ["10%", "280kB"])
def test_one_long_record_is_sampled_all_along(sample):
    corpus = Corpus.of_texts(iter(["".join(f" {number:06}" for number in range(400_000))]), {"sample": sample})
    documents, said = whole_pass(corpus)
    text = b"".join(documents)
    assert len(text) == pytest.approx(280_000, rel=0.02)
    assert said == [f"Sampled {len(text):,} of 2,800,000 bytes with seed 0"]
    tenths, _ = np.histogram(list(map(int, text.split())), 10, (0, 400_000))
    assert all(len(word) == 6 for word in text.split()) and tenths.min() > 3400 and tenths.max() < 4600


def test_every_document_has_the_same_chance_whatever_its_length_or_place():
    texts = [chr(ord("a") + number) * length for number, length in enumerate([1, 5, 900, 2, 60, 30, 300, 1])]
    samples = b"".join(
        b"".join(joined(blocks(Corpus.of_texts(texts, {"sample": "25%", "seed": seed})))) for seed in range(1500)
    )
    assert [samples.count(text[:1].encode()) / len(text) / 1500 for text in texts] == pytest.approx(
        [0.25] * 8, abs=0.04
    )


@given(st.lists(st.text("ab é🙂\n", max_size=300), max_size=30), st.integers(), st.integers(1, 200), st.integers(1, 99))
def test_a_sample_does_not_depend_on_any_block_size(monkeypatch, texts, seed, block_size, percent):
    corpus = Corpus.of_texts(texts, {"sample": f"{percent}%", "seed": seed})
    monkeypatch.setattr(corpus_module, "BLOCK_SIZE", 1 << 20)
    expected = joined(blocks(corpus))
    assert all(any(excerpt.decode() in text for text in texts) for excerpt in expected)
    monkeypatch.setattr(corpus_module, "BLOCK_SIZE", block_size)
    assert joined(blocks(corpus, block_size)) == expected


def test_the_seed_and_the_text_alone_decide_the_sample(tmp_path, monkeypatch):
    content = (CORPORA / "multilingual.txt").read_bytes()
    records = "".join(json.dumps({"text": line.decode()}) + "\n" for line in io.BytesIO(content))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(content))))
    inputs = [CORPORA / "multilingual.txt", "-", write(tmp_path / "a.jsonl", records)]
    first, *others = (read([source], sample="20kB", seed=3, documents="line") for source in inputs)
    assert others == [first, first]
    assert first != read(inputs[:1], sample="20kB", seed=4, documents="line")


@pytest.mark.parametrize("sample", ["100%", "1GB"])
def test_a_sample_of_everything_is_everything(tmp_path, sample):
    assert read([write(tmp_path / "b", "b b"), write(tmp_path / "a", "a")], sample=sample) == [b"b b", b"a"]


def test_a_sample_still_names_its_files_and_what_it_skipped(tmp_path):
    path = write(tmp_path / "a.jsonl", '{"text": "aaaa"}\n{"text": null}\n' * 200)
    write(tmp_path / "b.txt", "b" * 800)
    write(tmp_path / "c.bin", b"\0")
    corpus = Corpus([tmp_path], {"sample": 800})
    (block,) = blocks(corpus)
    assert [block.locate(at) for at in (0, block.size - 1)] == [
        f"the sample of {tmp_path / n}" for n in ("a.jsonl", "b.txt")
    ]
    assert notes(corpus)[1:] == [
        f"Skipped binary files: 1 ({tmp_path / 'c.bin'})",
        f"Skipped records with no 'text': 200 ({path}, line 2; {path}, line 4; {path}, line 6; ...)",
    ]
