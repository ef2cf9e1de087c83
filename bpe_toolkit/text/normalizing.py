"""A normalizer applied to a few strings, for decoding and spans."""

from bpe_toolkit.model import Component, Model
from bpe_toolkit.text.normalizers import normalize, normalizer_steps

EXACT = "surrogateescape"  # the error handler that carries bytes which are not UTF-8 through a str


def normalize_strings(texts: list[str], normalizer: Component) -> list[str]:
    normalized = normalize([text.encode("utf-8", EXACT) for text in texts], normalizer_steps(normalizer))
    return [text.decode("utf-8", EXACT) for text in normalized]


def matched_tokens(model: Model) -> dict[int, str]:
    """The token of every id. An added token that is sought in normalized text stands for its normalized self."""
    late = {token.id: token.content for token in model.added_tokens if token.normalized}
    if not late or model.normalizer is None:
        return model.tokens
    return model.tokens | dict(zip(late, normalize_strings(list(late.values()), model.normalizer), strict=True))
