import gzip
import io
import json
import pickle
import zlib
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from bpe_toolkit import Tokenizer, decode_file, encode_files, encode_texts, load_tokens, train, train_from_iterator
from bpe_toolkit.errors import CorpusError, EncodingError, FormatError, OptionError
from bpe_toolkit.model import Model
from tests.corpus.reading import write
from tests.oracles import CORPORA, FIXTURES
from tests.token_files.helpers import (
    DOCUMENTS,
    PROSE,
    contents,
    decoded,
    dna_tokenizer,
    json_lines,
    pair,
    rows,
    small_tokenizer,
    use_small_steps,
)

TEXTS = st.lists(st.text("ab é🙂\r\n", max_size=60), max_size=25)


@pytest.fixture
def small():
    return small_tokenizer()


@pytest.mark.parametrize("name", ["openai-community/gpt2", "FacebookAI/roberta-base"])
def test_ids_are_hugging_faces_though_documents_are_cut(tmp_path, monkeypatch, name):
    use_small_steps(monkeypatch, 5000)
    ours, theirs = pair(name)
    paths = [write(tmp_path / f"{i}.txt", text) for i, text in enumerate([PROSE[:30_000], "", "a <|endoftext|></s>"])]
    expected = [[*theirs.encode(path.read_bytes().decode()).ids, theirs.token_to_id("Ċ")] for path in paths]
    tokens = encode_files(ours, paths, tmp_path / "t.npy", separator="\n", threads=2)
    assert [document.tolist() for document in tokens] == expected
    assert decoded(ours, tokens.path) == b"".join(path.read_bytes() for path in paths)


def test_the_files_are_plain_arrays_and_json(tmp_path, small):
    texts = ["one", "", "and two"]
    batch = small.encode_batch(texts)
    for name in ("t.npy", "t.bin"):
        encode_texts(small, iter(texts), tmp_path / name)
        assert np.load(tmp_path / f"{name}.starts").tolist() == batch.starts.tolist()
    assert np.load(tmp_path / "t.npy", mmap_mode="r").tolist() == batch.ids.tolist()
    assert (tmp_path / "t.bin").read_bytes() == batch.ids.astype("<u2").tobytes()
    small.save(tmp_path / "tokenizer.json")
    description = json.loads((tmp_path / "t.bin.json").read_text())
    assert description["tokenizer_sha256"] == sha256((tmp_path / "tokenizer.json").read_bytes()).hexdigest()
    assert description["tokens_crc32"] == zlib.crc32((tmp_path / "t.bin").read_bytes())
    tokens = pickle.loads(pickle.dumps(load_tokens(tmp_path / "t.bin", verify=True)))
    assert isinstance(tokens.ids, np.memmap) and tokens[-1].tolist() == small.encode("and two")
    assert decoded(Tokenizer.from_file(tmp_path / "tokenizer.json"), tokens.path) == b"one\n\nand two\n"


def test_version_1_stays_readable():
    tokenizer = Tokenizer.from_file(FIXTURES / "dna.json")
    assert decoded(tokenizer, FIXTURES / "tokens-v1" / "tokens.npy") == "\ufeffACGTAC".encode() + b"GGT\nA\n"


@settings(max_examples=60)
@given(TEXTS, TEXTS, st.sampled_from([3, 20, 1 << 20]), st.sampled_from(["file", "line"]), st.booleans(), st.booleans())
def test_text_files_come_back_as_they_were_and_records_one_per_line(
    tmp_path_factory, monkeypatch, small, files, records, size, documents, template, separator
):
    use_small_steps(monkeypatch, size)
    folder = tmp_path_factory.mktemp("mixed")
    files = ["\ufeff" * (len(text) % 2) + text for text in files]
    paths = [write(folder / f"{i}.txt", text) for i, text in enumerate(files)]
    paths.insert(1, write(folder / "r.jsonl", "\n".join(json.dumps({"text": text}) for text in records)))
    options = {"documents": documents, "add_special_tokens": template, "separator": "<end>" if separator else None}
    tokens = encode_files(small, paths, folder / "t.bin", **options)
    lines = [text + "\n" for text in records]
    assert decoded(small, tokens.path).decode() == "".join([*files[:1], *lines, *files[1:]])

    encode_files(small, paths, decimals := io.BytesIO(), **options)
    assert decimals.getvalue().decode() == "".join(" ".join(map(str, row)) + "\n" for row in tokens)


