"""Tokenizers side by side on corpora."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

from bpe_toolkit._runtime.atomic import write_files
from bpe_toolkit._runtime.options import PathName, checked
from bpe_toolkit._runtime.workers import open_workers
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import OptionError
from bpe_toolkit.experiments.evaluate_options import EvaluateOptions
from bpe_toolkit.experiments.evaluator import Evaluator
from bpe_toolkit.experiments.metrics import Row
from bpe_toolkit.experiments.report import check_report, render_report


def evaluate(
    tokenizers: TokenizerLike | Iterable[TokenizerLike] | Mapping[str, TokenizerLike],
    on: PathName | Iterable[PathName] | Mapping[str, PathName | Iterable[PathName]],
    **options: Unpack[EvaluateOptions],
) -> list[Row]:
    """One row of metrics for each tokenizer and corpus. Each input is a corpus; mappings give names to either.

    The options are those of `bpe eval` in snake_case.

    >>> (row,) = evaluate(["hf:openai-community/gpt2"], on=["corpora/russian.txt"])
    >>> round(row["bytes_per_token"], 1), row["round_trip_rate"]
    (1.8, 1.0)
    """
    options = checked(EvaluateOptions, options)
    html = options["html"]
    outputs = [] if html is None else [html]
    corpora = {name: Corpus(inputs, options, outputs=outputs) for name, inputs in _named(on, "corpus").items()}
    sources = _named(tokenizers, "tokenizer")
    if html is not None:
        check_report(html)
    loaded = {name: as_tokenizer(source, outputs) for name, source in sources.items()}

    with open_workers(options) as workers, ExitStack() as stack:
        evaluator = Evaluator(workers, options["kmer"], plot_data=html is not None)
        for name, corpus in corpora.items():
            if len(loaded) > 1 or any(evaluator.has_baseline(tokenizer, corpus) for tokenizer in loaded.values()):
                corpora[name] = stack.enter_context(corpus.spooled())
        results = [
            result._replace(row={"tokenizer": name} | result.row)
            for name, tokenizer in loaded.items()
            for result in evaluator.measure(tokenizer, corpora)
        ]
    rows = [result.row for result in results]
    if html is not None:
        write_files({Path(html): render_report("Tokenizer evaluation", rows, [result.plot_data for result in results])})
    return rows


def _named(items: Any, kind: str) -> dict[str, Any]:
    """Paths name themselves; tokenizers in memory are numbered."""
    if isinstance(items, Mapping):
        named = {str(name): item for name, item in items.items()}
    else:
        listed = items if isinstance(items, Iterable) and not isinstance(items, str) else [items]
        named = {
            os.fspath(item) if isinstance(item, str | os.PathLike) else f"{kind} {number}": item
            for number, item in enumerate(listed, 1)
        }
    if not named:
        raise OptionError(f"there is no {kind} to evaluate; give at least one")
    return named
