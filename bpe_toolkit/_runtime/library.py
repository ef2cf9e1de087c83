"""The shared library that holds every kernel's machine code.

A wheel has it beside this file. A checkout keeps it in build/, named by a hash of the sources, so that a stale one is
never found; if there is none of that name, it is built first.
"""

import ctypes
import functools
import os
import sys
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
    import hashlib

    digest = hashlib.sha256(f"{sys.platform} {checks_bounds()}".encode())
    for top in PACKAGE, COMPILER:
        for folder, subfolders, files in os.walk(top):
            subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
            for name in sorted(name for name in files if name.endswith(".py")):
                digest.update(name.encode() + Path(folder, name).read_bytes())
    return PACKAGE.parent / "build" / f"kernels-{digest.hexdigest()[:24]}.native"


def _build() -> None:
    import subprocess

    if COMPILER.name in sys.modules and sys.modules[COMPILER.name].importing_kernels:
        raise RuntimeError("a module that defines kernels may not call one while it is imported")
    command = [sys.executable, "-m", COMPILER.name]
    if subprocess.run(command, cwd=PACKAGE.parent, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode:
        raise BpeError(f"the kernels in {PACKAGE} could not be compiled; see above")
