"""Each layout, read as its own project's loader reads it."""

import io
import struct

import numpy as np
import pytest

from bpe_toolkit import Tokenizer, encode_texts, load_tokens
from bpe_toolkit.errors import FormatError, OutputError
from bpe_toolkit.model import Model
from bpe_toolkit.token_files import layouts
from bpe_toolkit.token_files.writers import file_writer
from tests.token_files.helpers import decoded, rows

TEXTS = ["ab", "", "bba", "a"]


def tokenizer_up_to(top):
    return Tokenizer(Model({"a": 0, "b": top}, decoder={"type": "Fuse"}))


@pytest.mark.parametrize("length", [0, 7, 10**15])
def test_the_npy_header_is_numpys(length):
    fields = {"descr": "<u2", "fortran_order": False, "shape": (length,)}
    np.lib.format.write_array_header_1_0(expected := io.BytesIO(), fields)
    assert layouts.header_of("npy", "uint16", length) == expected.getvalue()


@pytest.mark.parametrize(("top", "code", "dtype"), [(65_498, 8, "<u2"), (65_499, 4, "<i4")])
def test_megatron(tmp_path, monkeypatch, top, code, dtype):
    monkeypatch.setattr(layouts, "_BATCH", 3)
    tokenizer = tokenizer_up_to(top)
    tokens = encode_texts(tokenizer, TEXTS, tmp_path / "t.bin", layout="megatron")
    index, data = (tmp_path / "t.idx").read_bytes(), (tmp_path / "t.bin").read_bytes()
    assert struct.unpack_from("<9sQBQQ", index) == (b"MMIDIDX\0\0", 1, code, 4, 5)
    lengths, pointers = np.frombuffer(index, "<i4", 4, 34), np.frombuffer(index, "<i8", 4, 50)
    assert np.frombuffer(index, "<i8", offset=82).tolist() == [0, 1, 2, 3, 4]
    sequences = [np.frombuffer(data, dtype, length, at) for length, at in zip(lengths, pointers, strict=True)]
    assert rows(sequences) == rows(tokens) == list(map(tokenizer.encode, TEXTS))
    assert decoded(tokenizer, tokens.path) == b"ab\n\nbba\na\n"

    (tmp_path / "t.idx").write_bytes(index[:-1])
    with pytest.raises(FormatError, match=r"t\.idx: damaged"):
        load_tokens(tokens.path, verify=True)
    encode_texts(tokenizer, TEXTS, tmp_path / "t.bin")
    assert not (tmp_path / "t.idx").exists()


@pytest.mark.parametrize(
    ("top", "magic", "version", "dtype"), [(65_535, 20240520, 1, "<u2"), (65_536, 20240801, 7, "<u4")]
)
def test_llmc(tmp_path, top, magic, version, dtype):
    tokenizer = tokenizer_up_to(top)
    tokens = encode_texts(tokenizer, TEXTS, tmp_path / "out", layout="llmc")
    data = (tmp_path / "out" / "00000.bin").read_bytes()
    assert np.frombuffer(data, "<i4", 256).tolist() == [magic, version, 6] + [0] * 253
    assert np.frombuffer(data, dtype, offset=1024).tolist() == tokens.ids[:].tolist() == [0, top, top, top, 0, 0]
    assert decoded(tokenizer, tokens.path) == b"ab\n\nbba\na\n"


@pytest.mark.parametrize(("layout", "fits"), [("megatron", 3), ("llmc", 6)])
def test_a_count_that_would_overflow_is_an_error(tmp_path, monkeypatch, layout, fits):
    monkeypatch.setattr(file_writer, "MAX_COUNT", fits - 1)
    for name in "t.bin", "folder":
        with pytest.raises(OutputError, match=f"{name}: .* at most {fits - 1} ids"):
            encode_texts(tokenizer_up_to(1), TEXTS, tmp_path / name, layout=layout)
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(file_writer, "MAX_COUNT", fits)
    assert len(encode_texts(tokenizer_up_to(1), TEXTS, tmp_path / "t.bin", layout=layout)) == 4
