import pytest

from bpe_toolkit import BpeError, encode_files, train
from bpe_toolkit.corpus.table import corpus_table
from tests.corpus.reading import write

TABLE = """
[corpora]
web = "web.jsonl"
code = { inputs = ["code/*.jsonl"], field = "content" }
"""


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "web.jsonl", '{"text": "the cat sat"}\n')
    write(tmp_path / "code" / "0.jsonl", '{"content": "print(cat)"}\n')
    return tmp_path


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_a_file_and_dicts_give_each_corpus_its_own_options(folder, bpe, start):
    table = write(folder / "mix.toml", (start + TABLE).replace("\n", "\r\n"))
    inputs = [folder / "web.jsonl", {"inputs": folder / "code", "field": "content"}]
    tokenizer = train(inputs, 266)
    assert train([], 266, corpora=table).merges == tokenizer.merges
    tokens = encode_files(tokenizer, inputs, folder / "a.npy")
    assert [tokenizer.decode(tokens[i]) for i in range(len(tokens))] == ["the cat sat", "print(cat)"]
    assert bpe("train", "--corpora", table, "--vocab-size", 266, "-o", folder / "out").exit_code == 0
    assert bpe("encode", folder / "out", "--corpora", table).stdout.split() == list(map(str, tokens.ids))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[corpus]\nweb = 'web.jsonl'", r"expected a \[corpora\] table"),
        ("[corpora]\nweb = { inputs = 'web.jsonl', feild = 'a' }", "corpora.web: .*did you mean 'field'"),
        ("[corpora]\nweb = { inputs = 'web.jsonl', held_out = 0.1 }", "corpora.web: .*cannot honour .*held_out"),
        ("[corpora]\nweb = { field = 'a' }", 'needs "inputs"'),
        ("[corpora]\nweb = 3", "a path, or a list of paths"),
        ('[corpora]\nweb = "C:\\Users"', "not valid TOML.*single quotes"),
    ],
)
def test_a_wrong_table_names_its_file(folder, table, message):
    with pytest.raises(BpeError, match=rf"mix\.toml: .*{message}"):
        train([], 260, corpora=write(folder / "mix.toml", table))


def test_inputs_and_a_table_exclude_each_other(folder):
    with pytest.raises(BpeError, match="one or the other"):
        train([folder], 260, corpora=write(folder / "mix.toml", TABLE))


def test_the_folder_of_a_table_is_no_glob(tmp_path):
    path = write(tmp_path / "run[1]" / "a.txt", "a")
    table = write(path.with_name("mix.toml"), '[corpora]\nglob = "*.txt"\nplain = "a.txt"')
    assert [entry.paths for entry in corpus_table(None, {"corpora": table})] == [[str(path)]] * 2
