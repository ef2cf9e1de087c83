"""Whether a tokenizer or some files are about DNA, proteins or text."""

from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress

from bpe_toolkit.corpus.opening.sources import Source, UndecodableError, peek
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.reading.detection import SEQUENCE_FORMATS, format_by_name, is_binary, with_line_feeds
from bpe_toolkit.corpus.reading.residues import are_sequences, residue_kind, sequence_format, sequence_text

_NUCLEOTIDES = set("ACGTUNRYSWKMBDHVX*.-")
_AMINO_ACIDS = set("ACDEFGHIKLMNPQRSTVWY")
_RESIDUES = _AMINO_ACIDS | set("BJOUXZ*.-")
_WHITE_SPACE = set(" \r\nĠčĊ▁")  # as it is, and as byte-level and SentencePiece vocabularies write it
_PIPE_SIZE = 1 << 40  # it may be any


def vocabulary_kind(tokens: Collection[str]) -> str | None:
    """What a tokenizer is for: "dna" or "protein" if its characters can write those and nothing else; None for text.

    >>> vocabulary_kind(["[UNK]", "A", "C", "G", "T", "-", "GATTACA"])
    'dna'
    """
    characters = set()
    for token in tokens:
        if len(token) == 1 and token not in _WHITE_SPACE:
            if token.upper() not in _RESIDUES:
                return None  # at once, since a vocabulary for text may be large
            characters.add(token)
    letters = set(map(str.upper, characters))
    if set("ACG") <= letters <= _NUCLEOTIDES and letters & set("TU"):
        return "dna"
    return "protein" if _AMINO_ACIDS <= characters <= _RESIDUES else None


def sequence_kind(sources: list[tuple[Source, ReadOptions]], bare_lines: bool = False) -> str | None:
    """What most of the bytes of these files are: FASTA or FASTQ of "dna" or "protein", or None for text.

    Files with the same suffix are judged together, by the largest. A README beside a genome is outweighed, but text
    that the user named is not. With `bare_lines`, sequences need no headers. Pipes stay unread.
    """
    groups = defaultdict(list)
    for source, options in sources:
        format = format_by_name(source, options)
        if format not in (None, *SEQUENCE_FORMATS) and not (bare_lines and format == "text"):
            return None
        is_alone = not format and not source.found
        groups[not is_alone, source.path if is_alone else source.suffixes[0]].append((source, options))
    sizes: Counter[str] = Counter()
    for (is_group, _), group in sorted(groups.items()):
        kind = _file_kind(*max(group, key=lambda member: (_size(member[0]), member[0].path)), bare_lines)
        if kind == "text" and not is_group:
            return None
        if kind:
            sizes[kind] += sum(_size(source) for source, _ in group)
    return next((kind for kind, _ in sizes.most_common(1) if kind != "text"), None)


def _file_kind(source: Source, options: ReadOptions, bare_lines: bool) -> str | None:
    """What a file's head holds: "dna", "protein", "text", or None if it is blank or binary."""
    head = b""
    with suppress(UndecodableError):
        head = with_line_feeds(peek(source, options["encoding"]))
    if format_by_name(source, options) in SEQUENCE_FORMATS:
        return residue_kind(sequence_text(head))
    if is_binary(head) or not head.strip():
        return None
    text = sequence_text(head) if bare_lines or sequence_format(head) else b""
    return residue_kind(text) if are_sequences(text) else "text"


def _size(source: Source) -> int:
    return _PIPE_SIZE if source.size is None else source.size
