"""From a token file back to FASTA, with the headers that it kept."""

from collections.abc import Iterator
from itertools import pairwise

from bpe_toolkit.token_files.description import headers_path
from bpe_toolkit.token_files.to_text.document_decoder import DocumentDecoder
from bpe_toolkit.token_files.to_text.plain_text import text_ids
from bpe_toolkit.token_files.token_file import TokenFile, reading

LINE_WIDTH = 60

_BLANKS = b" \t\r\n"  # no part of a sequence, though a tokenizer with no decoder puts a space between its tokens


def restore_fasta(tokens: TokenFile, decoder: DocumentDecoder, first_number: int) -> Iterator[bytes]:
    """Each document as a record. One that had no header is named by its number, counted from `first_number`."""
    headers = _headers(tokens, first_number)
    header, rest = next(headers, b""), b""  # what is still to write of the current record
    for batch in text_ids(tokens):
        text, ends = decoder.decode(*batch)
        data, bounds = text.tobytes(), [0, *ends.tolist()]
        parts: list[bytes] = []
        for start, end in pairwise(bounds):
            parts += header, _wrapped(rest + data[start:end].translate(None, _BLANKS))
            header, rest = next(headers, b""), b""
        if letters := rest + data[bounds[-1] :].translate(None, _BLANKS):
            whole_lines = len(letters) - len(letters) % LINE_WIDTH
            parts += header, _wrapped(letters[:whole_lines])
            header, rest = b"", letters[whole_lines:]
        yield b"".join(parts)


def _headers(tokens: TokenFile, first_number: int) -> Iterator[bytes]:
    """The header line of each document."""
    numbers = range(first_number, first_number + len(tokens))
    if tokens.description.headers_crc32 is None:
        yield from (b">%d\n" % number for number in numbers)
        return
    with reading(headers_path(tokens.path)) as lines:
        yield from (b">%d\n" % number if line == b"\n" else line for number, line in zip(numbers, lines, strict=True))


def _wrapped(letters: bytes) -> bytes:
    return b"".join([letters[start : start + LINE_WIDTH] + b"\n" for start in range(0, len(letters), LINE_WIDTH)])
