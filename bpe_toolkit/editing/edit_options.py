"""The options of extending and pruning. The command line imports this before it needs NumPy."""

from collections.abc import Sequence
from typing import Annotated

from bpe_toolkit._runtime.options import Option, PathName
from bpe_toolkit.training.train_options import CorpusWorkOptions, MergeOptions


class PruneOptions(CorpusWorkOptions, total=False):
    """The options of `prune`."""


class ExtendOptions(MergeOptions, CorpusWorkOptions, total=False):
    """The options of `extend`."""

    scripts: Annotated[
        str | Sequence[str] | None, Option("Learn only this Unicode script, such as Cyrillic.", "NAME", [], "--script")
    ]
    check: Annotated[PathName | Sequence[PathName], Option("Also report how much of this text changes.", "INPUT", [])]
