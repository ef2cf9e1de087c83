"""The vocabulary before any merge: reserved tokens, the alphabet by code point, then its affixed forms."""

from collections import Counter
from dataclasses import replace

import numpy as np

from bpe_toolkit._runtime.arrays import Int64s, Matrix
from bpe_toolkit._runtime.kernels import kernel
from bpe_toolkit.errors import CorpusError
from bpe_toolkit.model import BYTE_CHARACTERS, Model
from bpe_toolkit.text.alphabet import affixes, form_mask, read_code
from bpe_toolkit.training.counting.word_counts import WordCounts


def characters_in(words: WordCounts, model: Model, raw_bytes: bool) -> Counter[tuple[str, int]]:
    """How often each character occurs in each form that the model tells apart."""
    table = np.zeros((256 if raw_bytes else 1 << 21, form_mask(model) + 1), np.int64)
    highest = _count_characters(words, not raw_bytes, form_mask(model), table)
    codes, forms = table[: highest + 1].nonzero()
    if ((codes > 0x10FFFF) | (codes >> 11 == 0xD800 >> 11)).any():
        raise CorpusError("the words are not UTF-8, which only a byte-level preset can learn from")
    characters = map(BYTE_CHARACTERS.__getitem__ if raw_bytes else chr, codes.tolist())
    return Counter(dict(zip(zip(characters, forms.tolist(), strict=True), table[codes, forms].tolist(), strict=True)))


def alphabet_tokens(model: Model, seen: Counter[tuple[str, int]], limit: int | None, every_form: bool) -> list[str]:
    """The `limit` commonest characters, ties going to the lower code point; then those with the model's affixes."""
    totals: Counter[str] = Counter()
    for (character, _), count in seen.items():
        totals[character] += count
    kept = set(sorted(totals, key=lambda character: (-totals[character], character))[:limit])
    forms = [(character, form) for character in kept for form in range(form_mask(model) + 1)] if every_form else seen
    affixed = {character.join(affixes(model, form)) for character, form in forms if character in kept}
    return sorted(kept) + sorted(affixed - kept)


def with_tokens(model: Model, tokens: list[str]) -> Model:
    """The model with those of the tokens that it lacks, after its last id. Its added tokens join the vocabulary."""
    new = [token for token in dict.fromkeys(tokens) if token not in model.ids]
    vocab = model.ids | {token: id_ for id_, token in enumerate(new, model.id_limit)}
    return replace(model, vocab=dict(sorted(vocab.items(), key=lambda item: item[1])))


@kernel
def _count_characters(words: WordCounts, utf8: bool, mask: int, table: Matrix[Int64s]) -> int:
    """Returns the highest code."""
    highest = 0
    for word in range(len(words.counts)):
        at = start = words.starts[word]
        while at < words.ends[word]:
            code, form, at = read_code(utf8, words.data, at, start, words.ends[word])
            table[code, form & mask] += words.counts[word]
            highest = max(highest, code)
    return highest
