"""Whole corpora to token files, and back."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import Any, BinaryIO, Unpack

from bpe_toolkit._runtime.atomic import atomic_files
from bpe_toolkit._runtime.options import PathName, checked
from bpe_toolkit._runtime.workers import open_workers
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import map_blocks
from bpe_toolkit.corpus.sources import open_source
from bpe_toolkit.corpus.table import InputOptions, Inputs, corpus_table, joined
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.notices import Notices
from bpe_toolkit.token_files.decimals import checked_lines, join_decimals, read_decimals
from bpe_toolkit.token_files.document_decoder import DocumentDecoder
from bpe_toolkit.token_files.encoded_blocks import ChunkEncoder, Piece
from bpe_toolkit.token_files.restoring import restore_lines, restore_text
from bpe_toolkit.token_files.token_file import (
    Description,
    TokenFile,
    companions,
    is_token_file,
    load_tokens,
    save_tokens,
)
from bpe_toolkit.token_files.write_options import EncodeFilesOptions, EncodeTextsOptions, WriteOptions

__all__ = ["TokenFile", "decode_file", "encode_files", "encode_texts", "load_tokens"]


def encode_files(
    tokenizer: TokenizerLike, inputs: Inputs, out: PathName, **options: Unpack[EncodeFilesOptions]
) -> TokenFile:
    """Encode files, folders and pipes to `out`, a .npy or .bin, and return it mapped.

    >>> tokens = encode_files(tokenizer, ["shards/"], "train.bin", separator="<|endoftext|>")
    >>> tokens.ids[:1024], tokens[0]  # a training window, and the first document
    """
    options = checked(EncodeFilesOptions, options)
    tokenizer = as_tokenizer(tokenizer, companions(out))
    encode_corpora(tokenizer, corpora_for(tokenizer, inputs, options, out), out, options)
    return load_tokens(out)


def encode_texts(
    tokenizer: TokenizerLike, texts: Iterable[str], out: PathName, **options: Unpack[EncodeTextsOptions]
) -> TokenFile:
    """As `encode_files`, with each item as one document. The items need not fit in memory together."""
    options = checked(EncodeTextsOptions, options)
    encode_corpora(as_tokenizer(tokenizer, companions(out)), [Corpus.of_texts(texts, options)], out, options)
    return load_tokens(out)


def decode_file(
    tokenizer: TokenizerLike, source: PathName, out: PathName | BinaryIO, *, skip_special_tokens: bool = False
) -> None:
    """Write the text of a token file, or of decimal ids ("-" is standard input), to a path or a binary file."""
    if not isinstance(out, str | os.PathLike):
        out.writelines(text.data for text in _decoded(as_tokenizer(tokenizer), source, skip_special_tokens))
    elif os.path.realpath(out) in map(os.path.realpath, (source, *companions(source))):
        raise OptionError(f"{out}: the text would replace the ids it is made from; choose another output")
    else:
        tokenizer = as_tokenizer(tokenizer, [out])
        with atomic_files(out) as (file,):
            decode_file(tokenizer, source, file, skip_special_tokens=skip_special_tokens)


def corpora_for(tokenizer: Tokenizer, inputs: Inputs, options: InputOptions, out: PathName | None) -> list[Corpus]:
    """The inputs, read as they were for training: under a DNA or protein tokenizer, as sequences."""
    outputs = () if out is None else (out, *companions(out))
    entries = joined(corpus_table(inputs, options))
    return [Corpus(entry.paths, entry.reading, outputs).for_vocabulary(tokenizer._model.vocab) for entry in entries]


def encode_corpora(
    tokenizer: Tokenizer, corpora: list[Corpus], out: PathName | BinaryIO, options: WriteOptions, verbatim: bool = False
) -> Description:
    """Write a token file to a path, or decimals to a binary file. `verbatim` documents decode with nothing added."""
    compiled, add = tokenizer._compiled, options["add_special_tokens"]
    before = [*compiled.template.before * add]
    after = [*compiled.template.after * add, *_separator(tokenizer, options["separator"])]
    decimals = not isinstance(out, str | os.PathLike)
    work = ChunkEncoder(compiled, options["unknown"], options["split_special_tokens"], before, after, decimals)
    description = Description(work.encoder.dtype.name, "" if decimals else compiled.fingerprint, before, after)

    def pieces() -> Generator[Piece, None, None]:
        with open_workers(options) as workers:
            encode = replace(work, threads=1 if workers.executor else workers.threads).encode
            for corpus in corpora:
                notices = Notices()
                for piece in map_blocks(encode, corpus, work.encoder.splitter.find_cut, workers, "Encoding", notices):
                    yield piece
                    description.add(piece._replace(records=False) if verbatim else piece)
                description.notes += corpus.finish(notices)

    with closing(pieces()) as encoded:
        if isinstance(out, str | os.PathLike):
            save_tokens(out, encoded, description)
        else:
            out.writelines(join_decimals(piece.data for piece in encoded))
    return description


def _separator(tokenizer: Tokenizer, token: str | None) -> list[int]:
    """By its spelling in the vocabulary or, as for a line end in a byte-level one, by its text."""
    if token is None:
        return []
    ids = (
        [tokenizer.vocab[token]]
        if token in tokenizer.vocab
        else tokenizer.encode(token, add_special_tokens=False, unknown="drop")
    )
    if len(ids) != 1 or (token not in tokenizer.vocab and tokenizer.decode(ids) != token):
        specials = ", ".join(list(tokenizer.special_tokens)[:5]) or "none"
        raise OptionError(f"the separator {token!r} is not one token of this tokenizer; its special tokens: {specials}")
    return ids


def _decoded(tokenizer: Tokenizer, source: PathName, skip_special_tokens: bool) -> Iterator[Any]:
    decoder = DocumentDecoder(tokenizer._compiled, skip_special_tokens)
    if is_token_file(source):
        tokens = load_tokens(source)
        if tokens.description.tokenizer_sha256 != tokenizer._compiled.fingerprint:
            raise FormatError(f"{source}: was encoded with another tokenizer; decode it with the one that wrote it")
        tokens.verify()
        return restore_text(tokens, decoder)
    if os.path.isdir(source):  # noqa: PTH112
        raise FormatError(f"{source}: is a folder; give a .npy, a .bin or a file of decimal ids")
    (found,) = Corpus(source).sources
    stream = open_source(found, None)
    batches = read_decimals(chain([stream.head], stream.rest), found.name)
    return restore_lines(checked_lines(batches, tokenizer._compiled.decoder, found.name), decoder)
