"""Reading the tokenizer from a GGUF file of any size, and writing a file that holds only a tokenizer."""

import math
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpe_toolkit._runtime.collector import collection_paused
from bpe_toolkit.errors import FormatError, import_extra
from bpe_toolkit.formats.byte_level import BYTE_LEVEL, with_byte_level
from bpe_toolkit.formats.chat_templates import DEFAULT, with_templates
from bpe_toolkit.formats.component_builders import in_sequence, split_on, template_around
from bpe_toolkit.formats.llama_cpp import BUILT_IN_SPLITS, BuiltInSplit
from bpe_toolkit.formats.roles import Role, roles_as_config
from bpe_toolkit.formats.schema import Reader, brief, flag, integer_below, refuse, satisfying, string
from bpe_toolkit.formats.sentencepiece.scores import (
    TokenType,
    merges_by_score,
    numbered,
    plain_normalizers,
    space_decoder,
    word_splits,
)
from bpe_toolkit.formats.vocabulary import read_merges
from bpe_toolkit.model import FALLBACK_TOKENS, AddedToken, Model
from bpe_toolkit.notices import notify

BYTE_LEVEL_KIND, SCORED_KIND = "gpt2", "llama"  # the values of tokenizer.ggml.model that are BPE
ROLE_ID_KEYS: dict[Role, str] = {
    "bos": "bos_token_id",
    "eos": "eos_token_id",
    "pad": "padding_token_id",
    "unk": "unknown_token_id",
}
KEY_PREFIX, TEMPLATE_KEY = "tokenizer.ggml.", "tokenizer.chat_template"
_OTHER_KINDS = {"t5": "a Unigram", "bert": "a WordPiece", "rwkv": "RWKV's", "none": "no", "no_vocab": "no"}
_SCORED_ROLE_IDS: dict[Role, int] = {"unk": 0, "bos": 1, "eos": 2}  # unless the file says otherwise
_NAME_KEY = "general.name"
# The file cannot say so, but llama.cpp knows by the name that Phi-3's other added tokens swallow the spaces after them.
_PHI_3_NAMES, _PHI_3_PLAIN_TOKENS = ("phi-3", "phi3"), ("<unk>", "<s>", "<|endoftext|>")
_REQUIRED = object()


def holds_tensors(head: bytes) -> bool:
    """Whether a file that starts with these bytes is GGUF with tensors, whose count follows a small version."""
    return head.startswith(b"GGUF") and b"\0" in head[4:8] and any(head[8:16])


class _Settings:
    """The values under tokenizer.ggml, checked as they are asked for."""

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._metadata = metadata

    def get(self, name: str, read: Reader, default: Any = _REQUIRED) -> Any:
        key = KEY_PREFIX + name
        if key in self._metadata:
            return read(self._metadata[key], key)
        if default is _REQUIRED:
            refuse(key, "is missing; give a model's main file, or the first of its parts")
        return default

    def items(self, name: str, *kinds: type, length: int | None = None, default: Any = _REQUIRED) -> list[Any]:
        def fits(value: Any) -> bool:
            return type(value) is list and set(map(type, value)) <= set(kinds) and length in (None, len(value))

        expected = f"a list of {kinds[0].__name__}" + ("" if length is None else ", one for each token")
        return self.get(name, satisfying(expected, fits), default)


@collection_paused()
def read_gguf(path: Path) -> Model:
    """The model that gives llama.cpp's ids, with its roles and chat templates. No tensor is read."""
    import_extra("gguf", "gguf")
    from bpe_toolkit.formats.gguf.metadata import read_metadata

    metadata = read_metadata(path, ("tokenizer.", _NAME_KEY))
    settings = _Settings(metadata)
    kind = settings.get("model", string)
    if kind not in (BYTE_LEVEL_KIND, SCORED_KIND):
        raise FormatError(
            f"is a GGUF file with {_OTHER_KINDS.get(kind, 'the ' + brief(kind))} tokenizer, and only the BPE kinds "
            f"{BYTE_LEVEL_KIND!r} and {SCORED_KIND!r} are supported; use the model's tokenizer.json if it is BPE"
        )
    tokens = settings.items("tokens", str)
    vocab = numbered(token or f"[EMPTY_{number}]" for number, token in enumerate(tokens))  # as llama.cpp names them
    types = settings.items("token_type", int, length=len(tokens), default=[TokenType.NORMAL] * len(tokens))
    added = tuple(
        AddedToken(number, token, special=token_type != TokenType.USER_DEFINED)
        for (token, number), token_type in zip(vocab.items(), types, strict=True)
        if token_type in (TokenType.UNKNOWN, TokenType.CONTROL, TokenType.USER_DEFINED)
    )
    if any(name in str(metadata.get(_NAME_KEY)).lower() for name in _PHI_3_NAMES):
        added = tuple(replace(token, rstrip=token.content not in _PHI_3_PLAIN_TOKENS) for token in added)
    model = Model(vocab, added_tokens=added)
    if kind == SCORED_KIND:
        model, adds_bos = _with_scores(model, settings, types), True
    else:
        split = _built_in_split(settings.get("pre", string, "default"))
        model, adds_bos = _with_merges(model, settings, split), split.adds_bos

    roles = _roles(model, settings, _SCORED_ROLE_IDS if kind == SCORED_KIND else {})
    bos = roles.get("bos") if settings.get("add_bos_token", flag, adds_bos) else None
    eos = roles.get("eos") if settings.get("add_eos_token", flag, False) else None
    config = with_templates(roles_as_config(roles), _chat_templates(metadata))
    return replace(model, post_processor=template_around(bos, eos, model.vocab) if bos or eos else None, config=config)


