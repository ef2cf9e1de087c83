"""Paths, streams and iterables, read as blocks of documents.

Start at `corpus.py`. A file goes through `finding`, `opening`, `reading` and `parsing`, in that order.
A new format needs a name in `read_options.py`, a suffix in `reading/detection.py`, and a parser in `parsing`.
"""
