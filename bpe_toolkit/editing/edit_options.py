"""The options of editing, extending and pruning. The command line imports this before it needs NumPy."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from bpe_toolkit._runtime.options import Option, PathName
from bpe_toolkit.errors import OptionError
from bpe_toolkit.training.train_options import CorpusWorkOptions, MergeOptions, RoleOptions


def _check_renames(renames: Mapping[object, object]) -> None:
    if not all(isinstance(name, str) for pair in renames.items() for name in pair):
        raise OptionError("rename must map each old token to its new text, both as strings")


class EditOptions(RoleOptions, total=False):
    """The options of `edit`."""

    add_special: Annotated[Sequence[str] | None, Option("Add this special token, or make it special.", "TOKEN", [])]
    add_tokens: Annotated[
        Sequence[str] | None, Option("Add this token, which is kept whole but not special.", "TOKEN", [], "--add-token")
    ]
    rename: Annotated[
        Mapping[str, str] | None, Option("The new text of each of these added tokens.", flag="", check=_check_renames)
    ]


class PruneOptions(CorpusWorkOptions, total=False):
    """The options of `prune`."""

    check: Annotated[PathName | Sequence[PathName], Option("Also report how much of this text changes.", "INPUT", [])]


class ExtendOptions(MergeOptions, PruneOptions, total=False):
    """The options of `extend`."""

    scripts: Annotated[
        str | Sequence[str] | None, Option("Learn only this Unicode script, such as Cyrillic.", "NAME", [], "--script")
    ]
