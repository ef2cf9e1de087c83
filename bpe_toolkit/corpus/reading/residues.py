"""Whether the head of a file holds DNA or proteins, judged by its letters."""

import re

_RESIDUES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ*.-"
_BASES, _AMBIGUOUS_BASES = b"ACGTUN-.", b"RYSWKMBDHV"
_TOLERANCE = 1 / 50  # the share of other characters that sequences may have


def sequence_format(head: bytes) -> str | None:
    """The format that the marks at the starts of lines suggest. A quotation or a decorator has those too."""
    if head.lstrip().startswith(b"@"):
        return "fastq"
    return "fasta" if head.startswith(b">") or b"\n>" in head else None


def sequence_text(head: bytes) -> bytes:
    """The lines that would be sequences, without headers, comments and qualities."""
    if sequence_format(head) == "fastq":
        from bpe_toolkit.corpus.parsing.sequences import read_lines

        lines = read_lines(head) or head.lstrip().split(b"\n", 2)[1:2]  # the first read may be longer than the head
    else:
        lines = re.findall(rb"(?m)^[^>;#!\n].*", head)
    return b"\n".join(map(bytes.strip, lines))


def are_residues(text: bytes) -> bool:
    """Whether lines have hardly a space, a digit or any other character that a sequence would lack."""
    others = text.upper().translate(None, _RESIDUES + b"\n")
    return len(others) < len(text) * _TOLERANCE


def are_sequences(text: bytes) -> bool:
    """Whether lines are residues, and one of them could not be a word."""
    return are_residues(text) and bool(re.search(rb"(?m)^(?:[A-Za-z*.-]{20}|[A-Z]{8}|(?i:[ACGTUN]{4,})$)", text))


def residue_kind(text: bytes) -> str | None:
    """Whether sequences are "dna" or "protein", if they have letters that tell. Masks and position numbers do not."""
    letters = b"".join(text.upper().split()).translate(None, b"X0123456789")
    unusual = letters.translate(None, _BASES)
    if len(unusual) < len(letters) / 2 and len(unusual.translate(None, _AMBIGUOUS_BASES)) <= len(letters) * _TOLERANCE:
        return "dna"
    return "protein" if are_residues(letters) else None
