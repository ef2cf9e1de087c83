"""Counting words once, to train on them later."""

from pathlib import Path
from typing import Any, Unpack

from bpe_toolkit._runtime.atomic import check_writable
from bpe_toolkit._runtime.options import PathName, checked
from bpe_toolkit._runtime.workers import open_workers
from bpe_toolkit.corpus.table import Inputs
from bpe_toolkit.errors import OptionError
from bpe_toolkit.training.counting.counts_file import SUFFIX, is_counts_file, save_counts
from bpe_toolkit.training.counting.inputs import TrainingInputs, choose_pipeline, count_words
from bpe_toolkit.training.train_options import CountOptions


def count(inputs: Inputs, out: PathName, **options: Unpack[CountOptions]) -> dict[str, Any]:
    """Save the inputs' word counts, with their pipeline, in a file that `train` takes. Returns a summary."""
    options = checked(CountOptions, options)
    if not is_counts_file(out):
        raise OptionError(f"{out}: the name of a counts file must end in {SUFFIX}")
    check_writable(out)
    text = TrainingInputs.of_paths(inputs, options, [out])
    if text.scale != 1:
        raise OptionError("a counts file holds whole numbers: give whole weights here, or give weights when training")
    pipeline, _ = choose_pipeline(text, options)
    with open_workers(options) as workers:
        counter, summary = count_words(text, pipeline, workers)
    words = counter.take_sorted()
    save_counts(Path(out), pipeline, words)
    return summary | {"words": int(words.counts.sum())}
