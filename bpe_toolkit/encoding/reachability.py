"""Which tokens BPE can produce. Inside a word, a token's characters merge as they do alone; so each is tried alone."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from bpe_toolkit._runtime.arrays import offsets, padded
from bpe_toolkit.encoding.encoder import Encoder
from bpe_toolkit.formats.byte_level import from_byte_level
from bpe_toolkit.model import FALLBACK_TOKENS, Model
from bpe_toolkit.text.splitter import Splitter


def unreachable_tokens(model: Model) -> list[int]:
    """The ids, ascending, of the tokens that no word encodes to. Added, unknown and fallback tokens are reachable.

    With the merges q+r, p+q, pq+r, the text pqr becomes p qr: the token pqr is unreachable.
    """
    exempt = {model.unk_token, *(token.content for token in model.added_tokens)}
    exempt.update(FALLBACK_TOKENS if model.byte_fallback else ())
    strays = (model.tokens[number] for number in unmergeable_tokens(model))
    return [
        model.vocab[token]
        for token in strays
        if token not in exempt and not (model.ignore_merges and _could_be_word(model, token))
    ]


def unmergeable_tokens(model: Model) -> dict[int, list[int]]:
    """For each token that the merges do not make out of its own text, by id: the ids that they make instead."""
    prefix, suffix = model.continuing_subword_prefix or "", model.end_of_word_suffix or ""
    vocab, filler, filler_id = model.vocab, "", model.id_limit
    if prefix or suffix:  # a character that never merges stands in for the rest of the word
        used = set("".join(vocab))
        filler = next(character for character in map(chr, count(0xE000)) if character not in used)
        vocab = vocab | {start + filler + end: filler_id for start in ("", prefix) for end in ("", suffix)}
    trials = [
        (number, word.encode())
        for token, number in model.vocab.items()
        for word in (_words_holding(token, prefix, suffix, filler) if filler else [token])
        if word
    ]
    bounds = offsets(np.array([len(word) for _, word in trials])).astype(np.uint32)
    bare = Model(vocab, model.merges, continuing_subword_prefix=prefix, end_of_word_suffix=suffix)
    encoder = Encoder(bare, Splitter(bare), drop_unknown=True)
    found = encoder.encode_words(padded(*(word for _, word in trials)), bounds[:-1], bounds[1:])
    ids, first_ids = (array.tolist() for array in found)

    results: dict[int, list[int]] = {number: [] for number in model.vocab.values()}
    for (number, _), start, end in zip(trials, first_ids, first_ids[1:], strict=False):
        if results[number] != [number]:
            results[number] = [found_id for found_id in ids[start:end] if found_id != filler_id]
    if model.byte_level:
        results |= {number: [] for token, number in model.vocab.items() if not _spells_bytes(token, prefix, suffix)}
    return {number: result for number, result in results.items() if result != [number]}


def _words_holding(token: str, prefix: str, suffix: str, filler: str) -> Iterator[str]:
    """With the prefix ##, the token ##a is an a after something, or else the three characters at a word's start."""
    starts = [token, *([filler + token.removeprefix(prefix)] if prefix and token.startswith(prefix) else [])]
    for start in starts:
        yield start + filler
        if suffix and start.endswith(suffix):
            yield start.removesuffix(suffix)


def _spells_bytes(token: str, prefix: str, suffix: str) -> bool:
    return from_byte_level(token.removeprefix(prefix).removesuffix(suffix)) is not None


def _could_be_word(model: Model, token: str) -> bool:
    return bool(from_byte_level(token) if model.byte_level else token)
