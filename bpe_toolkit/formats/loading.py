"""The one way in for a TOKENIZER: telling its format from a file's content or a folder's files, and reading it."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from bpe_toolkit._runtime.collector import collection_paused
from bpe_toolkit._runtime.options import PathName
from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.formats.byte_level import byte_level_split, to_byte_level
from bpe_toolkit.formats.folder_config import read_config, with_config, with_listed_tokens, with_stated_template
from bpe_toolkit.formats.folders import ADDED_TOKENS, CONFIG, TOKENIZER, Folder, LocalFolder
from bpe_toolkit.formats.gpt2_files import PAIRS, likely_special_tokens, notify_of_unmade_tokens, pair_with, read_pair
from bpe_toolkit.formats.hub import HUB_PREFIX, Repository
from bpe_toolkit.formats.rank_file import parse_ranks, ranked_model, read_settings, settings_path
from bpe_toolkit.formats.reading import naming, parse_json, read_bytes
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.tokenizer_classes import CLASSES, RENUMBERING_CLASSES, class_name
from bpe_toolkit.formats.tokenizer_json import read_document
from bpe_toolkit.formats.vocabulary import with_added_tokens
from bpe_toolkit.model import AddedToken, Model
from bpe_toolkit.notices import notify
from bpe_toolkit.presets import GPT2_PATTERN
from bpe_toolkit.text.pattern.compiled import compile_pattern
from bpe_toolkit.text.pattern.translate import to_oniguruma

SpecialTokens = Mapping[str, int | None]  # None for the id that the token has, or else the next after the highest

# What a folder may hold in place of a tokenizer.json or a pair: the first of these globs that matches decides.
_OTHER_FILES = (
    *("tekken.json", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model"),
    *("*.tiktoken", "tekken*.json", "*.model", "*.model.v*", "*-00001-of-*.gguf", "*.gguf"),
)
_RANK_LINE = re.compile(rb"\s*[\w+/=]+[ \t]+\d+\s").match
_NOT_TOKENIZERS = {  # by how they start
    rb"version https://git-lfs": "a Git LFS pointer; fetch the file itself with `git lfs pull`",
    rb"PK\x03\x04|\x80[\x02-\x05]": "a zip archive or a pickle, such as PyTorch's weights; name the model's folder",
    rb'(?s).{4}\0{4}\{"': "a safetensors file of weights; name the model's folder",
    rb"\x1f\x8b|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed; decompress it",
    rb"\xff\xfe|\xfe\xff": "in UTF-16; save it in UTF-8",
    rb"#version": "a merges.txt; put its vocab.json beside it",
    rb"\[PAD\]\r?\n": "a WordPiece vocabulary; give a BPE tokenizer",
}


class Supplied(NamedTuple):
    """What a rank file or a vocab.json does not say, as the user gives it. The pattern is in Oniguruma's syntax."""

    pattern: str | None = None
    special_tokens: SpecialTokens | None = None


def load_model(source: PathName, pattern: str | None = None, special_tokens: SpecialTokens | None = None) -> Model:
    """The tokenizer in a file, in a folder or at hf:OWNER/NAME[@REVISION]. See Supplied for the other arguments."""
    name, supplied = os.fspath(source), Supplied(pattern, special_tokens)
    if name.startswith(HUB_PREFIX):
        return _from_folder(Repository(name), name, supplied)
    if not os.path.lexists(name):
        raise FormatError(f"{name}: no such file or folder; check the path, or write hf:OWNER/NAME for the Hub")
    path = Path(name)
    if os.path.isdir(name):  # noqa: PTH112 - Path's may raise
        return _from_folder(LocalFolder(path), name, supplied)
    if pair := pair_with(path):
        return _from_pair(*pair, LocalFolder(path.parent), supplied)
    return _from_file(path, name, supplied)


def _from_folder(folder: Folder, name: str, supplied: Supplied) -> Model:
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


@collection_paused()
def _from_file(path: Path, name: str, supplied: Supplied, folder: Folder | None = None) -> Model:
    """`folder` is the one that was named, if the file itself was not."""
    data = read_bytes(path)
    if path.suffix.lower() == ".json" or data.lstrip().startswith(b"{"):
        _refuse_other_kinds(data, name)
        with naming(name):
            model = read_document(parse_json(data), name)
    else:
        _refuse_other_kinds(data, name)
        if not (_RANK_LINE(data[:1024] + b"\n") or supplied.pattern or path.suffix == ".tiktoken"):
            raise FormatError(f"{name}: is not a tokenizer.json, a rank file, a SentencePiece model or a GGUF file")
        return _from_ranks(data, path, name, supplied, folder)
    if supplied != Supplied():
        raise OptionError(f"{name}: has its own split and special tokens; leave those options out")
    if folder is None:
        return model
    config, place = read_config(folder), folder.place(CONFIG)
    model = with_listed_tokens(with_config(model, config), config, place)
    if path.name == TOKENIZER:
        return model
    if class_name(config) in RENUMBERING_CLASSES:
        raise FormatError(f"{place}: its class gives the tokens of {path.name} other ids; use the model's {TOKENIZER}")
    return with_stated_template(model, config, place)


