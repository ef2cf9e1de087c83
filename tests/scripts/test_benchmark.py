"""The benchmark's harness and the genome maker, on samples. No test looks at a time."""

import json
import re
import subprocess
import sys

import pytest

from tests.oracles import CORPORA, ROOT


def script(name, *arguments):
    return subprocess.run([sys.executable, ROOT / "scripts" / name, *arguments], capture_output=True, text=True)


@pytest.fixture
def benchmark_with(tmp_path):
    """Run the benchmark once, and give its exit code and records."""

    def run(*arguments):
        results = tmp_path / "results.json"
        done = script("benchmark.py", "--repeats=1", "--cache", tmp_path / "cache", "--json", results, *arguments)
        assert done.stderr == ""
        records = json.loads(results.read_text())["results"]
        assert all(f"| {record['work']} |" in done.stdout for record in records)
        return done.returncode, records

    return run


@pytest.mark.parametrize(("sample", "row"), [("prose.txt", "train"), ("dna.fa", "train-warm"), ("code.txt", "encode")])
def test_a_row_is_compared_and_checked(benchmark_with, sample, row):
    exit_code, (record,) = benchmark_with(CORPORA / sample, "--row", row, "--peer", "tokenizers-0.23")
    assert (exit_code, record["exact"], record["failures"]) == (0, True, {})
    assert record["speedup"] == record["rivals"]["tokenizers-0.23"]["seconds"] / record["seconds"]


def test_output_that_differs_from_the_oracles_fails_the_run(benchmark_with, tmp_path):
    arguments = CORPORA / "prose.txt", "--row", "train", "--peer", "none"
    assert benchmark_with(*arguments)[0] == 0
    (answer,) = (tmp_path / "cache" / "answers").iterdir()
    answer.write_text("the digest of other merges")
    exit_code, (record,) = benchmark_with(*arguments)
    assert (exit_code, record["exact"]) == (1, False)


def test_a_job_that_fails_is_reported(benchmark_with, tmp_path):
    (tmp_path / "latin-1.txt").write_bytes("café au lait".encode("latin-1"))
    exit_code, (record,) = benchmark_with(tmp_path / "latin-1.txt", "--row", "train", "--peer", "none")
    assert (exit_code, record["seconds"]) == (1, None)
    assert "latin-1.txt" in record["failures"]["bpe_toolkit"]


def test_preparing_leaves_the_oracle_nothing_to_do(benchmark_with, tmp_path):
    arguments = CORPORA / "prose.txt", "--row", "train", "--peer", "none"
    assert script("benchmark.py", *arguments, "--prepare", "--cache", tmp_path / "cache").stdout == ""
    answers = {path: path.stat().st_mtime_ns for path in (tmp_path / "cache" / "answers").iterdir()}
    assert benchmark_with(*arguments)[1][0]["exact"] is True
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "cache" / "answers").iterdir()} == answers != {}


def test_saved_results_give_the_tables_and_the_chart(tmp_path):
    rivals = {"quick": {"seconds": 0.5, "megabytes": 20}, "slow": {"seconds": 4, "megabytes": 10}}
    record = {"row": "train", "work": "bpe train", "corpus": "prose.txt", "bytes": 10**8, "rivals": rivals}
    record |= {"seconds": 2, "megabytes": 30, "speedup": 0.25, "serial_share": None, "share": None, "exact": True}
    record |= {"targets_met": {"4x": False}, "failures": {}}
    (tmp_path / "results.json").write_text(json.dumps({"machine": "2 cores", "results": [record]}))
    (tmp_path / "earlier.json").write_text(json.dumps({"machine": "2 cores", "results": [record | {"seconds": 9}]}))
    runs = "--from-json", tmp_path / "earlier.json", "--from-json", tmp_path / "results.json"
    done = script("benchmark.py", *runs, "--chart", tmp_path / "chart.svg")
    assert "9 s" not in done.stdout
    assert "| bpe train | prose.txt | 100 | 2 s | 30 | quick | 0.5 s | 20 | 0.25x | yes |" in done.stdout
    assert "| bpe train | prose.txt | 100 | 2 s | 0.5 s | 4 s |" in done.stdout
    assert "| train | bpe train | prose.txt | 100 | missed 4x |" in done.stdout
    labels = re.findall("<!-- (.*) -->", (tmp_path / "chart.svg").read_text("utf-8"))
    assert labels[:6] == ["slow", "bpe_toolkit", "quick", "25", "50", "200"]


def test_a_synthetic_genome_has_the_size_asked_for_and_depends_on_the_seed_alone(tmp_path):
    def genome(seed):
        out = tmp_path / "genome.fa"
        done = script("make_genome.py", CORPORA / "dna.fa", "-o", out, "--bases=7000001", f"--seed={seed}")
        assert done.returncode == 0, done.stderr
        header, *lines = out.read_text().splitlines()
        assert header.startswith(">synthetic")
        return "".join(lines)

    bases = genome(1)
    assert (len(bases), set(bases)) == (7_000_001, set("ACGT"))
    assert bases.count("CG") < bases.count("GC") / 2  # as in real human DNA, and unlike random letters
    assert genome(1) == bases != genome(2)
