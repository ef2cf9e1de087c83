"""Changing a trained tokenizer, and the map between its old and new ids."""
