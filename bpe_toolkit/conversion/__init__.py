"""Exports to other formats, and the proofs that they keep the ids."""
