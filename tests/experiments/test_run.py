import csv
import json
import os
import shutil
import sys
from collections import Counter
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from threading import Thread

import pytest
from distributed import LocalCluster

from bpe_toolkit import BpeError, Tokenizer, evaluate, run_experiment, sweep, train, train_from_iterator
from bpe_toolkit.experiments import result_cache, sweeps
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

    watch(sweeps, "count_input"), watch(Trainer, "learn"), watch(Evaluator, "_corpus_stats")

    def run(text):
        calls.clear()
        Path("trial.toml").write_text(text, "utf-8")
        run_experiment("trial.toml")
        return calls["count_input"], calls["learn"], calls["_corpus_stats"]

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


MIXTURE = f"""
    report = false
    [corpora]
    prose = {{ inputs = 'prose.txt', held_out = 0, share = 0.9 }}
    russian = {{ inputs = '{CORPORA / "russian.txt"}', held_out = 0, share = 0.1 }}
    code = {{ inputs = '{FIXTURES / "code.txt"}', held_out = 1 }}
    [grid]
    vocab_size = [350, 400]
"""


def assert_equals_training(name, **options):
    for size in 350, 400:
        alone = train(["prose.txt", CORPORA / "russian.txt"], size, **options)
        assert Path(f"outputs/trial/tokenizers/{name}-{size}/tokenizer.json").read_bytes() == dump(alone._model)


def test_a_grid_of_shares_counts_each_corpus_once(run):
    assert run(MIXTURE + "shares = [false, [0.5, 0.5], { russian = 0.9, prose = 0.1 }]")[:2] == (2, 3)
    assert_equals_training("default", shares=[0.9, 0.1])
    assert_equals_training("shares=0.5,0.5", shares=[0.5, 0.5])
    assert_equals_training("shares=russian=0.9,prose=0.1", shares=[0.1, 0.9])
    assert [row.get("shares") for row in results()[::2]] == [None, "[0.5, 0.5]", '{"russian": 0.9, "prose": 0.1}']
    assert run(MIXTURE + "weights = { thrice = [1, 3] }\nreserve = 2\nnormalize = 'nfkc'\neos = '</s>'")[:2] == (2, 1)
    assert_equals_training("thrice", weights=[1, 3], reserve=2, normalize="nfkc", eos="</s>")


def test_a_grid_of_samples_and_seeds(run):
    run(MIXTURE + "sample = ['20%', '50%']\nseed = [1, 2]")
    for percent, seed in product([20, 50], [1, 2]):
        assert_equals_training(f"sample={percent}%-seed={seed}", shares=[0.9, 0.1], sample=f"{percent}%", seed=seed)


def test_a_sample_leaves_the_held_out_text_alone_and_a_seed_is_the_files(run):
    run("seed = 7\n" + BASE)
    seven = results()
    run(BASE + "seed = [0, 7]\nsample = [false, '30%']")
    rows = {row["variant"]: row for row in results()}
    assert rows["seed=7"] == seven[1] | {"tokenizer": "seed=7-400", "variant": "seed=7", "seed": 7}
    assert rows["sample=30%-seed=7"]["bytes"] == rows["seed=7"]["bytes"] != rows["seed=0"]["bytes"]
    homes = (Path("outputs/trial/tokenizers", rows[name]["tokenizer"]) for name in ("seed=7", "sample=30%-seed=7"))
    whole, sample = (json.loads((home / "training.json").read_bytes())["bytes"] for home in homes)
    assert sample / whole == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(("seeds", "names"), [("[1, 2]", ["old-seed=1", "old-seed=2"]), ("1", ["old"])])
def test_tokenizers_to_compare_are_measured_on_the_text_of_each_seed(run, seeds, names):
    run(f"compare = {{ old = '{FIXTURES / 'code.json'}' }}\n{BASE}seed = {seeds}")
    own = {(row["seed"], row["bytes"], row["words"]) for row in results() if "variant" in row}
    others = [row for row in results() if "variant" not in row]
    assert [row["tokenizer"] for row in others] == names
    assert {(row["seed"], row["bytes"], row["words"]) for row in others} == own


