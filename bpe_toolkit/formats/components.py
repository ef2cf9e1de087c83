"""The schema of tokenizer.json, format 1.0. Keys are listed in the order in which `tokenizers` saves them."""

from collections.abc import Callable, Iterator
from typing import Any

from bpe_toolkit.formats.schema import (
    Default,
    any_list,
    any_object,
    brief,
    character,
    flag,
    integer_below,
    keyed,
    list_of,
    map_of,
    one_of,
    optional,
    record,
    refuse,
    satisfying,
    stage,
    string,
    token_id,
)
from bpe_toolkit.model import Model, steps

STAGES = ("normalizer", "pre_tokenizer", "post_processor", "decoder")

_size = integer_below(1 << 64)
_type_id = integer_below(1 << 8)
_no_settings = record()
_pattern = keyed(String=string, Regex=string)
_replace = record(pattern=_pattern, content=string)
_behavior = one_of("Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous")
_direction = one_of("Left", "Right")
_byte_level = record(add_prefix_space=flag, trim_offsets=flag, use_regex=Default(flag, True))
prepend_scheme = one_of("always", "first", "never")


def _metaspace(value: Any, path: str) -> dict[str, Any]:
    scheme = Default(prepend_scheme, "always")
    settings = record(replacement=character, prepend_scheme=scheme, split=optional(flag))(value, path)
    if value.get("add_prefix_space") is False and settings["prepend_scheme"] != "never":  # as older files have it
        refuse(path, "add_prefix_space is false, but prepend_scheme is not 'never'; set it to 'never'")
    return settings | {"split": settings["split"] is not False}


def _text_and_id(value: Any, path: str) -> list[Any]:
    if len(any_list(value, path)) != 2:
        refuse(path, f"expected a token and its id, found {brief(value)}")
    return [string(value[0], f"{path}[0]"), token_id(value[1], f"{path}[1]")]


def _template(value: Any, path: str) -> dict[str, Any]:
    names = map_of(record(id=string, ids=list_of(token_id), tokens=list_of(string)))
    table = record(special_tokens=names)(value, path)["special_tokens"]
    for name, entry in table.items():
        if len(entry["ids"]) != len(entry["tokens"]):
            refuse(f"{path}.special_tokens[{name!r}]", "ids and tokens differ in length")
    known = satisfying("a name from special_tokens", lambda name: type(name) is str and name in table)
    special = record(id=known, type_id=_type_id)
    return record(
        single=list_of(keyed(SpecialToken=special, Sequence=record(id=one_of("A"), type_id=_type_id))),
        pair=list_of(keyed(SpecialToken=special, Sequence=record(id=one_of("A", "B"), type_id=_type_id))),
        special_tokens=names,
    )(value, path)


def _padding_strategy(value: Any, path: str) -> Any:
    return (one_of("BatchLongest") if type(value) is str else keyed(Fixed=_size))(value, path)


def _by_keys(own_types: str, **kinds: str) -> Callable[[dict[str, Any]], str | None]:
    """As `tokenizers` 0.23 does, take a step of any type but `own_types` for the first kind whose keys it has."""

    def kind_of(step: dict[str, Any]) -> str | None:
        if step.get("type") in own_types.split():
            return None
        return next((kind for kind, keys in kinds.items() if step.keys() >= set(keys.split())), None)

    return kind_of


