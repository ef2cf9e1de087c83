import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

from bpe_toolkit._runtime import progress
from tests.oracles import CORPORA

AT_ONCE = "from bpe_toolkit._runtime import progress; progress.BAR_DELAY = 0; from bpe_toolkit.cli import main; main()"


def test_a_terminal_shows_bars_and_is_left_with_the_summary(tmp_path):
    terminal, end = pty.openpty()
    arguments = ["train", CORPORA / "prose.txt", "--vocab-size", "300", "-o", tmp_path]
    with subprocess.Popen([sys.executable, "-c", AT_ONCE, *arguments], stderr=end):
        os.close(end)
        shown = b""
        with suppress(OSError):  # how Linux reports the end
            while data := os.read(terminal, 4096):
                shown += data
    os.close(terminal)
    assert re.search(r"\rCounting: +\d+%\|.*\rLearning: +\d+%\|.*\r\x1b\[KLearnt 300", shown.decode(), re.DOTALL)


def test_a_log_gets_a_line_now_and_then(monkeypatch, capsys):
    times = iter([0, 1, 11, 12, 25])
    monkeypatch.setattr(progress, "monotonic", lambda: next(times))
    with progress.progress_bar("Encoding", 880_000_000, "B", True) as advance:
        for _ in range(4):
            advance(110_000_000)
    assert capsys.readouterr().err.splitlines() == [
        "Encoding: 25%, 220M of 880M at 20.0MB/s, 00:33 left",
        "Encoding: 50%, 440M of 880M at 17.6MB/s, 00:25 left",
    ]
