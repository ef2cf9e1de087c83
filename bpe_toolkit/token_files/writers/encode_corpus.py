"""Encoding a corpus to any output. Each kind has its own writer, which is imported only if it is needed."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bpe_toolkit._runtime.workers import Workers, open_workers
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.mapping import large_block_size
from bpe_toolkit.encoding.compiled_model import CompiledModel
from bpe_toolkit.token_files.description import Description
from bpe_toolkit.token_files.layouts import dtype_of
from bpe_toolkit.token_files.token_file import TokenFile, open_token_file
from bpe_toolkit.token_files.token_options import DEFAULT_SHARD_SIZE, WriteOptions, shard_bytes
from bpe_toolkit.token_files.writers.encoded_blocks import BlockEncoder
from bpe_toolkit.token_files.writers.file_writer import writing_token_file
from bpe_toolkit.token_files.writers.in_order import work_in_order
from bpe_toolkit.token_files.writers.input_corpora import InputCorpus
from bpe_toolkit.token_files.writers.output_kinds import TokenOutput

if TYPE_CHECKING:
    from bpe_toolkit.token_files.token_folder import TokenFolder
    from bpe_toolkit.token_files.writers.table_writer import TokenTable


def write_tokens(
    compiled: CompiledModel,
    inputs: Sequence[InputCorpus],
    output: TokenOutput,
    options: WriteOptions,
    verbatim: bool = False,
) -> "TokenFile | TokenFolder | TokenTable | None":
    """Encode the inputs, and return what was written, unless that is decimals."""
    encoder, corpora = BlockEncoder.of(compiled, options, verbatim), [corpus for corpus, _ in inputs]
    before, after = list(encoder.before), list(encoder.after)
    with open_workers(options) as workers:
        if workers.executor is None:
            encoder = replace(encoder, threads=workers.threads)
            preparations: list[Callable[[], object]] = [lambda: encoder.expect(corpora)]
            if output.file is None and output.kind != "table":
                preparations.append(lambda: compiled.fingerprint)
            list(workers.map(operator.call, preparations))  # side by side, as each takes ten milliseconds or more
        if output.file is not None:
            from bpe_toolkit.token_files.writers.decimal_writer import print_decimals

            print_decimals(output.file, corpora, encoder, workers)
            return None
        if output.kind == "table":
            from bpe_toolkit.token_files.writers.table_writer import write_table

            return write_table(output.path, corpora, encoder, Description("int32", "", before, after), options, workers)
        dtype = dtype_of(output.layout, compiled.model.id_limit)
        description = Description(dtype, compiled.fingerprint, before, after, output.layout)
        if output.kind == "folder":
            from bpe_toolkit.token_files.writers.folder_writer import write_folder

            size = shard_bytes(options["shard_size"] or DEFAULT_SHARD_SIZE)
            return write_folder(output.path, inputs, encoder, description, size, workers)
        return _write_file(output.path, corpora, encoder, description, workers)


def _write_file(
    path: Path, corpora: Iterable[Corpus], encoder: BlockEncoder, description: Description, workers: Workers
) -> TokenFile:
    with writing_token_file(path, description) as writer:
        for corpus in corpora:
            folder, block_size = path.resolve().parent, large_block_size([corpus], workers)
            notices = work_in_order(encoder.encode, writer.add, corpus, encoder.find_cut, workers, folder, block_size)
            description.notes += encoder.finish(corpus, notices)
    return open_token_file(path)
