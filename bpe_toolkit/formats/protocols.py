"""The tokenizer objects of other libraries, as types that need neither library."""

from typing import Protocol, runtime_checkable


@runtime_checkable
class TokenizersTokenizer(Protocol):
    """A `tokenizers.Tokenizer`."""

    def to_str(self) -> object: ...


@runtime_checkable
class TransformersTokenizer(Protocol):
    """What `transformers.AutoTokenizer` returns."""

    def get_vocab(self) -> object: ...

    def save_pretrained(self, folder: str, /) -> object: ...


ForeignTokenizer = TokenizersTokenizer | TransformersTokenizer
