"""Running an experiment: divide the corpora, train the grid, measure, and write the results."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from typing import Any, Unpack

from bpe_toolkit._runtime.atomic import check_writable, write_files
from bpe_toolkit._runtime.options import PathName, checked, only
from bpe_toolkit._runtime.workers import Workers, WorkOptions, open_workers
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.reading.sequence_kinds import vocabulary_kind
from bpe_toolkit.corpus.urls import public_name
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.experiments.evaluator import EvaluationSet, Evaluator, Result
from bpe_toolkit.experiments.grid import PATH_OPTIONS, Variant
from bpe_toolkit.experiments.holding_out import HeldOutSplit, split_corpora
from bpe_toolkit.experiments.kmers import check_kmer
from bpe_toolkit.experiments.metrics import Row
from bpe_toolkit.experiments.plan import ExperimentPlan, make_plan, read_plan
from bpe_toolkit.experiments.report import check_report, render_csv, render_report
from bpe_toolkit.experiments.result_cache import FILE, ResultCache, corpus_digest, digest, file_digest
from bpe_toolkit.experiments.sequences import corpus_kind
from bpe_toolkit.experiments.sweeps import CountCache, is_truncatable, train_sizes
from bpe_toolkit.formats.folders import TOKENIZER, TRAINING
from bpe_toolkit.formats.loading import load_model
from bpe_toolkit.formats.reading import json_bytes, naming
from bpe_toolkit.formats.storage import check_output
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.notices import logger
from bpe_toolkit.training.counting.counts_file import is_counts_file
from bpe_toolkit.training.counting.inputs import TrainingInput
from bpe_toolkit.training.pipeline import Pipeline
from bpe_toolkit.training.train_options import ModelOptions, TrainOptions
from bpe_toolkit.training.training import check_options


def run_experiment(
    experiment: PathName | Mapping[str, Any],
    out: PathName | None = None,
    **options: Unpack[WorkOptions],
) -> list[Row]:
    """Run an experiment file, or a dict with the same keys, in `out` or else outputs/NAME. Returns the rows.

    >>> from tempfile import TemporaryDirectory
    >>> experiment = {"corpora": {"prose": "corpora/prose.txt"}, "grid": {"vocab_size": [500, 1000]}, "report": False}
    >>> with TemporaryDirectory() as out:
    ...     rows = run_experiment(experiment, out)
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

    with open_workers(checked(WorkOptions, options)) as workers, _each_notice_once(), ExitStack() as stack:
        results = _Run(plan, folder, workers, stack).results()
    rows = [result.row for result in results]
    files = {folder / "results.json": json_bytes(rows), folder / "results.csv": render_csv(rows)}
    if plan.report:
        files[folder / "report.html"] = render_report(plan.name, rows, [result.plot_data for result in results])
    write_files(files)
    if not plan.report:
        (folder / "report.html").unlink(missing_ok=True)  # it would describe an earlier run
    logger.info(f"Saved the results in {folder}")
    return rows


def _as_toml(value: Any) -> Any:
    """A path, a range or a NumPy value as what TOML would give."""
    return value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, range) else str(value)


@contextmanager
def _each_notice_once() -> Iterator[None]:
    """Variants that share a corpus or an option would repeat each other's warnings."""
    given: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        before = len(given)
        given.add(record.getMessage())
        return len(given) > before

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)


