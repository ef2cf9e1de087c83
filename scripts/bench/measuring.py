"""What a job uses inside its own process: timing one call, reading its input, and a digest of its output."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

WARM_BYTES = 700 << 20
WHOLE_PROCESS = {"BENCH_WHOLE_PROCESS": "1"}  # in the environment of a job that is measured from outside
TEXT_LENGTH = 8000  # characters in a document


def warm_memory() -> None:
    """Touch and free memory in another process, so that every job finds the machine in the same state.

    A virtual machine may hand free pages back to its host within seconds, and they are then 30 times slower to touch.
    """
    code = f"""
import mmap, os
memory = mmap.mmap(-1, {WARM_BYTES}, mmap.MAP_PRIVATE)
if hasattr(mmap, "MADV_HUGEPAGE"):
    memory.madvise(mmap.MADV_HUGEPAGE)
memory[:: mmap.PAGESIZE] = bytes({WARM_BYTES} // mmap.PAGESIZE)
os._exit(0)
"""
    subprocess.run([sys.executable, "-S", "-c", code], check=True)


def timed(function: Callable, *arguments: object) -> tuple[dict, Any]:
    """The seconds that a call takes and the process's peak memory, and what the call returns."""
    if not WHOLE_PROCESS.keys() <= os.environ.keys():
        warm_memory()
    start = time.perf_counter()
    value = function(*arguments)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "megabytes": peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))}, value


def peak_megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def remove_tokens() -> None:
    """Remove what a warm-up wrote, since replacing a file waits for the disk."""
    for written in Path().glob("tokens.*"):
        written.unlink()


def read_texts(path: str, length: int | None = TEXT_LENGTH) -> list[str]:
    """A file as strings of so many characters, or as one string."""
    text = Path(path).read_bytes().decode()
    return [text[start : start + length] for start in range(0, len(text), length)] if length else [text]


def ids_digest(sequences: Iterable) -> dict:
    import numpy as np

    return digest(np.asarray(ids, np.uint32) for ids in sequences)


def digest(parts: Iterable) -> dict:
    import hashlib  # late, or it would count in the memory of every job

    total = hashlib.sha256()
    for part in parts:
        total.update(part)
    return {"digest": total.hexdigest()}
