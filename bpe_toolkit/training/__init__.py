"""Counting words and learning merges."""
