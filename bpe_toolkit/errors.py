"""Every error that bad input can cause. A message is one line: the file, the place, the cause and the remedy."""

from importlib import import_module
from types import ModuleType


class BpeError(Exception):
    """The root of this package's errors."""


class OptionError(BpeError, ValueError):
    """An option or argument is wrong in itself, whatever the files hold."""


class CorpusError(BpeError):
    """An input cannot be read as documents."""


class FormatError(BpeError):
    """A tokenizer, counts, token or experiment file is damaged, or uses something unsupported."""


class EncodingError(BpeError, ValueError):
    """Text cannot be encoded, or ids cannot be decoded."""


class OutputError(BpeError):
    """A result cannot be written."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise BpeError(f"{module} is not installed: in the project's folder, run pip install '.[{extra}]'") from error