NORMALIZER = stage(
    "normalizers",
    _by_keys(
        "NFC NFD NFKC NFKD Lowercase StripAccents Strip Replace Prepend Precompiled Sequence Nmt ByteLevel",
        BertNormalizer="clean_text handle_chinese_chars lowercase",
        Strip="strip_left strip_right",
        Sequence="normalizers",
        Precompiled="precompiled_charsmap",
        Replace="pattern content",
        Prepend="prepend",
    ),
    NFC=_no_settings,
    NFD=_no_settings,
    NFKC=_no_settings,
    NFKD=_no_settings,
    Lowercase=_no_settings,
    StripAccents=_no_settings,
    Strip=record(strip_left=flag, strip_right=flag),
    Replace=_replace,
    Prepend=record(prepend=string),
    Precompiled=record(precompiled_charsmap=string),
    BertNormalizer=record(clean_text=flag, handle_chinese_chars=flag, strip_accents=optional(flag), lowercase=flag),
)
PRE_TOKENIZER = stage(
    "pretokenizers",
    lambda _: None,  # these must state their type
    ByteLevel=_byte_level,
    Whitespace=_no_settings,
    WhitespaceSplit=_no_settings,
    Split=record(pattern=_pattern, behavior=_behavior, invert=flag),
    Metaspace=_metaspace,
    Digits=record(individual_digits=flag),
    Punctuation=record(behavior=Default(_behavior, "Isolated")),
    BertPreTokenizer=_no_settings,
)
POST_PROCESSOR = stage(
    "processors",
    _by_keys(
        "ByteLevel Sequence",
        RobertaProcessing="sep cls trim_offsets add_prefix_space",
        BertProcessing="sep cls",
        TemplateProcessing="single pair special_tokens",
    ),
    ByteLevel=_byte_level,
    TemplateProcessing=_template,
    RobertaProcessing=record(sep=_text_and_id, cls=_text_and_id, trim_offsets=flag, add_prefix_space=flag),
    BertProcessing=record(sep=_text_and_id, cls=_text_and_id),
)
DECODER = stage(
    "decoders",
    _by_keys(
        "ByteLevel Metaspace BPEDecoder WordPiece ByteFallback Replace Strip Fuse Sequence CTC",
        BPEDecoder="suffix",
        WordPiece="prefix cleanup",
        Replace="pattern content",
        Strip="content start stop",
    ),
    ByteLevel=_byte_level,
    Metaspace=_metaspace,
    BPEDecoder=record(suffix=string),
    WordPiece=record(prefix=string, cleanup=flag),
    ByteFallback=_no_settings,
    Replace=_replace,
    Strip=record(content=character, start=_size, stop=_size),
    Fuse=_no_settings,
)
TRUNCATION = record(
    direction=Default(_direction, "Right"),
    max_length=_size,
    strategy=one_of("LongestFirst", "OnlyFirst", "OnlySecond"),
    stride=_size,
)
PADDING = record(
    strategy=_padding_strategy,
    direction=_direction,
    pad_to_multiple_of=optional(_size),
    pad_id=token_id,
    pad_type_id=_type_id,
    pad_token=string,
)
ADDED_TOKEN = record(
    id=token_id, content=string, single_word=flag, lstrip=flag, rstrip=flag, normalized=flag, special=flag
)
PIPELINE = record(
    truncation=optional(TRUNCATION),
    padding=optional(PADDING),
    normalizer=optional(NORMALIZER),
    pre_tokenizer=optional(PRE_TOKENIZER),
    post_processor=optional(POST_PROCESSOR),
    decoder=optional(DECODER),
)


def _flag_or_null(value: Any, path: str) -> bool:
    return value is not None and flag(value, path)


BPE_SETTINGS = {
    "dropout": optional(satisfying("a number from 0 to 1", lambda p: type(p) in (int, float) and 0 <= p <= 1)),
    "unk_token": optional(string),
    "continuing_subword_prefix": optional(string),
    "end_of_word_suffix": optional(string),
    "fuse_unk": Default(_flag_or_null, False),
    "byte_fallback": Default(_flag_or_null, False),
    "ignore_merges": Default(_flag_or_null, False),
}
BPE = record(**BPE_SETTINGS, vocab=any_object, merges=any_list)  # vocabulary.py checks the last two, in bulk


def patterns(model: Model) -> Iterator[tuple[str, str]]:
    """The place and the source of each regular expression in the pipeline."""
    for name in STAGES:
        for number, step in enumerate(steps(getattr(model, name)), 1):
            if "Regex" in step.get("pattern", ()):
                yield f"{name}, step {number} ({step['type']})", step["pattern"]["Regex"]
