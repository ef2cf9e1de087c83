"""What the tests of token files share."""

import io
import json
from functools import cache

import tokenizers

from bpe_toolkit import Tokenizer, decode_file, train, train_from_iterator
from bpe_toolkit.corpus import mapping
from bpe_toolkit.token_files.to_text import plain_text
from bpe_toolkit.token_files.writers import in_order, ordered_output
from tests.oracles import CORPORA, published

PROSE = (CORPORA / "prose.txt").read_text("utf-8")
DOCUMENTS = [PROSE[start : start + 100 + start % 900] for start in range(0, 200_000, 1001)]


@cache
def pair(name):
    """Our tokenizer, and Hugging Face's from the same file."""
    path = published(name)
    return Tokenizer.from_file(path), tokenizers.Tokenizer.from_file(str(path))


@cache
def small_tokenizer():
    return train_from_iterator([PROSE[:20_000]], 300, special_tokens=["[CLS]", "[SEP]", "<end>"], template="bert")


@cache
def dna_tokenizer():
    return train([CORPORA / "dna.fa"], 200, template="bert")


def use_small_steps(monkeypatch, size):
    monkeypatch.setattr(mapping, "BLOCK_SIZE", size)
    monkeypatch.setattr(in_order, "_SMALLEST_SHARD", size)
    monkeypatch.setattr(ordered_output, "_IN_MEMORY", 2)
    monkeypatch.setattr(plain_text, "_BATCH_IDS", size)
    monkeypatch.setattr(plain_text, "_BATCH_DOCUMENTS", size)


def decoded(tokenizer, source, **options):
    decode_file(tokenizer, source, file := io.BytesIO(), **options)
    return file.getvalue()


def json_lines(documents):
    return "".join(json.dumps({"text": document}) + "\n" for document in documents).encode()


def rows(tokens):
    return [document.tolist() for document in tokens]


def contents(folder):
    """The bytes of every file that is not hidden, by its path in the folder."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in paths.items() if not name.startswith(".")}
