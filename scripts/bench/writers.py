"""The functions that make derived inputs. Each fills the path `out`."""

import gzip
import json
import re
import shutil
from importlib.resources import files
from pathlib import Path

from bench.measuring import read_texts

SHARDS = 32
TREE_FILES = 50_000


def write_head(out, source, size):
    with Path(source).open("rb") as file:
        out.write_bytes(file.read(size).decode(errors="ignore").encode())


def write_base_lines(out, fasta, size):
    with out.open("wb") as file:
        for record in re.finditer(rb">.*([^>]*)", Path(fasta).read_bytes()):
            for line in re.finditer(rb"[ACGT]{1,1000}", record[1].translate(None, b"\r\n").upper()):
                size -= file.write(line[0] + b"\n")
                if size <= 0:
                    return


def write_unbroken(out, lines):
    out.write_bytes(Path(lines).read_bytes().replace(b"\n", b""))


def write_gzip(out, source):
    with Path(source).open("rb") as plain, gzip.open(out, "wb", compresslevel=1) as compressed:
        shutil.copyfileobj(plain, compressed)


def write_records(out, source):
    """A text as documents, in the format that the name says."""
    _write_texts(out, read_texts(source))


def write_shards(out, source, suffix):
    texts = read_texts(source)
    out.mkdir()
    for index in range(count := min(SHARDS, len(texts))):
        part = texts[len(texts) * index // count : len(texts) * (index + 1) // count]
        _write_texts(out / f"{index:02}.{suffix}", part)


def write_chats(out, source):
    """Each document as two messages."""
    halves = ((text[: len(text) // 2], text[len(text) // 2 :]) for text in read_texts(source))
    chats = ([{"role": "user", "content": first}, {"role": "assistant", "content": last}] for first, last in halves)
    out.write_bytes(_json_lines({"messages": chat} for chat in chats))


def write_nested(out, source):
    out.write_bytes(_json_lines({"meta": {"body": text}} for text in read_texts(source)))


def write_dataset(out, source):
    from datasets import Dataset, disable_progress_bars

    disable_progress_bars()
    Dataset.from_dict({"text": read_texts(source)}).save_to_disk(out)


def write_new_words(out, size):
    """Random words of seven letters, nearly all different."""
    import numpy as np

    words = np.random.default_rng(0).integers(ord("a"), ord("z") + 1, (size // 8, 8), np.uint8)
    words[:, 0] = ord(" ")
    words.tofile(out)


def write_tree(out, source):
    (text,) = read_texts(source, None)
    for index in range(TREE_FILES):
        path = out / str(index // 100) / f"{index}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text[len(text) * index // TREE_FILES : len(text) * (index + 1) // TREE_FILES].encode())


def write_experiment(out, source, preset, vocab_size):
    corpus = json.dumps(source, ensure_ascii=False)
    sizes = [vocab_size * 3 // 4, vocab_size]
    out.write_text(f'[corpora]\ncorpus = {corpus}\n[[grid]]\npreset = "{preset}"\nvocab_size = {sizes}\n', "utf-8")


def download_tokenizer(out, name):
    from huggingface_hub import hf_hub_download

    shutil.copy(hf_hub_download(name, "tokenizer.json"), out)


def copy_mistral_tokenizer(out):
    shutil.copy(files("mistral_common") / "data" / out.name, out)


def train_sentencepiece(out, source):
    """With SentencePiece's default normalizer, which Mistral's models lack."""
    from sentencepiece import SentencePieceTrainer

    options = {"model_type": "bpe", "vocab_size": 8000, "hard_vocab_limit": False, "minloglevel": 2}
    with out.open("wb") as file:
        SentencePieceTrainer.train(input=source, model_writer=file, **options)


def train_tokenizer(out, source, options):
    from bpe_toolkit import train

    train([source], **options).save(out)


def write_tokens(out, tokenizer, source):
    from bpe_toolkit import Tokenizer, encode_files

    encode_files(Tokenizer.from_file(tokenizer), [source], out)


def _write_texts(out, texts):
    import pyarrow as pa
    from pyarrow import csv, feather, parquet

    table = pa.table({"text": texts})
    if out.suffix == ".parquet":
        parquet.write_table(table, out, row_group_size=1000)
    elif out.suffix == ".arrow":
        feather.write_feather(table, out, compression="uncompressed", chunksize=1000)
    elif out.suffix in (".csv", ".tsv"):
        table = table.append_column("id", pa.array(range(len(texts))))
        csv.write_csv(table, out, csv.WriteOptions(delimiter="," if out.suffix == ".csv" else "\t"))
    elif out.suffix == ".json":
        out.write_bytes(json.dumps(table.to_pylist(), ensure_ascii=False).encode())
    else:
        with pa.output_stream(out) as file:  # compressed as its suffix says
            file.write(_json_lines(table.to_pylist()))


def _json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
