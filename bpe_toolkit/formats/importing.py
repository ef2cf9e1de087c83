"""Reading a tokenizer in whichever format it is, and making up for what the simpler formats leave out."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bpe_toolkit.errors import FormatError, OptionError
from bpe_toolkit.formats.byte_level import BYTE_LEVEL, byte_level_split, to_byte_level
from bpe_toolkit.formats.gpt2_files import PAIRS, likely_special_tokens, pair_with, read_pair, unmade_tokens
from bpe_toolkit.formats.rank_file import parse_ranks, ranked_model, read_settings, settings_path
from bpe_toolkit.formats.reading import Finder, naming, parse_json, read_bytes
from bpe_toolkit.formats.schema import brief, map_of, token_id
from bpe_toolkit.formats.storage import TOKENIZER, finder, load_model
from bpe_toolkit.formats.tokenizer_json import parse
from bpe_toolkit.formats.transformers_config import CONFIG, gather_config, listed_added_tokens
from bpe_toolkit.formats.vocabulary import with_added_tokens
from bpe_toolkit.model import AddedToken, Model
from bpe_toolkit.text.pattern.compiled import compile_pattern
from bpe_toolkit.text.pattern.translate import to_oniguruma

logger = logging.getLogger(__name__)

SpecialTokens = Mapping[str, int | None]  # None for the id that the token has, or else the next after the highest


def import_model(source: str, pattern: str | None = None, special_tokens: SpecialTokens | None = None) -> Model:
    """The tokenizer in a file, a folder or a repository. The pattern is in Oniguruma's syntax."""
    find = finder(source)
    if find is None:
        path = Path(source)
        if pair := pair_with(path):
            return _from_pair(*pair, finder(str(path.parent)), pattern, special_tokens)
        data = read_bytes(path)
        if path.suffix.lower() != ".json" and not data.lstrip().startswith(b"{"):
            return _from_ranks(data, path, pattern, special_tokens)
        model = parse(data, source)
    elif find(TOKENIZER):
        model = load_model(source)
    else:
        for vocab_name, merges_name in PAIRS:
            if (vocab := find(vocab_name)) and (merges := find(merges_name)):
                return _from_pair(vocab, merges, find, pattern, special_tokens)
        if len(rank_files := list(Path(source).glob("*.tiktoken"))) == 1:
            return import_model(str(rank_files[0]), pattern, special_tokens)
        raise FormatError(f"{source}: has no {TOKENIZER}, vocab.json with merges.txt or lone *.tiktoken; name the file")
    if pattern is not None or special_tokens is not None:
        raise OptionError(f"{source}: a {TOKENIZER} has its own split and special tokens; leave those options out")
    return model


def _from_ranks(data: bytes, path: Path, pattern: str | None, special_tokens: SpecialTokens | None) -> Model:
    with naming(path):
        ranks = parse_ranks(data)
    if (settings := settings_path(path)).exists():
        saved_pattern, saved_tokens = read_settings(settings, len(ranks))
        with naming(f"{settings}: pattern"):
            pattern = to_oniguruma(saved_pattern) if pattern is None else pattern
        special_tokens = saved_tokens if special_tokens is None else special_tokens
    if pattern is None:
        raise OptionError(
            f"{path}: a rank file does not say how to split text; give --pattern, or a --preset like gpt4"
        )
    vocab = {to_byte_level(token): rank for token, rank in ranks.items()} if special_tokens else {}
    with naming(path):
        model = ranked_model(ranks, pattern, _numbered(special_tokens or {}, vocab))
    if (lost := compile_pattern(pattern).unmatched_example()) is not None:
        logger.warning("As in tiktoken, text that the pattern does not match is dropped, as in %s.", brief(lost))
    return model


def _from_pair(
    vocab: Path, merges: Path, find: Finder | None, pattern: str | None, special_tokens: SpecialTokens | None
) -> Model:
    model = read_pair(vocab, merges)
    config = gather_config(find) if find else {}
    if special_tokens is not None:
        added = [AddedToken(number, token) for token, number in _numbered(special_tokens, model.vocab).items()]
    elif "added_tokens_decoder" in config:
        with naming(vocab.with_name(CONFIG)):
            added = listed_added_tokens(config)
    else:
        added = list({token.content: token for token in likely_special_tokens(model) + _later_tokens(find)}.values())
        names = ", ".join(brief(token.content) for token in added[:10]) or "none"
        logger.info("Special tokens (%d; --special chooses others): %s.", len(added), names)
    if pattern is None:
        logger.info(
            "These files do not say how to split text. Taking GPT-2's way; --preset or --pattern chooses another."
        )
    usual = BYTE_LEVEL | {"add_prefix_space": config.get("add_prefix_space") is True}
    pre_tokenizer = usual if pattern is None else byte_level_split(pattern)
    with naming(vocab):
        model = with_added_tokens(replace(model, pre_tokenizer=pre_tokenizer, config=config), added)
    if unmade := unmade_tokens(model):
        logger.warning("No merge makes %d tokens, such as %s: is %s whole?", len(unmade), brief(unmade[0]), merges)
    return model


def _later_tokens(find: Finder | None) -> list[AddedToken]:
    """The tokens that older versions of transformers kept in a file of their own."""
    if not find or not (path := find("added_tokens.json")):
        return []
    data = read_bytes(path)
    with naming(path):
        return [AddedToken(number, token) for token, number in map_of(token_id)(parse_json(data), "").items()]


def _numbered(special_tokens: SpecialTokens, vocab: Mapping[str, int]) -> dict[str, int]:
    stated = {token: vocab.get(token) if number is None else number for token, number in special_tokens.items()}
    highest = max([*vocab.values(), *(number for number in stated.values() if isinstance(number, int))], default=-1)
    return {token: (highest := highest + 1) if number is None else number for token, number in stated.items()}
