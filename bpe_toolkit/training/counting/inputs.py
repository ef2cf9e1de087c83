"""From inputs of any kind to word counts."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from bpe_toolkit._runtime.limits import memory_limit
from bpe_toolkit._runtime.options import PathName, check_count
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import BLOCK_SIZE
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.nucleotides import sequence_kind
from bpe_toolkit.corpus.read_options import parse_size
from bpe_toolkit.corpus.table import Inputs, corpus_table, joined
from bpe_toolkit.errors import CorpusError, FormatError, OptionError
from bpe_toolkit.formats.storage import load_model
from bpe_toolkit.notices import Notices
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.pattern.translate import to_oniguruma
from bpe_toolkit.training.counting.counts_file import is_counts_file, load_counts, load_pipeline
from bpe_toolkit.training.counting.tally import Tally
from bpe_toolkit.training.counting.word_counts import WordCounter, WordCounts
from bpe_toolkit.training.memory import check_memory
from bpe_toolkit.training.pipeline import Pipeline, preset_model, untrained_model, with_pattern
from bpe_toolkit.training.train_options import CorpusWorkOptions, PipelineOptions, TrainOptions

_TELLING_SIZE = 1 << 28  # text that has hardly repeated itself by now is taken to go on that way
_MAX_TOTAL = 2.0**56  # so that pair counts, summed over many inputs, stay within 64 bits

Part = Corpus | Path | Mapping[Any, int]  # documents, a counts file, or words with their counts


@dataclass(frozen=True)
class TrainingInputs:
    """What a vocabulary is learnt from: parts, each with a weight."""

    parts: Sequence[Part]
    weights: Sequence[float] | None = None

    @classmethod
    def of_paths(cls, inputs: Inputs, options: CorpusWorkOptions, outputs: Sequence[PathName] = ()) -> "TrainingInputs":
        """`outputs` are the paths that the caller will write, and are never read."""
        entries = corpus_table(inputs, options, ["weight"])
        if (weights := options["weights"]) is not None:
            if len(weights) != len(entries):
                raise OptionError(f"give one weight for each input, in order: {len(entries)}, not {len(weights)}")
            if options["sample"] is not None and isinstance(parse_size(options["sample"]), int):
                raise OptionError("with weights, give the sample as a share of each input, such as 10%")
            entries = [entry._replace(weight=weight) for entry, weight in zip(entries, weights, strict=True)]
        weighted: list[tuple[Part, float]] = []
        for entry in joined(entries):
            counts_files = [Path(path) for path in entry.paths if is_counts_file(path)]
            if counts_files and entry.reading["sample"] is not None:
                raise OptionError(f"{counts_files[0]}: counts cannot be sampled; give --sample to bpe count")
            weighted += [(path, entry.weight or 1) for path in counts_files]
            if texts := [path for path in entry.paths if not is_counts_file(path)]:
                weighted.append((Corpus(texts, entry.reading, outputs), entry.weight or 1))
        return cls([part for part, _ in weighted], [weight for _, weight in weighted])

    @property
    def scale(self) -> int:
        """Counts stay whole, and exact, by all being this many times too large."""
        return math.lcm(*(fraction.denominator for fraction in self._fractions))

    @property
    def factors(self) -> list[int]:
        return [int(fraction * self.scale) for fraction in self._fractions]

    @property
    def _fractions(self) -> list[Fraction]:
        return [Fraction(round(weight * 1000), 1000) for weight in self.weights or [1] * len(self.parts)]

    @contextmanager
    def spooled(self) -> Iterator["TrainingInputs"]:
        """The same inputs, to be counted more than once."""
        with ExitStack() as stack:
            parts = [stack.enter_context(part.spooled()) if isinstance(part, Corpus) else part for part in self.parts]
            yield replace(self, parts=parts)


class Counted(NamedTuple):
    """The words of the inputs, and what training.json says of those."""

    counter: WordCounter
    summary: dict[str, Any]


def choose_pipeline(inputs: TrainingInputs, options: PipelineOptions) -> tuple[Pipeline, str | None]:
    """The pipeline that the options name, or else that of the counts files, or else the default; and its preset."""
    stored = next((load_pipeline(part) for part in inputs.parts if isinstance(part, Path)), None)
    preset: str | None = options["preset"]
    like, learn_special_text = options["like"], options["learn_special_text"]
    if preset is not None and like is not None:
        raise OptionError("a preset and a tokenizer to be like both give the pipeline; choose one")
    if like is not None:
        source = load_model(like) if isinstance(like, str | os.PathLike) else like._model
    elif stored and preset is None:
        source, learn_special_text = stored.model, learn_special_text or stored.learn_special_text
    else:
        preset = preset or _default_preset(inputs)
        source = preset_model(PRESETS[preset])
    if options["pattern"] is not None:
        try:
            source = with_pattern(source, to_oniguruma(options["pattern"]))
        except FormatError as error:
            raise OptionError(str(error)) from error
    model = untrained_model(source, options["special_tokens"], cast(TrainOptions, options).get("template"))
    return Pipeline(model, learn_special_text), preset


def _default_preset(inputs: TrainingInputs) -> str:
    corpora = [part for part in inputs.parts if isinstance(part, Corpus)]
    return (corpora and sequence_kind([(source, it.options) for it in corpora for source in it.sources])) or "text"


def count_words(inputs: TrainingInputs, pipeline: Pipeline, workers: Workers, vocab_size: int | None = None) -> Counted:
    """Count the inputs' words. Given a vocabulary size, stop as soon as learning clearly would not fit in memory."""
    for path in (part for part in inputs.parts if isinstance(part, Path)):
        if difference := pipeline.difference(load_pipeline(path)):
            raise FormatError(f"{path}: was counted with another {difference}; count it again with these options")
    summary: dict[str, Any] = {"inputs": [], "bytes": 0, "notes": []}
    total, splitter = WordCounter(), pipeline.splitter()
    for part, factor in zip(inputs.parts, inputs.factors, strict=True):
        tally = Tally(splitter, pipeline.letters)
        if isinstance(part, Corpus):
            corpus, notices = part.for_vocabulary(pipeline.vocabulary), Notices()
            summary["bytes"] += _count_corpus(corpus, tally, workers, notices, vocab_size)
            summary["inputs"] += [{"path": source.name, "size": source.size} for source in corpus.sources]
            summary["notes"] += corpus.finish(notices)
        elif isinstance(part, Path):
            tally.total.add_counts(_weighted(load_counts(part), 1))
            summary["inputs"].append({"path": str(part), "size": part.stat().st_size})
        else:
            _count_mapping(part, tally)
        if factor == 1:
            total.absorb(tally.total)
        else:
            total.add_counts(_weighted(tally.total.take(), factor))
    if not total.distinct:
        reasons = "".join(f" ({note})" for note in summary["notes"])
        raise CorpusError(f"there is no text to learn from: the inputs are empty or only special tokens{reasons}")
    if vocab_size:
        check_memory(total.size, vocab_size, memory_limit())
    return Counted(total, summary | {"distinct_words": total.distinct})


def _count_corpus(corpus: Corpus, tally: Tally, workers: Workers, notices: Notices, vocab_size: int | None) -> int:
    """Returns the bytes of text."""
    size, limit, expected = 0, memory_limit(), corpus.size
    for block_size in tally.count(corpus, workers, notices):
        size += block_size
        if vocab_size and (distinct := tally.total.size) > _TELLING_SIZE:
            growth = expected / size if expected and distinct > 0.8 * size else 1
            check_memory(int(min(distinct, size) * growth), vocab_size, limit)
    return size


def _count_mapping(counts: Mapping[Any, int], tally: Tally) -> None:
    """Each key is a document that occurs so many times."""
    for word, number in counts.items():
        check_count(f"the count of {word!r}", number, least=0)
    present = {word: int(number) for word, number in counts.items() if number}
    _check_total(sum(len(word) * number for word, number in present.items() if isinstance(word, str | bytes)))
    numbers, done = np.fromiter(present.values(), np.int64, len(present)), 0
    for chunk in Corpus.of_texts(present.keys()).chunks(lambda _: None, BLOCK_SIZE, Notices()):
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
