"""The options of evaluation. The command line imports this before it needs NumPy."""

from typing import Annotated, TypedDict

from bpe_toolkit._runtime.options import Option, PathName
from bpe_toolkit._runtime.workers import WorkOptions
from bpe_toolkit.corpus.table import InputOptions

LONGEST_KMER = 10


class MetricOptions(TypedDict, total=False):
    """What is measured, by `evaluate` and in an experiment."""

    kmer: Annotated[
        int | None,
        Option(
            "Length of the k-mers to compare with.  [default: the longest that fit in each vocabulary]",
            "K",
            least=1,
            most=LONGEST_KMER,
        ),
    ]


class EvaluateOptions(MetricOptions, InputOptions, WorkOptions, total=False):
    """The options of `evaluate`."""

    html: Annotated[PathName | None, Option("Also write a page with plots and text coloured by token.", "FILE")]
    list_tokens: Annotated[bool, Option("Also list the tokens that a corpus never uses, or rarely.", default=False)]
