"""The splitter's output and the oracle's, in one plain form."""

import numpy as np

from bpe_toolkit._runtime.arrays import offsets, padded
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.model import BYTE_CHARACTERS, AddedToken, Model
from bpe_toolkit.text.splitter import Splitter


def splitter_of(pipeline, **options):
    added = tuple(AddedToken(**token) for token in pipeline.get("added_tokens", ()))
    return Splitter(Model(**pipeline | {"added_tokens": added}), **options)


def block_of(documents, **edges):
    """The padding is not left as zeros, so that reading it shows."""
    documents = [document.encode() if isinstance(document, str) else document for document in documents]
    data = padded(*documents)
    starts = offsets(np.array(list(map(len, documents)), np.int64))
    data[starts[-1] :] = np.resize(list(b"\x81s> \xcc"), len(data) - starts[-1])
    return Block(data, starts, **edges)


def located(words):
    """For each document, (start, end, word or added id) in order."""
    spans = zip(words.starts.tolist(), words.ends.tolist(), strict=True)
    found = [(start, end, words.data[start:end].tobytes()) for start, end in spans]
    found += zip(words.added_starts.tolist(), words.added_ends.tolist(), words.added_ids.tolist(), strict=True)
    documents = [[] for _ in words.document_starts[1:]]
    for piece in sorted(found, key=lambda piece: piece[0]):
        documents[words.document_starts.searchsorted(piece[0], "right") - 1].append(piece)
    return documents


def pieces(splitter, documents, **edges):
    """For each document, its words as bytes and its added tokens as ids."""
    return [[piece for _, _, piece in found] for found in located(splitter.split(block_of(documents, **edges)))]


def spelt(splitter, word):
    return "".join(BYTE_CHARACTERS[byte] for byte in word) if splitter.raw_bytes else word.decode()


def spans(splitter, documents):
    """For each document, (added id or 0, range of characters) of each piece."""
    block = block_of(documents)
    words = splitter.split(block, origins=True)
    result = []
    for document, base, found in zip(documents, block.starts, located(words), strict=False):
        characters = [index for index, character in enumerate(document) for _ in character.encode()]
        result.append([])
        for start, end, piece in found:
            if words.origin_starts is not None:
                start, end = words.origin_starts[start], words.origin_ends[end - 1]
            span = characters[start - base], characters[end - 1 - base] + 1
            result[-1].append((piece if isinstance(piece, int) else 0, span))
    return result


def oracle_spans(oracle, documents):
    encodings = (oracle.encode(document, add_special_tokens=False) for document in documents)
    return [list(zip(encoding.ids, encoding.offsets, strict=True)) for encoding in encodings]
