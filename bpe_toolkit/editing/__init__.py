"""Changing a trained vocabulary, and the map between its old and new ids."""