def _refuse_other_kinds(head: bytes, name: str) -> None:
    for start, kind in _NOT_TOKENIZERS.items():
        if re.match(start, head):
            raise FormatError(f"{name}: is {kind}")


def _from_ranks(data: bytes, path: Path, name: str, supplied: Supplied, folder: Folder | None) -> Model:
    with naming(name):
        ranks = parse_ranks(data)
    folder = folder or LocalFolder(path.parent)
    pattern, special_tokens = supplied
    if settings := folder.find(settings_path(path).name):
        saved_pattern, saved_tokens = read_settings(settings, len(ranks))
        with naming(f"{settings}: pattern"):
            pattern = to_oniguruma(saved_pattern) if pattern is None else pattern
        special_tokens = saved_tokens if special_tokens is None else special_tokens
    if pattern is None:
        raise OptionError(
            f"{name}: is a rank file, which does not say how to split text; "
            "run `bpe convert` on it, and give --pattern, or a --preset like gpt4"
        )
    vocab = {to_byte_level(token): rank for token, rank in ranks.items()} if special_tokens else {}
    with naming(name):
        model = ranked_model(ranks, pattern, _numbered(special_tokens or {}, vocab))
    if (lost := compile_pattern(pattern).unmatched_example()) is not None:
        notify(f"As in tiktoken, text that the pattern does not match is dropped, as in {brief(lost)}.")
    if settings and folder.find(TOKENIZER):  # an export of ours, beside the config of another file
        return model
    config, place = read_config(folder), folder.place(CONFIG)
    model = with_config(model, config)
    if supplied.special_tokens is None:
        model = with_listed_tokens(model, config, place, keep_ids=True)
    return with_stated_template(model, config, place)


def _from_pair(vocab: Path, merges: Path, folder: Folder, supplied: Supplied) -> Model:
    model, config, place = read_pair(vocab, merges), read_config(folder), folder.place(CONFIG)
    model = with_config(_with_split(model, config, supplied.pattern, vocab, place), config)
    if supplied.special_tokens is not None:
        numbered = _numbered(supplied.special_tokens, model.vocab)
        with naming(vocab):
            model = with_added_tokens(model, [AddedToken(number, token) for token, number in numbered.items()])
    elif class_name(config) or "added_tokens_decoder" in config:
        model = with_listed_tokens(model, config, place)
    else:
        later = [AddedToken(number, token) for token, number in config.get(ADDED_TOKENS, {}).items()]
        likely = {token.content: token for token in likely_special_tokens(model) + later}
        with naming(vocab):
            model = with_added_tokens(model, likely.values())
        model = with_listed_tokens(model, config, place)
        names = ", ".join(brief(token.content) for token in model.added_tokens[:10]) or "none"
        notify(f"Special tokens ({len(model.added_tokens)}; `bpe convert --special` chooses others): {names}.")
    notify_of_unmade_tokens(model, merges)
    return with_stated_template(model, config, place)


def _with_split(model: Model, config: Mapping[str, Any], pattern: str | None, vocab: Path, place: str) -> Model:
    """The model of a pair, with the split that the user gave or else that of the config's class."""
    name = class_name(config)
    known = CLASSES.get(name or "")
    if pattern is None and known:
        pattern = known.pattern
    if pattern is None and name:
        raise OptionError(
            f"{place}: the split of the class {brief(config['tokenizer_class'])} is not known; "
            "run `bpe convert` on the folder, and give --pattern, or a --preset like gpt2"
        )
    if pattern is None:
        notify(f"{vocab}: does not say how to split text. Taking GPT-2's way; `bpe convert --pattern` chooses another.")
    split = byte_level_split(pattern or GPT2_PATTERN)
    if split and config.get("add_prefix_space") is True:
        *before, last = split.get("pretokenizers", [split])
        last = last | {"add_prefix_space": True}
        split = split | {"pretokenizers": [*before, last]} if before else last
    return replace(model, pre_tokenizer=split, normalizer=known.normalizer if known else None)


def _numbered(special_tokens: SpecialTokens, vocab: Mapping[str, int]) -> dict[str, int]:
    stated = {token: vocab.get(token) if number is None else number for token, number in special_tokens.items()}
    highest = max([*vocab.values(), *(number for number in stated.values() if isinstance(number, int))], default=-1)
    return {token: (highest := highest + 1) if number is None else number for token, number in stated.items()}
