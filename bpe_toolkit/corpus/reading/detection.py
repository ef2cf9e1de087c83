"""What a file holds, judged by the options, its name and its head.

Its *format* is what --format names. Its *layout* says more exactly how its bytes become documents:

    text            the file is one document
    lines           each line is one, with its line end
    sequence lines  each line is one, without the white space at its end
    jsonl, json     an object on each line; an array of objects, or objects over any number of lines
    fasta, fastq, wrapped fastq, csv, tsv
"""

import codecs
import re

from bpe_toolkit.corpus.opening.sources import BOM, Source, Stream
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.reading.residues import are_residues, are_sequences, sequence_format, sequence_text
from bpe_toolkit.corpus.urls import HTTP
from bpe_toolkit.errors import CorpusError

SEQUENCE_FORMATS = ("fasta", "fastq")
COLUMNAR_FORMATS = ("parquet", "arrow")
NO_SEQUENCES = "files that hold no sequences"

_FORMATS = {
    **dict.fromkeys(("fa", "fasta", "fna", "faa", "ffn", "frn", "fas", "fsa", "mfa"), "fasta"),
    **dict.fromkeys(("fq", "fastq"), "fastq"),
    **dict.fromkeys(("jsonl", "ndjson", "jsonlines"), "jsonl"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    **dict.fromkeys(("arrow", "arrows", "feather"), "arrow"),
}
# These are records only with --field, since in a source tree they are text.
FORMATS_WITH_FIELD = ("json", "csv", "tsv")
WITHOUT_FIELD = "Read as plain text, for want of --field"

# How files start that are no text, though some are valid UTF-8 and the rest would pass under --encoding latin-1.
_BINARY_FORMATS = {
    rb"PK\x03\x04.{26}header\.npy": (
        "a counts file, which holds no documents; give the text, or to train on it, the uncompressed NAME.counts"
    ),
    rb"PK\x03\x04.{26}\[Content_Types\]": "an Office file; save it as CSV or text",
    rb"PK\x03\x04|.{257}ustar(?:\0|  \0)": "a zip or tar archive; unpack it, and give the folder",
    rb"\x04\x22\x4d\x18|7z\xbc\xaf\x27\x1c|Rar!\x1a\x07": "an lz4, 7z or rar archive; unpack it",
    rb"PAR1\x15": "Parquet; pass --format parquet",
    rb"ARROW1\0|\xff{4}.{2}\0\0": "Arrow; pass --format arrow",
    rb"\x43\x27\x41\x1a|\x1a\x41\x27\x43": "2bit; convert it to FASTA, as with twoBitToFa",
    rb"BAM\x01": "BAM; convert it to FASTA, as with samtools fasta",
    rb"CRAM[\x01-\x04]": "CRAM; convert it to FASTA, as with samtools fasta",
}
_BINARY_START = re.compile(b"|".join(b"(%s)" % start for start in _BINARY_FORMATS), re.DOTALL)

# How text starts that a tokenizer for sequences would turn into unknown tokens.
_CONVERT = "convert it to FASTA"
_OTHER_TEXT_FORMATS = {
    rb"LOCUS  |GB\w+\.SEQ ": f"GenBank; {_CONVERT}",
    rb"ID   ": f"EMBL or UniProt text; {_CONVERT}",
    rb"@(?:HD|SQ|RG|PG)\t|\S+\t\d+\t\S+\t\d+\t\d+\t": f"SAM; {_CONVERT}",
    rb">(?:[PF]1|[DR][LC]);": f"PIR; {_CONVERT}",
    rb"##fileformat=VCF": "VCF, which lists variants; give sequences",
    rb"##gff": "GFF, which lists features; give sequences",
    rb"# STOCKHOLM|CLUSTAL|#NEXUS|\d+ +\d+\s*\n": f"a Stockholm, Clustal, Nexus or PHYLIP alignment; {_CONVERT}",
    rb'\{\s*"|\[\s*\{': "JSON; name the key of the sequences with --field",
    rb"(?![>@;#!])[^\n]*?([,;\t])\S[^\n]*\n[^\n]*\1\S": "CSV or TSV; name the column of the sequences with --field",
}

_ASCII_IN_UTF16 = re.compile(rb"(?:[\t-~]\0){4}|(?:\0[\t-~]){4}")  # which is valid UTF-8 too
_UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_GIT_BINARY_PROBE = 8000  # git calls a file binary if it has a NUL in so many bytes


def format_by_name(source: Source, options: ReadOptions) -> str | None:
    """The format that the options or the file's name give, or None if that is left to its content."""
    suffix, compression = source.suffixes
    if format := options["format"] or _FORMATS.get(suffix):
        return format
    if options["field"] and suffix in FORMATS_WITH_FIELD:
        return suffix
    return "json" if suffix == "json" and compression else None  # as data sets call their shards


def reason_to_skip(stream: Stream, settings: ReadSettings) -> str | None:
    """Why a file that turned up in a folder, and whose name gives no format, is not to be read."""
    head = stream.head
    if stream.source.path.lower().endswith(".counts") and head.startswith(b"PK"):
        return "counts files that were not named one by one"
    if head.startswith(_UTF16_MARKS):
        return "files in UTF-16 (pass --encoding utf-16)"
    if is_binary(head):
        return "binary files"
    if not _is_utf8(head, stream.complete):
        return "files not in UTF-8 (see --encoding)"
    # A folder of sequences often holds a README, an index and checksums too.
    if settings.sequences and head.strip() and not are_residues(sequence_text(with_line_feeds(head))):
        return NO_SEQUENCES
    return None


def is_surely_text(data: bytes) -> bool:
    """Whether a whole file is UTF-8 with no byte order mark, which none of the checks here would skip or refuse."""
    return not (is_binary(data) or data.startswith(BOM) or _BINARY_START.match(data)) and _is_utf8(data, True)


def layout_of(stream: Stream, format: str | None, settings: ReadSettings) -> str:
    """The layout of a file with this format by name. One that would be misread without complaint is refused."""
    _refuse_other_bytes(stream, format, settings.options)
    format = format or _format_by_content(stream, settings)
    if format == "json":  # unless it opens an array, or its first line cannot be a whole object
        return "json" if re.match(rb"\s*(?:\[|\{(?:[^\r\n]*[{[,:])?[ \t]*[\r\n])", stream.head) else "jsonl"
    if format == "jsonl" and not settings.options["format"] and re.match(rb'\s*(?:\[\s*\{|\{\r?\n +")', stream.head):
        return "json"
    if format == "fastq":
        from bpe_toolkit.corpus.parsing.sequences import is_wrapped_fastq

        return "wrapped fastq" if is_wrapped_fastq(with_line_feeds(stream.head)) else "fastq"
    if format != "text":
        return format
    if settings.options["documents"] == "file":
        return "text"
    if settings.sequences:
        return "sequence lines"
    return "lines" if settings.options["documents"] == "line" else "text"


def is_binary(head: bytes) -> bool:
    return head.find(b"\0", 0, _GIT_BINARY_PROBE) >= 0


def has_mac_line_ends(head: bytes) -> bool:
    """Whether the first line ends in a carriage return alone."""
    return b"\r" in head and bool(re.match(rb"[^\r\n]*\r+(?:[^\r\n]|\Z)", head))


def with_line_feeds(head: bytes) -> bytes:
    return head.replace(b"\r", b"\n") if has_mac_line_ends(head) else head


def _refuse_other_bytes(stream: Stream, format: str | None, options: ReadOptions) -> None:
    name, head = stream.source.name, stream.head
    if options["encoding"] is None and (head.startswith(_UTF16_MARKS) or _ASCII_IN_UTF16.match(head)):
        order = "" if head.startswith(_UTF16_MARKS) else "-le" if head[0] else "-be"
        bits = 32 if head.startswith(codecs.BOM_UTF32_LE) else 16
        raise CorpusError(
            f"{name}, byte offset 0: not UTF-8, but UTF-{bits} by its looks; pass --encoding utf-{bits}{order}"
        )
    suffix = stream.source.suffixes[0]
    is_data = suffix in ("txt", "md", *_FORMATS, *FORMATS_WITH_FIELD)
    if HTTP.match(name) and is_data and format != "text" and re.match(rb"(?i)\s*<(?:!doctype )?html", head):
        raise CorpusError(f"{name}: the server sent a web page; give the link to the raw file, or pass --format text")
    if format != "text" and suffix != "txt" and (match := _BINARY_START.match(head)):
        raise CorpusError(f"{name}: this is {list(_BINARY_FORMATS.values())[(match.lastindex or 1) - 1]}")


def _format_by_content(stream: Stream, settings: ReadSettings) -> str:
    source, head = stream.source, stream.head
    may_be_anything = not source.found and source.suffixes[0] != "txt"  # a pipe, above all
    if not may_be_anything and not settings.sequences:
        return "text"
    if may_be_anything and settings.options["field"]:
        return "json" if head.lstrip()[:1] in (b"{", b"[", b"") else "csv"
    if may_be_anything and re.match(rb'\{ ?".*\}\r?\n\s*\{ ?"', head):
        remedy = "pass --format jsonl, or --format text to keep the JSON"
        raise CorpusError(f"{source.name}: this looks like JSON Lines; {remedy}")
    head = with_line_feeds(head)
    format = sequence_format(head)
    if settings.sequences:
        _refuse_other_text(source, head)
        return format or "text"
    return format if format and are_sequences(sequence_text(head)) else "text"


def _refuse_other_text(source: Source, head: bytes) -> None:
    if (suffix := source.suffixes[0]) in ("csv", "tsv"):
        raise CorpusError(f"{source.name}: this is {suffix.upper()}; name the column of the sequences with --field")
    for start, problem in _OTHER_TEXT_FORMATS.items():
        if re.match(start, head.lstrip()[: 1 << 16]):
            raise CorpusError(f"{source.name}: this is {problem}")


def _is_utf8(head: bytes, is_complete: bool) -> bool:
    try:
        return head.isascii() or bool(codecs.utf_8_decode(head, "strict", is_complete))
    except UnicodeDecodeError:
        return False