@pytest.mark.parametrize("size", [7, 1 << 20])
def test_each_document_is_decoded_on_its_own_terms(tmp_path, monkeypatch, size):
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE())
    theirs.pre_tokenizer, theirs.decoder = tokenizers.pre_tokenizers.Metaspace(), tokenizers.decoders.Metaspace()
    texts = [" ".join(line.split()) for line in PROSE[:3000].splitlines()]
    theirs.train_from_iterator(texts, tokenizers.trainers.BpeTrainer(vocab_size=150, show_progress=False))
    ours = Tokenizer.from_file(write(tmp_path / "tokenizer.json", theirs.to_str()))
    use_small_steps(monkeypatch, size)
    tokens = encode_texts(ours, texts, tmp_path / "t.npy")
    assert decoded(ours, tokens.path).decode() == "".join(text + "\n" for text in texts)


def test_special_tokens_in_the_text_are_kept_unless_skipped(tmp_path, small):
    path = encode_texts(small, ["a<end>b"] * 20, tmp_path / "t.npy").path
    assert decoded(small, path) == b"a<end>b\n" * 20
    assert decoded(small, path, skip_special_tokens=True) == b"ab\n" * 20
    plain = encode_texts(small, ["a<end>b"], path, split_special_tokens=True)
    assert small.token_to_id("<end>") not in plain.ids


@pytest.mark.parametrize(("top", "dtype"), [(65_535, np.uint16), (65_536, np.uint32)])
def test_the_narrowest_type_that_holds_every_id(tmp_path, top, dtype):
    tokenizer = Tokenizer(Model({"a": 0, "b": top}, decoder={"type": "Fuse"}))
    tokens = encode_texts(tokenizer, ["ab"], tmp_path / "t.bin")
    assert tokens.ids.dtype == dtype and tokens.ids.tolist() == [0, top]
    assert decoded(tokenizer, tokens.path) == b"ab\n"


def test_dna_is_read_as_it_was_for_training(tmp_path):
    tokenizer = train([CORPORA / "dna.fa"], 60)
    paths = [write(tmp_path / "a.txt", ">r1 cat\nacG\nTNNac\n>r2\ngt\n"), write(tmp_path / "b.txt", "AC\r\nG?\r\n")]
    tokens = encode_files(tokenizer, paths, tmp_path / "t.npy")
    assert decoded(tokenizer, tokens.path) == b"ACGTNNAC\nGT\nAC\nG[UNK]\n" and tokens.description.unknown == 1


def test_what_was_skipped_is_recorded_whatever_its_name(tmp_path, small):
    write(tmp_path / "in" / "caf\udce9", b"\0")
    (note,) = encode_files(small, tmp_path / "in", tmp_path / "t.npy").description.notes
    assert note.startswith("Skipped binary files") and note.endswith(r"caf\udce9)")


def test_no_documents(tmp_path, small):
    for name in ("t.npy", "t.bin"):
        tokens = encode_texts(small, [], tmp_path / name)
        assert len(tokens) == len(tokens.ids) == 0 and decoded(small, tokens.path) == b""


def test_a_failure_leaves_the_old_files_and_nothing_else(tmp_path, monkeypatch):
    use_small_steps(monkeypatch, 100)
    tokenizer, out = Tokenizer.from_file(FIXTURES / "dna.json"), tmp_path / "out" / "t.npy"
    encode_texts(tokenizer, ["ACGT"], out)
    before = {path: path.read_bytes() for path in out.parent.iterdir()}
    fasta = ">r\nACGT\n" * 100 + ">bad\nACGTNNAAAA\n"
    with pytest.raises(EncodingError, match=r"a\.fa, line 202, column 5: .*'N'"):
        encode_files(tokenizer, write(tmp_path / "a.fa", fasta), out)
    with pytest.raises(CorpusError, match="truncated"):
        encode_files(tokenizer, write(tmp_path / "a.fa.gz", gzip.compress(fasta.encode())[:-3]), out)
    with pytest.raises(OptionError, match="would replace the ids"):
        decode_file(tokenizer, out, out)
    assert {path: path.read_bytes() for path in out.parent.iterdir()} == before
    assert encode_files(tokenizer, tmp_path / "a.fa", out, unknown="drop")[-1].tolist() == [59, 62, 61, 52]


