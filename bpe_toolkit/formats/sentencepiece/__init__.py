"""SentencePiece's BPE models. Start at `model_file.py`."""
