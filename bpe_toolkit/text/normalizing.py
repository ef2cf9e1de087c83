"""A normalizer applied to a few strings, for added tokens, decoding and spans."""

from bpe_toolkit.corpus.block import Block
from bpe_toolkit.model import Component, Model
from bpe_toolkit.text.normalizers import normalizer_steps
from bpe_toolkit.text.pretokenized import PreTokenizedText, Step

EXACT = "surrogateescape"  # the error handler that carries bytes which are not UTF-8 through a str


def normalize(texts: list[bytes], normalizers: list[Step]) -> list[bytes]:
    """What each of a few texts becomes."""
    text = PreTokenizedText(Block.of(*texts))
    for step in normalizers:
        step.apply(text)
    result = [b""] * len(texts)  # with no split, a text is one segment or none
    owners = text.document_starts.searchsorted(text.starts, "right") - 1
    for owner, start, end in zip(owners.tolist(), text.starts.tolist(), text.ends.tolist(), strict=True):
        result[owner] = text.data[start:end].tobytes()
    return result


def normalize_strings(texts: list[str], normalizer: Component) -> list[str]:
    normalized = normalize([text.encode("utf-8", EXACT) for text in texts], normalizer_steps(normalizer))
    return [text.decode("utf-8", EXACT) for text in normalized]


def matched_tokens(model: Model) -> dict[int, str]:
    """The token of every id. An added token that is sought in normalized text stands for its normalized self."""
    late = {token.id: token.content for token in model.added_tokens if token.normalized}
    if not late or model.normalizer is None:
        return model.tokens
    return model.tokens | dict(zip(late, normalize_strings(list(late.values()), model.normalizer), strict=True))
