import subprocess
import sys

from tests.oracles import ROOT


def test_it_writes_the_committed_classes(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "freeze_unicode.py", tmp_path / "out.txt"], check=True)
    assert (tmp_path / "out.txt").read_bytes() == (ROOT / "bpe_toolkit" / "text" / "unicode.txt").read_bytes()
