"""Patterns from one syntax into the other. Whatever means the same in both is kept as it was written."""

from bpe_toolkit.text.pattern.parser import Parser


def to_oniguruma(pattern: str) -> str:
    r"""A pattern of `regex` or tiktoken as a tokenizer.json holds it: '\d{1,3}+|\s+$' gives '\d{1,3}|\s+\z'.

    Raises OptionError for what is malformed, and for what tokenizers 0.23 and 1.0 would read differently.
    """
    return _edited(Parser(pattern, oniguruma=False))


def to_tiktoken(pattern: str) -> str:
    r"""The reverse: '\d{1,3}+' gives '(?:\d{1,3})+'."""
    return _edited(Parser(pattern, oniguruma=True))


def portability_problems(pattern: str) -> list[str]:
    """What tokenizers 0.23 and 1.0 read differently in a pattern from a file, each with its remedy."""
    return Parser(pattern, oniguruma=True).problems


def _edited(parsed: Parser) -> str:
    parts: list[str] = []
    done = 0
    for start, end, text in sorted(parsed.edits, key=lambda edit: edit[:2]):
        parts += parsed.source[done:start], text
        done = end
    return "".join(parts) + parsed.source[done:]
