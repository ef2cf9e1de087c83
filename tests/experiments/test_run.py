import csv
import json
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from distributed import LocalCluster

from bpe_toolkit import BpeError, Tokenizer, evaluate, run_experiment, sweep, train, train_from_iterator
from bpe_toolkit.experiments import sweeps
from bpe_toolkit.experiments.evaluator import Evaluator
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.training.trainer import Trainer
from tests.oracles import CORPORA, FIXTURES

PROSE, CODE = CORPORA / "prose.txt", CORPORA / "code.txt"
BASE = "report = false\n[corpora]\nprose = 'prose.txt'\n[grid]\nvocab_size = [300, 400]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("prose.txt").write_bytes(PROSE.read_bytes()[:30_000])


@pytest.fixture
def run(monkeypatch):
    """Runs the text of an experiment, and gives how many times it counted, learnt and measured."""
    calls = Counter()

    def watch(kind, name):
        method = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *arguments: calls.update([name]) or method(*arguments))

    watch(sweeps, "count_words"), watch(Trainer, "learn"), watch(Evaluator, "_totals")

    def run(text):
        calls.clear()
        Path("trial.toml").write_text(text, "utf-8")
        run_experiment("trial.toml")
        return calls["count_words"], calls["learn"], calls["_totals"]

    return run


def results():
    return json.loads(Path("outputs/trial/results.json").read_bytes())