def _built_in_split(name: str) -> BuiltInSplit:
    if name not in BUILT_IN_SPLITS:
        refuse(KEY_PREFIX + "pre", f"the split that {brief(name)} names is unknown; use the model's tokenizer.json")
    if not BUILT_IN_SPLITS[name].exact:
        notify(f"Taking the split that {name!r} models were trained with. llama.cpp's differs on some text.")
    return BUILT_IN_SPLITS[name]


def _with_merges(model: Model, settings: _Settings, split: BuiltInSplit) -> Model:
    merges = list(dict.fromkeys(settings.items("merges", str)))  # in llama.cpp a repeated pair has its first rank
    if merges and all(merge.count(" ") == 1 for merge in merges):  # as pairs, none is taken for a header
        merges = [merge.split(" ") for merge in merges]
    return replace(
        model,
        merges=read_merges(merges, model.vocab, "", (KEY_PREFIX + "merges[{}]").format),
        pre_tokenizer=in_sequence(with_byte_level([split_on({"Regex": regex}) for regex in split.patterns])),
        decoder=BYTE_LEVEL,
        ignore_merges=split.ignore_merges,
    )


def _with_scores(model: Model, settings: _Settings, types: list[int]) -> Model:
    all_scores = settings.items("scores", float, int, length=len(types))
    if any(map(math.isnan, all_scores)):
        refuse(KEY_PREFIX + "scores", "one is not a number; get the file again")
    tokens = list(zip(model.vocab, all_scores, types, strict=True))
    scores = {token: score for token, score, token_type in tokens if token_type == TokenType.NORMAL}
    adds_prefix = settings.get("add_space_prefix", flag, True)
    byte_fallback = all(token in model.vocab for token in FALLBACK_TOKENS)
    return replace(
        model,
        merges=merges_by_score(scores, model.vocab),
        normalizer={"type": "Sequence", "normalizers": plain_normalizers(adds_prefix)},
        pre_tokenizer=in_sequence(word_splits(scores, byte_fallback)),
        decoder=space_decoder(byte_fallback, adds_prefix),
        unk_token=next((token for token, _, token_type in tokens if token_type == TokenType.UNKNOWN), None),
        fuse_unk=True,
        byte_fallback=byte_fallback,
    )


def _roles(model: Model, settings: _Settings, defaults: Mapping[Role, int]) -> dict[Role, str]:
    """As in llama.cpp, an id that no token has is disregarded."""
    ids = {role: settings.get(key, integer_below(1 << 64), defaults.get(role)) for role, key in ROLE_ID_KEYS.items()}
    return {role: model.tokens[number] for role, number in ids.items() if number in model.tokens}


def _chat_templates(metadata: Mapping[str, Any]) -> dict[str, str]:
    """The templates by name. The default one has no name in its key."""
    keys = [key for key in metadata if f"{key}.".startswith(f"{TEMPLATE_KEY}.")]
    return {key[len(TEMPLATE_KEY) + 1 :] or DEFAULT: string(metadata[key], key) for key in keys}


def gguf_bytes(settings: Mapping[str, Any], chat_templates: Mapping[str, str]) -> bytes:
    """A file with no tensors, which holds these values under tokenizer.ggml and these templates by name."""
    gguf = import_extra("gguf", "gguf")
    with tempfile.TemporaryDirectory() as folder:  # the library writes only to a path
        path = Path(folder, "vocabulary.gguf")
        writer = gguf.GGUFWriter(path, "llama")
        for name, value in settings.items():
            kind = gguf.GGUFValueType.UINT32 if type(value) is int else gguf.GGUFValueType.get_type(value)
            writer.add_key_value(KEY_PREFIX + name, value, kind)
        if chat_templates:
            writer.add_chat_template([{"name": name, "template": text} for name, text in chat_templates.items()])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes()
