import bz2
import gzip
import io
import lzma
import os
import random
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from bpe_toolkit.corpus import cuts
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.corpus.parsing.places import FileRange
from bpe_toolkit.corpus.reading.sequence_kinds import sequence_kind
from bpe_toolkit.errors import CorpusError, OptionError
from bpe_toolkit.notices import Notices
from tests.corpus.reading import BLOCK_SIZES, before_a_space, blocks, joined, nowhere, read, write
from tests.oracles import CORPORA

TEXT = "Zoë's café\r\n\n第二行 \0 🙂\rno line end".encode()
LARGE = (CORPORA / "multilingual.txt").read_bytes() * 8


def before_a_line_end(window):
    return window.find(b"\n", 1, -1) if b"\n" in window[1:-1] else None


def zstd(data):
    file = io.BytesIO()
    with xopen(file, "wb", format="zst", threads=0) as compressing:
        compressing.write(data)
    return file.getvalue()


COMPRESSIONS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}


@given(st.lists(st.text("ab \n\r\x85\u2028é🙂"), max_size=4), st.sampled_from(BLOCK_SIZES), st.booleans())
def test_files_and_lines_keep_their_bytes_at_any_block_size(tmp_path_factory, texts, block_size, compressed):
    folder, contents = tmp_path_factory.mktemp("texts"), [text.encode() for text in texts]
    paths = [write(folder / str(i), gzip.compress(data) if compressed else data) for i, data in enumerate(contents)]
    assert read(paths, block_size) == contents
    assert read(paths, block_size, documents="line") == [line for data in contents for line in io.BytesIO(data)]


@pytest.mark.parametrize("name", ["plain.txt", "packed.gz"])
def test_a_large_file_is_cut_only_where_allowed_into_blocks_of_about_the_size_asked(tmp_path, name):
    corpus = Corpus([write(tmp_path / name, gzip.compress(LARGE, 1) if name == "packed.gz" else LARGE)])
    parts = blocks(corpus, 100_000, before_a_space)
    assert joined(parts) == [LARGE]
    assert all(100_000 <= block.size < 110_000 for block in parts[:-1])
    assert all(block.data[0] == ord(" ") for block in parts[1:])
    assert [block.size for block in blocks(corpus, 100_000, nowhere)] == [len(LARGE)]


def test_a_plain_file_is_left_for_the_workers_to_read(tmp_path, monkeypatch):
    write(tmp_path / "a.txt", LARGE)
    monkeypatch.chdir(tmp_path)
    corpus = Corpus(["a.txt"])
    chunks = list(corpus.chunks(before_a_space, 100_000, Notices()))
    monkeypatch.chdir("/")
    assert all(isinstance(chunk.content, FileRange) for chunk in chunks)
    assert sum(chunk.read().consumed for chunk in chunks) == corpus.size == len(LARGE)
    write(tmp_path / "a.txt", "less")
    with pytest.raises(CorpusError, match=r"a\.txt: it changed"):
        chunks[-1].read()


def test_the_search_for_a_cut_sees_whole_characters_and_each_byte_about_once(tmp_path):
    seen = []
    read([write(tmp_path / "a.txt", "🙂é" * 500_000)], 1001, lambda window: seen.append(len(window.decode().encode())))
    assert 2_990_000 < sum(seen) < 3_500_000


def test_a_stretch_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cuts, "MAX_BLOCK", 100_000)
    with pytest.raises(CorpusError, match=r"a\.txt, byte 0: .* no place to cut"):
        read([write(tmp_path / "a.txt", LARGE)], 1000, nowhere)


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
def test_a_byte_order_mark_is_dropped_and_noted(tmp_path, block_size):
    paths = [write(tmp_path / "a", TEXT), write(tmp_path / "b", b"\xef\xbb\xbf" + TEXT)]
    parts = blocks(Corpus(paths), block_size)
    assert joined(parts) == [TEXT, TEXT]
    assert sum(len(block.boms) for block in parts) == 1


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1", "gb18030"])
def test_other_encodings_are_refused_until_named(tmp_path, encoding):
    path = write(tmp_path / "a.txt", "The café\r\n".encode(encoding))
    with pytest.raises(CorpusError, match=rf"a\.txt, byte offset {0 if 'utf' in encoding else 7}: .*--encoding"):
        read([path])
    assert read([path], encoding=encoding) == ["The café\r\n".encode()]


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)])
@pytest.mark.parametrize("encoding", [None, "utf-8", "gb18030"])
def test_a_bad_byte_far_into_a_file_is_found(tmp_path, pack, encoding):
    good = ("\ufeff" + "é line\n" * 200_000).encode(encoding or "utf-8")
    paths = [write(tmp_path / "fine", "fine"), write(tmp_path / "a.txt", pack(good + b"\xff more text"))]
    with pytest.raises(CorpusError, match=rf"a\.txt, byte offset {len(good)}: not"):
        read(paths, 50_000, encoding=encoding)


