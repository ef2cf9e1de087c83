"""A tokenizer as an argument: itself, another library's, or where it is saved."""

import os
from collections.abc import Iterable
from pathlib import Path

from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.outputs import refuse_replacing
from bpe_toolkit.formats.folders import CONFIG, TOKENIZER
from bpe_toolkit.formats.protocols import ForeignTokenizer

TokenizerLike = Tokenizer | ForeignTokenizer | PathName


def as_tokenizer(source: TokenizerLike, outputs: Iterable[PathName] = ()) -> Tokenizer:
    """The Tokenizer that an argument stands for. `outputs` will be written, and must not be its files."""
    if isinstance(source, str | os.PathLike):
        refuse_replacing(outputs, [source, Path(source, TOKENIZER), Path(source, CONFIG)])
        return Tokenizer.from_file(source)
    return Tokenizer.from_object(source)
