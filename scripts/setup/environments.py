"""The project's virtual environments, built on first use with nothing but Python."""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def project_environment(*extras: str) -> Path:
    """The Python of .venv, where the project is installed in place, with the tools that compile its kernels."""
    python = _environment(".venv", "--editable", f".[{','.join(extras)}]" if extras else ".")
    # Whatever an edit made stale is compiled here, once, and not in each of the processes that follow.
    run(python, "-m", "compileall", "-q", "bpe_toolkit")
    run(python, "-m", "kernel_compiler")
    return python


def tokenizers_1_environment() -> Path:
    """A Python with `tokenizers` 1.0, which cannot be installed beside 0.23."""
    return _environment(".venv-tokenizers-1", "tokenizers>=1.0.1,<1.1", "numpy")


def transformers_4_environment() -> Path:
    """A Python with `transformers` 4.57, which cannot be installed beside 5."""
    return _environment(".venv-transformers-4", "transformers>=4.57,<4.58", "jinja2")


def run(*command: object) -> None:
    """Run a command in the project's folder, and stop if it fails."""
    if code := subprocess.call(list(map(str, command)), cwd=ROOT):
        sys.exit(code)


def _environment(name: str, *requirements: str) -> Path:
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    stamp = folder / "installed.txt"
    wanted = f"{ROOT} {requirements}\n".encode() + (ROOT / "pyproject.toml").read_bytes()
    if not (stamp.exists() and stamp.read_bytes() == wanted):
        print(f"Setting up {name} ...", flush=True)
        venv.create(folder, with_pip=True, symlinks=sys.platform != "win32")
        run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *requirements)
        stamp.write_bytes(wanted)
    return python
