"""The shared library that holds every kernel's machine code.

A wheel has it beside this file. A checkout keeps it in build/, named by a checksum of the sources, so that a stale one
is never found; if there is none of that name, it is built first.
"""

import ctypes
import functools
import os
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from bpe_toolkit.errors import BpeError

PACKAGE = Path(__file__).parents[1]
PACKAGED = PACKAGE / "_runtime" / "kernels.native"
COMPILER = PACKAGE.parent / "kernel_compiler"
BASELINE, AVX2 = "baseline", "avx2"  # the instruction sets that kernels are compiled for


@functools.cache
def load() -> ctypes.PyDLL:
    """The library, built first if need be."""
    if object.__basicsize__ != 16 or sys.implementation.name != "cpython":
        raise BpeError("bpe_toolkit needs a 64-bit CPython with the GIL; free-threaded builds are not supported")
    if PACKAGED.exists():
        return ctypes.PyDLL(str(PACKAGED))
    if not COMPILER.is_dir():
        raise BpeError(f"{PACKAGED} is missing; install bpe_toolkit again")
    while not (path := checkout_library()).exists():
        _build()
    return ctypes.PyDLL(str(path))


@functools.cache
def instruction_set() -> str:
    """The best that this processor runs."""
    return AVX2 if load().has_avx2() else BASELINE


def find(symbol: str) -> tuple[int, bytes]:
    """The address of a kernel's code, and for each of its arrays `w` if it may write there, or else `r`."""
    library, name = load(), f"{symbol}_{instruction_set()}"
    try:
        code, access = (ctypes.addressof(ctypes.c_char.in_dll(library, each)) for each in (name, f"{name}_access"))
    except ValueError:
        raise BpeError(
            f"{library._name} lacks {name}: the sources changed while this program ran, or it was built for another "
            "processor; start again, or delete that file"
        ) from None
    return code, ctypes.string_at(access)


def checks_bounds() -> bool:
    """Whether a checkout's kernels check every index."""
    return os.environ.get("BPE_BOUNDS_CHECKS", "0") not in ("", "0")


def checkout_library() -> Path:
    """Where the library belongs that is built from the sources as they are now."""
    sources = b"\0".join([f"{sys.platform} {checks_bounds()}".encode(), *_sources(PACKAGE), *_sources(COMPILER)])
    return PACKAGE.parent / "build" / f"kernels-{zlib.crc32(sources):08x}{len(sources):x}.native"


def _sources(folder: os.PathLike[str]) -> Iterator[bytes]:
    """The name and the content of each Python file. Every process reads them all, so pathlib would be too slow."""
    for entry in sorted(os.scandir(folder), key=os.fspath):
        if entry.name.endswith(".py"):
            with open(entry, "rb", buffering=0) as file:  # noqa: PTH123
                yield entry.name.encode() + file.read()
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _sources(entry)


def _build() -> None:
    import subprocess

    if COMPILER.name in sys.modules and sys.modules[COMPILER.name].importing_kernels:
        raise RuntimeError("a module that defines kernels may not call one while it is imported")
    command = [sys.executable, "-m", COMPILER.name]
    if subprocess.run(command, cwd=PACKAGE.parent, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode:
        raise BpeError(f"the kernels in {PACKAGE} could not be compiled; see above")
