"""The example experiments, as committed in outputs/examples."""

import csv
import subprocess
import sys

from tests.oracles import ROOT, sample_bases

SCRIPTS, EXAMPLES = ROOT / "scripts", ROOT / "outputs" / "examples"


def dna_sweep(*arguments, cwd):
    command = [sys.executable, SCRIPTS / "dna_sweep.py", *arguments, "-o", "out"]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def read_rows(path):
    """With fractions rounded, since a logarithm's last digits depend on the processor."""
    rows = csv.DictReader(path.read_text("utf-8").splitlines())
    return [{key: round(float(x), 9) if x[:1].isdigit() else x for key, x in row.items()} for row in rows]


def test_dna_sweep_gives_the_committed_results(tmp_path):
    done = dna_sweep(cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert read_rows(tmp_path / "out/results.csv") == read_rows(EXAMPLES / "dna_sweep.csv")
    assert (tmp_path / "out/plot.png").read_bytes().startswith(b"\x89PNG")


def test_dna_sweep_takes_other_data(tmp_path):
    (tmp_path / "reads.txt").write_text(sample_bases()[:20_000].lower())
    assert dna_sweep("reads.txt", "--sizes", "30", "64", cwd=tmp_path).returncode == 0
    rows = read_rows(tmp_path / "out/results.csv")
    assert [(row["vocab_size"], row["kmer"]) for row in rows] == [(30, 2), (64, 3)]
    assert dna_sweep("absent.fa", cwd=tmp_path).stderr == "Error: absent.fa: no such file or folder; check the path\n"


def test_the_example_experiment_gives_the_committed_results(bpe, tmp_path):
    assert bpe("run", SCRIPTS / "experiment.toml", "-o", tmp_path).exit_code == 0
    assert read_rows(tmp_path / "results.csv") == read_rows(EXAMPLES / "splits.csv")
