"""The cache of compiled kernels, tried on a copy of the runtime that has one toy kernel."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bpe_toolkit

TOY_MODULES = {
    "constants.py": "FACTOR = 2",
    "steps.py": """
from bpe_toolkit._runtime.jit import inline
from bpe_toolkit.constants import FACTOR

@inline
def scale(number):
    return number * FACTOR
""",
    "toy.py": """
from bpe_toolkit._runtime.jit import kernel
from bpe_toolkit.steps import scale

@kernel
def scale_and_add(number):
    return scale(number) + 1
""",
}
COMPILED, CACHED = True, False


class Install:
    def __init__(self, folder):
        self.folder, self.package, self.home = folder, folder / "bpe_toolkit", folder / "home"
        source = Path(bpe_toolkit.__file__).parent
        shutil.copytree(source / "_runtime", self.package / "_runtime", ignore=shutil.ignore_patterns("__pycache__"))
        for name in "__init__.py", "errors.py":
            shutil.copy(source / name, self.package)
        for name, text in TOY_MODULES.items():
            (self.package / name).write_text(text)

    def start(self, argument="10", **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
        program = f"from bpe_toolkit.toy import scale_and_add; print(scale_and_add({argument}))"
        return subprocess.Popen(
            [sys.executable, "-B", "-c", program],
            cwd=self.folder,
            env=inherited | {"HOME": str(self.home)} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments, **variables):
        return outcome(self.start(*arguments, **variables))

    def edit(self, name, old, new):
        """Change a module and keep its time stamp, as an upgrade may."""
        path = self.package / name
        before = path.stat()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def outcome(process):
    """The kernel's result, and whether the process said that it was compiling."""
    result, messages = process.communicate()
    assert process.returncode == 0, messages
    assert messages == "" or (messages.startswith("Compiling") and messages.count("\n") == 1), messages
    return float(result), bool(messages)


def make_unwritable(folder):
    """Put a file in its place: permissions would not stop root."""
    folder.touch()


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_only_the_first_run_compiles_and_it_says_so(install):
    assert install.run() == (21, COMPILED)
    assert install.run() == (21, CACHED)


def test_an_edit_in_another_file_is_never_missed(install):
    assert install.run() == (21, COMPILED)
    install.edit("steps.py", "*", "-")
    assert install.run() == (9, COMPILED)
    install.edit("constants.py", "2", "3")
    assert install.run() == (8, COMPILED)


def test_the_package_imports_only_in_the_form_that_the_cache_follows():
    other_forms = re.compile(r"^(import bpe_toolkit|from bpe_toolkit import (?!__version__)|from \.)", re.MULTILINE)
    modules = Path(bpe_toolkit.__file__).parent.rglob("*.py")
    assert [module for module in modules if other_forms.search(module.read_text("utf-8"))] == []


def test_other_argument_types_and_bounds_checks_get_code_of_their_own(install):
    assert install.run() == (21, COMPILED)
    assert install.run("0.25") == (1.5, COMPILED)
    assert install.run(NUMBA_BOUNDSCHECK="1") == (21, COMPILED)


def test_a_read_only_install_caches_in_the_home_folder(install):
    make_unwritable(install.package / "__pycache__")
    assert install.run() == (21, COMPILED)
    assert install.run() == (21, CACHED)
    assert list(install.home.rglob("*.kernel"))


def test_with_nowhere_to_write_every_run_compiles(install):
    make_unwritable(install.package / "__pycache__")
    make_unwritable(install.home)
    assert install.run() == (21, COMPILED)
    assert install.run() == (21, COMPILED)


def test_numba_cache_dir_chooses_the_folder(install):
    chosen = install.folder / "chosen"
    assert install.run(NUMBA_CACHE_DIR=str(chosen)) == (21, COMPILED)
    (cached,) = install.folder.rglob("*.kernel")
    assert cached.is_relative_to(chosen)


def with_a_zeroed_stretch(data):
    return data[:512] + bytes(1024) + data[1536:]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: b"Invalid\n", with_a_zeroed_stretch],
    ids=["emptied", "truncated", "overwritten", "partly zeroed"],
)
def test_a_damaged_file_is_compiled_again_and_replaced(install, damage):
    install.run()
    (cached,) = install.folder.rglob("*.kernel")
    cached.write_bytes(damage(cached.read_bytes()))
    assert install.run() == (21, COMPILED)
    assert install.run() == (21, CACHED)


def test_processes_that_compile_at_once_leave_one_good_file(install):
    processes = [install.start() for _ in range(3)]
    assert [outcome(process)[0] for process in processes] == [21, 21, 21]
    assert len(list((install.package / "__pycache__").iterdir())) == 1
    assert install.run() == (21, CACHED)
