"""From inputs of any kind to word counts."""

import logging
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import copy
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from bpe_toolkit._runtime.atomic import PathName, check_writable
from bpe_toolkit._runtime.cluster import connect
from bpe_toolkit._runtime.pool import thread_count
from bpe_toolkit._runtime.progress import progress_bar
from bpe_toolkit.api.options import TrainOptions, check_count, model_in, parse_options
from bpe_toolkit.corpus.block import block_size_for
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.kinds import SEQUENCE_FORMATS, format_by_name
from bpe_toolkit.corpus.nucleotides import are_nucleotides
from bpe_toolkit.corpus.read_options import ReadOptions, parse_sample
from bpe_toolkit.errors import CorpusError, FormatError, OptionError
from bpe_toolkit.formats.storage import load_model
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.pattern.translate import to_oniguruma
from bpe_toolkit.training.counting.counts_file import SUFFIX, is_counts_file, load_counts, load_pipeline, save_counts
from bpe_toolkit.training.counting.tally import Tally
from bpe_toolkit.training.counting.word_counts import WordCounter, WordCounts
from bpe_toolkit.training.memory import check_memory, memory_limit
from bpe_toolkit.training.pipeline import Pipeline, preset_model, untrained_model, with_pattern

_log = logging.getLogger("bpe_toolkit")
_TELLING_SIZE = 1 << 28  # text that has hardly repeated itself by now is taken to go on that way
_MAX_TOTAL = 2.0**56  # so that pair counts, summed over many inputs, stay within 64 bits

Part = Corpus | Path | Mapping[Any, int]  # documents, a counts file, or words with their counts


def count(inputs: PathName | Iterable[PathName], out: PathName, **options: Any) -> dict[str, Any]:
    """Save the inputs' word counts, with their pipeline, in a file that `train` takes as an input. Returns a summary.

    The options are those of `train` that bear on reading and splitting.
    """
    if not is_counts_file(out):
        raise OptionError(f"{out}: the name of a counts file must end in {SUFFIX}")
    check_writable(out)
    training, reading = parse_options(options)
    material = Material.of_paths(inputs, training, reading)
    if material.scale != 1:
        raise OptionError("a counts file holds whole numbers: give whole weights here, or give weights when training")
    pipeline = material.pipeline()
    words = material.count(pipeline).take_sorted()
    save_counts(Path(out), pipeline, words)
    return material.summary | {"words": int(words.counts.sum())}


