"""Running mypy on scripts, as a user of the package would."""

import os
import subprocess
import sys

from tests.oracles import ROOT


def mypy_errors(scripts, folder):
    """The lines of mypy's report on these scripts, which are given by name."""
    for name, code in scripts.items():
        (folder / f"{name}.py").write_text(code, "utf-8")
    options = ["--follow-imports=silent", "--ignore-missing-imports", "--check-untyped-defs", "--no-error-summary"]
    (folder / "mypy.ini").write_text("[mypy]\n[mypy-transformers.*,datasets.*,numba.*]\nfollow_imports = skip\n")
    command = [sys.executable, "-m", "mypy", *options, f"--cache-dir={ROOT / '.mypy_cache' / 'scripts'}", "."]
    done = subprocess.run(command, cwd=folder, env=os.environ | {"MYPYPATH": str(ROOT)}, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return [line for line in done.stdout.splitlines() if ": error: " in line]
