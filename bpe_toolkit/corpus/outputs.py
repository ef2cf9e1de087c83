"""Keeping what a command writes out of what it reads."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import OutputError


def own_outputs(outputs: Iterable[PathName], inputs: Iterable[object]) -> list[str]:
    """Globs that exclude what an earlier run left in the input folders. An output that is an input is refused."""
    existing = [out for out in outputs if os.path.exists(out)]  # noqa: PTH110
    names = [name for name in inputs if existing and isinstance(name, str | os.PathLike)]
    refuse_replacing(existing, names)
    roots = [Path(os.path.realpath(name)) for name in names if os.path.isdir(name)]  # noqa: PTH112
    targets = [Path(os.path.realpath(out)) for out in existing]
    return [_glob_of(out.relative_to(root)) for root in roots for out in targets if out.is_relative_to(root)]


def refuse_replacing(outputs: Iterable[PathName], inputs: Iterable[PathName]) -> None:
    read = set(map(os.path.realpath, inputs))
    for out in outputs:
        if os.path.exists(out) and os.path.realpath(out) in read:  # noqa: PTH110
            raise OutputError(f"{out}: would replace one of the inputs; choose another output")


def _glob_of(path: Path) -> str:
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path.as_posix())
