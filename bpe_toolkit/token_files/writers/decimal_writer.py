"""Writing a corpus's ids as decimals, to an open file."""

from collections.abc import Iterable
from functools import partial
from typing import BinaryIO

from bpe_toolkit._runtime.arrays import Bytes
from bpe_toolkit._runtime.workers import Workers
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.token_files.decimals import NEWLINE, write_decimals
from bpe_toolkit.token_files.write_through import write_through
from bpe_toolkit.token_files.writers.encoded_blocks import BlockEncoder
from bpe_toolkit.token_files.writers.in_order import work_in_order


def print_decimals(file: BinaryIO, corpora: Iterable[Corpus], encoder: BlockEncoder, workers: Workers) -> None:
    """Encode the corpora to an open file, with a space wherever a line goes on from one block to the next."""
    within_line = False

    def write(text: Bytes) -> None:
        nonlocal within_line
        if len(text):
            if within_line and text[0] != NEWLINE:
                write_through(file, b" ")
            write_through(file, text.data)
            within_line = text[-1] != NEWLINE

    for corpus in corpora:
        notices = work_in_order(partial(_as_decimals, encoder), write, corpus, encoder.find_cut, workers, None)
        encoder.finish(corpus, notices)


def _as_decimals(encoder: BlockEncoder, block: Block) -> Bytes:
    encoded = encoder.encode(block)
    return write_decimals(encoded.ids, encoded.starts, encoded.unfinished)
