"""What users stored with an earlier release opens, whole."""

import json
import shutil

import pytest
import tokenizers

from bpe_toolkit import Tokenizer, convert, encode_files, prune, run_experiment, train
from tests.oracles import FIXTURES

TEXT = "The quick brown fox<|endoftext|> 1234"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(FIXTURES / "stored-v1", tmp_path / "stored")


@pytest.mark.parametrize("name", ["dna/tokenizer.json", "english/tokenizer.json", "extended/tokenizer.json"])
def test_folders(stored, name):
    expected = tokenizers.Tokenizer.from_file(str(stored / name)).encode(TEXT + "gattaca").ids
    assert Tokenizer.from_file((stored / name).parent).encode(TEXT + "gattaca") == expected


def test_a_dna_folder_still_reads_lines_as_sequences(stored):
    (stored / "lines.txt").write_text("ACGT\nacgt\nGG\n")
    tokens = encode_files(stored / "dna", stored / "lines.txt", stored / "ids.npy")
    assert [Tokenizer.from_file(stored / "dna").decode(tokens[i]) for i in range(3)] == ["ACGT", "ACGT", "GG"]


def test_saving_a_folder_again_keeps_its_records(stored):
    records = [stored / "extended" / name for name in ("training.json", "tokenizer.ids.json")]
    before = [json.loads(path.read_bytes()) for path in records]
    Tokenizer.from_file(stored / "extended").save(stored / "extended")
    assert [json.loads(path.read_bytes()) for path in records] == before


def test_an_id_map_leads_to_the_same_tokens(stored):
    old, new = Tokenizer.from_file(stored / "english"), Tokenizer.from_file(stored / "pruned.json")
    old_to_new = json.loads((stored / "pruned.ids.json").read_bytes())["old_to_new"]
    assert {old.id_to_token(int(old_id)): new_id for old_id, new_id in old_to_new.items()} == new.vocab
    assert prune(old, stored / "english.txt", 270).vocab == new.vocab


def test_tiktoken_settings(stored):
    converted = Tokenizer.from_file(convert(stored / "english.tiktoken", stored / "back.json"))
    assert converted.encode(TEXT) == Tokenizer.from_file(stored / "english").encode(TEXT)


def test_counts_keep_their_pipeline(stored):
    train(stored / "english.counts", 280).save(stored / "again.json")
    assert (stored / "again.json").read_bytes() == (stored / "english" / "tokenizer.json").read_bytes()


def test_an_experiment_runs_again_in_its_folder(stored):
    before = json.loads((stored / "results" / "results.json").read_bytes())
    after = run_experiment(stored / "experiment.toml", stored / "results")
    assert [{key: row[key] for key in old} for row, old in zip(after, before, strict=True)] == before
