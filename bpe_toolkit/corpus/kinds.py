"""What a file holds, judged by its name, the options and its head."""

import codecs
import re

from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.sources import Source, Stream, UndecodableError
from bpe_toolkit.errors import CorpusError

SEQUENCE_FORMATS = ("fasta", "fastq")

_FORMATS = {
    **dict.fromkeys(("fa", "fasta", "fna", "faa", "ffn", "frn", "fas", "fsa", "mfa"), "fasta"),
    **dict.fromkeys(("fq", "fastq"), "fastq"),
    **dict.fromkeys(("jsonl", "ndjson", "jsonlines"), "jsonl"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
}
_NO_RESIDUE = re.compile(rb"[^A-Za-z*.\r\n-]")
# Unlike a quotation in a README, or a sequence dictionary, which start with > and @ too.
_FIRST_RECORD = re.compile(rb"\s*(?:>.*\n\s*(?:[A-Za-z*.-]+[ \t\r]*(?:\n|\Z)|>)|@.*\n[A-Za-z*.-]*\r?(?:\n\+|\Z))")
_UTF16_ASCII = re.compile(rb"(?:[\t-~]\0){4}|(?:\0[\t-~]){4}")  # which is valid UTF-8 too
_RUN_OF_BASES = re.compile(rb"(?im)^[ACGTUN]{20}")  # a quotation that is followed by "act" is no FASTA
_TWO_OBJECTS = re.compile(rb'\{ ?".*\}\r?\n\s*\{ ?"')

# Bytes that users take for text. Some are valid UTF-8, and the rest would pass under --encoding latin-1.
_NOT_TEXT = {
    re.compile(rb"PK\x03\x04.{26}header\.npy", re.DOTALL): (
        "a counts file, which holds no documents; give the text, or to train on it, the uncompressed NAME.counts"
    ),
    re.compile(
        rb"PK\x03\x04|.{257}ustar(?:\0|  \0)", re.DOTALL
    ): "a zip or tar archive; unpack it, and give the folder",
    re.compile(rb"PAR1\x15"): "Parquet; pass --format parquet",
    re.compile(rb"ARROW1\0|\xff{4}.{2}\0\0", re.DOTALL): "Arrow; save it as Parquet, or give its column in Python",
}


def format_by_name(source: Source, options: ReadOptions) -> str | None:
    suffix, compression = source.suffixes
    if format := options["format"] or _FORMATS.get(suffix):
        return format
    if suffix == "json":  # data sets often call their shards .json.gz, whereas a .json in a source tree is text
        return "jsonl" if compression or options["field"] else None
    return "jsonl" if options["field"] and not source.found and suffix != "txt" else None


def layout_of(stream: Stream, format: str | None, options: ReadOptions, sequences: bool) -> str:
    """The layout of the stream's chunks. A file that would be misread without complaint is refused here."""
    name, head = stream.source.name, stream.head
    if options["encoding"] is None and _UTF16_ASCII.match(head):
        order = "le" if head[0] else "be"
        raise CorpusError(f"{name}, byte offset 0: this looks like UTF-16; pass --encoding utf-16-{order}")
    if format == "jsonl" and not options["format"] and stream.source.suffixes[0] in ("csv", "tsv"):
        raise CorpusError(f"{name}: --field cannot take a column of CSV; save the table as JSON Lines or Parquet")
    is_txt = stream.source.suffixes[0] == "txt"
    is_unnamed = format is None and not is_txt and not stream.source.found  # a pipe, above all
    if format != "text" and not is_txt:
        _refuse_what_is_not_text(stream)
    if is_unnamed and _TWO_OBJECTS.match(head):
        raise CorpusError(f"{name}: this looks like JSON Lines; pass --format jsonl, or --format text to keep the JSON")
    if (format is None and sequences) or (is_unnamed and holds_nucleotides(head) and _RUN_OF_BASES.search(head)):
        format = _sequence_format(head)
    if format in (None, "text"):
        if options["documents"] == "file":
            return "text"
        return "sequences" if sequences else "lines" if options["documents"] else "text"
    text = head.strip()
    if b"\r" in text and b"\n" not in text and format in SEQUENCE_FORMATS:
        raise CorpusError(f"{name}, line 1: lines end in a carriage return alone; convert them, as with tr '\\r' '\\n'")
    if format == "fasta" and text and not re.match(rb"(?:\s*\n)?>", head):
        _check_utf8(stream)
        line = head.count(b"\n", 0, stream.leading_blanks) + 1
        raise CorpusError(f"{name}, line {line}: FASTA must start with >; add a header, or pass --format text")
    return format


def reason_to_skip(stream: Stream, among_sequences: bool) -> str | None:
    """For a file that turned up in a folder, and whose name says nothing."""
    head = stream.head
    if stream.source.path.lower().endswith(".counts") and head.startswith(b"PK"):
        return "counts files that were not named one by one"
    if head.find(b"\0", 0, 8000) >= 0 and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "binary files"  # git's rule
    try:
        if not head.isascii():
            _check_utf8(stream)
    except UndecodableError:
        return "files not in UTF-8 (see --encoding)"
    # A folder of FASTA files often holds a README, an index and checksums too.
    if among_sequences and not _FIRST_RECORD.match(head) and _NO_RESIDUE.search(head):
        return "files that hold no sequences"
    return None


def holds_nucleotides(head: bytes) -> bool:
    """Whether this is FASTA or FASTQ of mostly bases, with hardly a letter that only a protein has."""
    letters = sequence_letters(head)
    unusual, foreign = letters.translate(None, b"ACGTUN-."), letters.translate(None, b"ACGTUNRYSWKMBDHV-.")
    return len(unusual) < len(letters) / 2 and len(foreign) <= len(letters) / 50


def sequence_letters(head: bytes) -> bytes:
    """The sequences of FASTA or FASTQ in upper case, without masks and position numbers, which any kind may have."""
    if (format := _sequence_format(head)) is None:
        return b""
    lines = re.findall(rb"(?m)^[^>\n].*" if format == "fasta" else rb"(?m)^@.*\n(.*)\n\+", head.lstrip())
    return b"".join(b"".join(lines).upper().split()).translate(None, b"X0123456789")


def _refuse_what_is_not_text(stream: Stream) -> None:
    for magic, problem in _NOT_TEXT.items():
        if magic.match(stream.head):
            raise CorpusError(f"{stream.source.name}: this is {problem}")


def _sequence_format(head: bytes) -> str | None:
    return {b">": "fasta", b"@": "fastq"}.get(head.lstrip()[:1])


def _check_utf8(stream: Stream) -> None:
    try:
        codecs.utf_8_decode(stream.head, "strict", stream.complete)
    except UnicodeDecodeError as error:
        raise UndecodableError.at(stream.source.name, stream.offset + error.start) from None
