"""One short text in a few microseconds: the usual two kernels, on buffers and arguments that are prepared once."""

from functools import partial

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING
from bpe_toolkit._runtime.jit import specialized
from bpe_toolkit.encoding.word_cache import SPARE_IDS, encode_run
from bpe_toolkit.encoding.word_encoder import WordEncoder
from bpe_toolkit.text.pattern.scan import Tables, new_scratch, scan

MAX_SIZE = 1 << 16


class ShortTextEncoder:
    """For text that only one pattern splits, and for one thread at a time."""

    def __init__(self, tables: Tables, words: WordEncoder) -> None:
        self._words, self._space = words, words.new_workspace()
        self._data, extent = np.zeros(MAX_SIZE + PADDING, np.uint8), np.zeros(2, np.uint32)
        self._ids = np.empty(MAX_SIZE * words.growth + SPARE_IDS, words.dtype)
        self._first_ids = np.zeros(MAX_SIZE + 1, np.uint32)
        scratch = new_scratch(MAX_SIZE)
        self._bounds, self._ends = scratch.starts, scratch.starts[1:]
        # Python reads and writes a memoryview faster than an array.
        self._views = self._data.data, extent.data, self._bounds.data, self._ids.data

        fixed = tables, scratch, self._data, extent[:1], extent[1:], 0
        self._scan = partial(specialized(scan, *fixed, 0, 0, 0, False), *fixed)
        self._bind()

    def encode(self, text: bytes) -> list[int]:
        """The text has from 1 to MAX_SIZE bytes."""
        data, extent, bounds, ids = self._views
        extent[1] = size = len(text)
        data[:size] = text
        count, _ = self._scan(size + 1, 0, 0, False)
        bounds[count] = size
        starts, word = self._bounds[:count], 0
        while True:
            word, end = self._encode_run(starts, self._ends, self._ids, self._first_ids, word)
            if end >= 0:
                return ids[:end].tolist()
            self._words.recover(self._space, end)
            self._bind()

    def _bind(self) -> None:
        words, space = self._words, self._space
        fixed = words.rules, words.search, space.cache, space.scratch, 0, words.piece_mark, self._data
        run = specialized(encode_run, *fixed, self._bounds, self._ends, self._ids, self._first_ids, 0)
        self._encode_run = partial(run, *fixed)
