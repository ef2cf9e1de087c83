import json
import subprocess
import sys

import pytest
from distributed import LocalCluster

from bpe_toolkit import evaluate
from tests.oracles import BPE_COMMAND, CORPORA, FIXTURES, published

CODE, ENGLISH = FIXTURES / "code.json", FIXTURES / "english.json"
GPT2 = published("openai-community/gpt2")
PROSE, DNA = CORPORA / "prose.txt", CORPORA / "dna.fa"


@pytest.mark.parametrize(
    "arguments",
    [
        [CODE, ENGLISH, "--on", PROSE, DNA, "--json"],
        ["--on", PROSE, DNA, "--json", CODE, ENGLISH],
        [CODE, f"--on={PROSE}", DNA, "--threads", 1, ENGLISH, "--json"],
        [CODE, ENGLISH, "--json", "--on", PROSE, "--on", DNA],
    ],
)
def test_json_has_a_row_for_each_tokenizer_and_corpus(bpe, arguments):
    rows = json.loads(bpe("eval", *arguments).stdout)
    assert [(row["tokenizer"], row["corpus"]) for row in rows] == [
        (str(tokenizer), str(corpus)) for tokenizer in (CODE, ENGLISH) for corpus in (PROSE, DNA)
    ]
    assert rows == evaluate([CODE, ENGLISH], on=[PROSE, DNA])


@pytest.mark.parametrize("arguments", [[CODE], [CODE, "--on"], [CODE, "--on", "--json"], ["--on", PROSE, CODE]])
def test_wrong_calls(bpe, arguments):
    assert bpe("eval", *arguments).exit_code == 2


def test_table_has_the_baseline_and_keeps_names_as_text(bpe, tmp_path):
    (path := tmp_path / "\x1b[2J.fa").write_text(">r\nACGTACGTAC\n")
    output = bpe("eval", FIXTURES / "dna.json", "--on", path, "--kmer", 3).stdout
    assert r"\x1b[2J.fa: 10 bases in 1 document" in output
    assert output.splitlines()[-1].split()[:4] == ["3-mers", "83", "4", "2.500"]


def test_several_corpora_open_with_tokens_relative_to_the_first_tokenizer(bpe, tmp_path):
    (tmp_path / "corpora.toml").write_text(
        f"[corpora]\nprose = '{PROSE}'\n'代码' = '{CORPORA / 'code.txt'}'\n", "utf-8"
    )
    arguments = "eval", GPT2, ENGLISH, "--corpora", tmp_path / "corpora.toml"
    tokens = [row["tokens"] for row in json.loads(bpe(*arguments, "--json").stdout)]
    prose, code = tokens[2] / tokens[0], tokens[3] / tokens[1]
    assert [line.split() for line in bpe(*arguments).stdout.splitlines()[1:4]] == [
        ["Tokenizer", "prose", "代码", "Mean"],
        [str(GPT2), "1.000", "1.000", "1.000"],
        [str(ENGLISH), *(f"{ratio:.3f}*" for ratio in (prose, code, (prose * code) ** 0.5))],
    ]
    assert "relative" not in bpe("eval", CODE, ENGLISH, "--on", PROSE).stdout


def test_the_share_of_gaps_is_shown(bpe, tmp_path):
    (tmp_path / "gaps.fa").write_text(">r\nACGTNNACGT\n")
    assert "8 bases in 1 document; gaps (N) are 20.0%" in bpe("eval", CODE, "--on", tmp_path / "gaps.fa").stdout


def test_listed_tokens_stay_text(bpe):
    lines = bpe("eval", GPT2, "--on", FIXTURES / "english.txt", "--list-tokens").stdout.split("\n")
    assert '    215      0  "\\x1b"' in lines
    assert all(map(str.isprintable, lines))


def test_standard_input_serves_every_tokenizer():
    command = [*BPE_COMMAND, "eval", FIXTURES / "dna.json", CODE, "--on", "-", "--json"]
    piped = subprocess.run(command, input=DNA.read_bytes(), capture_output=True, check=True)
    assert json.loads(piped.stdout) == evaluate([FIXTURES / "dna.json", CODE], on={"-": DNA})


def test_scheduler(bpe):
    with LocalCluster(
        n_workers=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        result = bpe("eval", CODE, "--on", PROSE, DNA, "--json", "--scheduler", cluster.scheduler_address)
    assert json.loads(result.stdout) == evaluate([CODE], on=[PROSE, DNA])


@pytest.mark.parametrize("problem", ["jinja2", "matplotlib", "is a folder", "replace one of the inputs"])
def test_a_report_that_cannot_be_written_is_refused_before_reading(bpe, problem, tmp_path, monkeypatch):
    (broken := tmp_path / "broken.txt").write_bytes(b"\xff")
    monkeypatch.setitem(sys.modules, problem, None)
    html = {"is a folder": tmp_path, "replace one of the inputs": broken}.get(problem, tmp_path / "report.html")
    result = bpe("eval", CODE, "--on", broken, "--html", html)
    assert result.exit_code != 0
    assert problem in result.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"\xff"]
