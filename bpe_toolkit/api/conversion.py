"""Converting between tokenizer.json, tiktoken's rank files and GPT-2's pair of files."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from bpe_toolkit._runtime.atomic import check_writable, write_files
from bpe_toolkit._runtime.options import PathName, checked, plain
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.conversion.proofs import as_rank_file, check_fits_gpt2
from bpe_toolkit.corpus.outputs import refuse_replacing
from bpe_toolkit.errors import OptionError, OutputError
from bpe_toolkit.formats.folders import CONFIG, PAIRS, TOKENIZER, VOCAB, pair_with
from bpe_toolkit.formats.gpt2_files import pair_files
from bpe_toolkit.formats.loading import load_model
from bpe_toolkit.formats.rank_file import all_splits, settings_path
from bpe_toolkit.formats.reading import naming
from bpe_toolkit.formats.records import tokenizer_path
from bpe_toolkit.formats.storage import check_output, save_model
from bpe_toolkit.formats.tokenizer_json import dump
from bpe_toolkit.model import Model
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.pattern.translate import to_oniguruma
from bpe_toolkit.training.train_options import PipelineOptions

__all__ = ["all_splits", "convert"]


def convert(
    source: TokenizerLike,
    out: PathName,
    to: str = "hf",
    *,
    pattern: str | None = None,
    preset: str | None = None,
    special_tokens: Mapping[str, int | None] | Sequence[str] | None = None,
) -> Path:
    """Save a tokenizer as "hf", "tiktoken" or "gpt2", unless that would change its ids. Returns the main file.

    `source` is a Tokenizer, anything that Tokenizer.from_file opens, a rank file, or vocab.json beside merges.txt.
    The last two do not hold a split or special tokens: `pattern` or `preset`, and `special_tokens`, supply them.
    """
    path = _main_file(out, to)
    pattern = _pattern(pattern, preset)
    special_tokens = None if special_tokens is None else _with_ids(plain(special_tokens))
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        _spare_source(Path(name), path, to)
        model = load_model(name, pattern, special_tokens)
    elif pattern is None and special_tokens is None:
        name, model = "the tokenizer", as_tokenizer(source)._model
    else:
        raise OptionError("a Tokenizer has its own split and special tokens; leave those options out")

    if to == "hf":
        save_model(model, out)
        return path
    with naming(name):
        files = as_rank_file(model).files(path) if to == "tiktoken" else _gpt2_files(model, path.parent)
    write_files(files)
    return path


def _main_file(out: PathName, to: str) -> Path:
    """The file that holds the vocabulary, once it is known to be writable."""
    if to not in ("hf", "tiktoken", "gpt2"):
        raise OptionError(f"cannot convert to {to!r}; choose hf, tiktoken or gpt2")
    if to == "hf":
        check_output(out)
        return tokenizer_path(out)
    path = Path(out)
    if path.suffix.lower() == ".json" or not os.fspath(out):
        remedy = "a folder, or a name that ends in .tiktoken" if to == "tiktoken" else "a folder"
        raise OptionError(f"cannot write {to} files as {os.fspath(out)!r}; give {remedy}")
    if to == "gpt2" or path.suffix.lower() not in (".tiktoken", ".model"):
        path /= VOCAB if to == "gpt2" else "tokenizer.tiktoken"
    check_writable(path)
    return path


def _spare_source(source: Path, out: Path, to: str) -> None:
    """Converting in place is allowed, but a JSON file of one format must not become one of another."""
    if to == "tiktoken":
        refuse_replacing([settings_path(out)], [source])
    elif to == "hf":
        in_folder = [*(source / vocab for vocab, _ in PAIRS), *source.glob("*.tiktoken.json")]
        refuse_replacing([out], in_folder if source.is_dir() else pair_with(source) or [settings_path(source)])


def _pattern(pattern: str | None, preset: str | None) -> str | None:
    """The split that the options ask for, in Oniguruma's syntax."""
    checked(PipelineOptions, {"pattern": pattern})
    if preset is None:
        return None if pattern is None else to_oniguruma(pattern)
    choices = [name for name, candidate in PRESETS.items() if candidate.pattern]
    if pattern is not None or preset not in choices:
        raise OptionError(f"give either a pattern or one of the byte-level presets: {', '.join(choices)}")
    return PRESETS[preset].pattern


def _with_ids(special_tokens: Mapping[str, int | None] | Sequence[str]) -> dict[str, int | None]:
    if not isinstance(special_tokens, Mapping):
        checked(PipelineOptions, {"special_tokens": special_tokens})
        return dict.fromkeys(special_tokens)
    checked(PipelineOptions, {"special_tokens": list(special_tokens)})
    return {str(token): plain(number) for token, number in special_tokens.items()}


def _gpt2_files(model: Model, folder: Path) -> dict[Path, bytes]:
    check_fits_gpt2(model)
    files = pair_files(model, folder)
    if (folder / TOKENIZER).exists():
        if dump(load_model(folder / TOKENIZER)) != dump(model):
            raise OutputError(f"{folder}: loaders would prefer the other {TOKENIZER} in it; choose another folder")
        del files[folder / CONFIG]  # it belongs to the tokenizer.json
    return files
