"""Decoding a token file, a token folder or decimals: the checks, and the choice between plain text and FASTA."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from bpe_toolkit._runtime.atomic import atomic_files
from bpe_toolkit._runtime.options import PathName, checked
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.opening.sources import Source, open_source
from bpe_toolkit.corpus.read_options import ReadOptions
from bpe_toolkit.corpus.reading.detection import format_by_name
from bpe_toolkit.encoding.compiled_model import CompiledModel
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.notices import notify
from bpe_toolkit.token_files.decimals import checked_lines, read_decimals
from bpe_toolkit.token_files.layouts import KINDS
from bpe_toolkit.token_files.to_text.document_decoder import DocumentDecoder
from bpe_toolkit.token_files.to_text.fasta import restore_fasta
from bpe_toolkit.token_files.to_text.plain_text import restore_lines, restore_text
from bpe_toolkit.token_files.token_file import TokenFile
from bpe_toolkit.token_files.token_folder import MANIFEST, TokenFolder, open_tokens
from bpe_toolkit.token_files.token_options import DecodeFileOptions
from bpe_toolkit.token_files.write_through import write_through


def write_text(compiled: CompiledModel, source: PathName, out: PathName | BinaryIO, options: DecodeFileOptions) -> None:
    """Decode a token file, a token folder or decimals. Stored tokens are checked whole before anything is written."""
    decoder = DocumentDecoder(compiled, options["skip_special_tokens"], options["unknown"])
    path = Path(out) if isinstance(out, str | os.PathLike) else None
    if KINDS.get(Path(source).suffix.lower()) in ("file", "table") or Path(source).is_dir():
        tokens = open_tokens(Path(source))
        _refuse_replacing(path, [tokens.path / MANIFEST, *_files_of(tokens)])
        if tokens.description.tokenizer_sha256 != compiled.fingerprint:
            raise FormatError(f"{source}: was encoded with another tokenizer; decode it with the one that wrote it")
        tokens.verify()
        texts = _restored(tokens, decoder, _writes_fasta(tokens, path, options))
    elif options["format"] == "fasta":
        raise OptionError("decimals keep no headers, so they cannot become FASTA; encode to a .npy, a .bin or a folder")
    else:
        _refuse_replacing(path, [Path(source)])
        texts = _decoded_decimals(source, compiled, decoder, options)

    if isinstance(out, str | os.PathLike):
        _save(texts, out)
    else:
        for text in texts:
            write_through(out, text)


def _save(texts: Iterator[bytes | memoryview], out: PathName) -> None:
    """Compressed, if the name says so."""
    with ExitStack() as stack:
        (file,) = stack.enter_context(atomic_files(out))
        if compression := Source(os.fspath(out), None).suffixes[1]:
            from xopen import xopen

            file = stack.enter_context(xopen(file, "wb", threads=0, format=compression))
        file.writelines(texts)


def _files_of(tokens: TokenFile | TokenFolder) -> Iterator[Path]:
    return (file for shard in tokens.shards for file in shard.description.files(shard.path))


def _refuse_replacing(out: Path | None, sources: list[Path]) -> None:
    if out and os.path.realpath(out) in map(os.path.realpath, sources):
        raise OptionError(f"{out}: the text would replace the ids it is made from; choose another output")


def _writes_fasta(tokens: TokenFile | TokenFolder, out: Path | None, options: DecodeFileOptions) -> bool:
    """As the option says, or else if the name does and the documents were records: a text file comes back as it was."""
    descriptions = [shard.description for shard in tokens.shards]
    is_named_fasta = out is not None and format_by_name(Source(out.name, None), checked(ReadOptions, {})) == "fasta"
    is_fasta = options["format"] == "fasta"
    if options["format"] is None:
        is_fasta = is_named_fasta and any(description.records for description in descriptions)
    if is_fasta and any(description.headers_crc32 is None for description in descriptions):
        notify(f"{tokens.path} keeps no FASTA header for some or all of its documents, which are named by number")
    return is_fasta


def _restored(tokens: TokenFile | TokenFolder, decoder: DocumentDecoder, fasta: bool) -> Iterator[bytes | memoryview]:
    documents = 0
    for shard in tokens.shards:
        if fasta:
            yield from restore_fasta(shard, decoder, documents)
        else:
            yield from (text.data for text in restore_text(shard, decoder))
        documents += len(shard)


def _decoded_decimals(
    source: PathName, compiled: CompiledModel, decoder: DocumentDecoder, options: DecodeFileOptions
) -> Iterator[bytes | memoryview]:
    found, *others = Corpus(source).sources
    if others:
        raise OptionError(f"{source}: names more than one file; decode them one at a time")
    stream = open_source(found, None)
    batches = read_decimals(chain([stream.head], stream.rest), found.name, options["unknown"] == "drop")
    if options["unknown"] == "error":
        batches = checked_lines(batches, compiled.decoder, found.name)
    return (text.data for text in restore_lines(batches, decoder))
