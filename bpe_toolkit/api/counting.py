"""Counting words once, to train on them later."""

from pathlib import Path
from typing import Any, Unpack

from bpe_toolkit._runtime.atomic import check_writable
from bpe_toolkit._runtime.options import PathName, checked
from bpe_toolkit._runtime.workers import open_workers
from bpe_toolkit.corpus.table import Inputs
from bpe_toolkit.errors import OptionError
from bpe_toolkit.training.counting.counting import count_words
from bpe_toolkit.training.counting.counts_file import SUFFIX, is_counts_file, save_counts
from bpe_toolkit.training.counting.inputs import training_inputs
from bpe_toolkit.training.counting.word_order import in_fixed_order
from bpe_toolkit.training.pipeline_choice import choose_pipeline
from bpe_toolkit.training.train_options import CountOptions


def count(inputs: Inputs, out: PathName, **options: Unpack[CountOptions]) -> dict[str, Any]:
    """Save the inputs' word counts, with their pipeline, in a file that `train` takes. Returns a summary."""
    options = checked(CountOptions, options)
    if not is_counts_file(out):
        raise OptionError(f"{out}: the name of a counts file must end in {SUFFIX}")
    check_writable(out)
    sources = training_inputs(inputs, options, [out])
    if any((each.weight or 1) % 1 for each in sources):
        raise OptionError("a counts file holds whole numbers: give whole weights here, or give weights when training")
    pipeline, _ = choose_pipeline(sources, options)
    with open_workers(options) as workers:
        words, _, summary = count_words(sources, pipeline, workers)
    sizes = [row["bytes"] for row in summary.get("mixture", [summary])]
    weighted_size = sum(size * int(each.weight or 1) for size, each in zip(sizes, sources, strict=True))
    words = in_fixed_order(words, workers.threads)
    save_counts(Path(out), pipeline, words, weighted_size, summary.get("sequences", {}))
    return summary | {"words": int(words.counts.sum())}
