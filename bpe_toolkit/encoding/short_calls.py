"""One string, or a small list of them, in one native call, on buffers and tables that are prepared once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bpe_toolkit._runtime.arrays import PADDING, Bytes, Int64s, Unsigned
from bpe_toolkit._runtime.cpython import (
    ObjectLayout,
    PyEval_RestoreThread,
    PyEval_SaveThread,
    PyList_New,
    characters,
    list_items,
    new_reference,
    object_layout,
)
from bpe_toolkit._runtime.intrinsics import array_at, prefetch
from bpe_toolkit._runtime.kernels import PyObject, bound, inline, kernel_with_gil
from bpe_toolkit._runtime.lazy import cached_property
from bpe_toolkit._runtime.strings import UNREADABLE, measure_strings, write_string, write_strings
from bpe_toolkit.encoding.assembly import PROGRESS, IdBuffers, Surround
from bpe_toolkit.encoding.bpe.word_cache import CacheGeneration, is_full
from bpe_toolkit.encoding.documents import EncodedTexts
from bpe_toolkit.encoding.encoder import Encoder
from bpe_toolkit.encoding.single_pass import MAX_ADDED, PassScratch, PassTables, encode_in_one_pass, new_pass_scratch

_MAX_TEXTS = 1 << 12
_MAX_SIZE = 1 << 18  # the most bytes that the strings could take; more is worth starting threads for
_MAX_SURROUND = 1 << 16  # ids around all the documents
_GIL_SIZE = 1 << 10  # for fewer bytes, giving up the GIL and winning it back costs more than it saves
# The flags. The last call needs Python to follow it up if the cache is full, or an id stands for unknown text.
_BUSY, _NEEDS_PYTHON = range(2)

# The ids of a string, given add_special_tokens; or None if it declines.
UsualRow = Callable[[object, object], list[int] | None]


class _Buffers(NamedTuple):
    """The strings as UTF-8, and their ids."""

    layout: ObjectLayout
    data: Bytes
    documents: Int64s
    out: IdBuffers
    flags: Bytes


class _Constants(NamedTuple):
    """The objects that a kernel needs to read an option and to make its result."""

    none: PyObject
    true: PyObject
    false: PyObject
    ints: PyObject  # a list of every id


class _Workspace:
    """The kernels for one string and for a list, bound to their own buffers. One thread at a time may use it."""

    def __init__(self, encoder: Encoder, tables: PassTables, generation: CacheGeneration, *arguments: Any) -> None:
        scratch = new_pass_scratch(encoder.words, generation)
        ids = np.empty(_MAX_SIZE * encoder.words.growth + _MAX_SURROUND, encoder.dtype)
        documents, starts = np.empty((2, _MAX_TEXTS + 1), np.int64)
        self.ids, self.starts = ids, starts
        self.out = IdBuffers(ids, starts, np.empty(MAX_ADDED, np.int64), np.zeros(1, PROGRESS))
        data, flags = np.empty(_MAX_SIZE + PADDING, np.uint8), np.zeros(2, np.uint8)
        buffers = _Buffers(object_layout(), data, documents, self.out, flags)
        self.flags = flags.data  # Python reads a memoryview sooner than an array
        self.encode_texts = bound(_encode_texts, tables, scratch, buffers)
        self._bind_text = lambda: bound(
            _encode_text, tables, scratch, buffers, _Constants(None, True, False, encoder.ints), *arguments
        )

    @cached_property
    def encode_text(self) -> Callable[..., list[int] | None]:
        """Bound on first use, since a batch has no need of the ints."""
        return self._bind_text()


class ShortCalls:
    """Encodes one string, or a few short ones, in one native call. Safe to share among threads.

    A call returns None if it declines, as it does for much text, for anything but strings, and where the kernel does.
    """

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._cache, self._tables = encoder, encoder.words.cache, encoder.pass_tables

    def encode_text(self, text: object, surround: Surround, on_unknown: Callable[[int], None]) -> list[int] | None:
        """The ids of one string."""
        idle = self._cache.current.idle[_Workspace]
        try:
            space = idle.pop()
        except IndexError:
            if self._tables is None:
                return None
            space, idle = self._new_workspace(self._tables)
        ids: list[int] | None = space.encode_text(False, surround, text, True)
        if ids is not None and space.flags[_NEEDS_PYTHON] and (unknown := self._follow_up(space)):
            on_unknown(unknown)
        idle.append(space)
        return ids

    def encode_texts(self, texts: list[Any], surround: Surround) -> EncodedTexts | None:
        """The ids of each string of a list."""
        idle = self._cache.current.idle[_Workspace]
        try:
            space = idle.pop()
        except IndexError:
            if self._tables is None:
                return None
            space, idle = self._new_workspace(self._tables)
        count, documents = space.encode_texts(surround, texts), None
        if count >= 0:
            starts = space.starts[: count + 1].copy()
            unknown = self._follow_up(space) if space.flags[_NEEDS_PYTHON] else 0
            documents = EncodedTexts(space.ids[: starts.item(count)].copy(), starts, None, unknown)
        idle.append(space)
        return documents

    def builtin(self, surround: Surround) -> UsualRow | None:
        """A function of a string, and of whether to surround it, that runs no Python at all.

        It also declines while another thread is in it, if an id is for unknown text, and once its cache is replaced.
        """
        if self._tables is None:
            return None
        return _Workspace(self._encoder, self._tables, self._cache.current, True, surround).encode_text

    def _follow_up(self, space: _Workspace) -> int:
        """Grow the cache if need be, and return the number of unknown tokens."""
        self._cache.make_room()
        return space.out.progress["unknown"].item()

    def _new_workspace(self, tables: PassTables) -> tuple[_Workspace, list[_Workspace]]:
        """One for the current cache, and the list where it belongs when idle."""
        generation = self._cache.current
        return _Workspace(self._encoder, tables, generation), generation.idle[_Workspace]


@kernel_with_gil
@inline  # which saves copying all its arguments once more
def _encode_text(
    tables: PassTables,
    scratch: PassScratch,
    buffers: _Buffers,
    constants: _Constants,
    is_builtin: bool,
    surround: Surround,
    text: PyObject,
    is_surrounded: PyObject,
) -> PyObject:
    """A list of the text's ids, or else None. If `is_builtin`, it also declines whatever needs Python."""
    flags = buffers.flags
    if flags[_BUSY] or 4 * characters(buffers.layout, text)[1] > _MAX_SIZE:
        return new_reference(constants.none)
    if is_surrounded == constants.false:
        surround = Surround(surround.before[:0], surround.after[:0], False, False)
    elif is_surrounded != constants.true:  # any other value needs checking
        return new_reference(constants.none)
    flags[_BUSY] = True  # other threads may run while this one encodes, and even while it makes the list
    buffers.documents[0], buffers.documents[1] = 0, write_string(buffers.layout, text, buffers.data, 0)
    is_done = buffers.documents[1] != UNREADABLE and _encode(tables, scratch, buffers, surround, 1)
    if is_done and not (is_builtin and flags[_NEEDS_PYTHON]):
        result = _as_list(buffers.out.ids[: buffers.out.progress[0].ids], constants.ints)
    else:
        result = new_reference(constants.none)
    flags[_BUSY] = False
    return result


