"""The tokenizer in a GGUF file, llama.cpp's format. Start at `file.py`."""
