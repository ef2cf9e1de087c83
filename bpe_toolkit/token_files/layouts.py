"""The kinds of output by name, and the layouts of a file of ids: NumPy's, a bare array, Megatron's and llm.c's."""

import struct
from collections.abc import Iterator
from typing import Literal

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s
from bpe_toolkit.token_files.token_options import Layout

Kind = Literal["file", "folder", "table", "decimals"]

KINDS: dict[str, Kind] = {".npy": "file", ".bin": "file", ".parquet": "table", ".pq": "table", "": "folder"}
DTYPES = {"uint16": "<u2", "uint32": "<u4", "int32": "<i4", "int64": "<i8"}
MAX_COUNT = (1 << 31) - 1  # of the ids in a document of Megatron's, and in a file of llm.c's

_NPY_MAGIC, _NPY_HEADER_SIZE = b"\x93NUMPY\x01\x00", 128
_LLMC_HEADER_SIZE = 1024
_LLMC_MAGIC_AND_VERSION = {"uint16": (20240520, 1), "uint32": (20240801, 7)}  # those of its GPT-2 and its Llama 3
_MEGATRON_MAGIC, _MEGATRON_VERSION = b"MMIDIDX\0\0", 1
_MEGATRON_CODES = {"uint16": 8, "int32": 4}
_MEGATRON_NARROW = 65_500  # its own tools use 16 bits for fewer ids than this
_BATCH = 1 << 20  # documents


def suffix_of(layout: Layout) -> str:
    return ".npy" if layout == "npy" else ".bin"


def dtype_of(layout: Layout, id_limit: int) -> str:
    """The narrowest type of the layout that holds every id."""
    if layout == "megatron":
        return "uint16" if id_limit < _MEGATRON_NARROW else "int32"
    return "uint16" if id_limit <= 1 << 16 else "uint32"


def header_of(layout: Layout, dtype: str, length: int) -> bytes:
    """What comes before an array of this length. Its size is the same for any length, so it can be written last."""
    if layout == "npy":  # as NumPy writes it, but sure never to change with NumPy's version
        fields = f"{{'descr': '{DTYPES[dtype]}', 'fortran_order': False, 'shape': ({length},), }}"
        start = _NPY_MAGIC + struct.pack("<H", _NPY_HEADER_SIZE - len(_NPY_MAGIC) - 2)
        return (start + fields.encode()).ljust(_NPY_HEADER_SIZE - 1) + b"\n"
    if layout == "llmc":
        return struct.pack("<3i", *_LLMC_MAGIC_AND_VERSION[dtype], length).ljust(_LLMC_HEADER_SIZE, b"\0")
    return b""


def megatron_index(starts: Int64s, dtype: str) -> Iterator[bytes]:
    """The .idx file for documents with these starts, each as one of Megatron's sequences.

    After the header come the lengths of the sequences, their offsets in bytes, and the first one of each document.
    """
    count = len(starts) - 1
    yield _MEGATRON_MAGIC + struct.pack("<QBQQ", _MEGATRON_VERSION, _MEGATRON_CODES[dtype], count, count + 1)
    for first in range(0, count, _BATCH):
        yield np.diff(starts[first : first + _BATCH + 1]).astype("<i4").tobytes()
    for first in range(0, count, _BATCH):
        yield (starts[:-1][first : first + _BATCH] * np.dtype(dtype).itemsize).astype("<i8").tobytes()
    for first in range(0, count + 1, _BATCH):
        yield np.arange(first, min(first + _BATCH, count + 1), dtype="<i8").tobytes()