def test_parallel_texts_choose_weights_for_each_size(run):
    Path("en.txt").write_text("All people are born free and equal.\n")
    Path("ru.txt").write_text("Все люди рождаются свободными и равными.\n", "utf-8")
    text = MIXTURE.replace("share = 0.9", "parallel = 'en.txt'").replace("share = 0.1", "parallel = 'ru.txt'")
    assert run(text + "weights = { fair = false, plain = [1, 1] }")[0] == 2
    assert_equals_training("fair", parallel=["en.txt", "ru.txt"])
    assert_equals_training("plain")
    swept = sweep(["prose.txt", CORPORA / "russian.txt"], [350, 400], parallel=["en.txt", "ru.txt"])
    assert Path("outputs/trial/tokenizers/fair-350/tokenizer.json").read_bytes() == dump(swept[350]._model)
    Path("en.txt").write_text("Everyone is born free.\n")
    assert run(text + "weights = { fair = false }")[0] == 2


@pytest.mark.parametrize("place", ["top", "corpus"])
def test_chromosomes_are_held_out_by_name(run, place):
    Path("genome.fa").write_text(f">chr1\n{'AC' * 50}\n>chr7\n{'AG' * 20}NN\n>chr10\n{'AG' * 10}\n")
    held_out, corpus = "held_out = ['chr7', 'chr10']", "inputs = 'genome.fa', both_strands = true"
    text = BASE.replace("'prose.txt'", f"{{ {corpus}, {held_out} }}" if place == "corpus" else f"{{ {corpus} }}")
    text = text if place == "corpus" else f"{held_out}\n{text}"
    run(text)
    assert [(row["documents"], row["bytes"], row["tokens"]) for row in results()] == [(4, 120, 120)] * 2
    assert {"AC", "GT"} < Tokenizer.from_file("outputs/trial/tokenizers/default-300").vocab.keys()
    with pytest.raises(BpeError, match=r"genome\.fa: no .*record is named 'chr11'"):
        run(text.replace("chr10", "chr11"))


def test_a_notice_comes_once_for_all_variants(run, caplog):
    Path("texts").mkdir()
    Path("prose.txt").rename("texts/prose.txt")
    Path("texts/logo.png").write_bytes(b"\x89PNG\0\0")
    run(BASE.replace("prose.txt", "texts").replace("400", "40000") + "seed = [0, 1]\ntemplate = [false, 'eos']")
    warnings = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert len(warnings) == len(set(warnings))
    assert sum("logo.png" in message for message in warnings) == 1


def test_urls_give_the_same_results_and_their_credentials_are_never_kept(bpe, run):
    run(BASE)
    with ThreadingHTTPServer(("127.0.0.1", 0), QuietFiles) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"http://me:SECRET@127.0.0.1:{server.server_port}/prose.txt?key=SECRET"
            Path("remote.toml").write_text(BASE.replace("false", "true").replace("prose.txt", url))
            first, again = bpe("run", "remote.toml", "--json"), bpe("run", "remote.toml")
            evaluated = bpe("eval", FIXTURES / "code.json", "--on", url, "--html", "outputs/remote/eval.html")
            Path("twice.toml").write_text(BASE.replace("'prose.txt'", f"'{url}'\nagain = '{url}'"))
            refused = bpe("run", "twice.toml")
        finally:
            server.shutdown()
    assert json.loads(first.stdout) == results()
    assert ("already trained" in again.stderr, evaluated.exit_code, "is in both" in refused.stderr) == (True, 0, True)
    written = [path.read_text("utf-8") for path in Path("outputs/remote").rglob("*") if path.is_file()]
    assert "SECRET" not in "".join(written + [it.stdout + it.stderr for it in (first, again, evaluated, refused)])


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def test_figures_of_another_release_are_not_served(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(result_cache._HEADER, "version", "0.1.0")
        run(BASE)
    assert run(BASE) == (1, 1, 2)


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
        (BASE + "shares = [0.5, 0.5]", r"shares needs a value for each corpus that is trained on \(prose\)"),
        (BASE + "shares = [{ verse = 1 }]", "shares needs a value for each corpus"),
        (BASE + "shares = [-1]", "shares must be a list of numbers from 0 up"),
        (BASE + "shares = [1]\nweights = [1]", "give one or the other"),
        (BASE + "sample = 'half'", "sample must be a size"),
        (BASE.replace("'prose.txt'", "{ inputs = 'prose.txt', sample = '9%' }") + "sample = '5%'", "sample of its own"),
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
