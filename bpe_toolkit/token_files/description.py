"""What a token file says of itself, and the checksummed JSON in which descriptions and manifests are saved."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import orjson
from zlib_ng.zlib_ng import crc32

from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.reading import naming, parse_json, read_bytes
from bpe_toolkit.token_files.layouts import DTYPES
from bpe_toolkit.token_files.token_options import Layout

FORMAT, VERSION = "bpe_toolkit tokens", 2
REMEDY = "copy it again, or encode again"


@dataclass
class Description:
    """What a token file records of itself in the JSON file beside its ids: their layout, totals and checksums."""

    dtype: str
    tokenizer_sha256: str
    before: list[int]  # the ids that open every document
    after: list[int]  # and those that close it: the template's, then the separator
    layout: Layout = "npy"
    shard: bool = False  # written as part of a folder, whose next run may replace it
    tokens: int = 0
    documents: int = 0
    unknown: int = 0
    records: list[int] = field(default_factory=list)  # where runs of documents that lost a line end start and stop
    boms: list[int] = field(default_factory=list)  # the documents that lost a byte order mark
    notes: list[str] = field(default_factory=list)  # what was sampled, skipped or unknown
    tokens_crc32: int = 0
    starts_crc32: int = 0
    index_crc32: int | None = None  # of Megatron's index
    headers_crc32: int | None = None  # of the FASTA headers, if there are any

    def files(self, path: Path) -> list[Path]:
        """All the files of the token file at this path, the description first."""
        return files_of(path, self.layout, self.headers_crc32 is not None)

    def to_json(self) -> bytes:
        return checksummed_json(FORMAT, VERSION, asdict(self))

    @classmethod
    def read(cls, path: Path) -> "Description":
        """That of the token file at this path."""
        fields = read_checksummed(description_path(path), FORMAT, VERSION)
        fields.setdefault("layout", "npy" if path.suffix.lower() == ".npy" else "bin")  # version 1 went by the name
        if set(fields) - set(cls.__annotations__) or fields.get("dtype") not in DTYPES:
            raise FormatError(f"{description_path(path)}: has keys or values that we do not know; {REMEDY}")
        return cls(**fields)


def files_of(path: Path, layout: Layout, has_headers: bool) -> list[Path]:
    files = [description_path(path), path, starts_path(path)]
    if layout == "megatron":
        files.append(index_path(path))
    if has_headers:
        files.append(headers_path(path))
    return files


# No companion's name matches *.npy or *.bin, which loaders of shards look for.
def description_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def starts_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.starts")


def headers_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.headers")


def index_path(path: Path) -> Path:
    return path.with_suffix(".idx")


def checksummed_json(format: str, version: int, fields: dict[str, Any]) -> bytes:
    """The fields as JSON, after the name and version of their format and before a checksum of all that."""
    document = {"format": format, "version": version} | fields
    return orjson.dumps(document | {"crc32": _checksum(document)}, option=orjson.OPT_INDENT_2) + b"\n"


def read_checksummed(path: Path, format: str, version: int) -> dict[str, Any]:
    """The fields that `checksummed_json` was given, in this version or an earlier one."""
    content = read_bytes(path)
    with naming(path):
        document = parse_json(content)
        if not isinstance(document, dict) or document.get("format") != format:
            raise FormatError(f"is not in the format {format!r}; {REMEDY}")
        if (found := document.get("version")) not in range(1, version + 1):
            raise FormatError(f"has format version {found}, and we know up to {version}; upgrade bpe_toolkit")
        if document.pop("crc32", None) != _checksum(document):
            raise FormatError(f"damaged or edited, since its checksum is not the one recorded; {REMEDY}")
    return {key: value for key, value in document.items() if key not in ("format", "version")}


def _checksum(document: dict[str, Any]) -> int:
    return crc32(orjson.dumps(document, option=orjson.OPT_SORT_KEYS))
