"""Decoding stored ids to plain text or FASTA, in bounded memory. Start at `decode_tokens.py`."""
