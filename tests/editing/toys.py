"""Tokenizers built by Hugging Face from a few merges, and its view of ours."""

import tokenizers

from bpe_toolkit import Tokenizer
from bpe_toolkit.formats.tokenizer_json import dump, parse


def toy(tokens, merges, **settings):
    """toy("a b ab", "a+b") splits at white space."""
    vocab = {token: id_ for id_, token in enumerate(tokens.split())}
    built = tokenizers.Tokenizer(
        tokenizers.models.BPE(vocab, [tuple(m.split("+")) for m in merges.split()], **settings)
    )
    built.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    return from_oracle(built)


def from_oracle(built):
    return Tokenizer(parse(built.to_str().encode(), "toy"))


def oracle(tokenizer):
    return tokenizers.Tokenizer.from_str(dump(tokenizer._model).decode())


def written(folder, text):
    path = folder / "text.txt"
    path.write_text(text, "utf-8")
    return path
