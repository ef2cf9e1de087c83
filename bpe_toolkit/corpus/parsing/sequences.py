"""FASTA, FASTQ and one sequence per line. Letters move down within the buffer, so a chromosome is never copied."""

import re
from fnmatch import translate
from itertools import compress

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bools, Bytes, Int64s, padded
from bpe_toolkit._runtime.intrinsics import bytes_within, load64, store64
from bpe_toolkit._runtime.kernels import inline, kernel
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.cuts import COMMENT_MARKS
from bpe_toolkit.corpus.excerpts import gather
from bpe_toolkit.corpus.parsing.places import LinePlaces, RecordOrigin
from bpe_toolkit.corpus.parsing.records import CHOSEN, MATCH_GLOB, ContinuedDocument, Problems, metadata, report
from bpe_toolkit.corpus.parsing.settings import ReadSettings
from bpe_toolkit.corpus.scan import count_byte, line_starts
from bpe_toolkit.notices import Notices

FASTA_MARK, READ_MARK, QUALITY_MARK = b">@+"
SPACE, TAB, NEWLINE, RETURN, LOWER_A, LOWER_Z = b" \t\n\raz"
OTHER, HEADER, LETTERS, QUALITIES, BROKEN = range(5)  # what a line is

_FASTA_KINDS = np.full(256, LETTERS, np.uint8)  # by a line's first byte
_FASTA_KINDS[FASTA_MARK], _FASTA_KINDS[list(COMMENT_MARKS)] = HEADER, OTHER
_JOINED_FILES = (
    "> within a sequence, as when a file with no last line end is joined to another; put a line end before it"
)
_LONE_RETURN = "a carriage return within a header, as when files with other line ends are joined; convert it"


def keep_lines(data: Bytes, lines: Int64s, is_kept: Bools, keeps_ends: bool) -> Int64s:
    """Close up the lines that are kept, and return where they start. `lines` is updated to match."""
    _keep_lines(data, lines, is_kept, True, keeps_ends)
    return lines[np.append(is_kept, True)]


def parse_sequences(
    data: Bytes,
    lines: Int64s,
    layout: str,
    continued: ContinuedDocument | None,
    unfinished: bool,
    places: LinePlaces,
    problems: Problems,
    settings: ReadSettings,
) -> Block:
    r"""The records of FASTA or FASTQ: b">a\nAC\nG\n>b\nT\n" holds ACG and T. `lines` is updated in place."""
    if layout == "fasta":
        kinds = _FASTA_KINDS[data[lines[:-1]]]
        problems |= dict.fromkeys(_lines_with_inner_marks(data, lines, kinds), _JOINED_FILES)
    else:
        kinds, _ = _fastq_kinds(data, lines, layout == "wrapped fastq")
        broken = np.flatnonzero(kinds == BROKEN).tolist()
        problems |= {line: _fault_of_read(data, lines, kinds, line) for line in broken}
    firsts = np.flatnonzero((kinds == HEADER) | (kinds == BROKEN))  # the first line of each record
    needs_names = settings.metadata or settings.chooses_records
    headers = _headers(data, lines, firsts, problems) if layout == "fasta" or needs_names else []
    if continued:
        firsts, headers = np.append(0, firsts), [continued.header, *headers]

    bad = {int(np.searchsorted(firsts, line, "right")) - 1: line for line in sorted(problems, reverse=True)}
    notices = report({line: problems[line] for line in bad.values()}, places, settings)
    is_kept = np.ones(len(firsts), np.bool_)
    is_kept[[record for record in bad if record >= 0]] = False
    names = [(header.split(None, 1) or [""])[0] for header in headers] if needs_names else []
    if settings.chooses_records:
        begun = 1 if continued else 0
        is_kept[:begun] = continued is None or continued.is_chosen
        is_kept[begun:] &= _chosen(names[begun:], settings, notices)

    is_wanted = kinds == LETTERS
    if not is_kept.all():
        is_wanted[firsts[0] :] &= np.repeat(is_kept, np.diff(firsts, append=len(kinds)))
        headers, names = list(compress(headers, is_kept)), list(compress(names, is_kept))
    _keep_lines(data, lines, is_wanted, False, False)
    if settings.upper_case:
        _upper_case(data, int(lines[-1]))
    return Block(
        data,
        np.append(lines[firsts[is_kept]], lines[-1]),
        continues=continued is not None and bool(is_kept[0]),
        unfinished=unfinished and bool(is_kept[-1]),
        notices=notices,
        origin=RecordOrigin(places, firsts[is_kept]),
        records=True,
        headers=headers if layout == "fasta" else None,
        metadata=metadata(names, {}, settings) if settings.metadata else None,
    )


