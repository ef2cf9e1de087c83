from bpe_toolkit import Tokenizer
from tests.formats.documents import LAYOUTS, document, write


def test_a_tokenizer_goes_through_every_format(bpe, tmp_path):
    source = original = write(tmp_path / "t.json", LAYOUTS["gpt2"])
    for out, to in (("a.tiktoken", "tiktoken"), ("b", "gpt2"), ("c", "tiktoken"), ("d", "hf")):
        result = bpe("convert", source, "-o", tmp_path / out, "--to", to)
        assert (result.exit_code, result.stdout) == (0, "")
        source = tmp_path / out
    text = "abc ab<|endoftext|>"
    assert Tokenizer.from_file(source).encode(text) == Tokenizer.from_file(original).encode(text) == [257, 32, 256, 258]


def test_a_bare_rank_file_takes_its_split_and_special_tokens_from_options(bpe, tmp_path):
    (tmp_path / "tokenizer.model").write_text("YQ== 0\r\nYg== 1\r\nYWI= 2\r\n")
    arguments = "convert", tmp_path / "tokenizer.model", "-o", tmp_path / "t.json"
    assert bpe(*arguments).exit_code == 2
    assert bpe(*arguments, "--preset", "llama3", "--special", "<a=b>", "--special", "<s>=7").exit_code == 0
    assert Tokenizer.from_file(tmp_path / "t.json").encode("<s>aba<a=b>") == [7, 2, 0, 8]


def test_a_refusal_is_one_line_with_an_example(bpe, tmp_path):
    source = write(tmp_path / "t.json", document("q+r p+q pq+r"))
    result = bpe("convert", source, "-o", tmp_path / "t.tiktoken", "--to", "tiktoken")
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1
    assert "t.json: tiktoken would give other ids" in line and "'pqr'" in line
    assert list(tmp_path.iterdir()) == [source]
