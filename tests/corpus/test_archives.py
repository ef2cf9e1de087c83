import bz2
import gzip
import lzma
import os
import random
import struct
import zlib

import pytest

from bpe_toolkit import CorpusError
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.notices import Notices
from tests.corpus.reading import anywhere, read, write

try:
    from compression import zstd
except ImportError:
    from backports import zstd

COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}
PARTS = [random.Random(seed).randbytes(2000).hex().encode() for seed in range(3)]


def bgzip_block(data):
    deflated = zlib.compress(data, wbits=-15)
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(deflated) + 25)
    return header + deflated + struct.pack("<II", zlib.crc32(data), len(data))


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("place", [0, 30, -2])
def test_damage_to_a_later_stream_is_an_error(tmp_path, bpe, suffix, place):
    first, second, third = (bytearray(COMPRESSORS[suffix](part)) for part in PARTS)
    if suffix == "zst":
        second = bytearray(zstd.compress(PARTS[1], options={zstd.CompressionParameter.checksum_flag: 1}))
    second[place] ^= 0xFF
    path = write(tmp_path / f"a.txt.{suffix}", first + second + third)
    with pytest.raises(CorpusError, match=rf"a\.txt\.{suffix}: truncated or damaged"):
        read([path])
    assert bpe("count", path, "-o", tmp_path / "a.counts").exit_code == 1


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("padding", [4, 3 << 20])
def test_padding_between_and_after_streams(tmp_path, suffix, padding):
    content = b"".join(COMPRESSORS[suffix](part) + bytes(padding) for part in PARTS)
    assert read([write(tmp_path / f"a.{suffix}", content)]) == [b"".join(PARTS)]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_text_after_the_last_stream_is_an_error(tmp_path, suffix):
    with pytest.raises(CorpusError, match="truncated or damaged"):
        read([write(tmp_path / f"a.{suffix}", COMPRESSORS[suffix](PARTS[0]) + b"appended by mistake")])


def test_zstd_with_a_long_window(tmp_path):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    assert read([write(tmp_path / "a.zst", compressor.compress(PARTS[0]) + compressor.flush())]) == PARTS[:1]


def test_bgzip_needs_its_end_marker(tmp_path):
    blocks, marker = b"".join(map(bgzip_block, PARTS)), bgzip_block(b"")
    for ending in marker, marker + gzip.compress(b""):
        assert read([write(tmp_path / "a.gz", blocks + ending)]) == [b"".join(PARTS)]
    for cut in blocks, blocks + marker + blocks:
        with pytest.raises(CorpusError, match=r"a\.gz: .*end marker is missing"):
            read([write(tmp_path / "a.gz", cut)])


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
@pytest.mark.parametrize("renamed", [True, False])
def test_a_file_that_is_replaced_while_it_is_read_is_never_spliced(tmp_path, name, renamed):
    def content(word):
        return gzip.compress(word * 1_000_000, 0) if name.endswith("gz") else word * 1_000_000

    path, new = write(tmp_path / name, content(b"old ")), write(tmp_path / "new", content(b"new "))
    os.utime(path, (1, 1))
    os.utime(new, (1, 1))

    def text():
        for index, chunk in enumerate(Corpus(path).chunks(anywhere, 1 << 20, Notices())):
            block = chunk.read()
            yield block.data[: block.size].tobytes()
            if index == 0 and renamed:
                new.replace(path)
            elif index == 0:
                path.write_bytes(content(b"new "))

    if renamed and name.endswith("gz"):  # it is read through one open file
        assert b"".join(text()) == b"old " * 1_000_000
    else:
        with pytest.raises(CorpusError, match=rf"{name}: it changed while being read"):
            list(text())
