"""Loading any TOKENIZER: a file's content, or the files of a folder, tell which reader to call.

The reader of each rarer format is imported when it is needed, so that a command starts quickly.
"""

import os
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from bpe_toolkit._runtime.collector import collection_paused
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.corpus.urls import refuse_url
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.formats.folders import HUB_PREFIX, PAIRS, TOKENIZER, Folder, LocalFolder, pair_with
from bpe_toolkit.formats.reading import SpecialTokens, SuppliedSettings, naming, parse_json, read_bytes, read_head
from bpe_toolkit.formats.tokenizer_json import read_document
from bpe_toolkit.model import Model
from bpe_toolkit.notices import notify

# What a folder may hold in place of a tokenizer.json or a pair: the first of these globs that matches decides.
_OTHER_FILES = (
    *("tekken.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model"),
    *("*.tiktoken", "tekken*.json", "*.model", "*.model.v*", "*-00001-of-*.gguf", "*.gguf"),
)
_GGUF_MAGIC = b"GGUF"
_JSON_START = rb'\s*\{\s*["}]'
_RANK_LINE = rb"\s*[\w+/=]+[ \t]+\d+(\s|$)"
_NOT_TOKENIZERS = {  # by how they start
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"PK\x03\x04|\x80[\x02-\x05]": "a zip archive or a pickle, such as PyTorch's weights; name the model's folder",
    rb'(?s).{4}\0{4}\{"': "a safetensors file of weights; name the model's folder",
    rb"\x1f\x8b|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed; decompress it",
    rb"\xff\xfe|\xfe\xff": "in UTF-16; save it in UTF-8",
    rb"#version": "a merges.txt; put its vocab.json beside it",
    rb"\[PAD\]\r?\n": "a WordPiece vocabulary; give a BPE tokenizer",
}


def load_model(source: PathName, pattern: str | None = None, special_tokens: SpecialTokens | None = None) -> Model:
    """The tokenizer in a file, in a folder or at hf:OWNER/NAME[@REVISION]. SuppliedSettings explains the rest."""
    name, supplied = os.fspath(source), SuppliedSettings(pattern, special_tokens)
    if name.startswith(HUB_PREFIX):
        from bpe_toolkit.formats.hub import Repository

        return _from_folder(Repository(name), name, supplied)
    if not os.path.lexists(name):
        refuse_url(name, f"a tokenizer that is not {HUB_PREFIX}OWNER/NAME")
        raise FormatError(f"{name}: no such file or folder; check the path, or write hf:OWNER/NAME for the Hub")
    path = Path(name)
    if os.path.isdir(name):  # noqa: PTH112 - Path's may raise
        return _from_folder(LocalFolder(path), name, supplied)
    if pair := pair_with(path):
        return _from_pair(*pair, LocalFolder(path.parent), supplied)
    return _from_file(path, name, supplied)


def _from_folder(folder: Folder, name: str, supplied: SuppliedSettings) -> Model:
    if path := folder.find(TOKENIZER):
        return _from_file(path, folder.place(TOKENIZER), supplied, folder)
    for vocab_name, merges_name in PAIRS:
        if (vocab := folder.find(vocab_name)) and (merges := folder.find(merges_name)):
            return _from_pair(vocab, merges, folder, supplied)
    for glob in _OTHER_FILES:
        files = [file for file in folder.names() if fnmatch(file, glob)] if "*" in glob else [glob]
        files = [file for file in files if not file.startswith((".", "mmproj"))]  # a GGUF's part for images
        if len(files) > 1 and not glob.endswith(".gguf"):  # a model's quantizations share their tokenizer
            raise FormatError(f"{name}: holds several tokenizers, such as {files[0]} and {files[1]}; name the file")
        if len(files) > 1:
            notify(f"{name}: holds {len(files)} GGUF files; took the tokenizer in {files[0]}.")
        if files and (path := folder.find(files[0])):
            return _from_file(path, folder.place(files[0]), supplied, folder)
    raise FormatError(
        f"{name}: has no {TOKENIZER}, vocab.json with merges.txt, tekken.json, *.model, *.tiktoken or *.gguf; "
        "check the name, or name the file"
    )


def _from_pair(vocab: Path, merges: Path, folder: Folder, supplied: SuppliedSettings) -> Model:
    from bpe_toolkit.formats.bare_vocabularies import from_pair

    return from_pair(vocab, merges, folder, supplied)


@collection_paused()
def _from_file(path: Path, name: str, supplied: SuppliedSettings, folder: Folder | None = None) -> Model:
    """`folder` is the one that was named, if the file itself was not."""
    head = read_head(path)
    if head.startswith(_GGUF_MAGIC):  # of any size, so it is not read whole
        from bpe_toolkit.formats.gguf.file import read_gguf

        with naming(name):
            model = read_gguf(path)
    else:
        _refuse_other_kinds(head, name)
        data = read_bytes(path)
        is_json = path.suffix.lower() == ".json" or re.match(_JSON_START, data)
        may_be_ranks = re.match(_RANK_LINE, data) or supplied.pattern or path.suffix == ".tiktoken"
        if may_be_ranks and not is_json and not _is_sentencepiece(data):
            from bpe_toolkit.formats.bare_vocabularies import from_ranks

            return from_ranks(data, path, name, folder or LocalFolder(path.parent), supplied)
        with naming(name):
            model = _from_json(parse_json(data), name) if is_json else _from_sentencepiece(data)
    if supplied != SuppliedSettings():
        raise OptionError(f"{name}: has its own split and special tokens; leave those options out")
    if folder is None:
        return model
    from bpe_toolkit.formats.config.reading import with_folder_config

    return with_folder_config(model, folder, Path(name).name)


def _from_json(document: Any, name: str) -> Model:
    if isinstance(document, dict) and "model" not in document:
        from bpe_toolkit.formats.tekken import is_tekken, read_tekken

        if is_tekken(document):
            return read_tekken(document)
    return read_document(document, name)


def _is_sentencepiece(data: bytes) -> bool:
    from bpe_toolkit.formats.sentencepiece.model_file import is_sentencepiece

    return is_sentencepiece(data)


def _from_sentencepiece(data: bytes) -> Model:
    from bpe_toolkit.formats.sentencepiece.model_file import read_sentencepiece

    if not _is_sentencepiece(data):
        raise FormatError("is not a tokenizer.json, a rank file, a SentencePiece model or a GGUF file; check the name")
    return read_sentencepiece(data)


def _refuse_other_kinds(head: bytes, name: str) -> None:
    if head.startswith(b"{"):  # the usual case, for which the patterns need not be compiled
        return
    for start, kind in _NOT_TOKENIZERS.items():
        if re.match(start, head):
            raise FormatError(f"{name}: is {kind}")
