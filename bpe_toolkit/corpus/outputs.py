"""Keeping what a command writes out of what it reads."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from bpe_toolkit.errors import OutputError


def own_outputs(outputs: Iterable[str | os.PathLike[str]], inputs: Iterable[object]) -> list[str]:
    """Globs that exclude what an earlier run left in the input folders. An output that is an input is refused."""
    existing = {Path(os.path.realpath(out)): out for out in outputs if os.path.exists(out)}  # noqa: PTH110
    globs = []
    for name in inputs:
        if existing and isinstance(name, str | os.PathLike):
            root = Path(os.path.realpath(name))
            if root in existing:
                raise OutputError(f"{existing[root]}: would replace one of the inputs; choose another output")
            globs += [_glob_of(out.relative_to(root)) for out in existing if out.is_relative_to(root)]
    return globs


def _glob_of(path: Path) -> str:
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path.as_posix())
