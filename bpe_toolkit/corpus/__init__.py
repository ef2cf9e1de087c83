"""Paths, streams and iterables, read as blocks of documents."""
