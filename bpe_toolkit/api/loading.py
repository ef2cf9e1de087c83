"""A tokenizer as an argument: itself, or where it is saved."""

import os
from collections.abc import Iterable
from pathlib import Path

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.outputs import refuse_replacing
from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.storage import CONFIG, TOKENIZER

TokenizerLike = Tokenizer | PathName


def as_tokenizer(source: TokenizerLike, outputs: Iterable[PathName] = ()) -> Tokenizer:
    """`outputs` are files of another kind that the caller will write, which must not be the tokenizer's."""
    if isinstance(source, str | os.PathLike):
        refuse_replacing(outputs, [source, Path(source, TOKENIZER), Path(source, CONFIG)])
        return Tokenizer.from_file(source)
    if not isinstance(source, Tokenizer):
        kind = f"{type(source).__module__}.{type(source).__name__}".removeprefix("builtins.")
        raise OptionError(f"expected a bpe_toolkit.Tokenizer or the path of a saved tokenizer, not {kind}")
    return source
