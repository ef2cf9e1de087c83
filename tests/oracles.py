"""Outside references: sample files, published tokenizers, and `tokenizers` 1.0 in its own environment."""

import atexit
import functools
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
CORPORA = ROOT / "corpora"
BPE_COMMAND = (sys.executable, "-m", "bpe_toolkit")  # for tests that need a process of their own

PUBLISHED = (
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "answerdotai/ModernBERT-base",
    "openai/whisper-tiny",
)


@functools.cache
def published(name):
    """The tokenizer.json of a model on the Hugging Face Hub, downloaded once."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, "tokenizer.json")
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, "tokenizer.json"))


def sample_bases():
    """The sequence of corpora/dna.fa, its records joined."""
    return "".join(line for line in (CORPORA / "dna.fa").read_text().splitlines() if not line.startswith(">"))


class Tokenizers1:
    """`tokenizers` 1.0, which cannot share an environment with 0.23, behind one long-lived process.

    A tokenizer is a Path (file or folder), or its JSON as a dict, str or bytes. The last few stay loaded.
    Options are the library's own.

    >>> tokenizers_1.encode(FIXTURES / "english.json", ["The cat"])
    [[34, 39]]
    """

    class Refused(Exception):
        """The library raised an error."""

    def encode(self, tokenizer, texts, **options):
        """The ids of each text, or of each pair of texts."""
        return self._ask("encode", tokenizer, list(texts), **options)

    def decode(self, tokenizer, sequences, skip_special_tokens=False):
        """The text of each sequence of ids."""
        sequences = [list(map(int, ids)) for ids in sequences]
        return self._ask("decode", tokenizer, sequences, skip_special_tokens=skip_special_tokens)

    def resave(self, tokenizer):
        """The JSON text that the library saves, in format 2.0."""
        return self._ask("resave", tokenizer)

    def _ask(self, action, tokenizer, *arguments, **options):
        pickle.dump((action, _json_text(tokenizer), arguments, options), self._worker.stdin)
        self._worker.stdin.flush()
        error, result = pickle.load(self._worker.stdout)
        if error:
            raise self.Refused(error)
        return result

    @functools.cached_property
    def _worker(self):
        python = Path(os.environ.get("BPE_TOKENIZERS_1_PYTHON", ROOT / ".venv-tokenizers-1" / "bin" / "python"))
        assert python.exists(), f"{python} is missing: run scripts/setup/run_tests.py, or set BPE_TOKENIZERS_1_PYTHON"
        command = [python, "-I", ROOT / "tests" / "tokenizers_1_worker.py"]
        worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        atexit.register(worker.communicate)
        return worker


def _json_text(tokenizer):
    if isinstance(tokenizer, Path):
        tokenizer = (tokenizer / "tokenizer.json" if tokenizer.is_dir() else tokenizer).read_bytes()
    if isinstance(tokenizer, dict):
        return json.dumps(tokenizer)
    return tokenizer.decode() if isinstance(tokenizer, bytes) else tokenizer


tokenizers_1 = Tokenizers1()
