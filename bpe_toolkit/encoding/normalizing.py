"""A normalizer applied to a few strings, for decoding and spans."""

import numpy as np

from bpe_toolkit._runtime.arrays import padded
from bpe_toolkit.corpus.block import Block
from bpe_toolkit.corpus.texts import starts_of
from bpe_toolkit.model import Component, Model
from bpe_toolkit.text.splitter import Splitter

EXACT = "surrogateescape"  # the error handler that carries bytes which are not UTF-8 through a str


def normalize(texts: list[str], normalizer: Component) -> list[str]:
    encoded = [text.encode("utf-8", EXACT) for text in texts]
    words = Splitter(Model(normalizer=normalizer)).split(Block(padded(*encoded), starts_of(encoded)))
    owners = np.searchsorted(words.document_starts, words.starts, "right") - 1
    result = [""] * len(texts)  # with no pre-tokenizer, a text is one word or none
    for owner, start, end in zip(owners.tolist(), words.starts.tolist(), words.ends.tolist(), strict=True):
        result[owner] = str(words.data[start:end].data, "utf-8", EXACT)
    return result


def matched_tokens(model: Model) -> dict[int, str]:
    """The token of every id. An added token that is sought in normalized text stands for its normalized self."""
    late = {token.id: token.content for token in model.added_tokens if token.normalized}
    if not late or model.normalizer is None:
        return model.tokens
    return model.tokens | dict(zip(late, normalize(list(late.values()), model.normalizer), strict=True))
