import subprocess
import sys

from bpe_toolkit import train
from tests.oracles import CORPORA, ROOT


def recount(tokenizer):
    command = [sys.executable, ROOT / "scripts" / "recount_merges.py", tokenizer, CORPORA / "dna.fa"]
    return subprocess.run(command, capture_output=True, text=True)


def test_it_confirms_the_right_merges_and_no_others(tmp_path):
    train(CORPORA / "dna.fa", 300).save(tmp_path / "right.json")
    train(CORPORA / "dna.fa", 300, sample="10%").save(tmp_path / "wrong.json")
    right, wrong = recount(tmp_path / "right.json"), recount(tmp_path / "wrong.json")
    assert (right.returncode, right.stdout.count("recounted")) == (0, 3)
    assert "they differ" in wrong.stderr
