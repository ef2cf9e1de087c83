"""Tokenizers side by side on corpora."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

from bpe_toolkit._runtime.atomic import write_files
from bpe_toolkit._runtime.options import checked, only
from bpe_toolkit._runtime.workers import open_workers
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.reading.sequence_kinds import vocabulary_kind
from bpe_toolkit.corpus.table import CorpusEntry, Inputs, corpus_table
from bpe_toolkit.corpus.urls import public_name
from bpe_toolkit.errors import OptionError
from bpe_toolkit.experiments.evaluate_options import EvaluateOptions
from bpe_toolkit.experiments.evaluator import EvaluationSet, Evaluator
from bpe_toolkit.experiments.kmers import check_kmer
from bpe_toolkit.experiments.metrics import Row
from bpe_toolkit.experiments.report import check_report, render_report
from bpe_toolkit.experiments.sequences import corpus_kind
from bpe_toolkit.notices import notify


def evaluate(
    tokenizers: TokenizerLike | Iterable[TokenizerLike] | Mapping[str, TokenizerLike],
    on: Inputs | Mapping[str, Inputs] | None = None,
    **options: Unpack[EvaluateOptions],
) -> list[Row]:
    """One row of metrics for each tokenizer and corpus. Mappings give names to either.

    Each input is a corpus: a path, or a dict with "inputs" and options of its own. The other options are those of
    `bpe eval` in snake_case.

    >>> (row,) = evaluate(["hf:openai-community/gpt2"], on=["corpora/russian.txt"])
    >>> round(row["bytes_per_token"], 1), row["round_trip_rate"]
    (1.8, 1.0)
    """
    options = checked(EvaluateOptions, options)
    html, kmer = options["html"], options["kmer"]
    outputs = [] if html is None else [html]
    corpora = {name: Corpus(it.paths, it.reading, outputs) for name, it in _named_corpora(on, options).items()}
    sources = _named_tokenizers(tokenizers)
    if html is not None:
        check_report(html)
    loaded = {name: as_tokenizer(source, outputs) for name, source in sources.items()}
    kinds = [vocabulary_kind(tokenizer._model.vocab) for tokenizer in loaded.values()]
    expects_sequences = kmer is not None or any(kinds)
    if all(kinds):  # then even what does not look like sequences is read as such, or refused
        vocab = next(iter(loaded.values()))._model.vocab
        corpora = {name: corpus.for_vocabulary(vocab) for name, corpus in corpora.items()}

    with open_workers(options) as workers, ExitStack() as stack:
        eval_sets = []
        for name, corpus in corpora.items():
            if len(loaded) > 1 or expects_sequences or corpus_kind(corpus, False):  # it will be read again
                corpus = stack.enter_context(corpus.spooled())
            if (kind := corpus_kind(corpus, expects_sequences)) and kmer:
                check_kmer(kind, kmer)
            eval_sets.append(EvaluationSet(name, corpus, kind))
        if kmer and not any(eval_set.kind for eval_set in eval_sets):
            notify("kmer is not used, since no corpus holds DNA or proteins.")
        evaluator = Evaluator(workers, kmer, with_plots=html is not None, list_tokens=options["list_tokens"])
        results = [
            result._replace(row={"tokenizer": name} | result.row)
            for name, tokenizer in loaded.items()
            for result in evaluator.measure(tokenizer, eval_sets)
        ]
    rows = [result.row for result in results]
    if html is not None:
        write_files({Path(html): render_report("Tokenizer evaluation", rows, [result.plot_data for result in results])})
    return rows


def _named_corpora(on: Any, options: EvaluateOptions) -> dict[str, CorpusEntry]:
    if isinstance(on, Mapping) and "inputs" not in on and options["corpora"] is None:
        inputs: Any = [keys if isinstance(keys, Mapping) else {"inputs": _listed(keys)} for keys in on.values()]
        pairs = list(zip(map(str, on), corpus_table(inputs, only(ReadOptions, options)), strict=True))
    else:
        pairs = [(entry.name, entry) for entry in corpus_table(on, options)]
    return _by_distinct_names(pairs, "corpus")


def _named_tokenizers(tokenizers: Any) -> dict[str, Any]:
    """Paths name themselves; tokenizers in memory are numbered."""
    if isinstance(tokenizers, Mapping):
        pairs = [(str(name), item) for name, item in tokenizers.items()]
    else:
        pairs = [
            (public_name(item) if isinstance(item, str | os.PathLike) else f"tokenizer {number}", item)
            for number, item in enumerate(_listed(tokenizers), 1)
        ]
    return _by_distinct_names(pairs, "tokenizer")


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _by_distinct_names(pairs: list[tuple[str, Any]], noun: str) -> dict[str, Any]:
    """Of different things with one name, such as two fields of one file, the later ones get their number too."""
    if not pairs:
        raise OptionError(f"there is no {noun} to evaluate; give at least one")
    named: dict[str, Any] = {}
    for number, (name, item) in enumerate(pairs, 1):
        named[name if named.get(name, item) == item else f"{name} ({number})"] = item
    return named
