"""The files of a tokenizer's folder, on disk or on the Hugging Face Hub."""

import os
from pathlib import Path
from typing import NamedTuple, Protocol

HUB_PREFIX = "hf:"

TOKENIZER = "tokenizer.json"
CONFIG = "tokenizer_config.json"
TRAINING = "training.json"
MODEL_CONFIG = "config.json"
CHAT_TEMPLATE = "chat_template.jinja"
MORE_CHAT_TEMPLATES = "additional_chat_templates"  # a folder of NAME.jinja
# transformers reads these two older files only if the config has no added_tokens_decoder.
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
VOCAB, MERGES = "vocab.json", "merges.txt"
PAIRS = ((VOCAB, MERGES), ("encoder.json", "vocab.bpe"))  # Hugging Face's names, and OpenAI's


class Folder(Protocol):
    """A place that holds files by name."""

    def find(self, name: str) -> Path | None:
        """The file, on disk; None if there certainly is none."""

    def names(self, subfolder: str = "") -> list[str]:
        """What the folder or one of its subfolders holds, sorted."""

    def place(self, name: str) -> str:
        """What messages call the file."""


class LocalFolder(NamedTuple):
    """A Folder on disk, which need not exist."""

    path: Path

    def find(self, name: str) -> Path | None:
        return self.path / name if os.path.lexists(self.path / name) else None

    def names(self, subfolder: str = "") -> list[str]:
        return sorted(path.name for path in (self.path / subfolder).glob("*"))

    def place(self, name: str) -> str:
        return str(self.path / name)


def pair_with(path: Path) -> tuple[Path, Path] | None:
    """The pair that this file is one of. Their names may share a prefix: my-vocab.json and my-merges.txt."""
    for names in PAIRS:
        for name in filter(path.name.endswith, names):
            vocab, merges = (path.with_name(path.name.removesuffix(name) + other) for other in names)
            if vocab.exists() and merges.exists():
                return vocab, merges
    return None