def test_a_character_cannot_begin_in_one_file_and_end_in_the_next(tmp_path):
    with pytest.raises(CorpusError, match=r"first, byte offset 3"):
        read([write(tmp_path / "first", b"caf\xc3"), write(tmp_path / "second", b"\xa9 au lait")])


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_compression_is_known_by_name_or_content(tmp_path, monkeypatch, suffix):
    packed = COMPRESSIONS[suffix](TEXT[:9]) + COMPRESSIONS[suffix](TEXT[9:])
    for name in (f"a.txt.{suffix}", f"my файл.TXT.{suffix.upper()}", "no suffix"):
        assert read([write(tmp_path / name, packed)]) == [TEXT]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert read(["-"]) == [TEXT]


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_a_truncated_archive_is_an_error_even_in_a_folder(tmp_path, suffix):
    packed = COMPRESSIONS[suffix](random.Random(0).randbytes(3000).hex().encode())
    for size in (0, 1, 5, 12, len(packed) // 2, len(packed) - 1):
        path = write(tmp_path / f"a.{suffix}", packed[:size])
        for given_as in (path, tmp_path):
            with pytest.raises(CorpusError, match=rf"a\.{suffix}: truncated or damaged"):
                read([given_as])


def test_a_pipe_can_be_looked_into_and_then_spooled_to_be_read_twice(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=(gzip.compress(LARGE, 1),), daemon=True)
    writer.start()
    assert sequence_kind([(Corpus([pipe]).sources[0], Corpus([]).options)]) is None
    assert Corpus([pipe]).size is None
    with Corpus([pipe]).spooled() as corpus:
        assert joined(blocks(corpus)) == joined(blocks(corpus, 50_000)) == [LARGE]
    writer.join()


@pytest.mark.parametrize("name", ["a.txt", "a.gz"])
@pytest.mark.parametrize("documents", ["file", "line"])
@pytest.mark.parametrize("block_size", [30, 1 << 20])
def test_locate_names_the_file_line_and_column(tmp_path, name, documents, block_size):
    text = ("one line\n" * 40 + "café X\n").encode()
    paths = [write(tmp_path / "first", "a\nb"), write(tmp_path / name, gzip.compress(text) if name == "a.gz" else text)]
    block = blocks(Corpus(paths, {"documents": documents}), block_size, before_a_line_end)[-1]
    assert block.locate(block.size - 2) == f"{paths[1]}, line 41, column 6"


def test_wrong_inputs_and_options_are_refused_at_once(tmp_path):
    with pytest.raises(CorpusError, match=r"missing\.txt: no such file"):
        Corpus([tmp_path, tmp_path / "missing.txt"])
    for wrong in ({"format": "xml"}, {"documents": "page"}, {"encoding": "utf-9"}, {"encoding": "zip"}, {"seed": "1"}):
        with pytest.raises(OptionError, match=next(iter(wrong))):
            Corpus([], wrong)


def test_plain_text_loads_no_library_for_other_formats():
    program = f"""
import sys
from bpe_toolkit.corpus.corpus import Corpus
from bpe_toolkit.notices import Notices
corpus = Corpus([{str(CORPORA / "prose.txt")!r}])
assert [chunk.read().size for chunk in corpus.chunks(lambda _: None, 1 << 20, Notices())]
print(sorted({{"xopen", "pathspec", "pyarrow", "bpe_toolkit.corpus.parsing.fields"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
