"""Which tokens BPE can produce. Inside a word, a token's characters merge as they do alone; so each is tried alone."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Unsigned, offsets, padded, starts_of
from bpe_toolkit.encoding.bpe.word_encoder import WordEncoder
from bpe_toolkit.formats.byte_level import from_byte_level
from bpe_toolkit.model import BYTE_CHARACTERS, FALLBACK_TOKENS, Model


def unreachable_tokens(model: Model) -> list[int]:
    """The ids, ascending, of the tokens that no word encodes to. Added, unknown and fallback tokens are reachable.

    With the merges q+r, p+q, pq+r, the text pqr becomes p qr: the token pqr is unreachable.
    """
    exempt = {model.unk_token, *(token.content for token in model.added_tokens)}
    exempt.update(FALLBACK_TOKENS if model.byte_fallback else ())
    unmergeable = (model.tokens[number] for number in unmergeable_tokens(model))
    return [
        model.vocab[token]
        for token in unmergeable
        if token not in exempt and not (model.ignore_merges and _could_be_word(model, token))
    ]


def unmergeable_tokens(model: Model) -> dict[int, list[int]]:
    """For each token that the merges do not make out of its own text, by id: the ids that they make instead."""
    prefix, suffix = model.continuing_subword_prefix or "", model.end_of_word_suffix or ""
    vocab, characters, filler_id = model.vocab, set("".join(model.vocab)), model.id_limit
    words, tried = list(vocab), list(vocab.values())
    if prefix or suffix:  # a character that never merges stands in for the rest of the word
        filler = next(character for character in map(chr, count(0xE000)) if character not in characters)
        trials = [(word, id_) for token, id_ in vocab.items() for word in _words_holding(token, prefix, suffix, filler)]
        words, tried = [word for word, _ in trials], [id_ for _, id_ in trials]
        vocab = vocab | {start + filler + end: filler_id for start in ("", prefix) for end in ("", suffix)}
    bare = Model(vocab, model.merges, continuing_subword_prefix=prefix, end_of_word_suffix=suffix)
    ids, first_ids = _merged(bare, words)
    is_real = ids != filler_id
    ids, first_ids = ids[is_real], offsets(is_real)[first_ids]

    tokens, is_made = np.array(tried, np.int64), np.zeros(model.id_limit, np.bool_)
    (alone,) = np.nonzero(np.diff(first_ids) == 1)
    is_made[tokens[alone[ids[first_ids[alone]] == tokens[alone]]]] = True
    failed = np.flatnonzero(~is_made[tokens]).tolist()
    results = {tried[word]: ids[first_ids[word] : first_ids[word + 1]].tolist() for word in failed}
    if model.byte_level and not characters.issubset(BYTE_CHARACTERS):
        results |= {id_: [] for token, id_ in model.vocab.items() if not _stands_for_bytes(token, prefix, suffix)}
    return dict(sorted(results.items()))


def _merged(model: Model, words: list[str]) -> tuple[Unsigned, Int64s]:
    """What the merges make of each word: ids[first_ids[i] : first_ids[i + 1]]."""
    encoded = list(map(str.encode, words))
    bounds = starts_of(encoded).astype(np.uint32)
    is_filled = bounds[:-1] < bounds[1:]
    encoder = WordEncoder(model, raw_bytes=False, drop_unknown=True)
    ids, first_ids = encoder.encode(padded(*encoded), bounds[:-1][is_filled], bounds[1:][is_filled])
    return ids, first_ids[offsets(is_filled)].astype(np.int64)


def _words_holding(token: str, prefix: str, suffix: str, filler: str) -> Iterator[str]:
    """With the prefix ##, the token ##a is an a after something, or else the three characters at a word's start."""
    starts = [token, *([filler + token.removeprefix(prefix)] if prefix and token.startswith(prefix) else [])]
    for start in starts:
        yield start + filler
        if suffix and start.endswith(suffix):
            yield start.removesuffix(suffix)


def _stands_for_bytes(token: str, prefix: str, suffix: str) -> bool:
    return from_byte_level(token.removeprefix(prefix).removesuffix(suffix)) is not None


def _could_be_word(model: Model, token: str) -> bool:
    return bool(from_byte_level(token) if model.byte_level else token)
