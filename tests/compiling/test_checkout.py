"""The compiler, tried on a checkout that holds only the runtime and some toy kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RUNTIME = ["arrays", "calling", "compiled", "cpython", "intrinsics", "kernels", "lazy", "library", "signatures"]
TOYS = """
from typing import NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Matrix, Unsigned
from bpe_toolkit._runtime.compiled import instruction, llvm
from bpe_toolkit._runtime.cpython import ObjectLayout, characters, object_layout
from bpe_toolkit._runtime.intrinsics import load64
from bpe_toolkit._runtime.kernels import PyObject, inline, kernel

STEP = 1


class Grid(NamedTuple):
    cells: Matrix[Unsigned]
    scale: float


@inline
def after(value: int) -> int:
    return value + STEP


@kernel
def advance(value: int) -> int:
    return after(value)


@kernel
def pick(grid: Grid, rows: Unsigned, flag: bool) -> tuple[float, int, bool]:
    assert grid.scale > 0
    return grid.cells[rows[0], 1] * grid.scale, rows.itemsize, not flag


@kernel
def read(numbers: Int64s, index: int, wide: bool) -> int:
    return load64(numbers, index) if wide else numbers[index]


@kernel
def widths(layout: ObjectLayout, text: PyObject) -> tuple[int, int, bool]:
    _, length, width, is_ascii = characters(layout, text)
    return length, width, is_ascii


@instruction()
def changed(array: Int64s, index: int) -> int:
    return llvm('''
        %value = load atomic i64, ptr %address acquire, align 8
        ret i64 %value
    ''')


@kernel
def wait(flags: Int64s) -> None:
    flags[0] = 1
    while not changed(flags, 1):
        pass
"""


class Checkout:
    def __init__(self, root):
        self.root, self.toys = root, root / "bpe_toolkit" / "toys.py"
        shutil.copytree(ROOT / "kernel_compiler", root / "kernel_compiler")
        (root / "bpe_toolkit" / "_runtime").mkdir(parents=True)
        for name in ["errors", *(f"_runtime/{name}" for name in RUNTIME)]:
            shutil.copy(ROOT / "bpe_toolkit" / f"{name}.py", root / "bpe_toolkit" / f"{name}.py")
        (root / "bpe_toolkit" / "__init__.py").touch()
        self.toys.write_text(TOYS)

    def start(self, code):
        environment = os.environ | {"PYTHONPATH": str(self.root), "BPE_KERNEL_CACHE": "", "BPE_BOUNDS_CHECKS": "1"}
        command = [sys.executable, "-B", "-c", f"from bpe_toolkit.toys import *\n{code}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.root, env=environment, text=True, **pipes)

    def run(self, code):
        """What the code prints, and the messages."""
        return tuple(output.strip() for output in self.start(code).communicate(timeout=300))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("checkout"))
    assert checkout.run("print(advance(1))")[0] == "2"
    return checkout


@pytest.fixture
def checkout(built):
    yield built
    built.toys.write_text(TOYS)


def test_numbers_tuples_and_variants(checkout):
    code = """
for dtype in np.uint16, np.uint32:
    print(pick(Grid(np.array([[1, 2], [3, 4]], dtype), 0.5), np.ones(1, dtype), np.True_))
print(advance(np.uint8(255)), advance(-1), advance(-2**63))
"""
    assert checkout.run(code) == (f"(2.0, 2, False)\n(2.0, 4, False)\n256 0 {1 - 2**63}", "")


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("advance(2**63)", "TypeError: advance() needs value to be an int of 64 bits, not int"),
        ("advance(1.0)", "TypeError: advance() needs value to be an int of 64 bits, not float"),
        ("pick(Grid(np.ones((2, 2), 'u4'), 1), np.ones(1, 'u2'), 0)", "of uint32, not a 1-d array of uint16"),
        ("pick(Grid(np.ones((2, 2), 'u4'), 0), np.ones(1, 'u4'), 0)", "failed a bounds check or an assertion"),
        ("read(np.arange(3), 3, False)", "IndexError: read() failed a bounds check or an assertion"),
        ("read(np.arange(3), -1, True)", "IndexError: read() failed a bounds check or an assertion"),
    ],
)
def test_errors(checkout, call, error):
    assert checkout.run(call)[1].endswith(error)


def test_strings_are_read_in_place(checkout):
    code = r"""
class Text(str): pass
print([widths(object_layout(), text) for text in ("ab", "\xe9", "a\u0436c", "\U0001f642", Text("a"), b"a")])
"""
    expected = [(2, 1, True), (1, 1, False), (3, 2, False), (1, 4, False), (0, 0, False), (0, 0, False)]
    assert checkout.run(code) == (str(expected), "")


def test_a_kernel_releases_the_gil(checkout):
    code = """
import threading
flags = np.zeros(2, np.int64)
threading.Thread(target=wait, args=(flags,)).start()
while not flags[0]:
    pass
flags[1] = 1
print("ran meanwhile")
"""
    assert checkout.run(code) == ("ran meanwhile", "")


def test_an_edit_compiles_only_what_it_affects_even_in_two_processes_at_once(checkout):
    checkout.toys.write_text(TOYS.replace("STEP = 1", "STEP = 5"))
    results = [process.communicate() for process in [checkout.start("print(advance(1))") for _ in range(2)]]
    assert [output for output, _ in results] == ["6\n", "6\n"]
    assert {messages for _, messages in results} - {""} == {"Compiling kernels: advance\n"}

    checkout.toys.write_text(TOYS + "\n\ndef plain():\n    pass\n")
    assert checkout.run("print(advance(1))") == ("2", "")


def test_an_edit_that_does_not_compile_never_leaves_the_old_code_in_use(checkout):
    checkout.toys.write_text(TOYS.replace("value + STEP", "np.log(value)"))
    output, messages = checkout.run("print(advance(1))")
    assert not output
    assert "advance needs" in messages
    assert "could not be compiled" in messages
