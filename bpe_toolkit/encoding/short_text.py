"""One short text in a few microseconds: the usual two kernels, on buffers and arguments that are prepared once."""

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING
from bpe_toolkit._runtime.kernels import bound
from bpe_toolkit.encoding.bpe.word_encoder import WordEncoder
from bpe_toolkit.encoding.bpe.word_runs import encode_run
from bpe_toolkit.text.pattern.scan import Tables, new_scratch, scan

MAX_SIZE = 1 << 16


class ShortTextEncoder:
    """For text that only one pattern splits, and for one thread at a time."""

    def __init__(self, tables: Tables, words: WordEncoder) -> None:
        self._words, self._space = words, words.new_workspace()
        data, extent, scratch = np.zeros(MAX_SIZE + PADDING, np.uint8), np.zeros(2, np.uint32), new_scratch(MAX_SIZE)
        # Room for the most words there can be, a byte each. The split then leaves its own bounds there.
        bounds = scratch.starts[: MAX_SIZE + 1]
        bounds[0], bounds[-1] = 0, MAX_SIZE
        self._run = words.new_run(data, bounds[:-1], bounds[1:])
        # Python reads and writes a memoryview faster than an array.
        self._views = data.data, extent.data, bounds.data, self._run.ids.data

        fixed = tables, scratch, data, extent[:1], extent[1:], 0
        self._scan = bound(scan, *fixed)
        self._bind()

    def encode(self, text: bytes) -> list[int]:
        """The text has from 1 to MAX_SIZE bytes."""
        data, extent, bounds, ids = self._views
        extent[1] = size = len(text)
        data[:size] = text
        count, _ = self._scan(size + 1, 0, 0, False)
        bounds[count], word = size, 0
        while True:
            word, end = self._encode_run(word, count)
            if end >= 0:
                return ids[:end].tolist()
            self._words.recover(self._space, end)
            self._bind()

    def _bind(self) -> None:
        fixed = self._words.lexicon, self._space.cache, self._space.scratch, self._run, 0
        self._encode_run = bound(encode_run, *fixed)