@inline
def _as_list(ids: Unsigned, ints: PyObject) -> PyObject:
    objects = list_items(ints)
    for index in range(len(ids)):  # they arrive while the list is allocated
        prefetch(array_at(objects[ids[index]], 1, np.int64), 0)
    result = PyList_New(len(ids))
    if result:
        items = list_items(result)
        for index in range(len(ids)):
            items[index] = new_reference(objects[ids[index]])
    return result


@kernel_with_gil
def _encode_texts(
    tables: PassTables, scratch: PassScratch, buffers: _Buffers, surround: Surround, texts: PyObject
) -> int:
    count = len(list_items(texts)) if buffers.layout.str_type else 0
    fits = 0 < count <= _MAX_TEXTS and 0 <= measure_strings(buffers.layout, texts, buffers.documents) <= _MAX_SIZE
    if not fits or write_strings(buffers.layout, texts, buffers.data, buffers.documents) == UNREADABLE:
        return -1
    return count if _encode(tables, scratch, buffers, surround, count) else -1


@inline
def _encode(tables: PassTables, scratch: PassScratch, buffers: _Buffers, surround: Surround, count: int) -> bool:
    """Encode the first documents in the buffers, or return False."""
    if count * (len(surround.before) + len(surround.after)) > _MAX_SURROUND:
        return False
    documents, (ids, starts, added, progress) = buffers.documents[: count + 1], buffers.out
    thread = PyEval_SaveThread() if documents[count] > _GIL_SIZE else 0
    out = IdBuffers(ids, starts[: count + 1], added, progress)
    is_done = encode_in_one_pass(tables, scratch, buffers.data, documents, surround, out)
    if thread:
        PyEval_RestoreThread(thread)
    buffers.flags[_NEEDS_PYTHON] = progress[0].unknown > 0 or is_full(scratch.bpe.cache.table)
    return is_done