class _Run:
    """One run of an experiment. Making it checks all that can be checked beforehand.

    A `seed` of None stands for the file's, where a grid gives none.
    """

    def __init__(self, plan: ExperimentPlan, folder: Path, workers: Workers, stack: ExitStack) -> None:
        self.plan, self.folder, self.workers, self.stack = plan, folder, workers, stack
        self.cache, self.evaluator = ResultCache(folder), Evaluator(workers, plan.kmer, with_plots=True)
        self.splits: dict[int | None, HeldOutSplit] = {}
        corpora = {name: Corpus(entry.paths, entry.reading, [folder]) for name, entry in plan.corpora.items()}
        _check_files(corpora)
        self.pipelines = {variant.name: self._checked_pipeline(variant, corpora) for variant in plan.variants}
        self.others = {name: Tokenizer.from_file(source) for name, source in plan.compare.items()}

        # One way of reading for all, or they would be split differently.
        vocabulary = max(self.pipelines.values(), key=lambda pipeline: len(pipeline.letters)).vocabulary
        self.corpora = {name: corpus.for_vocabulary(vocabulary) for name, corpus in corpora.items()}
        vocabularies = [vocabulary, *(other._model.vocab for other in self.others.values())]
        expects_sequences = plan.kmer is not None or any(map(vocabulary_kind, vocabularies))
        self.kinds = {
            name: corpus_kind(corpora[name], expects_sequences) for name in corpora if plan.corpora[name].held_out
        }
        for kind in filter(None, self.kinds.values()):
            check_kmer(kind, plan.kmer or 1)
        self.contents = {
            name: digest(corpus_digest(corpus, workers.threads), corpus.options, corpus.reader.sequences)
            for name, corpus in self.corpora.items()
        }

    def results(self) -> list[Result]:
        """Those of the grid's tokenizers in its order, and then those of the others."""
        found: dict[str, list[Result]] = {}
        for variants in self._by_counts():
            # Kept counts cannot be freed while the merges are learnt, so a lone variant keeps none.
            corpora, counts = None, CountCache() if len(variants) > 1 else None
            for variant in variants:
                if keys := self._untrained(variant):
                    corpora = corpora or self._training_corpora(variant)
                    self._train(variant, keys, corpora, counts)
                else:
                    logger.info(f"{variant.name}: already trained")
                found[variant.name] = [result for size in variant.sizes for result in self._measure_own(variant, size)]
                self.cache.save()
        results = [result for variant in self.plan.variants for result in found[variant.name]]
        results += self._measure_others()
        self.cache.save(forget_the_rest=True)
        return results

    def _checked_pipeline(self, variant: Variant, corpora: Mapping[str, Corpus]) -> Pipeline:
        for size in variant.sizes:
            check_output(self._folder_of(variant, size))
        with naming(f"grid, {variant.name}"):
            return check_options(_inputs(variant, corpora), variant.sizes[0], _train_options(variant))

    def _by_counts(self) -> list[list[Variant]]:
        """The variants, in groups that count the same words in the same text."""

        def counts_alike(one: Variant, other: Variant) -> bool:
            is_same_text = (one.seed, one.samples) == (other.seed, other.samples)
            return is_same_text and not self.pipelines[one.name].difference(self.pipelines[other.name])

        groups: list[list[Variant]] = []
        for variant in self.plan.variants:
            if group := next((group for group in groups if counts_alike(variant, group[0])), None):
                group.append(variant)
            else:
                groups.append([variant])
        return groups

    def _split(self, seed: int | None) -> HeldOutSplit:
        """Made when there is first work to do on it."""
        if seed not in self.splits:
            corpora = {name: it if seed is None else it.with_options(seed=seed) for name, it in self.corpora.items()}
            held_out = {name: entry.held_out for name, entry in self.plan.corpora.items()}
            split = split_corpora(corpora, held_out, self.plan.seed if seed is None else seed, self.workers.threads)
            self.splits[seed] = self.stack.enter_context(split)
        return self.splits[seed]

    def _text_key(self, name: str, seed: int | None) -> str:
        """All that decides the two sides of a corpus."""
        return digest(name, self.contents[name], self.plan.corpora[name].held_out, self.plan.seed, seed)

    def _training_corpora(self, variant: Variant) -> dict[str, Corpus]:
        whole = self._split(variant.seed).training
        return whole | {name: whole[name].with_options(sample=sample) for name, sample in variant.samples.items()}

    def _folder_of(self, variant: Variant, size: int) -> Path:
        return self.folder / "tokenizers" / variant.tokenizer(size)

    def _saved_digest(self, variant: Variant, size: int) -> str:
        files = sorted(filter(Path.is_file, self._folder_of(variant, size).glob("[!.]*")))
        return digest([(path.name, file_digest(path)) for path in files])

    def _untrained(self, variant: Variant) -> dict[int, str]:
        """The sizes that are new, changed or damaged, each with the key of all that it depends on."""
        mixture = [
            (
                self._text_key(it.name, variant.seed),
                it.weight,
                it.share,
                it.parallel and corpus_digest(Corpus(it.parallel), 1),
            )
            for it in variant.corpora
        ]
        model = self.pipelines[variant.name].model  # it holds what was read from the options that are paths
        options = variant.options | {"like": None, "chat_template": None}
        keys = {size: digest(mixture, dump(model), model.config, options, variant.name, size) for size in variant.sizes}
        return {size: key for size, key in keys.items() if self.cache.get(key) != self._saved_digest(variant, size)}

    def _train(
        self, variant: Variant, keys: dict[int, str], corpora: Mapping[str, Corpus], counts: CountCache | None
    ) -> None:
        inputs, sizes, top = _inputs(variant, corpora), list(keys), variant.sizes[-1]
        if top in sizes or not is_truncatable(inputs):
            logger.info(f"{variant.name}: training {sizes[-1]:,} tokens")
            tokenizers = train_sizes(inputs, sizes, _train_options(variant), self.workers, counts)
        else:
            folder = self._folder_of(variant, top)
            largest = Tokenizer(load_model(folder), json.loads((folder / TRAINING).read_bytes()))
            tokenizers = ((size, largest.truncated(size)) for size in sizes)
        record = {
            "corpora": {it.name: {**it.reading, "held_out": it.held_out} for it in variant.corpora},
            "grid": _shown_options(variant),
        }
        for size, tokenizer in tokenizers:
            Tokenizer(tokenizer._model, (tokenizer.training or {}) | record).save(self._folder_of(variant, size))
            self.cache.put(keys[size], self._saved_digest(variant, size))
        self.cache.save()

    def _measure_own(self, variant: Variant, size: int) -> Iterator[Result]:
        shown = _shown_options(variant).items()
        options = {key: json.dumps(value) if isinstance(value, list | dict) else value for key, value in shown}
        labels, folder = {"tokenizer": variant.tokenizer(size), "variant": variant.name}, self._folder_of(variant, size)
        for row, plot_data in self._measure(labels, folder, file_digest(folder / TOKENIZER), variant.seed):
            yield Result(row | options, plot_data)

    def _measure_others(self) -> Iterator[Result]:
        """The tokenizers to compare with, on each text that the grid's are measured on."""
        seeds = dict.fromkeys(variant.seed for variant in self.plan.variants)
        for (name, other), seed in product(self.others.items(), seeds):
            labels = {"tokenizer": name if seed is None or len(seeds) == 1 else f"{name}-seed={seed}"}
            for row, plot_data in self._measure(labels, other, digest(dump(other._model)), seed):
                yield Result(row if seed is None else row | {"seed": seed}, plot_data)

    def _measure(self, labels: Row, tokenizer: Tokenizer | Path, content: str, seed: int | None) -> Iterator[Result]:
        keys = {
            name: digest(content, self._text_key(name, seed), kind, self.plan.kmer) for name, kind in self.kinds.items()
        }
        if missing := [name for name, key in keys.items() if not self.cache.get(key)]:
            loaded = Tokenizer.from_file(tokenizer) if isinstance(tokenizer, Path) else tokenizer
            eval_sets = [EvaluationSet(name, self._split(seed).held_out[name], self.kinds[name]) for name in missing]
            for result in self.evaluator.measure(loaded, eval_sets):
                self.cache.put(keys[result.row["corpus"]], result)
        for row, plot_data in map(self.cache.get, keys.values()):
            yield Result(labels | row, plot_data)