def is_wrapped_fastq(head: bytes) -> bool:
    """Whether its records may take other than four lines, so that a header cannot be told by its neighbours."""
    data = padded(head)
    lines = line_starts(data, len(head))
    plain, wrapped = (np.bincount(_fastq_kinds(data, lines, it)[0], minlength=BROKEN + 1) for it in (False, True))
    has_more_lines = max(plain[LETTERS], plain[QUALITIES]) > plain[HEADER]
    return bool(has_more_lines or plain[HEADER] == 0 or wrapped[BROKEN] < plain[BROKEN])


def read_lines(head: bytes) -> list[bytes]:
    """The lines of letters in the valid records of FASTQ."""
    data = padded(head)
    lines = line_starts(data, len(head))
    return [head[lines[i] : lines[i + 1]] for i in np.flatnonzero(_fastq_kinds(data, lines, True)[0] == LETTERS)]


def last_read_start(text: bytes) -> int:
    """Where the first record of wrapped FASTQ starts that may go on after this text."""
    data = padded(text)
    lines = line_starts(data, len(text))
    return int(lines[_fastq_kinds(data, lines, True)[1]])


def _fault_of_read(data: Bytes, lines: Int64s, kinds: Bytes, first: int) -> str:
    """What is wrong with the FASTQ record that starts at this line."""
    last = first + 1
    while last < len(kinds) and kinds[last] == OTHER:
        last += 1
    header, *rest = map(bytes.rstrip, data[lines[first] : lines[last]].tobytes().split(b"\n"))
    plus = next((i for i, line in enumerate(rest) if line.startswith(b"+")), None)
    if not header.startswith(b"@"):
        fault = "it does not start with @"
    elif plus is None:
        fault = "it ends before its + line"
    else:
        fault = f"{sum(map(len, rest[plus + 1 :]))} qualities for {sum(map(len, rest[:plus]))} letters"
    return f"truncated or damaged FASTQ record ({fault}); repair it"


def _lines_with_inner_marks(data: Bytes, lines: Int64s, kinds: Bytes) -> list[int]:
    if count_byte(data, len(data) - PADDING, FASTA_MARK) == np.count_nonzero(kinds == HEADER):
        return []
    marked = np.searchsorted(lines, np.flatnonzero(data[:-PADDING] == FASTA_MARK), "right") - 1
    return marked[kinds[marked] == LETTERS].tolist()


def _headers(data: Bytes, lines: Int64s, firsts: Int64s, problems: Problems) -> list[str]:
    """These lines, without their first character and their ends."""
    joined, starts = gather(data, lines[firsts] + 1, lines[firsts + 1])
    text = str(joined[: starts[-1]].data, "utf-8", "replace")
    headers = text.split("\n")
    del headers[len(firsts) :]
    if "\r" in text:
        headers = [header.rstrip("\r") for header in headers]
        problems |= {int(line): _LONE_RETURN for line, it in zip(firsts, headers, strict=True) if "\r" in it.rstrip()}
    return headers


def _chosen(names: list[str], settings: ReadSettings, notices: Notices) -> Bools:
    """Which names pass --records and --skip-records."""

    def matches(globs: list[str]) -> Bools:
        is_matched = np.zeros(len(names), np.bool_)
        for glob in globs:
            match = re.compile(rf"{re.escape(glob)}\Z|{translate(glob)}").match
            found = np.fromiter(map(bool, map(match, names)), np.bool_, len(names))
            notices.found[MATCH_GLOB.format(glob)] = int(found.sum())
            is_matched |= found
        return is_matched

    is_chosen = ~matches(list(settings.options["skip_records"]))
    if settings.options["records"]:
        is_chosen &= matches(list(settings.options["records"]))
    others = np.flatnonzero(~is_chosen)
    notices.found[CHOSEN] = len(names) - len(others)
    notices.add("Skipped records by name", (names[i] for i in others), len(others))
    return is_chosen


