"""The scripts on extension, splits for code and the reference tokenizers, with their default data."""

import json
import shutil
import subprocess
import sys

from tests.oracles import CORPORA, FIXTURES, ROOT


def run(name, *arguments):
    return subprocess.run([sys.executable, ROOT / "scripts" / name, *arguments], capture_output=True, text=True)


def results(name, out):
    done = run(name, "--out", out)
    assert done.returncode == 0, done.stderr
    return json.loads((out / "results.json").read_text())


def test_extending_beats_appending(tmp_path):
    base, appended, extended, one_script = results("extend_gpt2.py", tmp_path)
    assert base["bytes_per_token"] < appended["bytes_per_token"] < extended["bytes_per_token"]
    assert appended["unreachable"] > base["unreachable"] == extended["unreachable"] == one_script["unreachable"]
    assert one_script["changed_lines"] == 0


def test_the_code_preset_beats_the_usual_splits(tmp_path):
    rows = results("code_patterns.py", tmp_path)
    for language in ("go", "python"):
        ratios = {row["split"]: row["bytes_per_token"] for row in rows if row["corpus"] == language}
        assert ratios["code, superwords"] > ratios["code"] >= max(ratios["llama3"], 1.15 * ratios["gpt2, by line"])


def test_a_real_tree_has_binaries_and_a_fault_is_one_line(tmp_path):
    tree = shutil.copytree(CORPORA / "code" / "go", tmp_path / "tree")
    (tree / "z.o").write_bytes(b"\xff\0")
    assert run("code_patterns.py", tree, "--vocab-size=400", "--out", tmp_path).returncode == 0
    assert run("extend_gpt2.py", tmp_path / "absent", "--out", tmp_path).stderr.startswith("Error: ")


def test_the_references_are_rebuilt_and_a_difference_is_noticed(tmp_path):
    done = run("rebuild_references.py", "--out", tmp_path / "out")
    assert done.stdout == "english.json: same bytes\ncode.json: same JSON\ndna.json: same bytes\n"
    assert done.returncode == 0
    changed = shutil.copytree(FIXTURES, tmp_path / "changed")
    (changed / "english.txt").write_text("other text")
    done = run("rebuild_references.py", changed, "--out", tmp_path / "out")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "english.json: differs")
