"""The files that jobs read: corpora, and what is derived from them on first use and kept for later runs."""

import os
import re
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import layouts, writers
from bench.jobs import JobFailed

MB = 1_000_000
GPT2 = "openai-community/gpt2"
LARGE_VOCABULARY = 128_000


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
        return self.derived("lines.txt", writers.write_base_lines, self.file, sys.maxsize) if self.fasta else self.file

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
        file = self.derived(
            f"{size}.txt", writers.write_base_lines if self.fasta else writers.write_head, self.file, size
        )
        return Corpus(self.name, file, size, self.folder / str(size), self.dna)

    def heads(self, *sizes: int) -> list["Corpus"]:
        return [self.head(size) for size in sorted({min(size, self.size) for size in sizes})]

    def published(self, name: str) -> Derived:
        return self.derived(f"{name.replace('/', '-')}.json", writers.download_tokenizer, name)

    def trained(self, name: str, **options: object) -> Derived:
        """A tokenizer that we train on the first 10 MB."""
        sample = self.head(10 * MB)
        return self.derived(
            f"{name}.json", writers.train_tokenizer, sample.text, {"vocab_size": sample.vocab_size} | options
        )

    def layout(self, make: Callable[..., object]) -> Derived:
        """A tokenizer that a function of layouts.py trains on the first 10 MB."""
        sample = self.head(10 * MB)
        return self.derived(f"{make.__name__}-layout.json", make, sample.text, sample.vocab_size)

    @property
    def tokenizer(self) -> Derived:
        """One that every peer can load: GPT-2, or for DNA a vocabulary in GPT-2's layout."""
        return self.layout(layouts.gpt2) if self.dna else self.published(GPT2)

    @property
    def large_tokenizer(self) -> Derived:
        """One of Llama-3's size and split, which we train on the first 128 MB."""
        options = {"vocab_size": LARGE_VOCABULARY, "preset": "llama3"}
        return self.derived("large.json", writers.train_tokenizer, self.head(128 * MB).text, options)

    def shards(self, suffix: str) -> Derived:
        """A folder of 32 files that hold the text as documents."""
        return self.derived(f"shards-{suffix.replace('.', '-')}", writers.write_shards, self.text, suffix)

    @property
    def tokens(self) -> Derived:
        return self.derived("tokens.npy", writers.write_tokens, self.tokenizer, self.text)
