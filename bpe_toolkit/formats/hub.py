"""A repository of the Hugging Face Hub as a Folder. A file that cannot be fetched is never taken to be absent."""

import os
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path, PurePosixPath

from bpe_toolkit.errors import FormatError, import_extra
from bpe_toolkit.formats.folders import HUB_PREFIX, LocalFolder


class Repository:
    """The Folder at hf:OWNER/NAME or hf:OWNER/NAME@REVISION. Files come through the Hub's own client and cache."""

    def __init__(self, source: str) -> None:
        self._source = source.rstrip("/")
        self._name, at, revision = self._source.removeprefix(HUB_PREFIX).removeprefix("//").partition("@")
        if at and not revision:
            raise FormatError(f"{source}: has no revision after the @; give a branch, a tag or a commit")
        self._revision = revision or None
        self._hub = import_extra("huggingface_hub", "hub")
        self._errors = import_extra("huggingface_hub.errors", "hub")
        self._snapshot: Path | None = None  # the cache's folder for this revision, known once a file is found

    def find(self, name: str) -> Path | None:
        if self._snapshot and (self._snapshot / name).is_file():  # a commit never changes, so there is no need to ask
            return self._snapshot / name
        if self._was_absent(name):
            return None
        try:
            path = Path(self._hub.hf_hub_download(self._name, name, revision=self._revision))
        except Exception as error:  # its errors, and those of the HTTP clients of its versions, share no other root
            if self._is_absent(name, error):
                return None
            raise self._failure(f"download {name}", error) from error
        self._snapshot = path.parents[name.count("/")]
        return path

    def names(self, subfolder: str = "") -> list[str]:
        if self._was_absent(subfolder):
            return []
        try:
            entries = self._hub.list_repo_tree(self._name, subfolder or None, revision=self._revision)
            return sorted(PurePosixPath(entry.path).name for entry in entries)
        except Exception as error:
            if self._is_absent(subfolder, error):
                return []
            cached = LocalFolder(self._snapshot).names(subfolder) if self._snapshot else []
            # The client keeps no record of a listing, so with no connection what it has downloaded is all there is.
            if cached or (self._snapshot and _status(error) is None):
                return cached
            raise self._failure(f"list {subfolder or 'its files'}", error) from error

    def place(self, name: str) -> str:
        return f"{self._source}/{name}"

    def _is_absent(self, name: str, error: Exception) -> bool:
        """Whether the Hub answered that there is no such file, now or as the cache recorded."""
        if isinstance(error, self._errors.RepositoryNotFoundError | self._errors.RevisionNotFoundError):
            return False
        if _status(error) == HTTPStatus.NOT_FOUND:
            self._record_absence(name)
            return True
        with suppress(ValueError, OSError, self._errors.HfHubHTTPError):
            cached = self._hub.try_to_load_from_cache(self._name, name, revision=self._revision)
            return cached is self._hub._CACHED_NO_EXIST or self._is_unlisted(name)
        return False

    def _is_unlisted(self, name: str) -> bool:
        """Recent clients keep the list of all files when they download a whole repository."""
        with suppress(AttributeError, getattr(self._errors, "CachedRepoTreeNotFoundError", AttributeError)):
            files = self._hub.get_cached_repo_tree(self._name, revision=self._revision)
            return not any(PurePosixPath(file.path).is_relative_to(name) for file in files)
        return False

    def _was_absent(self, name: str) -> bool:
        marker = self._absence_marker(name)
        return marker is not None and marker.is_file()

    def _record_absence(self, name: str) -> None:
        """The client does this itself, but not for a folder, nor when a mirror's 404 lacks the Hub's headers."""
        if marker := self._absence_marker(name):
            with suppress(OSError):
                marker.parent.mkdir(parents=True, exist_ok=True)
                marker.touch()

    def _absence_marker(self, name: str) -> Path | None:
        """The empty file by which the cache records that this commit has no such file."""
        if self._snapshot is None or not name:
            return None
        return self._snapshot.parents[1] / ".no_exist" / self._snapshot.name / name

    def _failure(self, action: str, error: Exception) -> FormatError:
        status = _status(error)
        cause = f"HTTP {status}" if status else str(error).strip().partition("\n")[0]
        if isinstance(error, self._errors.RevisionNotFoundError):
            remedy = "check the revision"
        elif self._snapshot:
            remedy = f"try again when the Hub answers, or name {os.fspath(self._snapshot)} to use only what is cached"
        else:
            remedy = "check the name and the connection, and run `hf auth login` if it is gated or private"
        return FormatError(f"{self._source}: cannot {action} ({cause}); {remedy}")


def _status(error: BaseException) -> int | None:
    """The HTTP status behind an error of the client, if there was an answer."""
    for reason in (error, error.__cause__):
        if status := getattr(getattr(reason, "response", None), "status_code", None):
            return int(status)
    return None
