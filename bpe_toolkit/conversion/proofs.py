"""Moved to to_tiktoken.py."""

from bpe_toolkit.conversion.to_tiktoken import to_tiktoken

__all__ = ["to_tiktoken"]
