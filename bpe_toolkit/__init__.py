"""Train BPE vocabularies on DNA, code or text, and encode with them, with exactly Hugging Face's merges and ids."""

from importlib import import_module
from typing import TYPE_CHECKING

from bpe_toolkit.errors import BpeError, CorpusError, EncodingError, FormatError, OptionError, OutputError

__version__ = "0.2.0"

# Imported on first use, so that `bpe --help` does not wait for NumPy.
_HOMES = {
    "Batch": "encoding.batch",
    "Token": "encoding.spans",
    "TokenFile": "api.token_files",
    "Tokenizer": "api.tokenizer",
    "all_splits": "api.conversion",
    "convert": "api.conversion",
    "inspect": "api.inspection",
    "count": "api.counting",
    "decode_file": "api.token_files",
    "encode_files": "api.token_files",
    "encode_texts": "api.token_files",
    "extend": "api.extension",
    "evaluate": "experiments.evaluation",
    "load_tokens": "api.token_files",
    "prune": "api.pruning",
    "run_experiment": "experiments.running",
    "sweep": "experiments.sweeps",
    "train": "api.training",
    "train_from_counts": "api.training",
    "train_from_iterator": "api.training",
}
__all__ = [
    "Batch",
    "BpeError",
    "CorpusError",
    "EncodingError",
    "FormatError",
    "OptionError",
    "OutputError",
    "Token",
    "TokenFile",
    "Tokenizer",
    "all_splits",
    "convert",
    "count",
    "decode_file",
    "encode_files",
    "encode_texts",
    "evaluate",
    "extend",
    "inspect",
    "load_tokens",
    "prune",
    "run_experiment",
    "sweep",
    "train",
    "train_from_counts",
    "train_from_iterator",
]

if TYPE_CHECKING:
    from bpe_toolkit.api.conversion import all_splits, convert
    from bpe_toolkit.api.counting import count
    from bpe_toolkit.api.extension import extend
    from bpe_toolkit.api.inspection import inspect
    from bpe_toolkit.api.pruning import prune
    from bpe_toolkit.api.token_files import TokenFile, decode_file, encode_files, encode_texts, load_tokens
    from bpe_toolkit.api.tokenizer import Tokenizer
    from bpe_toolkit.api.training import train, train_from_counts, train_from_iterator
    from bpe_toolkit.encoding.batch import Batch
    from bpe_toolkit.encoding.spans import Token
    from bpe_toolkit.experiments.evaluation import evaluate
    from bpe_toolkit.experiments.running import run_experiment
    from bpe_toolkit.experiments.sweeps import sweep
else:  # hidden from type checkers, to which it would make every misspelt name valid

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
