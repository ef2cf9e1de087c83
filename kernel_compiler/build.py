"""Building the library: find the kernels, compile those that the cache lacks, and link.

Each file in the cache is named by a hash of all that shaped it and appears by one rename, so any number of checkouts
and processes may share it.
"""

import ast
import importlib
import os
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

import kernel_compiler
from bpe_toolkit._runtime import library
from bpe_toolkit._runtime.compiled import Role
from bpe_toolkit._runtime.kernels import Kernel
from bpe_toolkit._runtime.signatures import signatures
from kernel_compiler.fingerprints import digest, fingerprint
from kernel_compiler.linking import link
from kernel_compiler.targets import BuildError, Target, host_instruction_set

_ROOT = library.PACKAGE.parent
_DEFINES_ENTRY = re.compile(r"^@(kernel|kernel_with_gil|exported)$", re.MULTILINE)
_CODE_GENERATORS = ("frontend.py", "entries.py", "backend.py")
_JOBS_PER_PROCESS = 4  # fewer are not worth importing Numba for
_LIBRARIES_KEPT = 8  # in a checkout, for going back and forth between branches


class Job(NamedTuple):
    """An object file to make. It names its function, so that another process can take it."""

    module: str
    name: str
    variant: int
    target: Target
    instruction_set: str
    path: Path


def build_for_checkout() -> None:
    """Put the library where this checkout looks for it, with code for this machine's processor alone."""
    path = library.checkout_library()
    if path.exists():
        return
    content = build(Target.host(), [host_instruction_set()])
    if path == library.checkout_library():  # or else a file was edited meanwhile
        _write(path, content)
    built = sorted(path.parent.glob("kernels-*"), key=lambda each: each.stat().st_mtime if each.exists() else 0)
    for old in built[:-_LIBRARIES_KEPT]:
        old.unlink(missing_ok=True)


def build(target: Target, instruction_sets: list[str]) -> bytes:
    """The library's bytes."""
    cache = Path(os.environ.get("BPE_KERNEL_CACHE") or _ROOT / "build" / "cache").absolute()
    jobs = list(_jobs(target, instruction_sets, cache))
    objects = [job.path for job in jobs]
    path = cache / f"{digest([each.name for each in objects], _source_digest('linking.py'))}.native"
    if not path.exists():
        if stale := [job for job in jobs if not job.path.exists()]:
            _compile_all(stale)
        _write(path, link(objects, target))
    return path.read_bytes()


def _jobs(target: Target, instruction_sets: list[str], cache: Path) -> Iterator[Job]:
    tools = _versions(), _source_digest(*_CODE_GENERATORS), target.triple, target.processors, library.checks_bounds()

    def job(module: str, name: str, variant: int, instruction_set: str, *key: object) -> Job:
        path = cache / f"{name}-{digest(tools, instruction_set, *key)}.o"
        return Job(module, name, variant, target, instruction_set, path)

    yield job("", "has_avx2", 0, library.BASELINE)
    for module, name, entry in _entries():
        if not isinstance(entry, Kernel):
            yield job(module, name, 0, library.BASELINE, fingerprint(entry))
            continue
        try:
            variants = signatures(entry.function)
        except (TypeError, KeyError) as error:
            raise BuildError(f"Cannot read the signature of {module}.{name}: {error}") from None
        for variant, signature in enumerate(variants):
            key = signature.symbol(entry.function), fingerprint(entry.function), repr(signature.parameters)
            yield from (job(module, name, variant, each, *key) for each in instruction_sets)


def _entries() -> Iterator[tuple[str, str, Kernel | FunctionType]]:
    """The module, name and value of each function that is called from outside the library."""
    for path in sorted(library.PACKAGE.rglob("*.py")):
        if _DEFINES_ENTRY.search(path.read_text(encoding="utf-8")):
            module = ".".join(path.relative_to(_ROOT).with_suffix("").parts).removesuffix(".__init__")
            kernel_compiler.importing_kernels = True
            values = vars(importlib.import_module(module))
            kernel_compiler.importing_kernels = False
            for name, value in values.items():
                is_exported = isinstance(value, FunctionType) and getattr(value, "role", None) is Role.EXPORTED
                if (isinstance(value, Kernel) or is_exported) and (value.__module__, value.__name__) == (module, name):
                    yield module, name, value


def _compile_all(jobs: list[Job]) -> None:
    names = list(dict.fromkeys(job.name for job in jobs))
    print(f"Compiling kernels: {', '.join(names[:6])}{', ...' if len(names) > 6 else ''}", file=sys.stderr, flush=True)
    processes = min(os.cpu_count() or 1, 1 + len(jobs) // _JOBS_PER_PROCESS)
    if processes == 1:
        _compile(jobs)
        return

    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # For the same dtypes, a module's kernels share their steps, which a process translates only once.
    groups = defaultdict(list)
    for job in jobs:
        groups[job.module, job.variant].append(job)
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        list(pool.map(_compile, sorted(groups.values(), key=len, reverse=True)))


def _compile(jobs: list[Job]) -> None:
    from kernel_compiler import backend

    for job in jobs:
        if job.path.exists():  # another build made it meanwhile
            continue
        if not job.module:
            content = backend.compile_processor_check(job.target)
        elif isinstance(entry := getattr(importlib.import_module(job.module), job.name), Kernel):
            signature = signatures(entry.function)[job.variant]
            content = backend.compile_kernel(entry.function, signature, job.target, job.instruction_set)
        else:
            content = backend.compile_exported(entry, job.target)
        _write(job.path, content)


def _versions() -> list[str]:
    try:
        return [metadata.version(name) for name in ("numba", "llvmlite", "ziglang")]
    except metadata.PackageNotFoundError as error:
        raise BuildError(f"Compiling the kernels needs {error.name}: pip install --editable {_ROOT}") from None


def _source_digest(*names: str) -> str:
    """A hash of these files of the compiler, without their comments and docstrings."""
    trees = [ast.parse((library.COMPILER / name).read_bytes()) for name in names]
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return digest(*map(ast.dump, trees))


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        draft.replace(path)
