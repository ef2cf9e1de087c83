"""The `bpe` command. Each subcommand is one file that parses, calls the library and prints."""

from bpe_toolkit.cli.process import main

__all__ = ["main"]
