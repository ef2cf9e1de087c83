"""Whether inputs are DNA or RNA, which decides the default preset. Their order never matters, and pipes stay unread."""

from collections.abc import Collection
from contextlib import closing, suppress

from bpe_toolkit.corpus.kinds import (
    SEQUENCE_FORMATS,
    format_by_name,
    holds_nucleotides,
    reason_to_skip,
    sequence_letters,
)
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.sources import Source, UndecodableError, open_source, peek

_VOTERS = 16  # of files whose names say FASTA or FASTQ, only the largest are looked into


def vocabulary_kind(tokens: Collection[str]) -> str | None:
    """What a tokenizer with these tokens is for: "dna", "protein", or None for text."""
    characters = {token for token in tokens if len(token) == 1}
    if not {"A", "C", "G"} <= characters or not characters.isdisjoint(" \nĠ▁"):
        return None
    return "protein" if set("EFILPQ") <= characters else "dna"


def sequence_kind(sources: list[tuple[Source, ReadOptions]]) -> str | None:
    """The preset, "dna" or "protein", for these files, each with the options that it is read with; None for text."""
    return "dna" if sources and _are_nucleotides([source for source, _ in sources], sources[0][1]) else None


def _are_nucleotides(sources: list[Source], options: ReadOptions) -> bool:
    """Whether these are FASTA or FASTQ, and most of their bytes lie in files of DNA or RNA."""
    formats = {source: format_by_name(source, options) for source in sources}
    if not set(formats.values()) <= {None, *SEQUENCE_FORMATS}:
        return False
    by_size = sorted(formats, key=lambda source: (-_weight(source), source.path))
    named = [source for source in by_size if formats[source]]
    unnamed = [source for source in by_size if not formats[source] and not source.found]
    lead = 0
    for source in unnamed + named[:_VOTERS]:
        head = peek(source, options["encoding"])
        if holds_nucleotides(head):
            lead += _weight(source)
        elif not formats[source] and head.strip():
            return False
        elif sequence_letters(head):
            lead -= _weight(source)
    if lead <= 0:
        return False

    # A README or an index beside a genome does not make it text, nor does a test genome make a source tree DNA.
    others = [source for source in by_size if not formats[source] and source.found]
    margin, unseen = sum(map(_weight, named + unnamed)), sum(map(_weight, others))
    for source in others:
        if not 0 <= margin < unseen:
            break
        unseen -= _weight(source)
        margin -= _weight(source) * _is_text(source, options)
    return margin >= 0


def _weight(source: Source) -> int:
    return 1 << 40 if source.size is None else source.size  # a pipe may be any size


def _is_text(source: Source, options: ReadOptions) -> bool:
    with suppress(UndecodableError):
        stream = open_source(source, options["encoding"])
        with closing(stream.rest):
            return reason_to_skip(stream, among_sequences=False) is None
    return False
