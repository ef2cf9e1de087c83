"""Telling URLs from paths. The credentials in a URL never reach a message or a saved file."""

import os
import re
from urllib.parse import unquote

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import OptionError

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(?:://|::)")
HTTP = re.compile(r"https?://", re.IGNORECASE)
# In hf://, an @ names a revision. A password may hold characters that should have been escaped.
_USER = re.compile(r"(?<=://)(?<!hf://)(?:[^/\s:@]*:(?!\d+[/?]|:)\S*?|[^/\s?]*)@(?![^/\s]*@)")
_QUERY = re.compile(r"(?<=\S)\?[^\s'\"]*=[^\s'\"]*")


def is_url(path: PathName) -> bool:
    return isinstance(path, str) and bool(_SCHEME.match(path))


def refuse_url(path: PathName, what: str) -> None:
    """For anything but an input, which alone is read from a URL."""
    if is_url(path):
        raise OptionError(f"{public_name(path)}: {what} must be on this machine; download it first")


def public_name(path: PathName) -> str:
    """A path as it may be shown or saved: a URL without its user, password and query.

    >>> public_name("https://me:secret@example.org/a.txt?signature=secret")
    'https://example.org/a.txt'
    """
    name = os.fspath(path)
    if not is_url(path):
        return name
    name = _USER.sub("", name)
    return re.split("[?#]", name)[0] if HTTP.match(name) else _QUERY.sub("", name)


def without_credentials(text: str, url: str) -> str:
    """A message that may quote this URL, or parts of it, without its credentials."""
    text = _QUERY.sub("", _USER.sub("", text))
    for credentials in (*_USER.findall(url), url.partition("?")[2]):
        for part in (part for part in (credentials, *re.split(r"[:@&]", credentials)) if len(part) > 3):
            text = text.replace(part, "...").replace(unquote(part), "...")
    return text
