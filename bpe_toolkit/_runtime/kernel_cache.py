"""Compiled kernels on disk.

Numba's own cache misses edits to other files, fails without a writable folder, and shares an index between processes.
Here each compilation is one file, named by a hash of all that shaped it, so it can be neither stale nor mixed up.
"""

import functools
import hashlib
import logging
import os
import pickle
import re
import sys
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rf"^from {_PACKAGE.name}\.([\w.]+) import ([\w, ]*)".encode(), re.MULTILINE)


class KernelCache(caching.NullCache):
    """The cache of one kernel. A file that cannot be read or written only costs a compilation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> compiler.CompileResult | None:
        for path in self._paths(signature, context):
            with suppress(OSError, zlib.error):
                return compiler.CompileResult._rebuild(context, *pickle.loads(zlib.decompress(path.read_bytes())))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: compiler.CompileResult) -> None:
        for path in self._paths(signature, compiled.target_context):
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                    draft = Path(folder, path.name)
                    draft.write_bytes(zlib.compress(serialize.dumps(compiled._reduce()), 0))  # for its checksum
                    draft.replace(path)
                return

    def _paths(self, signature: Any, context: Any) -> list[Path]:
        code = self._function.__code__
        build = (sys.version, numba.__version__, numba.config.BOUNDSCHECK, context.codegen().magic_tuple())
        key = (self._function.__module__, _source_hash(Path(code.co_filename)), str(signature), build)
        name = f"{code.co_name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.kernel"
        return [folder / name for folder in _folders()]


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, _PACKAGE.name)]
    folders = [_PACKAGE / "__pycache__"]
    with suppress(RuntimeError):  # no home folder
        folders.append(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", _PACKAGE.name))
    return folders


@functools.cache
def _source_hash(path: Path) -> str:
    """A hash of a module and of all that it imports from this package, since kernels inline steps and constants."""
    source = path.read_bytes()
    imported = []
    for module, names in _IMPORT.findall(source):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        places = [place / name.split()[0] for name in names.decode().split(",")] if place.is_dir() else [place]
        imported += [place.with_suffix(".py") for place in places]
    return hashlib.sha256(source + "".join(map(_source_hash, imported)).encode()).hexdigest()


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger(_PACKAGE.name).warning("Compiling kernels, which takes some seconds; later runs reuse them.")
