"""Reading a corpus as a consumer would."""

import pickle
from itertools import pairwise

from bpe_toolkit._runtime.arrays import PADDING
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.notices import Notices

BLOCK_SIZES = [1, 7, 100, 1 << 20]


def anywhere(window):
    return next((i for i in range(1, len(window)) if window[i] & 0xC0 != 0x80), None)


def nowhere(window):
    return None


def before_a_space(window):
    return window.find(b" ", 1) if b" " in window[1:] else None


def blocks(corpus, block_size=1 << 20, find_cut=anywhere, notices=None):
    """Every chunk goes through a pickle, as it would on its way to a worker."""
    return [
        pickle.loads(pickle.dumps(chunk)).read() for chunk in corpus.chunks(find_cut, block_size, notices or Notices())
    ]


def joined(blocks):
    """The documents, put together again where they were cut."""
    documents, unfinished = [], False
    for block in blocks:
        assert block.continues == unfinished
        assert block.data.flags.writeable and len(block.data) >= block.size + PADDING and block.starts[0] == 0
        parts = [block.data[start:end].tobytes() for start, end in pairwise(block.starts)]
        if block.continues:
            documents[-1] += parts.pop(0)
        documents += parts
        unfinished = block.unfinished
    assert not unfinished
    return documents


def read(inputs, block_size=1 << 20, find_cut=anywhere, sequences=False, **options):
    corpus = Corpus(inputs, options)
    return joined(blocks(for_dna(corpus) if sequences else corpus, block_size, find_cut))


def for_dna(corpus):
    return corpus.for_vocabulary("ACGTN-.")


def notes(corpus):
    return whole_pass(corpus)[1]


def whole_pass(corpus, block_size=1 << 20, shard_size=1 << 40):
    """The documents and the notes of a corpus that is read shard by shard."""
    documents, notices = [], Notices()
    for shard in corpus.shards(shard_size):
        parts = blocks(shard, block_size, notices=(skipped := Notices()))
        notices.update(*(block.notices for block in parts), skipped)
        documents += joined(parts)
    return documents, corpus.finish(notices)


def described(corpus, block_size=1 << 20):
    """The name, position, strand, text and kept columns of each document, or of each part where one was cut."""
    parts = []
    for block in blocks(corpus, block_size):
        about = block.metadata
        for i, (start, end) in enumerate(pairwise(block.starts)):
            strand = "-" if block.reverse is not None and block.reverse[i] else "+"
            columns = about.columns.slice(i, 1).to_pylist()[0] if about.columns is not None else None
            parts.append(
                (about.names[i], about.positions[i], strand, block.data[start:end].tobytes().decode(), columns)
            )
    return parts


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
