"""Whole corpora to token files, and back."""

import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any, BinaryIO

from bpe_toolkit._runtime.atomic import PathName, atomic_files
from bpe_toolkit._runtime.cluster import connect
from bpe_toolkit._runtime.pool import thread_count
from bpe_toolkit._runtime.progress import progress_bar
from bpe_toolkit.api.loading import TokenizerLike, as_tokenizer
from bpe_toolkit.api.options import check_names, plain
from bpe_toolkit.api.tokenizer import Tokenizer
from bpe_toolkit.corpus.block import block_size_for
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import map_chunks
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.sources import open_source
from bpe_toolkit.corpus.walk import find_sources
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.token_files.decimals import join_decimals
from bpe_toolkit.token_files.encoded_blocks import ChunkEncoder, Piece
from bpe_toolkit.token_files.restoring import restore_decimals, restore_tokens
from bpe_toolkit.token_files.token_file import (
    Description,
    TokenFile,
    companions,
    fingerprint,
    is_token_file,
    load_tokens,
    save_tokens,
)
from bpe_toolkit.training.pipeline import Pipeline

__all__ = ["TokenFile", "decode_file", "encode_files", "encode_texts", "load_tokens"]


@dataclass(frozen=True)
class WriteOptions:
    """Truncation, padding and dropout saved in the tokenizer never apply to a corpus."""

    separator: str | None = None  # a token to put after every document
    add_special_tokens: bool = True  # put the post-processor's tokens around every document
    split_special_tokens: bool = False
    unknown: str = "error"
    threads: int | None = None
    scheduler: str | None = None
    executor: Any = None
    progress: bool = False


def encode_files(
    tokenizer: TokenizerLike, inputs: PathName | Iterable[PathName], out: PathName, **options: Any
) -> TokenFile:
    """Encode files, folders and pipes to `out`, a .npy or .bin, and return it mapped.

    The options are those of `bpe encode` in snake_case; `executor` is any concurrent.futures.Executor or Dask client,
    and `progress=True` shows a bar on a terminal.

    >>> tokens = encode_files(tokenizer, ["shards/"], "train.bin", separator="<|endoftext|>")
    >>> tokens.ids[:1024], tokens[0]  # a training window, and the first document
    """
    writing, reading = encoding_options(options)
    tokenizer = as_tokenizer(tokenizer, companions(out))
    encode_corpus(tokenizer, corpus_for(tokenizer, inputs, reading, out), out, writing)
    return load_tokens(out)


def encode_texts(tokenizer: TokenizerLike, texts: Iterable[str], out: PathName, **options: Any) -> TokenFile:
    """As `encode_files`, with each item as one document. The items need not fit in memory together."""
    writing, reading = encoding_options(options)
    if replace(reading, sample=None, seed=0) != ReadOptions():
        raise OptionError("each item is one document as it stands: of the options for reading, only sample applies")
    corpus = Corpus.of_texts(texts, reading.sample, reading.seed)
    encode_corpus(as_tokenizer(tokenizer, companions(out)), corpus, out, writing)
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


def encoding_options(options: dict[str, Any]) -> tuple[WriteOptions, ReadOptions]:
    writing, reading = ([field.name for field in fields(kind)] for kind in (WriteOptions, ReadOptions))
    check_names(options, writing + reading)
    return (
        WriteOptions(**{name: plain(value) for name, value in options.items() if name in writing}),
        ReadOptions(**{name: plain(value) for name, value in options.items() if name in reading}),
    )


def corpus_for(
    tokenizer: Tokenizer, inputs: PathName | Iterable[PathName], reading: ReadOptions, out: PathName | None
) -> Corpus:
    """The inputs, read as they were for training: under a DNA or protein tokenizer, as sequences."""
    outputs = () if out is None else (out, *companions(out))
    return Corpus(inputs, reading, bool(Pipeline(tokenizer.model).letters), outputs)


def encode_corpus(
    tokenizer: Tokenizer, corpus: Corpus, out: PathName | BinaryIO, options: WriteOptions, verbatim: bool = False
) -> Description:
    """Write a token file to a path, or decimals to a binary file. `verbatim` documents decode with nothing added."""
    template, add = tokenizer.template, options.add_special_tokens
    before, after = [*template.before * add], [*template.after * add, *_separator(tokenizer, options.separator)]
    decimals = not isinstance(out, str | os.PathLike)
    work = ChunkEncoder(tokenizer, options.unknown, options.split_special_tokens, before, after, decimals)
    description = Description(work.encoder.dtype.name, "" if decimals else fingerprint(tokenizer.model), before, after)
    threads = thread_count(options.threads)

    def pieces() -> Generator[Piece, None, None]:
        skipped = Counter[str]()
        with (
            connect(options.scheduler, options.executor) as (executor, workers),
            progress_bar("Encoding", corpus.size, "B", options.progress) as advance,
        ):
            chunks = corpus.chunks(work.encoder.splitter.find_cut, block_size_for(workers or threads))
            encode = replace(work, threads=1 if executor else threads).encode
            for piece in map_chunks(encode, chunks, workers or threads, executor):
                yield piece
                description.add(piece._replace(records=False) if verbatim else piece)
                skipped.update(piece.skipped)
                advance(piece.consumed)
        description.notes = corpus.notes(skipped)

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
    if not isinstance(token, str):
        raise OptionError(f"the separator must be a token's text, not {token!r}; id_to_token gives that of an id")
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
    if is_token_file(source):
        tokens = load_tokens(source)
        if tokens.description.tokenizer_sha256 != fingerprint(tokenizer.model):
            raise FormatError(f"{source}: was encoded with another tokenizer; decode it with the one that wrote it")
        tokens.verify()
        return restore_tokens(tokens, tokenizer.decoder, skip_special_tokens)
    if os.path.isdir(source):  # noqa: PTH112
        raise FormatError(f"{source}: is a folder; give a .npy, a .bin or a file of decimal ids")
    (found,) = find_sources([source], ReadOptions(), Counter())
    stream = open_source(found, None)
    return restore_decimals(chain([stream.head], stream.rest), found.name, tokenizer.decoder, skip_special_tokens)
