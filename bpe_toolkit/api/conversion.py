"""Converting a tokenizer from one format to another."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

from bpe_toolkit._runtime.options import PathName, checked, plain
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.conversion.convert_options import SourceOptions, Target, TargetOptions
from bpe_toolkit.conversion.exporting import export, main_file, refuse_replacing_source
from bpe_toolkit.encoding.compiled_model import CompiledModel
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.loading import load_model
from bpe_toolkit.formats.rank_file import all_splits
from bpe_toolkit.formats.reading import naming
from bpe_toolkit.presets import PRESETS
from bpe_toolkit.text.pattern.translate import to_oniguruma

__all__ = ["all_splits", "convert"]


def convert(source: TokenizerLike, out: PathName, to: Target = "hf", **options: Unpack[SourceOptions]) -> Path:
    """Save a tokenizer in another format, unless that would change its ids. Returns the main file.

    `source` is a Tokenizer, or anything that Tokenizer.from_file opens. A rank file, and vocab.json beside merges.txt,
    do not hold a split or special tokens: `pattern` or `preset`, and `special_tokens`, supply them.
    """
    to = checked(TargetOptions, {"to": to})["to"]
    special_tokens = _with_ids(plain(options.get("special_tokens")))
    pattern = _pattern(checked(SourceOptions, options | {"special_tokens": None}))
    path = main_file(out, to)
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        refuse_replacing_source(Path(name), path, to)
        model = load_model(name, pattern, special_tokens)
        with naming(name):
            CompiledModel(model).splitter()  # a pipeline that we could not run is refused, not written
    elif pattern is None and special_tokens is None:
        name, model = "the tokenizer", as_tokenizer(source)._model
    else:
        raise OptionError("a Tokenizer has its own split and special tokens; leave those options out")
    export(model, name, out, to)
    return path


def _pattern(options: SourceOptions) -> str | None:
    """The split that the options ask for, in Oniguruma's syntax."""
    pattern, preset = options["pattern"], options["preset"]
    if pattern is None:
        return None if preset is None else PRESETS[preset].pattern
    if preset is not None or not pattern:
        raise OptionError("give either a pattern or a preset; a pattern must not be empty")
    return to_oniguruma(pattern)


def _with_ids(tokens: Sequence[str] | Mapping[str, int | None] | None) -> dict[str, int | None] | None:
    """The special tokens with their ids, where those were given."""
    checked(SourceOptions, {"special_tokens": list(tokens) if isinstance(tokens, Mapping) else tokens})
    if isinstance(tokens, Mapping):
        return {token: plain(number) for token, number in tokens.items()}
    return None if tokens is None else dict.fromkeys(tokens)
