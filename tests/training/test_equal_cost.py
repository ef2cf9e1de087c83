"""--parallel: the same text costs about the same in every language."""

import gzip
import json
import subprocess
import sys

import pytest
import tokenizers

from bpe_toolkit import BpeError, count, train
from tests.oracles import CORPORA, ROOT

NAMES = {"de": 1, "fr": 2, "tr": 5, "el": 7}  # places among the sample's translations, which all have 91 lines


@pytest.fixture
def texts(tmp_path):
    """Training texts of unequal size, and their parallel texts."""
    translations = (CORPORA / "multilingual.txt").read_text("utf-8").split("\n\n")
    inputs, parallel = [], []
    for repeats, (name, place) in zip((9, 3, 1, 1), NAMES.items(), strict=True):
        inputs.append(tmp_path / name)
        inputs[-1].write_bytes(translations[place].encode() * repeats)
        parallel.append(tmp_path / f"{name}.parallel")
        parallel[-1].write_bytes("".join(f"{line}\n" for line in translations[place].splitlines()[:60]).encode())
    return inputs, parallel


def oracle_costs(tokenizer, parallel, folder):
    tokenizer.save(folder / "oracle.json")
    oracle = tokenizers.Tokenizer.from_file(str(folder / "oracle.json"))
    return [sum(map(len, oracle.encode_batch(path.read_text("utf-8").splitlines()))) for path in parallel]


@pytest.mark.parametrize("options", [{}, {"superword_from": 700}], ids=str)
def test_costs_become_equal_and_the_summary_is_true(texts, options, tmp_path):
    inputs, parallel = texts
    fair = train(inputs, 900, parallel=parallel, **options)
    before, after = (oracle_costs(it, parallel, tmp_path) for it in (train(inputs, 900, **options), fair))
    assert [row["tokens_before"] for row in fair.training["mixture"]] == before
    assert [row["tokens_after"] for row in fair.training["mixture"]] == after
    assert max(before) > 1.5 * min(before)
    assert max(after) < 1.05 * min(after)


def test_threads_order_and_counts_files_change_nothing(texts, tmp_path):
    inputs, parallel = texts
    expected = train(inputs, 900, parallel=parallel, threads=1).merges
    count(inputs[0], tmp_path / "de.counts")
    assert train([*inputs[:0:-1], tmp_path / "de.counts"], 900, parallel=parallel[::-1], threads=5).merges == expected


def test_a_parallel_text_as_people_save_it(texts, tmp_path):
    inputs, parallel = texts
    expected = train(inputs, 900, parallel=parallel).training["mixture"]
    de, fr, tr, el = (path.read_bytes() for path in parallel)
    parallel[0].write_bytes(b"\xef\xbb\xbf" + de.replace(b"\n", b"\r\n"))
    parallel[1].write_bytes(gzip.compress(fr.rstrip()))
    parallel[2].write_bytes(tr.replace(b"\n", b"\r") + b"\r\r")
    parallel[3] = tmp_path / "el.jsonl"
    parallel[3].write_text("\n".join(json.dumps({"text": line}) for line in el.decode().splitlines()))
    assert train(inputs, 900, parallel=parallel).training["mixture"] == expected


def test_code_keeps_its_share_beside_the_languages(bpe, texts, tmp_path):
    table = [f'{name} = {{inputs = "{name}", parallel = "{name}.parallel"}}' for name in NAMES]
    table.append(f"code = {{inputs = '{CORPORA / 'code.txt'}', share = 0.2}}")
    (tmp_path / "mix.toml").write_text("\n".join(["[corpora]", *table]))
    result = bpe("train", "--corpora", tmp_path / "mix.toml", "--vocab-size", 900, "-o", tmp_path / "out")
    assert "share  tokens before  tokens after\n" in result.stderr
    *languages, code = json.loads((tmp_path / "out/training.json").read_bytes())["mixture"]
    assert code["share"] == pytest.approx(0.2, abs=1e-4)
    assert "tokens_after" not in code
    assert max(row["tokens_after"] for row in languages) < 1.05 * min(row["tokens_after"] for row in languages)


def test_errors(texts):
    inputs, parallel = texts
    with pytest.raises(BpeError, match="one parallel text for each input, in order: 4, not 3"):
        train(inputs, 300, parallel=parallel[:3])
    with pytest.raises(BpeError, match="give at least two"):
        train(inputs[:1], 300, parallel=parallel[:1])
    with pytest.raises(BpeError, match="no weight or share"):
        train(inputs, 300, parallel=parallel, weights=[1, 2, 3, 4])
    parallel[2].write_text("one\ntwo\n")
    with pytest.raises(BpeError, match=r"tr\.parallel: has 2 lines, but .*de\.parallel has 60"):
        train(inputs, 300, parallel=parallel)
    parallel[0].write_text("")
    with pytest.raises(BpeError, match=r"de\.parallel: has no text"):
        train(inputs[:2], 300, parallel=[parallel[0]] * 2)


def test_the_experiment_runs_on_the_sample(tmp_path):
    """With a few kilobytes a language, only the gain over plain BPE is more than noise."""
    done = subprocess.run([sys.executable, ROOT / "scripts/equal_cost.py", "-o", tmp_path], capture_output=True)
    assert done.returncode == 0, done.stderr
    rows = [map(int, line.split(",")[2:]) for line in (tmp_path / "results.csv").read_text().splitlines()[1:]]
    plain, parity, ours = zip(*rows, strict=True)
    for fair in parity, ours:
        assert max(fair) - min(fair) < (max(plain) - min(plain)) / 2
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
