"""The output of encoding a corpus: its name says which kind it is, and so which options it has."""

import os
from pathlib import Path
from typing import BinaryIO

from bpe_toolkit._runtime.options import PathName, chosen
from bpe_toolkit.errors import OptionError
from bpe_toolkit.token_files.description import files_of
from bpe_toolkit.token_files.layouts import KINDS, Kind, suffix_of
from bpe_toolkit.token_files.token_options import Layout, LayoutOptions, ShardOptions, TableOptions, WriteOptions

# The options that only some outputs have, and what to ask for to get them.
_SPECIAL_OPTIONS: list[tuple[type, tuple[Kind, ...], str]] = [
    (LayoutOptions, ("file", "folder"), "a .bin or a folder"),
    (ShardOptions, ("folder",), "a folder: an output with no suffix, or that ends in /"),
    (TableOptions, ("table",), "an output that ends in .parquet"),
]


class TokenOutput:
    """The file, folder, table or stream that a corpus's ids are written to, checked against the options."""

    def __init__(self, out: PathName | BinaryIO, options: WriteOptions) -> None:
        self.path = Path(out) if isinstance(out, str | os.PathLike) else Path()
        self.file = None if isinstance(out, str | os.PathLike) else out
        self.kind = _kind_of(out)
        for group, kinds, remedy in _SPECIAL_OPTIONS:
            if self.kind not in kinds and (names := chosen(group, options)):
                raise OptionError(f"{names[0]} applies only to {remedy}")
        suffix = self.path.suffix.lower()
        self.layout: Layout = options["layout"] or ("bin" if self.kind == "file" and suffix == ".bin" else "npy")
        if self.kind == "file" and suffix != suffix_of(self.layout):
            raise OptionError(f"{out}: the layout {self.layout} needs a name that ends in {suffix_of(self.layout)}")

    @property
    def files(self) -> list[Path]:
        """The files that may be replaced. A folder replaces none but its own."""
        if self.kind == "file":
            return files_of(self.path, self.layout, has_headers=True)
        return [self.path] if self.kind == "table" else []


def _kind_of(out: PathName | BinaryIO) -> Kind:
    if not isinstance(out, str | os.PathLike):
        if not hasattr(out, "write") or hasattr(out, "encoding"):
            raise OptionError(f"out must be a path or a file opened with 'wb', not {type(out).__name__}")
        return "decimals"
    name, suffix = os.fspath(out), Path(out).suffix.lower()
    if not name or "://" in name:
        raise OptionError("the output must be a path on this machine, not a URL or an empty name")
    if name.endswith(("/", os.sep)) or (suffix not in KINDS and Path(out).is_dir()):
        return "folder"
    if suffix not in KINDS:
        raise OptionError(f"{name}: the output's name must end in .npy or .bin, in .parquet, or in / for a folder")
    return KINDS[suffix]
