"""Decoding a stream of documents in batches, which may begin and end within a document."""

from itertools import pairwise

import numpy as np

from bpe_toolkit._runtime.arrays import Bytes, Int64s, Uint32s, offsets
from bpe_toolkit.decoding.decoder import Unknown
from bpe_toolkit.decoding.streams import ByteStream
from bpe_toolkit.encoding.compiled_model import CompiledModel

_FEW = 16  # documents, which are quickest to decode one by one
_UNMEASURED = -1


class DocumentDecoder:
    """Turns batches of ids into bytes, as if each document were decoded alone."""

    def __init__(self, compiled: CompiledModel, skip_special_tokens: bool, unknown: Unknown) -> None:
        self._stream = ByteStream(compiled.decoder, skip_special_tokens, unknown)
        self._tokens_never_vary = compiled.decoder.chain.plain
        self._lengths = np.full(compiled.model.id_limit + 1, _UNMEASURED)  # the last stands for all higher ids

    def decode(self, ids: Uint32s, ends: Int64s) -> tuple[Bytes, Int64s]:
        """The bytes of the ids, and the places among them where documents end, given those among the ids."""
        if self._tokens_never_vary and len(ends) > _FEW:
            return np.frombuffer(self._stream.step(ids), np.uint8), offsets(self._byte_lengths(ids))[ends]
        bounds = [0, *ends.tolist()]
        texts = [self._stream.step(ids[start:end]) + self._stream.flush() for start, end in pairwise(bounds)]
        byte_ends = np.cumsum([len(text) for text in texts], dtype=np.int64)
        return np.frombuffer(b"".join([*texts, self._stream.step(ids[bounds[-1] :])]), np.uint8), byte_ends

    def _byte_lengths(self, ids: Uint32s) -> Int64s:
        """How many bytes each id decodes to. A token is measured when it is first met."""
        ids = np.minimum(ids, len(self._lengths) - 1)
        new = np.unique(ids[self._lengths.take(ids) == _UNMEASURED])
        self._lengths[new] = [len(self._stream.step([id])) for id in new.tolist()]
        return self._lengths.take(ids)
