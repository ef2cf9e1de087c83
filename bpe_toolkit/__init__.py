"""Train BPE vocabularies on DNA, code or text, and encode with them, with exactly Hugging Face's merges and ids."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bpe_toolkit.errors import BpeError

__version__ = "0.1.0"

# Imported on first use, so that `bpe --help` does not wait for Numba.
_HOMES = {
    "Tokenizer": "api.tokenizer",
    "train": "api.training",
    "train_from_iterator": "api.training",
}
__all__ = ["BpeError", "Tokenizer", "train", "train_from_iterator"]

if TYPE_CHECKING:
    from bpe_toolkit.api.tokenizer import Tokenizer
    from bpe_toolkit.api.training import train, train_from_iterator


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
