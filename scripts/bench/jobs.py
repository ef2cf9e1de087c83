"""Running one job in a fresh process and an empty folder, and measuring it."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bench.libraries import TOKENIZERS_1
from bench.worker import WHOLE_PROCESS, peak_megabytes, warm_memory

SCRIPTS = Path(__file__).resolve().parents[1]
ROOT = SCRIPTS.parent
TOKENIZERS_1_PYTHON = Path(os.environ.get("BPE_TOKENIZERS_1_PYTHON", ROOT / ".venv-tokenizers-1/bin/python")).absolute()


class JobFailed(Exception):
    pass


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    digest: str | None = None


@dataclass
class Call:
    """A function of worker.py. It times its own central call, unless the whole process counts."""

    function: str
    arguments: dict
    whole_process: bool = False

    def command(self) -> list[str]:
        python = TOKENIZERS_1_PYTHON if self.arguments.get("library") == TOKENIZERS_1 else sys.executable
        return [str(python), "-m", "bench.worker", self.function, json.dumps(self.arguments, default=os.fspath)]

    def run(self, folder: Path, timeout: float | None) -> Measurement:
        process = _execute(self.command(), folder, timeout, WHOLE_PROCESS if self.whole_process else {})
        result = json.loads((folder / "result.json").read_bytes())
        if self.whole_process:
            return process._replace(digest=result.get("digest"))
        return process._replace(**result)


@dataclass
class Command:
    """A `bpe` command, timed as a whole process."""

    arguments: list
    digest: Call | None = None  # run afterwards, in the same folder
    first_run: bool = False

    def run(self, folder: Path, timeout: float | None) -> Measurement:
        words = [os.fspath(word) if isinstance(word, os.PathLike) else str(word) for word in self.arguments]
        empty_caches = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], str(folder)) if self.first_run else {}
        process = _execute([sys.executable, "-m", "bpe_toolkit", *words], folder, timeout, empty_caches | WHOLE_PROCESS)
        return process._replace(digest=self.digest.run(folder, timeout).digest) if self.digest else process


Job = Call | Command


def measure(job: Job, timeout: float | None) -> Measurement:
    """Run a job; again, if it had to compile kernels and that is not what it measures."""
    for _attempt in range(2):
        with tempfile.TemporaryDirectory(prefix="bpe-benchmark-") as folder:
            measurement = job.run(Path(folder), timeout)
            if b"Compiling" not in Path(folder, "messages").read_bytes() or getattr(job, "first_run", False):
                break
    return measurement


def _execute(command: list[str], folder: Path, timeout: float | None, variables: dict | None = None) -> Measurement:
    environment = os.environ | {"PYTHONPATH": str(SCRIPTS), "PYTHONDONTWRITEBYTECODE": ""} | (variables or {})
    with (folder / "messages").open("a+b") as messages:
        if WHOLE_PROCESS.keys() <= environment.keys():
            warm_memory()
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=messages)
        deadline = threading.Timer(timeout, process.kill)
        deadline.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)  # unlike Popen.wait, this gives the peak memory
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            deadline.cancel()
            process.kill()
        if timeout and seconds >= timeout:
            raise JobFailed(f"over {timeout:g} s")
        if process.returncode:
            messages.seek(0)
            lines = messages.read().decode(errors="replace").strip().splitlines()
            errors = [line for line in lines if "Error: " in line] or [f"exit code {process.returncode}", *lines]
            raise JobFailed(errors[-1])
    return Measurement(seconds, peak_megabytes(usage))