def _inputs(variant: Variant, corpora: Mapping[str, Corpus]) -> list[TrainingInput]:
    return [TrainingInput(it.name, [corpora[it.name]], it.weight, it.share, it.parallel) for it in variant.corpora]


def _train_options(variant: Variant) -> TrainOptions:
    return checked(TrainOptions, only(ModelOptions, variant.options))


def _shown_options(variant: Variant) -> Row:
    """Without the credentials that a URL may hold."""
    paths = {key: public_name(variant.options[key]) for key in PATH_OPTIONS if key in variant.options}
    return variant.options | paths


def _check_files(corpora: Mapping[str, Corpus]) -> None:
    """Refuse what cannot be read several times, and text that two corpora share."""
    owners: dict[tuple[str, str], str] = {}
    for name, corpus in corpora.items():
        for source in corpus.sources:
            if source.is_pipe or is_counts_file(source.path):
                remedy = "give the text's own files"
                raise CorpusError(f"{source.name}: an experiment needs text that it can read again; {remedy}")
            place = os.path.realpath(source.local_path) if source.local_path else source.path
            if (owner := owners.setdefault((place, repr(corpus.options["field"])), name)) != name:
                remedy = "exclude it from one"
                raise CorpusError(f"{source.name}: is in both {owner!r} and {name!r}, so it could leak; {remedy}")
