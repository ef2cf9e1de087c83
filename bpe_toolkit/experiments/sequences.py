"""What evaluation does differently on DNA and proteins."""

from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import offsets, padded
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.reading.residues import are_sequences, residue_kind
from bpe_toolkit.corpus.reading.sequence_kinds import sequence_kind
from bpe_toolkit.experiments.passages import chunks_of
from bpe_toolkit.presets import PRESETS

_LOWER_CASE_BIT = 0x20
_LOOKED_AT = 100  # records of a table


def letters_of(kind: str) -> str:
    """The alphabet of "dna" or "protein"."""
    return PRESETS[kind].letters


def corpus_kind(corpus: Corpus, expects_sequences: bool) -> str | None:
    """The kind: "dna", "protein", or None for text. Unless sequences are expected, only FASTA and FASTQ count."""
    kind = sequence_kind([(source, corpus.options) for source in corpus.sources], bare_lines=expects_sequences)
    if kind or not expects_sequences:
        return kind
    with closing(chunks_of(corpus.with_options(sample=None))) as chunks:  # type: ignore[type-var]
        first = next((block for chunk in chunks if (block := chunk.read()).size), None)
    if first is None or not first.records:
        return None
    fields = b"\n".join(first.data[start:end].tobytes() for start, end in pairwise(first.starts[:_LOOKED_AT].tolist()))
    return residue_kind(fields) if are_sequences(fields) else None


def runs_of_bases(block: Block) -> Block:
    """A block of DNA without its N, in which each run between gaps is a document: ACNNG gives AC and G.

    If a gap lies at a cut between blocks, an empty document there ends or begins the run that was cut.
    """
    text = block.data[: block.size]
    is_base = (text | _LOWER_CASE_BIT) != ord("n")
    if is_base.all() and np.diff(block.starts).all():
        return block
    bounds = np.union1d(block.starts, np.flatnonzero(is_base[1:] != is_base[:-1]) + 1)
    lengths = np.diff(bounds)[is_base[bounds[:-1]]]
    if block.continues and not (block.starts[1] > 0 and is_base[0]):
        lengths = np.insert(lengths, 0, 0)
    if block.unfinished and not (block.starts[-2] < block.size and is_base[-1]):
        lengths = np.append(lengths, 0)
    return replace(block, data=padded(text[is_base].data), starts=offsets(lengths), reverse=None, headers=None)
