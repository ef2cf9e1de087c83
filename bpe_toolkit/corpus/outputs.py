"""Keeping what a command writes out of what it reads."""

import os
from collections.abc import Iterable

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import OutputError


def refuse_replacing(outputs: Iterable[PathName], inputs: Iterable[PathName]) -> None:
    """Raise if an output is one of the inputs, under any name."""
    read = set(map(os.path.realpath, inputs))
    for out in outputs:
        if os.path.exists(out) and os.path.realpath(out) in read:  # noqa: PTH110
            raise OutputError(f"{out}: would replace one of the inputs; choose another output")
