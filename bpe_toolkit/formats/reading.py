"""Reading a file of bounded size, with errors that name it; and JSON both ways."""

import io
import json
import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from bpe_toolkit.errors import FormatError, OptionError

SpecialTokens = Mapping[str, int | None]  # None for the id that the token has, or else the next after the highest

MAX_FILE_SIZE = 1 << 30
_HEAD_SIZE = 1 << 12


class SuppliedSettings(NamedTuple):
    """The user's pattern, in Oniguruma's syntax, and special tokens, for a rank file or a vocab.json."""

    pattern: str | None = None
    special_tokens: SpecialTokens | None = None


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file's name, or a place in it, before the message of any FormatError."""
    try:
        yield
    except (FormatError, OptionError) as error:  # an option that came from a file is the file's fault
        raise FormatError(f"{place}: {error}") from error.__cause__


def read_bytes(path: Path) -> bytes:
    """The file's content, without a byte order mark."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            data = file.read(size or MAX_FILE_SIZE + 1) if size <= MAX_FILE_SIZE else b""
    except OSError as error:
        raise FormatError(f"{path}: cannot read: {error.strerror}; check the path") from error
    if max(size, len(data)) > MAX_FILE_SIZE:
        raise FormatError(f"{path}: larger than the limit of {MAX_FILE_SIZE >> 20} MiB; is it really a tokenizer?")
    return data.removeprefix(BOM_UTF8)


def read_head(path: Path) -> bytes:
    """The first bytes of a file of any size. A pipe can be read only once, so it has none."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_HEAD_SIZE)
    return b""


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with its line ends as LF."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding="utf-8").read()
    except UnicodeDecodeError as error:
        raise FormatError(f"{path}: byte {error.start:,} is not UTF-8; save the file in that encoding") from error


def json_bytes(value: Any) -> bytes:
    """Readable JSON. A path becomes a string, and a surrogate from an undecodable file name becomes an escape."""
    return json.dumps(value, indent=2, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"


def parse_json(data: bytes) -> Any:
    """The value of a JSON text. An error gives the line and the column."""
    try:
        return orjson.loads(data.removeprefix(BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise FormatError(
            f"line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}); "
            "check that it is the right file, whole and in UTF-8"
        ) from error


def read_json_object(path: Path) -> dict[str, Any]:
    """The object in a file of settings."""
    try:
        value = json.loads(read_bytes(path))  # unlike orjson, keeps the usual model_max_length of 10**30 an integer
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path}: not valid JSON ({error}); repair or remove it") from error
    if type(value) is not dict:
        raise FormatError(f"{path}: expected a JSON object; repair or remove it")
    return value