def test_wrong_options(tmp_path, small):
    for options, message in [
        ({"separator": "<eos>"}, r"'<eos>' is not one token.*\[CLS\]"),
        ({"seperator": "<end>"}, "no option 'seperator'"),
        ({"field": "body"}, "no option 'field'"),
        ({"unknown": "skip"}, "unknown must be"),
        ({"layout": "megatron"}, r"needs a name that ends in \.bin"),
        ({"held_out": 0.1}, "held_out applies only to a folder"),
        ({"shard_size": "10%"}, "shard_size must be a size"),
        ({"window": 8}, r"window applies only to .*\.parquet"),
    ]:
        with pytest.raises(OptionError, match=message):
            encode_texts(small, ["a"], tmp_path / "t.npy", **options)
    with pytest.raises(OptionError, match=r"must end in \.npy or \.bin"):
        encode_texts(small, ["a"], tmp_path / "t.txt")
    assert not list(tmp_path.iterdir())


def test_the_wrong_tokenizer_is_refused(tmp_path, small):
    path = encode_texts(small, ["a"], tmp_path / "t.npy").path
    with pytest.raises(FormatError, match=r"t\.npy: was encoded with another tokenizer"):
        decoded(train_from_iterator([PROSE[:9000]], 300), path)


@pytest.mark.parametrize("name", ["t.npy", "t.bin", "t.npy.starts", "t.npy.json"])
@pytest.mark.filterwarnings("ignore")  # NumPy's, on damaged headers
def test_any_damage_is_named_or_harmless(tmp_path, small, name):
    path, part = encode_texts(small, ["some text", "more"], tmp_path / name[:5]).path, tmp_path / name
    content = part.read_bytes()
    flipped = [content[:i] + bytes([content[i] ^ 1]) + content[i + 1 :] for i in range(len(content))]
    for damaged in (*flipped, b"", content[:-2], content + b"\0\0"):
        part.write_bytes(damaged)
        try:
            assert decoded(small, path) == b"some text\nmore\n" and name != "t.bin"
        except FormatError as error:
            assert str(error).startswith(f"{part}: ") and "\n" not in str(error)
    part.unlink()
    with pytest.raises(FormatError, match=f"{name}: no such file"):
        load_tokens(path)


def test_a_later_version_is_refused(tmp_path, small):
    encode_texts(small, ["a"], tmp_path / "t.npy")
    write(tmp_path / "t.npy.json", json.dumps({"format": "bpe_toolkit tokens", "version": 3}))
    with pytest.raises(FormatError, match=r"version 3.*upgrade"):
        load_tokens(tmp_path / "t.npy")


def test_every_form_of_the_same_documents_gives_the_same_tokenizer_and_tokens(tmp_path):
    text = (CORPORA / "multilingual.txt").read_bytes().decode()
    documents = [text[start : start + 3000] for start in range(0, 150_000, 3000)]
    for number, document in enumerate(documents):
        write(tmp_path / "plain" / f"{number:02}.txt", document)
        write(tmp_path / "packed" / f"{number:02}.txt.gz", gzip.compress(("\ufeff" + document).encode()))
    lines = write(tmp_path / "a.jsonl", "".join(json.dumps({"text": document}) + "\n" for document in documents))
    write(tmp_path / "a.jsonl.gz", gzip.compress(lines.read_bytes()))
    pq.write_table(pa.table({"text": documents}), tmp_path / "a.parquet", row_group_size=7)
    expected = train_from_iterator(documents, 600)
    expected.save(tmp_path / "expected.json")
    for name in ("plain", "packed", "a.jsonl", "a.jsonl.gz", "a.parquet"):
        train([tmp_path / name], 600).save(tmp_path / "out.json")
        assert (tmp_path / "out.json").read_bytes() == (tmp_path / "expected.json").read_bytes()
        tokens = encode_files(expected, tmp_path / name, tmp_path / "t.bin")
        assert [row.tolist() for row in tokens] == expected.encode_batch(documents).tolist()