class Material:
    """What a vocabulary is learnt from: parts, each with a weight."""

    def __init__(self, parts: list[Part], options: TrainOptions) -> None:
        self.parts, self.options = parts, options
        weights = [1] * len(parts) if options.weights is None else list(options.weights)
        if len(weights) != len(parts):
            raise OptionError(f"give one weight for each input, in order: {len(parts)}, not {len(weights)}")
        if not all(isinstance(weight, Real) and 0.001 <= weight <= 1e6 for weight in weights):
            raise OptionError(f"weights must be numbers from 0.001 to 1,000,000, not {weights}")
        fractions = [Fraction(round(weight * 1000), 1000) for weight in weights]
        # Counts stay whole, and exact, by all being this many times too large.
        self.scale = math.lcm(*(fraction.denominator for fraction in fractions))
        self._factors = [int(fraction * self.scale) for fraction in fractions]
        self.summary: dict[str, Any] = {}  # of the last count
        self.preset = options.preset  # or the default, once `pipeline` has chosen that

    @classmethod
    def of_paths(cls, inputs: PathName | Iterable[PathName], options: TrainOptions, reading: ReadOptions) -> "Material":
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
        texts = [path for path in paths if not is_counts_file(path)]
        counts_files: list[Part] = [Path(path) for path in paths if is_counts_file(path)]
        if reading.sample is not None and counts_files:
            raise OptionError(f"{counts_files[0]}: counts cannot be sampled; give --sample to bpe count")
        if options.weights is None:
            return cls([*counts_files, Corpus(texts, reading)] if texts or not paths else counts_files, options)
        if reading.sample is not None and isinstance(parse_sample(reading.sample), int):
            raise OptionError("with weights, give the sample as a share of each input, such as 10%")
        return cls([Path(path) if is_counts_file(path) else Corpus([path], reading) for path in paths], options)

    def pipeline(self) -> Pipeline:
        """The pipeline that the options name; or else that of the counts files; or else that of the default preset."""
        options = self.options
        stored = next((load_pipeline(part) for part in self.parts if isinstance(part, Path)), None)
        learn_special_text = options.learn_special_text
        if isinstance(options.like, str | os.PathLike):
            source = load_model(options.like)
        elif options.like is not None:
            source = model_in(options.like)
        elif options.preset is not None:
            source = preset_model(PRESETS[options.preset])
        elif stored:
            source, learn_special_text = stored.model, learn_special_text or stored.learn_special_text
        else:
            self.preset = self.preset or self._default_preset()
            source = preset_model(PRESETS[self.preset])
        if options.pattern is not None:
            try:
                source = with_pattern(source, to_oniguruma(options.pattern))
            except FormatError as error:
                raise OptionError(str(error)) from error
        return Pipeline(untrained_model(source, options.special_tokens, options.template), learn_special_text)

    def _default_preset(self) -> str:
        corpora = [part for part in self.parts if isinstance(part, Corpus)]
        if not corpora:
            return "text"
        sources, reading = [source for corpus in corpora for source in corpus.sources], corpora[0].options
        if are_nucleotides(sources, reading):
            return "dna"
        if example := next((source for source in sources if format_by_name(source, reading) in SEQUENCE_FORMATS), None):
            _log.warning(
                f"The inputs are not mostly nucleotides, so the preset is text, for {example.name} too; "
                "--preset dna or protein learns sequences."
            )
        return "text"

    @contextmanager
    def spooled(self) -> Iterator["Material"]:
        """The same material, to be counted more than once."""
        with ExitStack() as stack:
            again = copy(self)
            again.parts = [stack.enter_context(p.spooled()) if isinstance(p, Corpus) else p for p in self.parts]
            yield again

    def count(self, pipeline: Pipeline, vocab_size: int | None = None) -> WordCounter:
        """Given a vocabulary size, it stops as soon as it is clear that learning would not fit in memory."""
        for path in (part for part in self.parts if isinstance(part, Path)):
            if difference := pipeline.difference(load_pipeline(path)):
                raise FormatError(f"{path}: was counted with another {difference}; count it again with these options")
        self.summary = {"inputs": [], "bytes": 0, "notes": []}
        total, splitter = WordCounter(), pipeline.splitter()
        for part, factor in zip(self.parts, self._factors, strict=True):
            tally = Tally(splitter, pipeline.letters)
            if isinstance(part, Corpus):
                self._count_corpus(part, tally, bool(pipeline.letters), vocab_size)
            elif isinstance(part, Path):
                tally.total.add_counts(_weighted(load_counts(part), 1))
                self.summary["inputs"].append({"path": str(part), "size": part.stat().st_size})
            else:
                _count_mapping(part, tally)
            if factor == 1:
                total.absorb(tally.total)
            else:
                total.add_counts(_weighted(tally.total.take(), factor))
        if not total.distinct:
            reasons = "".join(f" ({note})" for note in self.summary["notes"])
            raise CorpusError(f"there is no text to learn from: the inputs are empty or only special tokens{reasons}")
        self.summary["distinct_words"] = total.distinct
        if vocab_size:
            check_memory(total.size, vocab_size, memory_limit())
        return total

    def _count_corpus(self, corpus: Corpus, tally: Tally, sequences: bool, vocab_size: int | None) -> None:
        corpus.sequences = sequences
        options, limit, expected = self.options, memory_limit(), corpus.size
        size, consumed, skipped = 0, 0, Counter[str]()
        with (
            connect(options.scheduler, options.executor) as (executor, workers),
            progress_bar("Counting", expected, "B", options.progress) as advance,
        ):
            workers = workers if executor else thread_count(options.threads)
            chunks = corpus.chunks(tally.splitter.find_cut, block_size_for(workers))
            for step in tally.count(chunks, workers, executor):
                advance(step.consumed)
                size, consumed = size + step.size, consumed + step.consumed
                skipped.update(step.skipped)
                if vocab_size and (distinct := tally.total.size) > _TELLING_SIZE:
                    growth = expected / consumed if expected and distinct > 0.8 * size else 1
                    check_memory(int(min(distinct, size) * growth), vocab_size, limit)
        self.summary["inputs"] += [{"path": path, "size": size} for path, size in corpus.files]
        self.summary["bytes"] += size
        self.summary["notes"] += corpus.notes(skipped)


def _count_mapping(counts: Mapping[Any, int], tally: Tally) -> None:
    """Each key is a document that occurs so many times."""
    for word, number in counts.items():
        check_count(f"the count of {word!r}", number, least=0)
    present = {word: int(number) for word, number in counts.items() if number}
    _check_total(sum(len(word) * number for word, number in present.items() if isinstance(word, str | bytes)))
    numbers, done = np.fromiter(present.values(), np.int64, len(present)), 0
    for chunk in Corpus.of_texts(present.keys()).chunks(lambda _: None):
        words = tally.split(chunk.read())
        documents = np.searchsorted(words.document_starts, words.starts, "right") - 1
        tally.total.add(words.data, words.starts, words.ends, numbers[done + documents])
        done += len(words.document_starts) - 1


def _weighted(words: WordCounts, factor: int) -> WordCounts:
    _check_total(float((words.counts * (words.ends - words.starts).astype(float)).sum()) * factor)
    return words._replace(counts=words.counts * factor)


def _check_total(size: float) -> None:
    if size > _MAX_TOTAL:
        raise OptionError(f"the counts stand for more than {_MAX_TOTAL:.0e} characters of text; scale them down")
