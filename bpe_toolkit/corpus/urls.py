"""Inputs that are URLs."""

import os
import re

from bpe_toolkit._runtime.options import PathName

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(?:://|::)")
_USER = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(https?://[^?#\s]*)[?#][^\s'\"]*", re.IGNORECASE)


def is_url(path: PathName) -> bool:
    return isinstance(path, str) and bool(_SCHEME.match(path))


def public_name(path: PathName) -> str:
    """A path as it may be shown or saved.

    >>> public_name("https://me:secret@example.org/a.txt?signature=secret")
    'https://example.org/a.txt'
    """
    return without_credentials(os.fspath(path)) if is_url(path) else os.fspath(path)


def without_credentials(text: str) -> str:
    """The text without the user, the password and the query of any URL in it."""
    return _QUERY.sub(r"\1", _USER.sub("", text))