@pytest.mark.parametrize("end", ["", " ", "\n"])
def test_a_sample_learns_from_every_file_in_either_order(tmp_path, end):
    paths = [write(tmp_path / name, (name + end) * 1000) for name in ("ab", "cd")]
    for seed in range(5):
        forward, backward = (train(order, 265, sample="10%", seed=seed) for order in (paths, paths[::-1]))
        assert {("a", "b"), ("c", "d")} <= set(forward.merges) and forward.merges == backward.merges


def test_a_tokenizer_may_be_a_path_and_a_number_numpys(tmp_path, small):
    small.save(saved := tmp_path / "small.json")
    text, out = write(tmp_path / "a.txt", "some text"), tmp_path / "out.npy"
    assert encode_files(saved, text, out, seed=np.int64(1))[0].tolist() == small.encode("some text")
    assert encode_texts(saved, ["other"], out)[0].tolist() == small.encode("other")
    assert decoded(saved, out) == b"other\n"
    with pytest.raises(OptionError, match="separator must be a string, not 0"):
        encode_files(saved, text, out, separator=0)


def test_slices(tmp_path, small):
    tokens = encode_texts(small, texts := ["a", "b c", "", "d"], tmp_path / "t.npy")
    for index in slice(1, 3), slice(None, None, -2), slice(9, None):
        assert rows(tokens[index]) == list(map(small.encode, texts[index]))
    with pytest.raises(IndexError):
        tokens[4]


@pytest.mark.parametrize("size", [4, 1 << 20])
def test_in_a_record_the_separator_stays_text(tmp_path, monkeypatch, caplog, size):
    use_small_steps(monkeypatch, size)
    ours, theirs = pair("FacebookAI/roberta-base")
    texts = ["one </s> two", "plain", "<pad> and </s><pad>"]
    source = write(tmp_path / "a.jsonl", json_lines(texts))
    tokens = encode_files(ours, source, tmp_path / "t.npy", separator="</s>", add_special_tokens=False)
    assert (np.flatnonzero(tokens.ids == 2) + 1).tolist() == tokens.starts[1:].tolist()
    assert [theirs.decode(row[:-1], skip_special_tokens=False) for row in rows(tokens)] == texts
    assert np.count_nonzero(tokens.ids == 1) == 2
    (notice,) = caplog.messages
    assert "<pad>" in notice and notice.endswith(f": 2 ({source})")


def test_in_a_text_file_the_separator_is_the_token_with_a_notice(tmp_path, caplog, small):
    tokens = encode_files(small, write(tmp_path / "a.txt", "a<end>b"), tmp_path / "t.npy", separator="<end>")
    assert np.count_nonzero(tokens.ids == small.token_to_id("<end>")) == 2
    assert "<end>" in caplog.text and "a.txt" in caplog.text


def test_python_is_told_of_unknown_tokens(tmp_path, caplog):
    tokens = encode_texts(dna_tokenizer(), ["ACGT", "A?C?"], tmp_path / "t.npy", separator="[UNK]")
    assert caplog.messages == ["Wrote 2 unknown tokens, [UNK], first in document 1"] and tokens.description.unknown == 2


def test_archives_give_the_same_file_on_any_number_of_threads(tmp_path, monkeypatch, small):
    use_small_steps(monkeypatch, 3000)
    for number in range(10):
        write(tmp_path / "in" / f"{number}.jsonl.gz", gzip.compress(json_lines(DOCUMENTS[20 * number :][:20])))
    for threads in 1, 5:
        tokens = encode_files(small, tmp_path / "in", tmp_path / str(threads) / "t.bin", threads=threads)
        assert rows(tokens) == small.encode_batch(DOCUMENTS).tolist()
    with ThreadPoolExecutor(2) as executor:
        encode_files(small, tmp_path / "in", tmp_path / "sent" / "t.bin", executor=executor)
    assert contents(tmp_path / "1") == contents(tmp_path / "sent")
    assert contents(tmp_path / "1") == contents(tmp_path / "5") and len(list((tmp_path / "5").iterdir())) == 3