def test_each_size_of_a_sweep_equals_a_separate_run():
    texts = ["ab"] * 5 + ["cd"] * 3 + ["ef"] * 2
    Path("pairs.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    swept = sweep(["pairs.jsonl"], [260, 258, 259, 999])
    assert [len(tokenizer.merges) for tokenizer in swept.values()] == [1, 2, 3, 3]
    for size, tokenizer in swept.items():
        assert dump(tokenizer._model) == dump(train_from_iterator(texts, size)._model)


def test_a_grid_counts_once_per_pipeline_and_equals_separate_runs(run):
    work = run(f"""
        report = false
        [corpora]
        prose = {{ inputs = 'prose.txt', held_out = 0 }}
        code = {{ inputs = '{CODE}', held_out = 1 }}
        [[grid]]
        preset = ['gpt2', 'whitespace']
        max_token_length = [false, 3]
        vocab_size = [400, 300]
        [[grid]]
        name = 'super'
        preset = 'gpt2'
        superword_from = 300
        vocab_size = [350, 400]
    """)
    assert work == (3, 5, 10)  # the third pipeline is the superwords' split by lines
    rows = results()
    assert [row["tokenizer"] for row in rows[:3]] == ["gpt2-300", "gpt2-400", "gpt2-max_token_length=3-300"]
    for row in rows:
        options = {key: row[key] for key in ("preset", "max_token_length", "superword_from") if key in row}
        alone = train(["prose.txt"], row["vocab_size"], **options)
        assert Path("outputs/trial/tokenizers", row["tokenizer"], "tokenizer.json").read_bytes() == dump(alone._model)
        assert evaluate({row["tokenizer"]: alone}, on={"code": CODE})[0].items() <= row.items()


def test_held_out_text_is_never_learnt():
    words = [a + b + c for a in "abcdef" for b in "ghijkl" for c in "mnopqr"]
    Path("words.txt").write_text("\n".join(words))
    corpus = {"inputs": Path("words.txt"), "documents": "line", "held_out": 0.25}
    grid = {"preset": "whitespace", "vocab_size": 10_000}
    (row,) = run_experiment({"corpora": {"words": corpus}, "grid": grid, "report": False}, "out")
    learnt = set(words) & set(Tokenizer.from_file("out/tokenizers/whitespace-10000").vocab)
    assert (len(learnt), row["words"]) == (162, 54)
    assert row["tokens"] >= 2 * 54


def test_a_rerun_does_only_what_changed(run):
    assert run(BASE) == (1, 1, 2)
    first = results()
    os.utime("prose.txt", (0, 0))
    assert run("# a comment\n" + BASE) == (0, 0, 0)
    assert results() == first
    assert run(BASE.replace("300,", "300, 350,")) == (0, 0, 1)
    assert run(f"compare = '{FIXTURES / 'code.json'}'\n" + BASE) == (0, 0, 1)

    Path("outputs/trial/tokenizers/default-400/tokenizer.json").write_text("{")
    shutil.rmtree("outputs/trial/tokenizers/default-300")
    assert run(BASE) == (1, 1, 0)
    Path("outputs/trial/finished.json").write_text("[")
    assert run(BASE) == (1, 1, 2)
    assert results() == first

    Path("prose.txt").write_bytes(Path("prose.txt").read_bytes().replace(b"the", b"eht"))
    os.utime("prose.txt", (0, 0))
    assert run(BASE) == (1, 1, 2)
    for changed in "seed = 1\n" + BASE, "held_out = 0.3\n" + BASE, BASE, BASE + "max_token_length = 2":
        assert run(changed) == (1, 1, 2)


def test_a_failed_run_keeps_the_old_results_and_resumes(run, monkeypatch):
    run(BASE)
    before, wider = results(), BASE + "preset = ['gpt2', 'code']"
    learn = Trainer.learn

    def interrupted(trainer, *arguments):
        if trainer.pipeline.model.added_tokens:
            raise KeyboardInterrupt
        return learn(trainer, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "learn", interrupted)
        run(wider)
    assert results() == before
    assert run(wider) == (1, 1, 2)


def test_results_inside_an_input_folder_are_not_input(run):
    text = BASE.replace("'prose.txt'", "{ inputs = '.', exclude = '*.toml' }")
    assert [run(text), run(text)] == [(1, 1, 2), (0, 0, 0)]


def test_the_command_writes_every_file(bpe):
    Path("far").mkdir()
    text = "name = 'मेरा प्रयोग'\n[corpora]\n'=1+1' = '../prose.txt'\n"
    text += "[grid]\nvocab_size = 300\npattern = { words = '\\w+' }\n"
    Path("far/file.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    rows = json.loads(bpe("run", "far/file.toml", "--json").stdout)
    assert rows == json.loads(Path("outputs/मेरा प्रयोग/results.json").read_bytes())
    (line,) = csv.DictReader(Path("outputs/मेरा प्रयोग/results.csv").read_text("utf-8").splitlines())
    assert line == {key: str(value) for key, value in rows[0].items()} | {"corpus": "'=1+1"}
    assert "words-300" in bpe("run", "far/file.toml", "-o", "elsewhere").stdout
    assert Path("elsewhere/report.html").read_bytes() == Path("outputs/मेरा प्रयोग/report.html").read_bytes()


def test_a_scheduler_changes_nothing(bpe, run):
    run(BASE)
    with LocalCluster(n_workers=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None) as local:
        result = bpe("run", "trial.toml", "-o", "shared", "--json", "--scheduler", local.scheduler_address)
    assert json.loads(result.stdout) == results()


def test_an_error_in_divided_text_has_its_place(run):
    Path("prose.txt").write_text("".join(f"{n:020b}\n" for n in range(99)).translate({48: "A", 49: "C"}) + "ACXT\n")
    with pytest.raises(BpeError, match=r"prose\.txt, line 100.*'X'"):
        run(BASE + "preset = 'dna'")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sed = 1\n" + BASE, "top level: there is no option 'sed'; did you mean 'seed'"),
        (BASE.replace("vocab_size", "vocab_sizes"), "grid: there is no option 'vocab_sizes'"),
        (BASE + "threads = 1", "grid: there is no option 'threads'; the options are preset, like"),
        (BASE.replace("'prose.txt'", "{ input = 'prose.txt' }"), "corpora.prose: there is no option 'input'"),
        ("version = 2\nnew = 1\n" + BASE, "version: expected the number 1, found 2"),
        ("name = '../up'\n" + BASE, "name must be one that a folder can have"),
        ("held_out = 10\n" + BASE, "held_out must be a number.* from 0 to 1"),
        ("held_out = 0\n" + BASE, "nothing to measure on"),
        ("held_out = 1\n" + BASE, "nothing to train on"),
        (BASE.replace("300", "'300'"), "grid: vocab_size must be a whole number"),
        (BASE.replace("300", "10"), "need 257"),
        (BASE.replace("300, 400", ""), "at least one value"),
        (BASE + "preset = 'gtp2'", "'gtp2'"),
        (BASE + "preset = ['code', 'code']", "2 tokenizers would be called 'code-300'"),
        (BASE + "pattern = '('", "grid, default"),
        (BASE + 'pattern = "\\w"', "not valid TOML.*line 6.*single quotes"),
        (BASE + "superword_from = 350", "superword_from must be below"),
        (BASE + f"min_frequency = {list(range(100))}\nmax_token_length = {list(range(1, 101))}", "over the limit"),
        (BASE.replace("prose.txt", "absent.txt"), "absent.txt: no such file"),
        ("compare = 'absent.json'\n" + BASE, "absent.json: no such file"),
        (BASE.replace("[grid]", "again = '.'\n[grid]"), "is in both 'prose' and 'again'"),
        (BASE.replace("prose.txt", "-"), "text that it can read again"),
        ("", r"expected a \[corpora\] table"),
    ],
)
def test_mistakes_are_named_before_any_work(run, text, message):
    with pytest.raises(BpeError, match=message):
        run(text)
    assert not Path("outputs").exists()


def test_only_a_report_needs_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(BpeError, match=r"\[report\]"):
        run(BASE.replace("false", "true"))
    assert not Path("outputs").exists()
    assert run(BASE) == (1, 1, 2)
