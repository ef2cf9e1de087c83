"""Running an experiment: divide the corpora, train the grid, measure, and write the results."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from bpe_toolkit._runtime.atomic import check_writable, write_files
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit._runtime.options import PathName, checked
from bpe_toolkit._runtime.pool import ordered_map, thread_count
from bpe_toolkit._runtime.workers import WorkOptions, open_workers
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.experiments.evaluator import Evaluator, Result
from bpe_toolkit.experiments.holding_out import Split, split_corpora
from bpe_toolkit.experiments.metrics import Row
from bpe_toolkit.experiments.plan import Plan, Variant, make_plan, read_plan
from bpe_toolkit.experiments.report import check_report, render_csv, render_report
from bpe_toolkit.experiments.result_cache import FILE, ResultCache, digest, file_digest
from bpe_toolkit.experiments.sweeps import KeptCounts, count_or_reuse
from bpe_toolkit.formats.reading import naming
from bpe_toolkit.formats.storage import TOKENIZER, TRAINING, check_output, json_bytes, load_model
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.formats.transformers_config import CONFIG
from bpe_toolkit.training.counting.counts_file import is_counts_file
from bpe_toolkit.training.counting.inputs import TrainingInputs, choose_pipeline
from bpe_toolkit.training.pipeline import Pipeline
from bpe_toolkit.training.train_options import TrainOptions
from bpe_toolkit.training.trainer import Trainer
from bpe_toolkit.training.training import train_model

_log = logging.getLogger("bpe_toolkit")


def run_experiment(
    experiment: PathName | Mapping[str, Any],
    out: PathName | None = None,
    **options: Unpack[WorkOptions],
) -> list[Row]:
    """Run an experiment file, or a dict with the same keys, in `out` or else outputs/NAME. Returns the rows.

    >>> rows = run_experiment({"corpora": {"prose": "corpora/prose.txt"}, "grid": {"vocab_size": [500, 1000]}})
    >>> [row["tokenizer"] for row in rows]
    ['default-500', 'default-1000']
    """
    if isinstance(experiment, Mapping):
        plan = make_plan(json.loads(json.dumps(dict(experiment), default=_as_toml)), Path(), "experiment")
    else:
        plan = read_plan(Path(experiment))
    folder = Path("outputs", plan.name) if out is None else Path(out)
    for name in "results.csv", "results.json", FILE:
        check_writable(folder / name)
    if plan.report:
        check_report(folder / "report.html")

    with ExitStack() as stack:
        results = _Run(plan, folder, checked(WorkOptions, options), stack).results()
    rows = [result.row for result in results]
    files = {folder / "results.json": json_bytes(rows), folder / "results.csv": render_csv(rows)}
    if plan.report:
        files[folder / "report.html"] = render_report(plan.name, rows, [result.plot_data for result in results])
    write_files(files)
    if not plan.report:
        (folder / "report.html").unlink(missing_ok=True)  # it would describe an earlier run
    _log.info(f"Saved the results in {folder}")
    return rows


def _as_toml(value: Any) -> Any:
    """A path, a range or a NumPy value as what TOML would give."""
    return value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, range) else str(value)


class _Run:
    """One run of a plan. Making it checks all that can be checked beforehand."""

    def __init__(self, plan: Plan, folder: Path, work: WorkOptions, stack: ExitStack) -> None:
        self.plan, self.folder, self.work, self.stack = plan, folder, work, stack
        self.threads, self.cache = thread_count(work["threads"]), ResultCache(folder)
        self.corpora = {name: Corpus(it.paths, it.reading, outputs=[folder]) for name, it in plan.corpora.items()}
        _check_files(self.corpora)
        self.learnt_from = [name for name, source in plan.corpora.items() if source.held_out < 1]
        self.pipelines = {variant.name: self._pipeline(variant) for variant in plan.variants}
        self.others = {name: Tokenizer.from_file(source) for name, source in plan.compare.items()}
        # One way of reading for all, or they would be divided differently.
        vocabulary = max(self.pipelines.values(), key=lambda pipeline: len(pipeline.letters)).vocabulary
        self.corpora = {name: corpus.for_vocabulary(vocabulary) for name, corpus in self.corpora.items()}
        self.workers = stack.enter_context(open_workers(work))
        self.evaluator = Evaluator(self.workers, plan.kmer, plot_data=True)

        contents = {name: self._digest(name) for name in self.corpora}
        self.training_key = digest([contents[name] for name in self.learnt_from])
        self.corpus_keys = {name: digest(name, contents[name]) for name in contents if plan.corpora[name].held_out}

    def results(self) -> list[Result]:
        found: dict[str, list[Result]] = {}
        for variants in self._by_pipeline():
            counted: KeptCounts = []
            for variant in variants:
                self._train(variant, counted, keep=variant is not variants[-1])
                found[variant.name] = [result for size in variant.sizes for result in self._measure_own(variant, size)]
                self.cache.save()
        results = [result for variant in self.plan.variants for result in found[variant.name]]
        for name, other in self.others.items():
            results += self._measure({"tokenizer": name}, other, digest(dump(other._model)))
        self.cache.save(forget_the_rest=True)
        return results

    @cached_property
    def split(self) -> Split:
        """Made only if there is work to do."""
        shares = {name: source.held_out for name, source in self.plan.corpora.items()}
        return self.stack.enter_context(split_corpora(self.corpora, shares, self.plan.seed, self.threads))

    def _digest(self, name: str) -> str:
        corpus, source = self.corpora[name], self.plan.corpora[name]
        paths = [Path(it.path) for it in corpus.sources]
        contents = list(ordered_map(file_digest, paths, self.threads))
        return digest(source[2:], corpus.reader.sequences, [path.name for path in paths], contents)

    def _pipeline(self, variant: Variant) -> Pipeline:
        options = checked(TrainOptions, variant.options)
        with naming(f"grid, {variant.name}"):
            pipeline, _ = choose_pipeline(TrainingInputs([self.corpora[name] for name in self.learnt_from]), options)
            smallest = options["superword_from"] or variant.sizes[0]
            Trainer(pipeline, smallest, 0, None, options["alphabet"], options["limit_alphabet"])  # is there room?
        for size in variant.sizes:
            check_output(self._home(variant, size))
        return pipeline

    def _by_pipeline(self) -> list[list[Variant]]:
        groups: dict[str, list[Variant]] = {}
        for variant in self.plan.variants:
            pipeline = self.pipelines[variant.name]
            first = next((name for name in groups if not pipeline.difference(self.pipelines[name])), variant.name)
            groups.setdefault(first, []).append(variant)
        return list(groups.values())

    def _home(self, variant: Variant, size: int) -> Path:
        return self.folder / "tokenizers" / variant.tokenizer(size)

    def _saved(self, variant: Variant, size: int) -> str | None:
        paths = [self._home(variant, size) / name for name in (TOKENIZER, CONFIG, TRAINING)]
        return digest(*map(file_digest, paths)) if all(map(Path.is_file, paths)) else None

    def _train(self, variant: Variant, counted: KeptCounts, keep: bool) -> None:
        options, model = variant.options | {"like": None}, self.pipelines[variant.name].model
        keys = {
            size: digest(self.training_key, dump(model), model.config, options, variant.name, size)
            for size in variant.sizes
        }
        missing = [size for size, key in keys.items() if (self.cache.get(key) or "") != self._saved(variant, size)]
        top = variant.sizes[-1]
        if not missing:
            _log.info(f"{variant.name}: already trained")
            return
        if top in missing:
            _log.info(f"{variant.name}: training {top:,} tokens")
            weights = [self.plan.corpora[name].weight or 1 for name in self.learnt_from]
            chosen = checked(TrainOptions, variant.options | {"weights": weights})
            inputs = TrainingInputs(list(self.split.training.values()), weights)
            largest = Tokenizer(*train_model(inputs, top, chosen, self.workers, partial(count_or_reuse, counted, keep)))
            record = largest.training or {}
            corpora = {name: self.plan.corpora[name] for name in self.learnt_from}
            record["corpora"] = {name: dict(it.reading) | {"held_out": it.held_out} for name, it in corpora.items()}
        else:
            home = self._home(variant, top)
            largest = Tokenizer(load_model(home), json.loads((home / TRAINING).read_bytes()))
        for size in missing:
            largest.truncated(size).save(self._home(variant, size))
            self.cache.put(keys[size], self._saved(variant, size))
        self.cache.save()

    def _measure_own(self, variant: Variant, size: int) -> Iterator[Result]:
        options = {key: json.dumps(value) if type(value) is list else value for key, value in variant.options.items()}
        labels, home = {"tokenizer": variant.tokenizer(size), "variant": variant.name}, self._home(variant, size)
        for row, plot_data in self._measure(labels, home, file_digest(home / TOKENIZER)):
            yield Result(row | options, plot_data)

    def _measure(self, labels: Row, tokenizer: Tokenizer | Path, content: str) -> Iterator[Result]:
        keys = {name: digest(content, corpus, self.plan.kmer) for name, corpus in self.corpus_keys.items()}
        if missing := [name for name, key in keys.items() if not self.cache.get(key)]:
            loaded = Tokenizer.from_file(tokenizer) if isinstance(tokenizer, Path) else tokenizer
            for result in self.evaluator.measure(loaded, {name: self.split.held_out[name] for name in missing}):
                self.cache.put(keys[result.row["corpus"]], result)
        for row, plot_data in map(self.cache.get, keys.values()):
            yield Result(labels | row, plot_data)


def _check_files(corpora: Mapping[str, Corpus]) -> None:
    owners: dict[str, str] = {}
    for name, corpus in corpora.items():
        for path, size, *_ in corpus.sources:
            if size is None or is_counts_file(path):
                raise CorpusError(f"{path}: an experiment needs text that it can read again; give the text's own files")
            if (owner := owners.setdefault(os.path.realpath(path), name)) != name:
                raise CorpusError(f"{path}: is in both {owner!r} and {name!r}, so it could leak; exclude it from one")
