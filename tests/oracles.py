"""Outside references: sample files, published tokenizers, `tokenizers` 1.0 and `transformers` 4.57 and 5."""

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


class _Worker:
    """A library that needs an environment of its own, behind one long-lived process that answers pickled requests."""

    class Refused(Exception):
        """The library raised an error."""

    def _call(self, *request):
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()
        error, result = pickle.load(self._process.stdout)
        if error:
            raise self.Refused(error)
        return result

    @functools.cached_property
    def _process(self):
        python = Path(os.environ.get(self.variable, ROOT / self.environment / "bin" / "python"))
        assert python.exists(), f"{python} is missing: run scripts/setup/run_tests.py, or set {self.variable}"
        command = [python, "-I", ROOT / "tests" / self.script]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        atexit.register(process.communicate)
        return process


class Tokenizers1(_Worker):
    """`tokenizers` 1.0.

    A tokenizer is a Path (file or folder), or its JSON as a dict, str or bytes. The last few stay loaded.
    Options are the library's own.

    >>> tokenizers_1.encode(FIXTURES / "english.json", ["The cat"])
    [[34, 39]]
    """

    variable, environment, script = "BPE_TOKENIZERS_1_PYTHON", ".venv-tokenizers-1", "tokenizers_1_worker.py"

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
        return self._call(action, _json_text(tokenizer), arguments, options)


class Transformers4(_Worker):
    """`transformers` 4.57."""

    variable, environment, script = "BPE_TRANSFORMERS_4_PYTHON", ".venv-transformers-4", "transformers_worker.py"

    def describe(self, folder, texts=(), chat=None):
        """What `AutoTokenizer` makes of a folder: see transformers_worker.describe."""
        return self._call(str(folder), list(texts), chat)


class Transformers5:
    """`transformers` 5, in this process, asked in the same way."""

    def describe(self, folder, texts=(), chat=None):
        from tests.transformers_worker import describe

        return describe(str(folder), list(texts), chat)


def _json_text(tokenizer):
    if isinstance(tokenizer, Path):
        tokenizer = (tokenizer / "tokenizer.json" if tokenizer.is_dir() else tokenizer).read_bytes()
    if isinstance(tokenizer, dict):
        return json.dumps(tokenizer)
    return tokenizer.decode() if isinstance(tokenizer, bytes) else tokenizer


tokenizers_1 = Tokenizers1()
transformers_4, transformers_5 = TRANSFORMERS = Transformers4(), Transformers5()
