"""Train BPE vocabularies on DNA, code or text, and encode with them, with exactly Hugging Face's merges and ids."""

__version__ = "0.2.0"

TYPE_CHECKING = False  # type checkers know this name, and importing `typing` takes milliseconds

if TYPE_CHECKING:
    from bpe_toolkit.api.conversion import all_splits as all_splits
    from bpe_toolkit.api.conversion import convert as convert
    from bpe_toolkit.api.counting import count as count
    from bpe_toolkit.api.editing import edit as edit
    from bpe_toolkit.api.editing import extend as extend
    from bpe_toolkit.api.editing import prune as prune
    from bpe_toolkit.api.inspection import inspect as inspect
    from bpe_toolkit.api.token_files import decode_file as decode_file
    from bpe_toolkit.api.token_files import encode_files as encode_files
    from bpe_toolkit.api.token_files import encode_texts as encode_texts
    from bpe_toolkit.api.token_files import load_tokens as load_tokens
    from bpe_toolkit.api.tokenizer import Tokenizer as Tokenizer
    from bpe_toolkit.api.training import train as train
    from bpe_toolkit.api.training import train_from_counts as train_from_counts
    from bpe_toolkit.api.training import train_from_iterator as train_from_iterator
    from bpe_toolkit.corpus.table import CorpusKeys as CorpusKeys
    from bpe_toolkit.encoding.batch import Batch as Batch
    from bpe_toolkit.encoding.spans import Token as Token
    from bpe_toolkit.encoding.windows import Window as Window
    from bpe_toolkit.errors import BpeError as BpeError
    from bpe_toolkit.errors import CorpusError as CorpusError
    from bpe_toolkit.errors import EncodingError as EncodingError
    from bpe_toolkit.errors import FormatError as FormatError
    from bpe_toolkit.errors import OptionError as OptionError
    from bpe_toolkit.errors import OutputError as OutputError
    from bpe_toolkit.experiments.evaluation import evaluate as evaluate
    from bpe_toolkit.experiments.running import run_experiment as run_experiment
    from bpe_toolkit.experiments.sweeps import sweep as sweep
    from bpe_toolkit.token_files.token_file import TokenFile as TokenFile
    from bpe_toolkit.token_files.token_folder import TokenFolder as TokenFolder
    from bpe_toolkit.token_files.writers.table_writer import TokenTable as TokenTable
else:
    from bpe_toolkit._runtime import forking as _forking  # noqa: F401 (its hooks must precede any lazy import)

    # Imported on first use, so that `bpe --help` does not wait for NumPy. Type checkers must not see `__getattr__`,
    # which would make every misspelt name valid.
    _NAMES = {
        "api.conversion": ["all_splits", "convert"],
        "api.counting": ["count"],
        "api.editing": ["edit", "extend", "prune"],
        "api.inspection": ["inspect"],
        "api.token_files": ["decode_file", "encode_files", "encode_texts", "load_tokens"],
        "api.tokenizer": ["Tokenizer"],
        "api.training": ["train", "train_from_counts", "train_from_iterator"],
        "corpus.table": ["CorpusKeys"],
        "encoding.batch": ["Batch"],
        "encoding.spans": ["Token"],
        "encoding.windows": ["Window"],
        "errors": ["BpeError", "CorpusError", "EncodingError", "FormatError", "OptionError", "OutputError"],
        "experiments.evaluation": ["evaluate"],
        "experiments.running": ["run_experiment"],
        "experiments.sweeps": ["sweep"],
        "token_files.writers.table_writer": ["TokenTable"],
        "token_files.token_file": ["TokenFile"],
        "token_files.token_folder": ["TokenFolder"],
    }
    _HOMES = {name: module for module, names in _NAMES.items() for name in names}
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)

    def __dir__() -> list[str]:
        return __all__
