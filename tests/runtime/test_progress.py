import gzip
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bpe_toolkit import encode_files
from bpe_toolkit._runtime import progress
from bpe_toolkit.corpus import mapping
from tests.corpus.reading import write
from tests.oracles import CORPORA
from tests.token_files.helpers import json_lines, small_tokenizer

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


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.parquet"])
def test_a_lone_file_of_any_format_has_its_share_done_and_time_left(tmp_path, monkeypatch, capsys, name):
    texts = [os.urandom(500).hex() for _ in range(5000)]  # which only halve when they are compressed
    if name.endswith("parquet"):
        pq.write_table(pa.table({"text": texts}), tmp_path / name, row_group_size=500)
    else:
        write(tmp_path / name, gzip.compress(json_lines(texts), 1) if name.endswith("gz") else json_lines(texts))
    monkeypatch.setattr(progress, "LINE_INTERVAL", 0)
    monkeypatch.setattr(mapping, "BLOCK_SIZE", 1 << 18)
    encode_files(small_tokenizer(), tmp_path / name, tmp_path / "out", progress=True, threads=1)
    shares = list(map(int, re.findall(r"Encoding: (\d+)%, .* left", capsys.readouterr().err)))
    assert shares == sorted(shares) and shares[0] < 50 and shares[-1] >= 99
