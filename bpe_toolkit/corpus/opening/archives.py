"""Decompression that refuses a damaged or truncated archive, wherever the damage is."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bpe_toolkit.errors import CorpusError

SUFFIXES = {"gz": "gz", "bgz": "gz", "bz2": "bz2", "xz": "xz", "zst": "zst", "zstd": "zst"}

_MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)|(?P<zst>\x28\xb5\x2f\xfd|P\*M\x18)"
)
_BUFFER_SIZE = 1 << 20
_BGZIP_BLOCK = re.compile(rb"\x1f\x8b\x08\x04.{6}\x06\0BC\x02\0(..)", re.DOTALL)  # then its size, less one
_LARGEST_BGZIP_BLOCK = 1 << 16


def compression_of(head: bytes) -> str | None:
    """The compression that a file's first bytes show, if any."""
    return match.lastgroup if (match := _MAGIC.match(head)) else None


def decompressed(buffers: Iterator[bytes], compression: str, name: str) -> Iterator[bytes]:
    """The content of an archive that arrives as buffers, in buffers of up to a megabyte."""
    try:
        yield from _gunzipped(buffers) if compression == "gz" else _streams(buffers, _decompressor(compression))
    except (CorpusError, MemoryError):
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise CorpusError(f"{name}: truncated or damaged {compression} archive ({error}); fetch it again") from error


def _decompressor(compression: str) -> Callable[[], Any]:
    if compression == "bz2":
        import bz2

        return bz2.BZ2Decompressor
    if compression == "xz":
        import lzma

        return lzma.LZMADecompressor
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    window = zstd.DecompressionParameter.window_log_max  # large dumps are made with `zstd --long=31`
    return partial(zstd.ZstdDecompressor, options={window: window.bounds()[1]})


def _streams(buffers: Iterator[bytes], new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Each stream of the file in turn. `lzma.open` and `bz2.open` take a damaged or padded one for the file's end."""
    decompressor = new_decompressor()
    for data in buffers:
        while data or not (decompressor.eof or decompressor.needs_input):
            if decompressor.eof:
                if not (data := data.lstrip(b"\0")):
                    break
                decompressor = new_decompressor()
            yield decompressor.decompress(data, _BUFFER_SIZE)
            data = decompressor.unused_data if decompressor.eof else b""
    if not decompressor.eof:
        raise EOFError("it ends inside a stream")


def _gunzipped(buffers: Iterator[bytes]) -> Iterator[bytes]:
    from xopen import xopen

    raw = _BuffersAsFile(buffers)
    with xopen(io.BufferedReader(raw), "rb", threads=0, format="gz") as file:
        yield from iter(partial(file.read, _BUFFER_SIZE), b"")
    if not raw.tail:
        raise EOFError("it is empty")
    # Each block of bgzip is a whole gzip file, so only the empty one that must come last shows that none is missing.
    sizes = ((block.start(), int.from_bytes(block[1], "little") + 1) for block in _BGZIP_BLOCK.finditer(raw.tail))
    if any(start + size == len(raw.tail) for start, size in sizes) and any(raw.tail[-4:]):
        raise EOFError("bgzip's end marker is missing")


class _BuffersAsFile(io.RawIOBase):
    """A file that reads from an iterator of buffers. `tail` has the last bytes that it took from those."""

    def __init__(self, buffers: Iterator[bytes]) -> None:
        self._buffers, self._current, self.tail = filter(None, buffers), io.BytesIO(), b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._current.readinto(buffer):
            return size
        data = next(self._buffers, b"")
        self._current, self.tail = io.BytesIO(data), (self.tail + data[-_LARGEST_BGZIP_BLOCK:])[-_LARGEST_BGZIP_BLOCK:]
        return self._current.readinto(buffer)
