"""Where each format's files go, and writing them."""

import os
from pathlib import Path

from bpe_toolkit._runtime.atomic import check_writable, write_files
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.conversion.convert_options import Target
from bpe_toolkit.conversion.to_gguf import gguf_file
from bpe_toolkit.conversion.to_gpt2 import gpt2_files
from bpe_toolkit.conversion.to_tiktoken import as_rank_file
from bpe_toolkit.corpus.outputs import refuse_replacing
from bpe_toolkit.errors import OptionError, OutputError
from bpe_toolkit.formats.folders import PAIRS, VOCAB, pair_with
from bpe_toolkit.formats.gguf.file import holds_tensors
from bpe_toolkit.formats.rank_file import settings_path
from bpe_toolkit.formats.reading import naming, read_head
from bpe_toolkit.formats.records import tokenizer_path
from bpe_toolkit.formats.sentencepiece.model_file import is_sentencepiece
from bpe_toolkit.formats.storage import check_output, save_model
from bpe_toolkit.model import Model

# The suffixes that make an output a file, and the name that the main file has in any other, which is a folder.
_NAMES = {
    "tiktoken": ((".tiktoken", ".model"), "tokenizer.tiktoken"),
    "gguf": ((".gguf",), "tokenizer.gguf"),
    "gpt2": ((), VOCAB),
}
_SUFFIXES = {".json": "hf", ".tiktoken": "tiktoken", ".gguf": "gguf"}


def main_file(out: PathName, to: Target) -> Path:
    """The file that will hold the vocabulary, once it is known to be writable."""
    path = Path(out)
    suffixes, name = _NAMES.get(to, ((".json",), ""))
    if ((other := _SUFFIXES.get(path.suffix.lower(), to)) != to and not path.is_dir()) or (name and not os.fspath(out)):
        remedy = "give a folder" + (f", or a name that ends in {suffixes[0]}" if suffixes else "")
        remedy += f", or choose --to {other}" if other != to else ""
        raise OptionError(f"cannot write {to} files as {os.fspath(out)!r}; {remedy}")
    if to == "hf":
        check_output(out)
        return tokenizer_path(out)
    if path.suffix.lower() not in suffixes:
        path /= name
    check_writable(path)
    if path.exists() and (holds_tensors(head := read_head(path)) or is_sentencepiece(head)):
        raise OutputError(f"{path}: holds a model that we could not write again; choose another output")
    return path


def refuse_replacing_source(source: Path, out: Path, to: Target) -> None:
    """Converting in place is allowed, but a JSON file of one format must not become one of another."""
    if to == "tiktoken":
        refuse_replacing([settings_path(out)], [source])
    elif to == "hf" and source.is_dir():
        others = [
            *(source / vocab for vocab, _ in PAIRS),
            *source.glob("*.tiktoken.json"),
            *source.glob("tekken*.json"),
        ]
        refuse_replacing([out], others)
    elif to == "hf":
        others = [settings_path(source), *([source] if "tekken" in source.name else [])]
        refuse_replacing([out], pair_with(source) or others)


def export(model: Model, name: str, out: PathName, to: Target) -> None:
    """Write the model, or raise a FormatError that calls it `name` if the format would change its ids."""
    if to == "hf":
        save_model(model, out)
        return
    path = main_file(out, to)
    with naming(name):
        if to == "tiktoken":
            files = as_rank_file(model).files(path)
        elif to == "gpt2":
            files = gpt2_files(model, path.parent)
        else:
            files = {path: gguf_file(model)}
    write_files(files)
