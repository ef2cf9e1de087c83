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
from bench.measuring import WHOLE_PROCESS, peak_megabytes, warm_memory

SCRIPTS = Path(__file__).resolve().parents[1]
ROOT = SCRIPTS.parent
TOKENIZERS_1_PYTHON = Path(os.environ.get("BPE_TOKENIZERS_1_PYTHON", ROOT / ".venv-tokenizers-1/bin/python")).absolute()
PY_SPY = Path(sys.executable).with_name("py-spy")


class JobFailed(Exception):
    pass


class Measurement(NamedTuple):
    seconds: float
    megabytes: float
    digest: str | None = None
    share: float | None = None  # what a row on scaling measures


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
    """A `bpe` command, or another of Python's, timed as a whole process."""

    arguments: list
    digest: Call | None = None  # run afterwards, in the same folder
    first_run: bool = False  # with an empty home folder, so that nothing can be cached
    program: tuple[str, ...] = ("-m", "bpe_toolkit")

    def command(self) -> list[str]:
        words = [os.fspath(word) if isinstance(word, os.PathLike) else str(word) for word in self.arguments]
        return [sys.executable, *self.program, *words]

    def run(self, folder: Path, timeout: float | None) -> Measurement:
        empty_home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(folder)) if self.first_run else {}
        process = _execute(self.command(), folder, timeout, empty_home | WHOLE_PROCESS)
        return process._replace(digest=self.digest.run(folder, timeout).digest) if self.digest else process


@dataclass
class GilProfile:
    """A call's share of time under the GIL: py-spy's samples with --gil, over those of a second run without."""

    call: Call

    def command(self) -> list[str]:
        # If it pauses the process, py-spy falls behind during a system call, and then samples the next line in a burst.
        options = "--nonblocking", "--rate=500", "--format=raw", "--output=stacks"
        return [str(PY_SPY), "record", *options, "--", *self.call.command()]

    def run(self, folder: Path, timeout: float | None) -> Measurement:
        under_gil, running = (self._samples(options, folder, timeout) for options in (["--gil"], []))
        if not running:
            raise JobFailed("too short for py-spy to sample")
        return Measurement(**json.loads((folder / "result.json").read_bytes()), share=under_gil / running)

    def _samples(self, options: list[str], folder: Path, timeout: float | None) -> int:
        """Those of the timed call, and of any thread that it starts."""
        command = self.command()
        results = [folder / "stacks", folder / "result.json"]
        for result in results:
            result.unlink(missing_ok=True)
        try:
            _execute([*command[:2], *options, *command[2:]], folder, timeout, WHOLE_PROCESS)
        except JobFailed:
            if not all(map(Path.exists, results)):  # py-spy can fail merely because the job has ended
                raise
        stacks = (line.rpartition(" ") for line in results[0].read_text("utf-8").splitlines())
        return sum(int(count) for stack, _, count in stacks if ";timed (" in stack or stack.startswith("_bootstrap"))


Job = Call | Command | GilProfile


def measure(job: Job, timeout: float | None) -> Measurement:
    with tempfile.TemporaryDirectory(prefix="bpe-benchmark-") as folder:
        return job.run(Path(folder), timeout)


def _execute(command: list[str], folder: Path, timeout: float | None, variables: dict) -> Measurement:
    search_path = os.pathsep.join(filter(None, [str(SCRIPTS), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": search_path, "PYTHONDONTWRITEBYTECODE": ""} | variables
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
