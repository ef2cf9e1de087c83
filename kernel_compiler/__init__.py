"""Compiles bpe_toolkit's kernels into one shared library. It runs when the package is built, and is not installed.

`build.py` finds the kernels, and keeps an object file for each under its fingerprint (`fingerprints.py`). For one that
is missing, Numba gives LLVM's language (`frontend.py`), an entry point is put before it (`entries.py`), and LLVM makes
machine code (`backend.py`). `linking.py` joins the objects.
"""

importing_kernels = False  # while true, calling a kernel would start this build again