def _fastq_kinds(data: Bytes, lines: Int64s, is_wrapped: bool) -> tuple[Bytes, int]:
    kinds = np.zeros(len(lines) - 1, np.uint8)
    return kinds, _mark_reads(data, lines, is_wrapped, kinds)


@kernel
def _mark_reads(data: Bytes, lines: Int64s, is_wrapped: bool, kinds: Bytes) -> int:
    """Give each line of FASTQ its kind. Return the last line where a record starts, whatever may follow the data."""
    line, count = 0, len(kinds)
    last_start, is_sure = 0, True
    while line < count:
        if _trimmed_length(data, lines, line) == 0:
            line += 1
            continue
        plus, end, is_valid = _measure_read(data, lines, line, is_wrapped)
        if is_sure:
            last_start, is_sure = line, end < count
        if is_valid:
            kinds[line] = HEADER
            for inner in range(line + 1, end):
                kinds[inner] = LETTERS if inner < plus else QUALITIES if inner > plus else OTHER
            line = end
        else:
            kinds[line] = BROKEN
            line += 1
            while line < count and not (
                data[lines[line]] == READ_MARK if is_wrapped else _opens_read(data, lines, line)
            ):
                line += 1
    return last_start


@inline
def _measure_read(data: Bytes, lines: Int64s, first: int, is_wrapped: bool) -> tuple[int, int, bool]:
    """A record's + line, the line after it, and whether it is valid. Qualities end when they match the letters."""
    count, plus, missing = len(lines) - 1, first + 1, 0
    while plus < count and data[lines[plus]] != QUALITY_MARK and data[lines[plus]] != READ_MARK:
        missing += _trimmed_length(data, lines, plus)
        plus += 1
    if data[lines[first]] != READ_MARK or plus == count or data[lines[plus]] != QUALITY_MARK:
        return plus, plus, False
    end = plus + 1
    while missing > 0 and end < count and (is_wrapped or not _opens_read(data, lines, end)):
        missing -= _trimmed_length(data, lines, end)
        end += 1
    return plus, end, missing == 0


@inline
def _opens_read(data: Bytes, lines: Int64s, line: int) -> bool:
    """The test that `cuts.py` makes: a line of qualities can start with @ too, but no + comes two lines later."""
    return line + 3 < len(lines) and data[lines[line]] == READ_MARK and data[lines[line + 2]] == QUALITY_MARK


@inline
def is_blank(byte: int) -> bool:
    return (byte == SPACE) | ((byte >= TAB) & (byte <= RETURN))


@inline
def _trimmed_length(data: Bytes, lines: Int64s, line: int) -> int:
    end = lines[line + 1]
    while end > lines[line] and is_blank(data[end - 1]):
        end -= 1
    return end - lines[line]


@kernel
def _keep_lines(data: Bytes, lines: Int64s, is_wanted: Bools, keeps_blanks: bool, keeps_ends: bool) -> None:
    """Close up the wanted lines, and leave in `lines` where each now starts. An end includes the blanks before it."""
    size = 0
    for line in range(len(is_wanted)):
        i, end = lines[line], lines[line + 1]
        lines[line] = size
        if not is_wanted[line]:
            continue
        while end > i and is_blank(data[end - 1]) and not keeps_ends:
            end -= 1
        while i < end:
            if i + 8 <= end and bytes_within(data, i, SPACE + 1, 0xFF) & 0xFF == 0xFF:
                store64(data, size, load64(data, i))
                i, size = i + 8, size + 8
            else:
                byte = data[i]
                data[size] = byte
                i, size = i + 1, size + (keeps_blanks | (not is_blank(byte)))
    lines[len(is_wanted)] = size


@kernel
def _upper_case(data: Bytes, size: int) -> None:
    for i in range(size):
        data[i] -= 0x20 if LOWER_A <= data[i] <= LOWER_Z else 0
