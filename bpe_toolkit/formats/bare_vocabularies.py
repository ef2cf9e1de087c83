"""Loading a rank file or a vocab.json. They hold no pipeline, so that comes from the user or the config beside them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpe_toolkit.errors import OptionError
from bpe_toolkit.formats.byte_level import byte_level_split, to_byte_level
from bpe_toolkit.formats.config.classes import CLASSES, class_name
from bpe_toolkit.formats.config.reading import read_config, with_config, with_listed_tokens, with_stated_template
from bpe_toolkit.formats.folders import ADDED_TOKENS, CONFIG, TOKENIZER, Folder
from bpe_toolkit.formats.gpt2_files import likely_special_tokens, notify_of_unmade_tokens, read_pair
from bpe_toolkit.formats.rank_file import parse_ranks, ranked_model, read_settings, settings_path
from bpe_toolkit.formats.reading import SpecialTokens, SuppliedSettings, naming
from bpe_toolkit.formats.schema import brief
from bpe_toolkit.formats.vocabulary import with_added_tokens
from bpe_toolkit.model import AddedToken, Model
from bpe_toolkit.notices import notify
from bpe_toolkit.presets import GPT2_PATTERN
from bpe_toolkit.text.pattern.compiled import compile_pattern
from bpe_toolkit.text.pattern.translate import to_oniguruma


def from_ranks(data: bytes, path: Path, name: str, folder: Folder, supplied: SuppliedSettings) -> Model:
    """The model of a rank file, whose content is `data`. Messages call it `name`."""
    with naming(name):
        ranks = parse_ranks(data)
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


def from_pair(vocab: Path, merges: Path, folder: Folder, supplied: SuppliedSettings) -> Model:
    """The model of a vocab.json and its merges.txt."""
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
