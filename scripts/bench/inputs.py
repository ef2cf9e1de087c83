"""The files that jobs read: corpora, and what is derived from them on first use and kept for later runs."""

import gzip
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import layouts
from bench.jobs import JobFailed
from bench.worker import read_texts

MB = 1_000_000
GPT2 = "openai-community/gpt2"
TREE_FILES = 50_000


@dataclass
class Derived(os.PathLike):
    """A path that `make(path, *arguments)` fills when it is first needed."""

    path: Path
    make: Callable[..., object]
    arguments: tuple

    def __fspath__(self) -> str:
        if not self.path.exists():
            arguments = [os.fspath(value) if isinstance(value, os.PathLike) else value for value in self.arguments]
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # In another process: Linux counts this one's peak memory in that of every job it starts.
            with tempfile.TemporaryDirectory(dir=self.path.parent) as drafts, ProcessPoolExecutor(1) as process:
                if error := process.submit(self.make, Path(drafts, self.path.name), *arguments).exception():
                    raise JobFailed(f"cannot make {self.path.name}: {error}") from error
                for draft in sorted(Path(drafts).iterdir(), key=lambda draft: draft.name == self.path.name):
                    draft.replace(self.path.with_name(draft.name))
        return str(self.path)


@dataclass
class Corpus:
    """Uncompressed UTF-8 text, FASTA, or lines of bases; or the start of one."""

    name: str
    file: os.PathLike
    size: int
    folder: Path  # for what is derived from it
    dna: bool
    fasta: bool = False

    @classmethod
    def open(cls, path: Path, cache: Path) -> "Corpus":
        with path.open("rb") as file:
            start, stat = file.read(4096), path.stat()
        bases = rb"[ACGTNacgtn\s]+"
        fasta = bool(re.match(rb">.*\n" + bases + rb"(>|\Z)", start))
        folder = cache / f"{path.name}-{stat.st_size}-{stat.st_mtime_ns}"
        return cls(path.name, path.resolve(), stat.st_size, folder, fasta or bool(re.fullmatch(bases, start)), fasta)

    def derived(self, name: str, make: Callable[..., object], *arguments: object) -> Derived:
        return Derived(self.folder / name, make, arguments)

    @property
    def text(self) -> os.PathLike:
        """What the peers can read: for FASTA, its runs of bases in lines of 1,000."""
        return self.derived("lines.txt", write_base_lines, self.file, sys.maxsize) if self.fasta else self.file

    @property
    def tiny(self) -> "Corpus":
        return self.head(20_000)

    @property
    def warm_up(self) -> os.PathLike:
        return self.head(200_000).text

    @property
    def vocab_size(self) -> int:
        """The usual one, unless the corpus is too small to fill it."""
        return min(4096 if self.dna else 32_000, max(self.size // 200, 400))

    def head(self, size: int) -> "Corpus":
        if size >= self.size:
            return self
        file = self.derived(f"{size}.txt", write_base_lines if self.fasta else write_head, self.file, size)
        return Corpus(self.name, file, size, self.folder / str(size), self.dna)

    def heads(self, *sizes: int) -> list["Corpus"]:
        return [self.head(size) for size in sorted({min(size, self.size) for size in sizes})]

    def published(self, name: str) -> Derived:
        return self.derived(f"{name.replace('/', '-')}.json", download_tokenizer, name)

    def trained(self, name: str, **options: object) -> Derived:
        """A tokenizer that we train on the first 10 MB."""
        sample = self.head(10 * MB)
        return self.derived(f"{name}.json", train_tokenizer, sample.text, {"vocab_size": sample.vocab_size} | options)

    def layout(self, make: Callable[..., object]) -> Derived:
        """A tokenizer that a function of layouts.py trains on the first 10 MB."""
        sample = self.head(10 * MB)
        return self.derived(f"{make.__name__}-layout.json", make, sample.text, sample.vocab_size)

    @property
    def tokenizer(self) -> Derived:
        """One that every peer can load: GPT-2, or for DNA a vocabulary in GPT-2's layout."""
        return self.layout(layouts.gpt2) if self.dna else self.published(GPT2)

    @property
    def tokens(self) -> Derived:
        return self.derived("tokens.npy", write_tokens, self.tokenizer, self.text)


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


def write_json_lines(out, source):
    lines = (json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in read_texts(source, 8000))
    out.write_bytes("".join(lines).encode())


def write_parquet(out, source):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"text": read_texts(source, 8000)}), out, row_group_size=1000)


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


def train_tokenizer(out, source, options):
    from bpe_toolkit import train

    train([source], **options).save(out)


def write_tokens(out, tokenizer, source):
    from bpe_toolkit import Tokenizer, encode_files

    encode_files(Tokenizer.from_file(tokenizer), [source], out)
