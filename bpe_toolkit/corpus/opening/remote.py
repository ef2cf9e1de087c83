"""Files at URLs, through fsspec."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import IO, Any, NamedTuple

from bpe_toolkit.corpus.globs import has_wildcards
from bpe_toolkit.corpus.urls import HTTP, public_name, without_credentials
from bpe_toolkit.errors import BpeError, CorpusError, import_extra

_BLOCK_SIZE = 1 << 23  # bytes to ask for at once
_SILENCE_SECONDS = 120
_REMEDIES = {
    "ImportError": "install what it asks for",
    "NoCredentialsError": "set AWS's credentials, or FSSPEC_S3_ANON=true for a public bucket",
}
_VERSION_KEYS = ("ETag", "etag", "blob_id", "LastModified", "Last-Modified", "mtime", "updated", "last_modified")


@dataclass(frozen=True)
class RemoteFile:
    """One file of the file system that a URL leads to. It pickles, so that a worker can open it."""

    url: str = field(repr=False)  # as it was given: perhaps a glob or a folder
    path: str = field(repr=False)  # as that file system names the file
    seekable: bool

    @contextmanager
    def open(self, name: str, size: int | None, streamed: bool) -> Iterator[IO[bytes]]:
        """A `streamed` file is read once, from its start, which any web server allows."""
        with reporting(self.url, name):
            settings: dict[str, Any] = {"block_size": _BLOCK_SIZE}
            if HTTP.match(self.url):
                settings = {"block_size": 0} if streamed else settings | {"size": size}
            system, _ = _file_system(self.url)  # it must outlive the file: that of a zip closes when it is dropped
            file = system.open(self.path, "rb", **settings)
        with file:
            yield _ReportingFile(file, self.url, name)  # type: ignore[misc]


class ListedFile(NamedTuple):
    """A file that was found at a URL, with what the server says of it."""

    name: str  # without credentials
    file: RemoteFile
    size: int | None
    version: str  # changes with the content, if the server tells
    within: str | None  # its path in the folder that the URL names, if it names one


def list_url(url: str) -> list[ListedFile]:
    """The file at a URL, the files below it if it is a folder, or those that it matches if it is a glob."""
    name, is_http = public_name(url), bool(HTTP.match(url))
    with reporting(url, name):
        system, path = _file_system(url)
        if ("*" in name) if is_http else has_wildcards(name):
            matches = system.glob(path, detail=True)
            found = (it for it in matches if not it.endswith("/") and not _is_hidden(it, path))
            details, root = {it: system.info(it) if is_http else matches[it] for it in found}, None
        elif (info := system.info(path))["type"] == "directory":
            details, root = system.find(path, detail=True), path.rstrip("/") + "/"
        elif is_http and name.endswith("/"):
            raise CorpusError(f"{name}: a web folder cannot be listed for certain; name its files, or give a glob")
        else:
            return [_listed(name, url, path, info, None)]
    files = [it for it in details if details[it]["type"] == "file" and not it.endswith("/")]  # S3 marks folders so
    files.sort(key=lambda it: it.split("/"))
    if not files:
        raise CorpusError(f"{name}: no file is there; check the URL")
    return [
        _listed(public_name(system.unstrip_protocol(it)), url, it, details[it], root and it.removeprefix(root))
        for it in files
    ]


@contextmanager
def reporting(url: str, name: str) -> Iterator[None]:
    """Turn the errors of any file system into ours, without the credentials that they quote."""
    try:
        yield
    except (BpeError, MemoryError):
        raise
    except Exception as error:  # the clients of the many protocols share no other root
        cause = error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error
        text = without_credentials(" ".join(f"{type(cause).__name__}: {cause}".split()), url)
        remedy = _REMEDIES.get(type(error).__name__, "check the URL and the connection")
        raise CorpusError(f"{name}: cannot be read ({text[:300]}); {remedy}") from None


def _file_system(url: str) -> tuple[Any, str]:
    settings: dict[str, Any] = {"use_listings_cache": False}
    if HTTP.match(url):
        # By default, aiohttp gives up on any download after five minutes.
        timeout = import_extra("aiohttp", "remote").ClientTimeout(None, _SILENCE_SECONDS, _SILENCE_SECONDS)
        # A server may compress all the same. That is then known by content, and checked as any archive is.
        as_stored = {"headers": {"Accept-Encoding": "identity"}, "auto_decompress": False}
        settings["client_kwargs"] = {"timeout": timeout, "trust_env": True, **as_stored}
    return import_extra("fsspec", "remote").core.url_to_fs(url, **settings)


def _is_hidden(path: str, glob: str) -> bool:
    """Whether a wildcard stood for a leading dot, as in fsspec it may and in a shell it may not."""
    dotted = [part for part in glob.split("/") if part.startswith(".")]
    return any(part.startswith(".") and not any(fnmatchcase(part, it) for it in dotted) for part in path.split("/"))


def _listed(name: str, url: str, path: str, info: dict[str, Any], within: str | None) -> ListedFile:
    seekable = not HTTP.match(url)  # a web server may ignore a request for a range
    version = next((str(info[key]) for key in _VERSION_KEYS if info.get(key)), "")
    return ListedFile(name, RemoteFile(url, path, seekable), info.get("size"), version, within)


class _ReportingFile:
    """Wraps a remote file, so that a failed read raises CorpusError even if a library does the reading."""

    def __init__(self, file: IO[bytes], url: str, name: str) -> None:
        self._file, self._url, self._name = file, url, name

    def read(self, size: int = -1) -> bytes:
        with reporting(self._url, self._name):
            return self._file.read(size)

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self._file, attribute)
