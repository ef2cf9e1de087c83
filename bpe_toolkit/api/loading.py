"""A tokenizer as an argument: itself, or where it is saved."""

import os

from bpe_toolkit.api.options import model_in
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.formats.atomic import PathName

TokenizerLike = Tokenizer | PathName


def as_tokenizer(source: TokenizerLike) -> Tokenizer:
    if isinstance(source, str | os.PathLike):
        return Tokenizer.from_file(source)
    return source if isinstance(source, Tokenizer) else Tokenizer(model_in(source))
