import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex
from tokenizers.pre_tokenizers import Split

from bpe_toolkit import train
from bpe_toolkit.presets import CODE_LINE_PATTERN, PRESETS
from bpe_toolkit.text.splitter import Splitter
from tests.editing.toys import oracle
from tests.oracles import CORPORA, tokenizers_1
from tests.pipelines import texts

SOURCES = [path.read_text("utf-8") for path in sorted((CORPORA / "code").glob("*/*"))]


def pieces(text, pattern=PRESETS["code"].pattern):
    return [piece for piece, _ in Split(Regex(pattern), "isolated").pre_tokenize_str(text)]


def test_an_example():
    expected = ["if", " (n_max", " > 123", "45) {\n\t", "return", " self", ".sha256", "(x);\n", "}"]
    assert pieces("".join(expected)) == expected


@given(st.lists(texts).map("".join))
def test_a_piece_has_one_word_and_three_digits_in_a_row_at_most_and_lies_within_a_line(text):
    found = pieces(text)
    assert not any(regex.search(r"[\pL\pM\pN_][^\pL\pM\pN_]+[\pL\pM\pN_]|\pN{4}", piece) for piece in found)
    assert found == [piece for line in pieces(text, CODE_LINE_PATTERN) for piece in pieces(line)]


@pytest.mark.parametrize("superword_from", [None, 2000])
def test_every_library_gives_the_same_ids_and_code_can_be_cut(tmp_path, superword_from):
    tokenizer = train(CORPORA / "code", 3000, preset="code", superword_from=superword_from)
    tokenizer.save(tmp_path)
    samples = [*SOURCES, SOURCES[0].replace("\n", "\r\n"), (CORPORA / "multilingual.txt").read_text("utf-8")]
    ids = tokenizer.encode_batch(samples).tolist()
    assert ids == [found.ids for found in oracle(tokenizer).encode_batch(samples)]
    assert ids == tokenizers_1.encode(tmp_path, samples) == tokenizer.to_tiktoken().encode_batch(samples)
    splitter = Splitter(tokenizer._model)
    assert splitter.simple.pattern.tables() is not None
    assert all(splitter.find_cut(source.encode()) for source in SOURCES)
