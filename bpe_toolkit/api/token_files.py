"""Whole corpora to token files, folders and tables, and back."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias, Unpack

from bpe_toolkit._runtime.options import PathName, checked
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.table import Inputs, corpus_table
from bpe_toolkit.corpus.urls import refuse_url
from bpe_toolkit.token_files.token_file import TokenFile
from bpe_toolkit.token_files.token_options import DecodeFileOptions, EncodeFilesOptions, EncodeTextsOptions
from bpe_toolkit.token_files.writers.encode_corpus import write_tokens
from bpe_toolkit.token_files.writers.input_corpora import InputCorpus, input_corpora
from bpe_toolkit.token_files.writers.output_kinds import TokenOutput

__all__ = ["TokenFile", "decode_file", "encode_files", "encode_texts", "load_tokens"]

# A TokenFile, TokenFolder or TokenTable, as the path says. A plain union would make every caller check which.
Tokens: TypeAlias = TokenFile | Any


def encode_files(
    tokenizer: TokenizerLike, inputs: Inputs | None, out: PathName | BinaryIO, **options: Unpack[EncodeFilesOptions]
) -> Tokens:
    """Encode files, folders, URLs and pipes. `out` says to what, and what is returned.

    A .npy or .bin gives a TokenFile; a name with no suffix, or that ends in /, a TokenFolder; a .parquet, a TokenTable.
    A binary file gets decimals, a line per document, and gives None.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tokens = encode_files("tests/fixtures/dna.json", "tests/fixtures/stored-v1/dna.fa", folder, unknown="drop")
    ...     len(tokens.shards), tokens[0].dtype
    (1, dtype('uint16'))
    """
    options = checked(EncodeFilesOptions, options)
    output = TokenOutput(out, options)
    compiled = as_tokenizer(tokenizer, output.files)._compiled
    entries = corpus_table(inputs, options, ["held_out"] if output.kind == "folder" else [])
    return write_tokens(compiled, input_corpora(entries, compiled.model, output, options["held_out"]), output, options)


def encode_texts(
    tokenizer: TokenizerLike, texts: Iterable[str], out: PathName | BinaryIO, **options: Unpack[EncodeTextsOptions]
) -> Tokens:
    """As `encode_files`, with each item as one document. The items need not fit in memory together."""
    options = checked(EncodeTextsOptions, options)
    output = TokenOutput(out, options)
    compiled = as_tokenizer(tokenizer, output.files)._compiled
    source = InputCorpus(Corpus.of_texts(texts, options), options["held_out"] or 0)
    return write_tokens(compiled, [source], output, options, options["verbatim"])


def load_tokens(path: PathName, verify: bool = False) -> Tokens:
    """Map a token file, or a folder of them. Sizes are always checked; `verify` reads and checks every byte."""
    from bpe_toolkit.token_files.token_folder import open_tokens

    refuse_url(path, "a token file or folder")
    tokens = open_tokens(Path(path))
    if verify:
        tokens.verify()
        if (held_out := tokens.held_out) is not None:
            held_out.verify()
    return tokens


def decode_file(
    tokenizer: TokenizerLike, source: PathName, out: PathName | BinaryIO, **options: Unpack[DecodeFileOptions]
) -> None:
    """Write the text of a token file or folder, or of decimal ids ("-" is standard input), to a path or a file."""
    from bpe_toolkit.token_files.to_text.decode_tokens import write_text

    options = checked(DecodeFileOptions, options)
    refuse_url(source, "a token file or folder")
    outputs = [out] if isinstance(out, str | os.PathLike) else []
    write_text(as_tokenizer(tokenizer, outputs)._compiled, source, out, options)
