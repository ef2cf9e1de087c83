"""From inputs to word counts: count each input alone, then add them up by their weights."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.options import check_count
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import BLOCK_SIZE, no_cut
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.errors import CorpusError, FormatError
from bpe_toolkit.notices import Notices
from bpe_toolkit.training.counting.counts_file import CountsFile
from bpe_toolkit.training.counting.inputs import TrainingInput, parts_of
from bpe_toolkit.training.counting.shared_counter import SharedCounter
from bpe_toolkit.training.counting.summary import InputSummary, summarize
from bpe_toolkit.training.counting.text_counting import WordFinder, count_corpus
from bpe_toolkit.training.counting.weights import Weights, check_mixture, check_total, chosen_weights
from bpe_toolkit.training.counting.word_counts import WordCounts
from bpe_toolkit.training.memory import check_memory
from bpe_toolkit.training.pipeline import Pipeline

CountInput = Callable[[TrainingInput, Pipeline, Workers, int | None], tuple[WordCounts, InputSummary]]


class CountedInputs(NamedTuple):
    """The words of all inputs, and what training.json says of those."""

    words: WordCounts
    scale: int  # the counts are this many times too large, which keeps them whole
    summary: dict[str, Any]


def count_words(
    inputs: Sequence[TrainingInput], pipeline: Pipeline, workers: Workers, vocab_size: int | None = None
) -> CountedInputs:
    """Count the inputs' words. Given a vocabulary size, stop as soon as learning clearly would not fit in memory."""
    words_by_input, summaries = count_each(inputs, pipeline, workers, vocab_size, count_input)
    weights = chosen_weights(inputs, [summary.size for summary in summaries])
    words = mix(words_by_input, weights, workers, vocab_size)
    summary = summarize(inputs, summaries, weights, vocab_size) | {"distinct_words": len(words.counts)}
    return CountedInputs(words, weights.scale, summary)


def count_each(
    inputs: Sequence[TrainingInput], pipeline: Pipeline, workers: Workers, vocab_size: int | None, count: CountInput
) -> tuple[list[WordCounts], list[InputSummary]]:
    """The words and the summary of each input, once all that can be checked beforehand has been."""
    check_mixture(inputs)
    for file in (part for part in parts_of(inputs) if isinstance(part, CountsFile)):
        if difference := pipeline.difference(file.pipeline, pipeline.late_tokens):
            remedy = "count it again with the options of the rest (text beside a counts file takes its pipeline)"
            raise FormatError(f"{file.source.name}: was counted with another {difference}; {remedy}")
    results = [count(each, pipeline, workers, vocab_size) for each in inputs]
    if not any(len(words.counts) for each, (words, _) in zip(inputs, results, strict=True) if each.share != 0):
        reasons = "".join(f" ({note})" for _, summary in results for note in summary.notes)
        raise CorpusError(f"there is no text to learn from: the inputs are empty or only special tokens{reasons}")
    return [words for words, _ in results], [summary for _, summary in results]


def count_input(
    source: TrainingInput, pipeline: Pipeline, workers: Workers, vocab_size: int | None = None
) -> tuple[WordCounts, InputSummary]:
    """The words of one input, whatever its weight."""
    text_size = sum(part.stored_size or 0 for part in source.parts if isinstance(part, Corpus))
    total, summary = SharedCounter(workers.threads, 0 if pipeline.letters else text_size), InputSummary()
    finder = WordFinder(pipeline.splitter(), pipeline.letters)
    for part in source.parts:
        if isinstance(part, Corpus):
            corpus = part.for_vocabulary(pipeline.vocabulary)
            size, notices = count_corpus(corpus, finder, total, workers, vocab_size)
            summary.add_corpus(corpus, size, notices, pipeline.letters)
        elif isinstance(part, CountsFile):
            words, size, sequences = part.load()
            summary.sequences.update(sequences)
            summary.add_files([part.source], size)
            if len(source.parts) == 1:  # its words are distinct already
                return words, summary
            total.add_in_parallel(words)
        else:
            summary.size += _count_mapping(part, finder, total)
    return total.take(), summary


def mix(words_by_input: list[WordCounts], weights: Weights, workers: Workers, vocab_size: int | None) -> WordCounts:
    """The inputs' words, weighted and added up. The list is emptied, so that their memory can be reused."""
    if weights.factors == [1]:
        words = words_by_input.pop()
    else:
        total = SharedCounter(workers.threads)
        for factor in weights.factors:
            words = words_by_input.pop(0)
            if factor:
                total.add_in_parallel(words._replace(counts=words.counts * factor))
        words = total.take()
    if vocab_size:
        check_memory(words.size, vocab_size)
    return words


def _count_mapping(counts: Mapping[Any, int], finder: WordFinder, total: SharedCounter) -> int:
    """Count each key as a document that occurs so many times. Returns the bytes that they stand for."""
    for word, number in counts.items():
        check_count(f"the count of {word!r}", number, least=0)
    present = {word: int(number) for word, number in counts.items() if number}
    check_total(sum(len(word) * number for word, number in present.items() if isinstance(word, str | bytes)))
    numbers, done, size = np.fromiter(present.values(), np.int64, len(present)), 0, 0
    for chunk in Corpus.of_texts(present.keys()).chunks(no_cut, BLOCK_SIZE, Notices()):
        words = finder.split(block := chunk.read())
        repeats = numbers[done : done + len(block.starts) - 1]
        documents = np.searchsorted(words.document_starts, words.starts, "right") - 1
        starts, ends = words.starts.astype(np.int64), words.ends.astype(np.int64)
        total.add(WordCounts(words.data, starts, ends, repeats[documents]))
        done, size = done + len(repeats), size + int(repeats @ np.diff(block.starts))
    return size
