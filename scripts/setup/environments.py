"""The project's virtual environments, built on first use with nothing but Python."""

import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYPROJECT = (ROOT / "pyproject.toml").read_text("utf-8")
NO_BYTECODE = "--no-compile"  # compiling is most of the time of installing an oracle, and little of it is ever imported


def project_environment(*extras: str) -> Path:
    """The Python of .venv, where the project is installed in place, with the tools that compile its kernels."""
    settings = tomllib.loads(PYPROJECT)
    # These tools are large and needed here anyway, so the build uses them instead of installing its own.
    tools = [*settings["build-system"]["requires"], "editables", *settings["project"]["dependencies"]]
    project = ["--no-build-isolation", NO_BYTECODE, "--editable", f".[{','.join(extras)}]" if extras else "."]
    python = _environment(".venv", tools, project)
    # Whatever an edit made stale is compiled here, once, and not in each of the processes that follow.
    run(python, "-m", "compileall", "-q", "bpe_toolkit")
    run(python, "-m", "kernel_compiler")
    return python


def tokenizers_1_environment() -> Path:
    """A Python with `tokenizers` 1.0, which cannot be installed beside 0.23."""
    return _environment(".venv-tokenizers-1", [NO_BYTECODE, "tokenizers>=1.0.1,<1.1", "numpy"])


def transformers_4_environment() -> Path:
    """A Python with `transformers` 4.57, which cannot be installed beside 5."""
    requirements = [NO_BYTECODE, "transformers>=4.57,<4.58", "jinja2", "protobuf", "sentencepiece"]
    return _environment(".venv-transformers-4", requirements)


def run(*command: object) -> None:
    """Run a command in the project's folder, and stop if it fails."""
    if code := subprocess.call(list(map(str, command)), cwd=ROOT):
        sys.exit(code)


def _environment(name: str, *installs: list[str]) -> Path:
    """The Python of an environment in which `pip install` has been run with each of these lists of arguments."""
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    stamp = folder / "installed.txt"
    wanted = f"{ROOT} {installs}\n{PYPROJECT}"
    if not (stamp.exists() and stamp.read_text("utf-8") == wanted):
        print(f"Setting up {name} ...", flush=True)
        if not stamp.exists() or not python.exists():
            venv.create(folder, with_pip=True, symlinks=sys.platform != "win32")
        for arguments in installs:
            run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments)
        stamp.write_text(wanted, "utf-8")
    return python
