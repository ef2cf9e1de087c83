"""Reading as a user meets it: the command and the Python call give the same ids, notices and errors."""

import json
import logging

import pytest
import tokenizers
from datasets import Dataset, DatasetDict

from bpe_toolkit import BpeError, Tokenizer, encode_files, extend, load_tokens
from tests.corpus.reading import write
from tests.oracles import FIXTURES

TEXT = FIXTURES / "code.json"


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    """A DNA tokenizer that none of our presets made. It has no lower case, and no normalizer for that."""
    vocab = {token: number for number, token in enumerate(["[UNK]", *"ACGT-", "AC"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, [("A", "C")], unk_token="[UNK]"))
    tokenizer.normalizer = tokenizers.normalizers.Replace(tokenizers.Regex("N+"), "-")
    tokenizer.save(str(path := tmp_path_factory.mktemp("foreign") / "tokenizer.json"))
    return path


@pytest.fixture
def encoded(bpe, tmp_path, caplog):
    """The ids and the notices of an input, having checked that the command gives the same."""

    def run(tokenizer, path, **options):
        caplog.clear()
        tokens = encode_files(Tokenizer.from_file(tokenizer), path, tmp_path / "python.npy", **options)
        notices = [record.message for record in caplog.records if record.levelno == logging.WARNING]
        result = bpe("encode", tokenizer, path, *flags(options), "-o", tmp_path / "command.npy")
        assert result.stderr.splitlines()[:-1] == notices
        assert load_tokens(tmp_path / "command.npy").ids.tolist() == tokens.ids.tolist()
        return [document.tolist() for document in tokens], notices

    return run


def flags(options):
    pairs = ((name, it) for name, values in options.items() for it in (values if type(values) is list else [values]))
    return [f"--{name.replace('_', '-')}={value}" for name, value in pairs]


@pytest.mark.parametrize("content", ["ACG\nTNNA\r\nC", ">a\nacg\n>b\ntnna\n>c\nc\n"], ids=["lines", "lower case"])
def test_a_dna_tokenizer_from_elsewhere_reads_sequences(tmp_path, encoded, foreign, content):
    assert encoded(foreign, write(tmp_path / "a.txt", content)) == ([[6, 3], [4, 5, 1], [2]], [])


def test_lower_case_fasta_teaches_no_lower_case_and_a_string_stays_as_it_is(tmp_path, foreign):
    tokenizer = Tokenizer.from_file(foreign)
    extended = extend(tokenizer, write(tmp_path / "a.fa", ">a\n" + "gt" * 9), add=1)
    assert extended.vocab.keys() - tokenizer.vocab.keys() == {"GT"}
    assert tokenizer.encode("ac") == [0, 0]


def test_what_a_data_set_leaves_out_is_told_alike(tmp_path, encoded):
    records = [{"q": "a", "r": "b"}, {"q": None}, {"q": "c"}, {"q": "\ud83d"}, {"Q": "d"}]
    path = write(tmp_path / "set" / "a.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    for name in "README.md", ".env", "_SUCCESS":
        write(path.with_name(name), "x")
    documents, notices = encoded(TEXT, path.parent, field=["q", "r"], on_error="skip")
    assert documents == [Tokenizer.from_file(TEXT).encode(text) for text in ("a\nb", "c")]
    assert [notice.replace(f"{path.parent}/", "").rpartition(": ")[2] for notice in notices] == [
        "1 (a.jsonl, line 3)",
        "2 (README.md; _SUCCESS)",
        "2 (a.jsonl, line 4; a.jsonl, line 5)",
        "1 (.env)",
        "1 (a.jsonl, line 2)",
    ]


@pytest.mark.parametrize(
    ("name", "content", "options", "problem"),
    [
        ("a.jsonl", '{"text": "A"}\n{"Text": "C"}\n', {}, "line 2: no key 'text', only ['Text']"),
        ("a.jsonl", '{"a": "A"}\n', {"field": ["a", "b"]}, "no record has 'b'"),
        ("a.csv", "a,b\nA,1\nC\n", {"field": "a"}, "line 3: 1 cells"),
        ("a.csv", "a,b\nA,1\n", {}, "this is CSV"),
        ("a.fa", ">a\nAC>b\nGT\n", {}, "line 2: > within a sequence"),
        ("a.fa", ">a\nAC\n", {"records": "b"}, "no FASTA or FASTQ record is named 'b'"),
    ],
    ids=range(6),
)
def test_an_error_is_the_same_line_and_writes_nothing(tmp_path, bpe, foreign, name, content, options, problem):
    path = write(tmp_path / name, content)
    with pytest.raises(BpeError) as raised:
        encode_files(Tokenizer.from_file(foreign), path, tmp_path / "a.npy", **options)
    result = bpe("encode", foreign, path, *flags(options), "-o", tmp_path / "a.npy")
    assert (result.exit_code, result.stderr) == (1, f"Error: {raised.value}\n")
    assert problem in result.stderr and list(tmp_path.iterdir()) == [path]


def test_a_folder_that_datasets_saved_gives_its_rows(tmp_path, encoded):
    rows, saved = Dataset.from_dict({"text": ["a", "b", "c"]}), tmp_path / "saved"
    DatasetDict(test=rows.select([2]), train=rows).save_to_disk(saved, num_shards={"train": 2})
    shard = saved / "train" / "data-00001-of-00002.arrow"
    write(saved / "train" / "cache-0123.arrow", shard.read_bytes())  # as `map` leaves
    documents, notices = encoded(TEXT, saved)
    assert documents == [Tokenizer.from_file(TEXT).encode(text) for text in "cabc"]
    assert notices[-1].startswith("Skipped the other files of saved data sets: 5 ")
    shard.unlink()
    with pytest.raises(BpeError, match=rf"state\.json: lists train/{shard.name}"):
        encoded(TEXT, saved)
