"""GPT-2's pair of files, vocab.json and merges.txt. They hold no pipeline: readers take GPT-2's for granted."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from bpe_toolkit.errors import FormatError
from bpe_toolkit.formats.byte_level import BYTE_LEVEL, from_byte_level
from bpe_toolkit.formats.config.writing import added_tokens_decoder, config_for
from bpe_toolkit.formats.folders import CONFIG, MERGES, VOCAB
from bpe_toolkit.formats.reading import json_bytes, naming, parse_json, read_bytes
from bpe_toolkit.formats.schema import any_object, brief, refuse
from bpe_toolkit.formats.vocabulary import VERSION_LINE, read_merges, read_vocab
from bpe_toolkit.model import AddedToken, Model
from bpe_toolkit.notices import notify

_IS_BRACKETED = re.compile(r"<.+>|\[.+\]").fullmatch
_IS_FILLER = re.compile(r"madeupword\d+").fullmatch  # fairseq rounds up a vocabulary's size with these


def read_pair(vocab_path: Path, merges_path: Path) -> Model:
    """A model with GPT-2's pipeline and no added tokens."""
    vocab_data, merges_data = read_bytes(vocab_path), read_bytes(merges_path)
    with naming(vocab_path):
        vocab = read_vocab(any_object(parse_json(vocab_data), ""), "vocab")
    with naming(merges_path):
        try:
            lines = [line.strip(b" \t").decode() for line in merges_data.splitlines()]
        except UnicodeDecodeError as error:
            raise FormatError(f"{brief(error.object)} is not UTF-8; save the file in that encoding") from error
        if not any(lines):
            raise FormatError("is empty; check that it was written whole")
        numbers = [number for number, line in enumerate(lines, 1) if line]
        merges = read_merges(list(filter(None, lines)), vocab, "", lambda rank: f"line {numbers[rank]}")
        model = Model(vocab, merges, pre_tokenizer=BYTE_LEVEL, decoder=BYTE_LEVEL)
        made = [model.tokens[number] for number in merges[:, 2].tolist()]
        has_suffix = sum(token.endswith("</w>") for token in vocab) > len(vocab) / 10
        for token in made:
            if from_byte_level(token) is None or (has_suffix and token.endswith("</w>")):
                refuse(brief(token), "not a byte-level token as GPT-2 writes them; convert a tokenizer.json instead")
    return model


def _unmade_tokens(model: Model) -> list[str]:
    """The tokens of several characters that are not added tokens, and that no merge makes."""
    explained = {*model.merges[:, 2].tolist(), *(token.id for token in model.added_tokens)}
    return [token for token, number in model.vocab.items() if len(token) > 1 and number not in explained]


def likely_special_tokens(model: Model) -> list[AddedToken]:
    """The unmade tokens in angle or square brackets, such as <|endoftext|>."""
    return [AddedToken(model.vocab[token], token) for token in filter(_IS_BRACKETED, _unmade_tokens(model))]


def notify_of_unmade_tokens(model: Model, merges_path: Path) -> None:
    """Ordinary tokens that no merge makes are the sign of a merges.txt that was cut short."""
    if unmade := [token for token in _unmade_tokens(model) if not (_IS_BRACKETED(token) or _IS_FILLER(token))]:
        notify(f"No merge makes {len(unmade):,} tokens, such as {brief(unmade[0])}: is {merges_path} whole?")


def pair_files(model: Model, folder: Path) -> dict[Path, bytes]:
    """The pair, and a config from which transformers and we learn the added tokens."""
    tokens = model.tokens
    merges = "".join(f"{tokens[left]} {tokens[right]}\n" for left, right, _ in model.merges.tolist())
    no_roles: dict[str, Any] = dict.fromkeys(("bos_token", "eos_token", "unk_token"))  # or it adds <|endoftext|>
    config = no_roles | config_for(replace(model, post_processor=None), folder)
    config |= {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": False}
    config |= {"add_bos_token": False, "add_eos_token": False, "added_tokens_decoder": added_tokens_decoder(model)}
    return {
        folder / VOCAB: orjson.dumps({token: number for number, token in sorted(tokens.items())}),
        folder / MERGES: f"{VERSION_LINE}: 0.2\n{merges}".encode(),
        folder / CONFIG: json_bytes(config),
    }
